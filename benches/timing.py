"""Clocks. All times are in microseconds."""

import statistics
import time
from collections import Counter

import torch
from torch.profiler import ProfilerActivity, profile

WARM_UP_SHARE = 0.2
SAMPLING_SECONDS = 0.15
LEAST_SAMPLES = 3
PROFILED_CALLS = 3


def median_time(call, calls_per_wait, device, seconds=SAMPLING_SECONDS, wait=None):
    """The wall time of a call, with its share of the wait for the device that follows."""
    wait = wait or (torch.cuda.synchronize if device.type == "cuda" else lambda: None)

    def sample(seconds, least):
        times, deadline = [], time.perf_counter() + seconds
        while len(times) < least or time.perf_counter() < deadline:
            start = time.perf_counter()
            for _ in range(calls_per_wait):
                call()
            wait()
            times.append(time.perf_counter() - start)
        return times

    sample(seconds * WARM_UP_SHARE, 1)
    return statistics.median(sample(seconds, LEAST_SAMPLES)) / calls_per_wait * 1e6


def kernel_times(call):
    """The GPU time of a call, by kernel. Once used, the profiler slows every later launch."""
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(PROFILED_CALLS):
            call()
        torch.cuda.synchronize()
    times = Counter()
    for event in profiler.events():
        if event.device_type == torch.autograd.DeviceType.CUDA:
            times[event.name] += event.time_range.elapsed_us() / PROFILED_CALLS
    return dict(times)
