"""Times each operator at the sizes between the benchmark's rows, and marks the cliffs."""

from __future__ import annotations

import argparse
import sys
import traceback
from collections import deque
from dataclasses import dataclass, replace
from typing import Callable

import torch

from . import timing
from .floor import moved_bytes
from .operators import SWEEPS
from .row import Sweep, Trial

SAMPLING_SECONDS = 0.02
CLIFF = 1.3
CONFIRMATIONS = 3


@dataclass
class Point:
    size: int
    moved_bytes: int
    ours_us: float


def sizes(least: int, most: int) -> list[int]:
    """Powers of two, the next sizes, where algorithms tend to switch, and an odd one between."""
    powers = (1 << exponent for exponent in range(most.bit_length()))
    steps = {size for power in powers for size in (power, power + 1, power * 3 // 2 | 1)}
    return sorted(size for size in steps | {least, most} if least <= size <= most)


def cliff(smaller: Point, larger: Point) -> str:
    """Describes a step in time that the step in work does not explain, if there is one."""
    work = max(larger.size / smaller.size, larger.moved_bytes / smaller.moved_bytes)
    time = larger.ours_us / smaller.ours_us
    if time > CLIFF * work or time < 1 / CLIFF:
        return f"cliff: {time:.2f}x the time for {work:.2f}x the work"
    return ""


def lasting_cliff(smaller: Point, larger: Point, retime: Callable[[], list[float]]) -> str:
    """A machine's speed drifts, so a step counts only if it stays when both are timed in turn."""
    found = cliff(smaller, larger)
    for _ in range(CONFIRMATIONS):
        if found:
            first, second = retime()
            found = cliff(replace(smaller, ours_us=first), replace(larger, ours_us=second))
    return found


def report(sweep: Sweep, most: int, device: torch.device) -> None:
    def time(trial: Trial, call: Callable[[], object]) -> float:
        return timing.median_time(call, trial.calls_per_wait, device, SAMPLING_SECONDS)

    def time_last_two() -> list[float]:
        return [time(trial, trial.ours) for trial in trials]

    print(f"{sweep.work}\n{'N':>12}{'ours µs':>12}{'peer µs':>12}")
    trials, before = deque(maxlen=2), None
    for size in sizes(sweep.least, min(sweep.most, most)):
        trial = sweep.prepare(size, device)
        trials.append(trial)
        point = Point(size, moved_bytes(trial), time(trial, trial.ours))
        peers_us = [time(trial, call) for call in trial.peers.values()]
        peer = f"{min(peers_us):,.1f}" if peers_us else ""
        mark = lasting_cliff(before, point, time_last_two) if before else ""
        print(f"{size:12,}{point.ours_us:12,.1f}{peer:>12}  {mark}".rstrip(), flush=True)
        before = point


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benches.sweep", description=__doc__)
    parser.add_argument("--only", metavar="SUBSTRING", default="", help="run the matching sweeps")
    parser.add_argument("--most", metavar="N", type=int, default=sys.maxsize, help="stop at this N")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU; --device cpu runs without one")
    sweeps = [sweep for sweep in SWEEPS if options.only in sweep.work]
    if not sweeps:
        parser.error(f"no sweep's work contains {options.only!r}")

    failed = False
    for sweep in sweeps:
        try:
            report(sweep, options.most, torch.device(options.device))
        except Exception:
            traceback.print_exc(limit=-2)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
