"""Verifies each answer, then times us and the peer. Fails on an error, not on a missed target."""

from __future__ import annotations

import argparse
import json
import platform
import sys
import traceback
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
import torchvision

import inbounds

from . import timing
from .floor import Ceilings
from .operators import ROWS
from .real_data import Unavailable


@dataclass
class Result:
    work: str
    target_ratio: float | None
    target_us: float | None
    verified_against: str | None = None
    ours_us: float | None = None
    gpu_us: float | None = None
    floor_us: float | None = None
    kernels_us: dict[str, float] = field(default_factory=dict)
    peer: str | None = None
    peer_us: float | None = None
    ratio: float | None = None
    skipped: str | None = None
    error: str | None = None


@contextmanager
def recording_failure(result):
    try:
        yield
    except Unavailable as reason:
        result.skipped = str(reason)
    except Exception as error:
        traceback.print_exc(limit=-2)
        result.error = f"{type(error).__name__}: {error}"


def time_trial(trial, device, result):
    result.verified_against = trial.verified_against
    result.ours_us = timing.median_time(trial.ours, trial.calls_per_wait, device)
    for name, peer in trial.peers.items():
        peer_us = timing.median_time(peer, trial.calls_per_wait, device)
        if result.peer_us is None or peer_us < result.peer_us:
            result.peer, result.peer_us, result.ratio = name, peer_us, peer_us / result.ours_us


def run(rows, device, ceilings, with_profile):
    results, verified = [], []
    for row in rows:
        result = Result(row.work, row.target_ratio, row.target_us)
        results.append(result)
        print(f"running {row.work}", file=sys.stderr, flush=True)
        with recording_failure(result):
            trial = row.prepare(device)
            verified.append((trial, result))
            time_trial(trial, device, result)
            result.floor_us = ceilings.floor_us(trial)
    if with_profile:
        for trial, result in verified:
            with recording_failure(result):
                result.kernels_us = timing.kernel_times(trial.ours)
                result.gpu_us = sum(result.kernels_us.values()) or None
    return results


def target_cell(result):
    if result.target_ratio and result.ratio:
        target, met = f"{result.target_ratio:,.4g}x", result.ratio >= result.target_ratio
    elif result.target_us and result.ours_us:
        target, met = f"{result.target_us:,} µs", result.ours_us <= result.target_us
    else:
        return ""
    return f"{target} {'met' if met else 'missed'}"


def note_cell(result):
    if result.error:
        return f"FAILED: {result.error.splitlines()[0]}"
    return f"skipped: {result.skipped}" if result.skipped else result.verified_against


def print_table(results):
    def number(value, digits=1):
        return "" if value is None else f"{value:,.{digits}f}"

    lines = ["work,ours µs,GPU µs,floor µs,peer,peer µs,ratio,target,verified against".split(",")]
    for r in results:
        times = [*map(number, (r.ours_us, r.gpu_us, r.floor_us)), r.peer or "", number(r.peer_us)]
        lines.append([r.work, *times, number(r.ratio, 2), target_cell(r), note_cell(r)])
    widths = [max(map(len, column)) for column in zip(*lines)]
    for line in lines:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(line, "<>>><>><<", widths))
        print("  ".join(cells).rstrip())


def environment(device):
    return {
        "card": torch.cuda.get_device_name() if device.type == "cuda" else "CPU",
        "inbounds": inbounds.__version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "torch": torch.__version__,
        "torchvision": torchvision.__version__,
    }


def main():
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    parser.add_argument("--only", metavar="SUBSTRING", help="run the rows whose work contains this")
    parser.add_argument("--json", metavar="PATH", type=Path, help="also write the results here")
    parser.add_argument("--no-profile", action="store_true", help="leave out the GPU-only times")
    parser.add_argument(
        "--device",
        choices=["cuda", "cpu"],
        default="cuda",
        help="cpu runs only the small rows, unless --only picks others",
    )
    options = parser.parse_args()
    on_gpu = options.device == "cuda"
    if on_gpu and not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU; --device cpu runs without one")

    if options.only is not None:
        rows = [row for row in ROWS if options.only in row.work]
    else:
        rows = [row for row in ROWS if on_gpu or row.small]
    if not rows:
        parser.error(f"no row's work contains {options.only!r}")

    device = torch.device(options.device)
    setting = environment(device)
    print(", ".join(f"{name} {value}" for name, value in setting.items()), flush=True)
    library_report = inbounds.report()
    ceilings = Ceilings.measure(device)
    print(f"copy {ceilings.bytes_per_us / 1e3:,.0f} GB/s, launch {ceilings.launch_us:.1f} µs")
    results = run(rows, device, ceilings, with_profile=on_gpu and not options.no_profile)
    print_table(results)
    if options.json:
        measured = {**asdict(ceilings), "rows": list(map(asdict, results))}
        document = {**setting, "report": library_report, **measured}
        options.json.write_text(json.dumps(document, indent=2) + "\n")
    return int(any(result.error for result in results))


if __name__ == "__main__":
    sys.exit(main())
