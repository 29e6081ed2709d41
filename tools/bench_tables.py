"""Rewrites the tables of docs/benchmarks.md from the JSON of `python -m benches`.

A table follows a line `<!-- rows: PATTERN -->`, and holds the rows whose work starts with a match.
One for which the files have no row stays as it is.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
HEAD = """\
| Work | Call, µs | GPU, µs | Floor, µs | Peer | Peer, µs | Ratio |
|---|--:|--:|--:|---|--:|--:|
"""


def time(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}"


def ratio(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}×" if value >= 100 else f"{value:.3g}×"


def line(row: dict[str, Any]) -> str:
    ours = f"`{row['work']}`", time(row["ours_us"]), time(row["gpu_us"]), time(row["floor_us"])
    peer = row["peer"] or "", time(row["peer_us"]), ratio(row["ratio"])
    return f"| {' | '.join((*ours, *peer))} |\n"


def main() -> None:
    files = [json.loads(Path(name).read_text()) for name in sys.argv[1:]]
    rows = {row["work"]: row for file in files for row in file["rows"]}

    def table(old: re.Match[str]) -> str:
        lines = [line(row) for work, row in rows.items() if re.match(old[2], work)]
        return old[1] + HEAD + "".join(lines) if lines else old[0]

    PAGE.write_text(re.sub(r"(<!-- rows: (.*) -->\n)(?:\|.*\n)*", table, PAGE.read_text()))


if __name__ == "__main__":
    main()
