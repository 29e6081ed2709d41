"""`roi_pool` on known answers, huge and crowded boxes, and reported inputs."""

import numpy as np
import pytest

from harness.backends import NAME, per_backend
from harness.invocation import Invocation, run, run_on_cpu
from harness.library import assert_refused, lib
from harness.operators.roi_pool import (
    MAX_OF_WINDOWS,
    ROI_POOL,
    ROI_POOL_BACKWARD,
    ROI_POOL_BACKWARD_OFFSETS,
    pooling,
)
from harness.simulator import Simulator

TURNED = {"rotation": lib.INB_ROI_CLOCKWISE}


def on_a_ramp(box, sides=(1, 1), **options):
    """One box on a map of 4 x 4 that counts its pixels."""
    arguments = pooling(1, (1, 1, 4, 4), sides, spatial_scale=1.0, **options)
    ramp = np.arange(16, dtype=np.float32).reshape(1, 1, 4, 4)
    return arguments | {"input": ramp, "boxes": np.float32([[0, *box]])}


@pytest.mark.parametrize(
    ("bins", "greatest"),
    [
        (lib.INB_ROI_BINS_ROUNDED, 10),
        (lib.INB_ROI_BINS_ROUNDED_OPEN, 5),
        (lib.INB_ROI_BINS_UNROUNDED, 15),
    ],
)
def test_each_window_ends_where_its_rule_says(backend, bins, greatest):
    result = run(backend, ROI_POOL, on_a_ramp([0, 0, 2.4, 2.4], mode=lib.INB_ROI_MAX, bins=bins))
    assert result["out"].item() == result["argmax"].item() == greatest


@pytest.mark.parametrize(
    ("rotation", "expected"),
    [(lib.INB_ROI_CLOCKWISE, [5.5, 9.5]), (lib.INB_ROI_COUNTER_CLOCKWISE, [9.5, 5.5])],
)
def test_a_quarter_turn(backend, rotation, expected):
    arguments = on_a_ramp([2, 2, 2, 1, np.pi / 2], (1, 2), rotation=rotation)
    np.testing.assert_allclose(run(backend, ROI_POOL, arguments)["out"].ravel(), expected, 1e-6)


def test_a_nan_box_gives_nan(backend):
    result = run(backend, ROI_POOL, on_a_ramp([1, np.nan, 3, 3], (2, 2)))
    assert np.isnan(result["out"]).all() and result["warnings"] == lib.INB_WARN_NOT_FINITE


@pytest.mark.parametrize(("quirks", "expected"), [(0, np.nan), (1, 15)])
def test_a_maximum_keeps_nan_unless_it_is_upstreams(backend, quirks, expected):
    arguments = on_a_ramp([0, 0, 3, 3], quirks=quirks, **MAX_OF_WINDOWS)
    arguments["input"][0, 0, 1, 1] = np.nan
    np.testing.assert_array_equal(run(backend, ROI_POOL, arguments)["out"].item(), expected)


@pytest.mark.parametrize("side", [3e4, 1e9, 1e29])
@pytest.mark.parametrize("mode", [lib.INB_ROI_MAX, lib.INB_ROI_MEAN])
def test_a_huge_box_takes_only_the_time_of_the_map(backend, side, mode):
    arguments = on_a_ramp([2, 2, side, side, 0.7], sampling_ratio=0, mode=mode, **TURNED)
    arguments["input"][...] = 1
    result = run(backend, ROI_POOL, arguments)
    run(backend, ROI_POOL_BACKWARD, arguments | {"argmax": result["argmax"]})
    if side == 3e4:
        # With one sample to a pixel, about 5 x 5 are on the map or its margin.
        covered = result["out"].item() * (1 if mode == lib.INB_ROI_MAX else side * side / 25)
        assert covered == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("options", [MAX_OF_WINDOWS, TURNED], ids=["windows", "turned"])
