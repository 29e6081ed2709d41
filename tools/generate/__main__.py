"""Writes every generated file, or with `--check` fails if one is stale."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from . import catalog, cpp, exports, fuzz, limits, lua, native, python, structs
from .model import Operator
from .project import ROOT, every

_TOOLS = Path(sys.executable).parent


def _formatted(path: Path, text: str) -> str:
    ruff: list[str | Path] = [_TOOLS / "ruff", "--quiet"]
    commands: list[list[str | Path]] = []
    if path.suffix == ".rs":
        commands = [["rustfmt", "--edition", "2024"]]
    elif path.suffix in (".c", ".hpp"):
        commands = [[_TOOLS / "clang-format", "--assume-filename", path]]
    elif path.suffix in (".py", ".pyi"):
        layout = [
            *ruff,
            "format",
            "--config",
            "format.skip-magic-trailing-comma=true",
            "--stdin-filename",
            path,
        ]
        commands = [
            [*ruff, "check", "--select", "I,F401", "--fix", "--stdin-filename", path],
            layout,
        ]
    for command in commands:
        text = subprocess.check_output(command, input=text, text=True, cwd=ROOT)
    return text


def main() -> None:
    if faults := [f"{it.name}: {fault}" for it in every(Operator) for fault in limits.faults(it)]:
        sys.exit("\n".join(faults))
    stale = []
    for target in (structs, exports, cpp, lua, native, python, catalog, fuzz):
        for path, lines in target.files().items():
            text = _formatted(path, "\n".join(lines) + "\n")
            if not path.exists() or path.read_text() != text:
                stale.append(str(path.relative_to(ROOT)))
                if "--check" not in sys.argv:
                    path.write_text(text)
    if stale and "--check" in sys.argv:
        sys.exit(f"run `make generate`, as these are stale: {', '.join(stale)}")


main()
