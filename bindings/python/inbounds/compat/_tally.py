"""Counts the calls that the replacements serve, and those that they pass on to upstream."""

from __future__ import annotations

import atexit
import multiprocessing
import os
import sys
from collections import Counter
from multiprocessing import util

from ._extensions import EXTENSIONS, PATCHED

SERVED: Counter[str] = Counter()
PASSED_ON: Counter[str] = Counter()


def _forget() -> None:
    SERVED.clear()
    PASSED_ON.clear()


os.register_at_fork(after_in_child=_forget)


def calls() -> Counter[str]:
    """For each function by its full name, how many of this process's calls inbounds has served."""
    return SERVED.copy()


def report_at_exit() -> None:
    """A worker of `multiprocessing` that was forked runs only that package's own exit handlers."""
    atexit.register(_print_report)
    util.register_after_fork(
        _print_report, lambda report: util.Finalize(None, report, exitpriority=0)
    )


def _print_report() -> None:
    # A launcher or a helper that has nothing to say would hide the reports that matter.
    has_framework = any(name in sys.modules for name in (*EXTENSIONS, *PATCHED))
    if not (SERVED or PASSED_ON or (has_framework and not multiprocessing.parent_process())):
        return
    rank = f", rank {os.environ['RANK']}" if "RANK" in os.environ else ""
    lines = [f"inbounds.compat, in process {os.getpid()}{rank}:"]
    for title, counts in ("served", SERVED), ("passed on", PASSED_ON):
        lines.append(f"  {title} {sum(counts.values()):,} calls")
        lines += [f"{count:>14,}  {name}" for name, count in sorted(counts.items())]
    # One write keeps the reports of several processes apart.
    sys.stderr.write("\n".join(lines) + "\n")
    # A spawned worker comes here twice.
    _forget()
