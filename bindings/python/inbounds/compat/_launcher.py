"""Runs a program in this interpreter, as `python` would have from the same arguments.

Any other command takes this process's place, and its interpreters find INBOUNDS_COMPAT set.
"""

from __future__ import annotations

import builtins
import io
import os
import pkgutil
import runpy
import shutil
import signal
import sys
import sysconfig
from importlib.machinery import BuiltinImporter, SourceFileLoader, SourcelessFileLoader
from importlib.util import MAGIC_NUMBER
from types import ModuleType, TracebackType
from typing import Any

from .. import _switch
from ._hooks import install

USAGE = "usage: python -m inbounds.compat (script | command | -m module | -c code | -) [word ...]"
_BAD_COMMAND_LINE = 2
_CANNOT_RUN = 127
_LONGEST_SHEBANG = 256
# With -P or -I, Python keeps the program's folder out of the import path.
_IS_PATH_SAFE = getattr(sys.flags, "safe_path", sys.flags.isolated)
# What the interpreter calls for -m. The public functions of runpy take `__main__` away when they
# return, after which an exit handler or a thread cannot pickle the program's classes.
_run_module_as_main = vars(runpy)["_run_module_as_main"]


def main() -> None:
    option, program, arguments = _parse(sys.argv[1:])
    if not _switch.is_on():
        os.environ["INBOUNDS_COMPAT"] = "1"
    if not option and (command := _other_command(program)):
        # Python ignores these, and a new program would inherit that.
        for number in signal.SIGPIPE, signal.SIGXFSZ:
            signal.signal(number, signal.SIG_DFL)
        try:
            os.execvp(command[0], [*command, *arguments])
        except OSError as error:
            print(f"cannot run {command[0]!r}: {error.strerror}", file=sys.stderr)
            raise SystemExit(_CANNOT_RUN) from None
    install()
    namespace = _replace_main_module()
    try:
        if option == "-m":
            sys.argv = [option, *arguments]
            _run_module_as_main(program)
        elif option == "-c":
            sys.argv = [option, *arguments]
            _replace_first_path("")
            _run_source(program, "<string>", namespace)
        else:
            sys.argv = [program, *arguments]
            _run_path(program, namespace)
    except SystemExit:
        raise
    except BaseException:
        # The interpreter must see the exception, to choose the exit status or signal.
        _hide_launcher_from_report()
        raise


def _parse(words: list[str]) -> tuple[str, str, list[str]]:
    """The option -m or -c if there is one, what to run, and the arguments for that."""
    first = words[0] if words else "--help"
    if first[:2] in ("-m", "-c") and first[2:]:
        return first[:2], first[2:], words[1:]
    if first in ("-m", "-c", "--") and words[1:]:
        return first.replace("--", ""), words[1], words[2:]
    if first == "-" or not first.startswith("-"):
        return "", first, words[1:]
    print(USAGE, file=sys.stderr)
    raise SystemExit(_BAD_COMMAND_LINE)


def _other_command(program: str) -> list[str]:
    """How to start a console script, a shell script or a binary. Empty for a Python program."""
    if program == "-" or program.endswith((".py", ".pyc")):
        return []
    is_plain_folder = os.path.isdir(program) and not os.path.exists(f"{program}/__main__.py")
    if is_plain_folder or not os.path.exists(program):
        # This interpreter's own scripts come first, whether or not its environment is activated.
        found = shutil.which(program, path=sysconfig.get_path("scripts")) or shutil.which(program)
        return [found] if found else []
    if not (os.path.isfile(program) and os.access(program, os.R_OK)):
        return []
    with open(program, "rb") as file:
        first = file.readline(_LONGEST_SHEBANG)
    if first.startswith(b"#!") and b"python" not in first:
        return [*os.fsdecode(first[2:]).strip().split(maxsplit=1), program]
    if first.startswith(b"\x7fELF"):
        return [os.path.abspath(program)]
    return ["bash", program] if program.endswith(".sh") else []


def _replace_main_module() -> dict[str, Any]:
    module = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, __loader__=BuiltinImporter)
    if "__annotations__" in vars(sys.modules["__main__"]):
        module.__annotations__ = {}
    sys.modules["__main__"] = module
    return vars(module)


def _replace_first_path(folder: str) -> None:
    """Python has put the working directory there, as it was told to run a module."""
    if not _IS_PATH_SAFE:
        sys.path[0] = folder


def _run_path(path: str, namespace: dict[str, Any]) -> None:
    if path == "-":
        _replace_first_path("")
        namespace.update(__file__="<stdin>", __cached__=None)
        return _run_source(sys.stdin.buffer.read(), "<stdin>", namespace)
    if sys.version_info >= (3, 9):  # noqa: UP036
        # Not normalised, since ".." after a symbolic link is not the link's folder.
        path = os.getcwd() if path in ("", ".") else os.path.join(os.getcwd(), path)
    if pkgutil.get_importer(path) is None:
        return _run_file(path, namespace)
    # A directory or an archive is in the import path even with -P or -I.
    sys.path[: 0 if _IS_PATH_SAFE else 1] = [path]
    _run_module_as_main("__main__", alter_argv=False)


def _run_file(path: str, namespace: dict[str, Any]) -> None:
    try:
        with io.open_code(os.path.join(os.getcwd(), path)) as file:
            content = file.read()
    except OSError as error:
        reason = f"[Errno {error.errno}] {error.strerror}"
        print(f"{sys.executable}: can't open file {path!r}: {reason}", file=sys.stderr)
        raise SystemExit(_BAD_COMMAND_LINE) from None
    _replace_first_path(os.path.dirname(os.path.realpath(path)))
    namespace.update(__file__=path, __cached__=None)
    if path.endswith(".pyc") or content.startswith(MAGIC_NUMBER):
        namespace["__loader__"] = SourcelessFileLoader("__main__", path)
        code = pkgutil.read_code(io.BytesIO(content))
        if code is None:
            raise RuntimeError("Bad magic number in .pyc file")
        exec(code, namespace)
    else:
        namespace["__loader__"] = SourceFileLoader("__main__", path)
        _run_source(content, path, namespace)


def _run_source(source: str | bytes, name: str, namespace: dict[str, Any]) -> None:
    exec(compile(source, name, "exec", dont_inherit=True), namespace)


def _hide_launcher_from_report() -> None:
    """Makes the traceback of the exception being handled start in the program."""
    frames: TracebackType | None = sys.exc_info()[2]
    while frames is not None and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    programs_hook = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, _: object) -> None:
        sys.excepthook, sys.last_traceback = programs_hook, frames
        programs_hook(kind, error.with_traceback(frames), frames)

    sys.excepthook = report
