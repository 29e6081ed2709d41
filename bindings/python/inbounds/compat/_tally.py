"""Counts the calls that the replacements serve, and those that they pass on to upstream."""

from __future__ import annotations

import multiprocessing
import os
import sys
from collections import Counter

SERVED: Counter[str] = Counter()
PASSED_ON: Counter[str] = Counter()

os.register_at_fork(after_in_child=SERVED.clear)
os.register_at_fork(after_in_child=PASSED_ON.clear)


def calls() -> Counter[str]:
    """For each function by its full name, how many of this process's calls inbounds has served."""
    return SERVED.copy()


def print_report() -> None:
    if not (SERVED or PASSED_ON) and multiprocessing.parent_process():
        return
    rank = f", rank {os.environ['RANK']}" if "RANK" in os.environ else ""
    lines = [f"inbounds.compat, in process {os.getpid()}{rank}:"]
    for title, counts in ("served", SERVED), ("passed on", PASSED_ON):
        lines.append(f"  {title} {sum(counts.values()):,} calls")
        lines += [f"{count:>14,}  {name}" for name, count in sorted(counts.items())]
    # One write keeps the reports of several processes apart.
    sys.stderr.write("\n".join(lines) + "\n")
