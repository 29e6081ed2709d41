"""`python -m inbounds.compat script.py …` runs a script, or `-m module`, with the replacements."""

import os
import runpy
import sys

from . import install

USAGE = "usage: python -m inbounds.compat (script.py | -m module) [argument ...]"


def main(arguments: "list[str]") -> None:
    is_module = arguments[:1] == ["-m"]
    sys.argv = arguments[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        raise SystemExit(USAGE)
    if not is_module and not os.path.exists(sys.argv[0]):
        raise SystemExit(f"inbounds.compat: there is no file {sys.argv[0]}")
    install()
    _install_in_spawned_workers()
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


class _Installer:
    """Calls `install` where it is unpickled."""

    def __reduce__(self) -> "tuple[object, tuple[()]]":
        return install, ()


def _install_in_spawned_workers() -> None:
    """A spawned worker imports the script afresh, and the script does not call `install`."""
    from multiprocessing import spawn

    prepare = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: {**prepare(name), "inbounds": _Installer()}


if __name__ == "__main__":
    main(sys.argv[1:])
