"""Times whole models. Run it as it is for mmcv and spconv, and under compat for inbounds.

python -m benches.beside_mmcv [--only SUBSTRING] > peer.jsonl
python -m inbounds.compat -m benches.beside_mmcv [--only SUBSTRING] peer.jsonl
"""

import statistics
import time

import torch
from mmengine.optim import OptimWrapper
from mmengine.registry import DefaultScope

from . import beside, models

WARM_UP, STEPS = 2, 21


def time_of(step, make_batch):
    """A step may change its batch, so each has a new one, which is made off the clock."""
    times = []
    for _ in range(WARM_UP + STEPS):
        batch, start = make_batch(), time.perf_counter()
        step(batch)
        if beside.DEVICE.type == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[WARM_UP:]) * 1e6


def times_of(name):
    package, _, batch_of = models.ZOO[name]
    with DefaultScope.overwrite_default_scope(package):
        model = models.seeded(models.configured(name)).to(beside.DEVICE)
        yield f"{name}, inference", time_of(torch.no_grad()(model.test_step), lambda: batch_of(1))
        optimiser = OptimWrapper(torch.optim.SGD(model.train().parameters(), 0))
        taken = time_of(lambda batch: model.train_step(batch, optimiser), lambda: batch_of(2))
        yield f"{name}, training", taken


def times(only):
    for name in models.ZOO:
        if only in name:
            yield from times_of(name)


if __name__ == "__main__":
    beside.main(times, "mmcv", __doc__)
