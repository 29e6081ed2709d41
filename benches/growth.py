"""Times inputs on which a simple search takes quadratic time, at two sizes ten times apart."""

import sys
import time

import numpy as np
import torch

import inbounds

from . import workloads

SIZE = 30_000


def _fragments(n):
    xyz = np.random.default_rng(0).random((n, 3), np.float32)
    return (xyz, np.zeros(n, np.int32)), (0.6 / np.cbrt(n), [6], [0.5])


def _sorted_for_queries(n):
    return (workloads.sorted_cube(n)[None],) * 2


def _tall_map(n):
    """One row of n bins, in a box that covers a map of n × 2."""
    return (np.ones((1, 1, n, 2), np.float32), np.float32([[0, 0, 0, 2, n]])), ((1, n),)


def _many_bins(n):
    (image, boxes), (bins,) = _tall_map(n)
    return (np.ones((1, 1, *bins), np.float32), boxes), (image.shape,)


def _plain(make, *numbers):
    """For a maker of one array or of several."""

    def arguments(n):
        made = make(n)
        return made if isinstance(made, tuple) else (made,), numbers

    return arguments


# A function, a maker of its arrays and its other arguments, and its keywords.
CASES = {
    "neighbors, sorted points": (
        inbounds.neighbors,
        _plain(workloads.sorted_cube, 0.2),
        {"max_neighbors": 16},
    ),
    "cluster, sorted points": (
        inbounds.cluster,
        _plain(workloads.sorted_cube, 0.2),
        {"max_neighbors": 16},
    ),
    "query_points, sorted points": (
        inbounds.query_points,
        _plain(_sorted_for_queries, 16, 0.2),
        {"order": "index"},
    ),
    "aggregate, many small primaries": (inbounds.aggregate, _fragments, {}),
    "cluster, tilted sheets": (
        inbounds.cluster,
        _plain(lambda n: workloads.tilted_sheets(n, 1), 0.999),
        {},
    ),
    "nms_rotated, crop rows": (
        inbounds.nms_rotated,
        _plain(lambda n: workloads.crop_rows(n // 3), 0.5),
        {},
    ),
    "nms, one speck": (inbounds.nms, _plain(lambda n: workloads.with_specks(n, 1), 0.01), {}),
    "nms, half specks": (inbounds.nms, _plain(lambda n: workloads.with_specks(n, n // 2), 0), {}),
    "roi_align, 1 × n bins of n × 2 pixels": (inbounds.roi_align, _tall_map, {}),
    "roi_align_backward, likewise": (inbounds.roi_align_backward, _many_bins, {}),
}


def seconds(name, n, device, repeats=3):
    """On the CPU, PyTorch must be set to one thread."""
    function, make, keywords = CASES[name]
    arrays, numbers = make(n)
    tensors, times = [torch.from_numpy(it).to(device) for it in arrays], []
    # Another process can take the core during a long call, and seldom does during a short one.
    clock = time.thread_time if device == "cpu" else time.perf_counter
    for _ in range(repeats):
        start = clock()
        function(*tensors, *numbers, **keywords)
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(clock() - start)
    return min(times)


def main():
    device = sys.argv[1] if sys.argv[1:] else "cuda"
    torch.set_num_threads(1)
    print(f"| Input | ms at {SIZE:,} | ms at {10 * SIZE:,} | Ratio |\n|---|---|---|---|")
    for name in CASES:
        small, large = (seconds(name, n, device) for n in (SIZE, 10 * SIZE))
        print(f"| {name} | {small * 1e3:,.2f} | {large * 1e3:,.2f} | {large / small:.1f} |")


if __name__ == "__main__":
    main()