def test_many_boxes_on_one_tile(backend, options):
    """More than a block takes of the runs, the bins or the visits at once."""
    count = per_backend(cpu=300, sim=300, gpu=1200)
    arguments = pooling(count, (2, 2, 7, 8), (1, 2), **options)
    ROI_POOL_BACKWARD.compare(
        run(backend, ROI_POOL_BACKWARD, arguments), ROI_POOL_BACKWARD.reference(arguments)
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("options", [MAX_OF_WINDOWS, {}], ids=["windows", "samples"])
def test_crowded_tiles_go_first_and_only_once(backend, options, dtype):
    """Even a large GPU has too many tiles to start at once. One crowd hangs over the edge."""
    side = per_backend(cpu=27, sim=27, gpu=171)
    arguments = pooling(60, (2, 3, side, side), (2, 3), dtype, spatial_scale=1.0, **options)
    arguments["boxes"][::4] = (0, 9, 17, 14, 22)
    arguments["boxes"][1::4] = (1, side - 2, side - 2, side + 9, side + 9)
    arguments["boxes"][2::4] = (-1, 1, 1, 5, 5)
    arguments["argmax"] = np.array(run_on_cpu(ROI_POOL, arguments)["argmax"])
    before = Simulator().launches() if NAME == "sim" else None
    result = run(backend, ROI_POOL_BACKWARD, arguments)
    ROI_POOL_BACKWARD.compare(result, ROI_POOL_BACKWARD.reference(arguments))
    if NAME == "sim":
        with_vote = Simulator().launches() - before
        run(backend, ROI_POOL_BACKWARD, pooling(60, (1, 3, 8, 8), (2, 3), dtype, **options))
        assert Simulator().launches() - before == 2 * with_vote - 1


@pytest.mark.parametrize("bins", [lib.INB_ROI_BINS_ALIGNED, lib.INB_ROI_BINS_RFCN])
def test_gradients_are_the_slopes_of_the_result(backend, bins):
    """Many of these samples are at the border, where mmcv's gradient of the offsets is not."""
    arguments = pooling(9, (2, 3, 4, 5), (2, 3), np.float64, moves=True, bins=bins)
    arguments["offsets"], rng = np.float64(arguments["offsets"]), np.random.default_rng(1)
    for name, operator in ("input", ROI_POOL_BACKWARD), ("offsets", ROI_POOL_BACKWARD_OFFSETS):
        step = rng.normal(0, 1e-7, arguments[name].shape)
        after, before = (
            run(backend, ROI_POOL, arguments | {name: arguments[name] + side * step})["out"]
            for side in (1, -1)
        )
        change = pytest.approx(((after - before) * arguments["grad_out"]).sum() / 2, rel=1e-6)
        assert (run(backend, operator, arguments)[f"grad_{name}"] * step).sum() == change
    if bins == lib.INB_ROI_BINS_ALIGNED:
        of_mmcv = run(backend, operator, arguments | {"quirks": 1})["grad_offsets"]
        assert (of_mmcv * step).sum() != change


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"sampling_ratio": 65}, "INVALID_ARGUMENT", "at most 64"),
        ({"spatial_scale": 1e300}, "INVALID_ARGUMENT", "must be finite"),
        ({"groups": (1, 0)}, "INVALID_ARGUMENT", "at least 1"),
        ({"groups": (1, 3)}, "SHAPE", "multiple of the 3 groups"),
        ({"mode": lib.INB_ROI_MAX}, "INVALID_ARGUMENT", "offsets is given"),
        ({"bins": lib.INB_ROI_BINS_ROUNDED}, "INVALID_ARGUMENT", "offsets is given"),
        ({"bins": lib.INB_ROI_BINS_RFCN, "sampling_ratio": 0}, "INVALID_ARGUMENT", "R-FCN"),
    ],
)
def test_refusals(backend, changes, status, message):
    with Invocation(backend, ROI_POOL, ROI_POOL.example()) as invocation:
        invocation.arguments = invocation.arguments | changes
        invocation.describe()
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()
