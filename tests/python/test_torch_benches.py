"""The benchmark's floors and sweeps, on the CPU."""

from functools import partial

import pytest
import torch

import inbounds
from benches import operators, sweep
from benches.floor import Ceilings, moved_bytes
from benches.operators import roi_align
from benches.row import Trial

CPU = torch.device("cpu")


def test_a_floor_counts_an_output_once_whether_it_is_given_or_returned():
    image, out = torch.zeros(20, 30, 3), torch.zeros(10, 15, 3)
    returned = Trial(partial(inbounds.resize, image, (10, 15)), "")
    given = Trial(partial(inbounds.resize, image, (10, 15), out=out), "", calls_per_wait=5)
    assert moved_bytes(returned) == moved_bytes(given) == 9_000
    assert Ceilings(bytes_per_us=1_000, launch_us=10).floor_us(given) == 9 + 2


def test_a_floor_counts_only_the_elements_of_a_view():
    row = torch.zeros(1, 60, 3)[:, ::2]
    trial = Trial(partial(inbounds.resize, row.expand(20, 30, 3), (10, 15)), "")
    assert moved_bytes(trial) == 30 * 12 + 150 * 12


@pytest.mark.parametrize(("work", "rows_read"), [("linear", 18), ("cubic", 36), ("area", 1080)])
def test_a_floor_leaves_out_the_rows_that_a_resize_passes_over(work, rows_read):
    [resizes] = (each for each in operators.SWEEPS if each.work.startswith(f"resize {work}"))
    assert moved_bytes(resizes.prepare(16, CPU)) == 8 * 3 * (rows_read * 1920 + 9 * 16)


def test_a_floor_leaves_out_the_pixels_that_roi_align_does_not_sample():
    features, boxes = torch.zeros(1, 3, 10, 10), torch.tensor([[0, 2.0, 2.0, 4.0, 4.0]])
    one_sample = roi_align.Shape(channels=3, stride=1, bins=1, ratio=1)
    assert roi_align._unsampled_bytes(one_sample, features, boxes) == (100 - 4) * 3 * 4


def test_a_sweep_crosses_each_power_of_two():
    assert sweep.sizes(6, 40) == [6, 7, 8, 9, 13, 16, 17, 25, 32, 33, 40]


@pytest.mark.parametrize(
    ("size", "moved", "time", "is_cliff"),
    [
        (101, 1010, 14, True),
        (101, 1010, 12, False),
        (101, 1010, 7, True),
        (150, 1500, 19, False),
        (150, 1500, 20, True),
        (150, 2250, 28, False),
    ],
)
def test_a_cliff_is_a_step_that_the_work_does_not_explain(size, moved, time, is_cliff):
    assert bool(sweep.cliff(sweep.Point(100, 1000, 10), sweep.Point(size, moved, time))) == is_cliff


def test_a_cliff_must_stay_when_it_is_timed_again():
    step = sweep.Point(100, 1000, 10), sweep.Point(101, 1010, 20)
    assert sweep.lasting_cliff(*step, lambda: [11, 21])
    assert not sweep.lasting_cliff(*step, iter([[11, 21], [20, 21]]).__next__)
