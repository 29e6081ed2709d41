"""`python -m inbounds.compat script.py …` runs a script, or `-m module`, with the replacements."""

from __future__ import annotations

import os
import runpy
import sys

from . import install

USAGE = "usage: python -m inbounds.compat (script.py | -m module) [argument ...]"


def main(arguments: list[str]) -> None:
    is_module = arguments[:1] == ["-m"]
    sys.argv = arguments[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        raise SystemExit(USAGE)
    if not is_module and not os.path.exists(sys.argv[0]):
        raise SystemExit(f"inbounds.compat: there is no file {sys.argv[0]}")
    install()
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
