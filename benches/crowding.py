"""Times calls that share the GPU: beside another stream's long kernel, and from several threads."""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import torch

from .operators import ROWS
from .real_data import Unavailable
from .timing import median_time

sys.path += [str(Path(__file__).parents[1] / it) for it in ("benches", "tests/abi", "tests/gpu")]
from harness.backends import Device  # noqa: E402
from harness.operators import BY_NAME  # noqa: E402
from rig import driver, hog  # noqa: E402
from rig.sheet import Sheet, compile_rounds  # noqa: E402

GPU = torch.device("cuda")
SECONDS = 0.03
THREADS, ITEMS, CALLS_A_ROUND, ROUNDS = 8, 1000, 50, 40


def alone_and_beside(trial):
    def taken():
        wait = torch.cuda.current_stream().synchronize
        return median_time(trial.ours, trial.calls_per_wait, GPU, SECONDS, wait)

    alone = taken()
    with hog.running():
        return alone, taken()


def calls_a_second(name, run_rounds):
    """From one thread of C and from several, each with its own stream. Every answer is checked."""
    operator = BY_NAME[name]
    calls = [(operator, operator.generate(ITEMS, np.random.default_rng(0)), True)] * CALLS_A_ROUND
    with ExitStack() as stack, ThreadPoolExecutor(THREADS) as threads:
        devices = [stack.enter_context(Device()) for _ in range(THREADS)]
        sheets = [stack.enter_context(Sheet(it, calls, CALLS_A_ROUND << 20)) for it in devices]

        def rate(sheets):
            start = time.perf_counter()
            made = sum(threads.map(lambda sheet: sheet.repeat(run_rounds, ROUNDS), sheets))
            return made / (time.perf_counter() - start)

        return [max(rate(sheets[:count]) for _ in range(2)) for count in (1, THREADS)]


def print_thread_rates():
    driver.enter_primary_context()
    with tempfile.TemporaryDirectory() as folder:
        run_rounds = compile_rounds(Path(folder))
        for name in "nms", "voxelize", "scatter", "cluster":
            one, several = calls_a_second(name, run_rounds)
            print(f"{name:<60}{one:10,.0f} /s{several:10,.0f} /s{several / one:6.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benches.crowding", description=__doc__)
    parser.add_argument("--only", default="", metavar="SUBSTRING", help="of a row's work")
    only = parser.parse_args().only
    for row in (it for it in ROWS if only in it.work):
        try:
            alone, beside = alone_and_beside(row.prepare(GPU))
        except Unavailable as reason:
            print(f"{row.work:<60}skipped: {reason}")
        else:
            print(f"{row.work:<60}{alone:10,.0f} µs{beside:10,.0f} µs{beside / alone:6.2f}")
    print_thread_rates()


if __name__ == "__main__":
    main()
