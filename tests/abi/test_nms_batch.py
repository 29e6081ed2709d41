import numpy as np
import pytest

from harness.backends import NAME, Device, on_devices
from harness.box_scenes import behind_loners, chain, detections, identical, scattered
from harness.invocation import Invocation, assert_same
from harness.invocation import run as run_on
from harness.library import lib
from harness.operators.nms import NMS, NMS_BATCH, batch_of, batch_result

HALF = {"iou_threshold": 0.5}


@on_devices
@pytest.mark.parametrize("makers", [(scattered, identical), (chain, detections)])
def test_teams_of_several_blocks_take_different_routes(makers):
    arguments = batch_of([behind_loners(make(5000)) for make in makers]) | HALF
    arguments["scores"][1, :1024] = -1
    # The second simulated device has room for two teams of two, and one block over.
    with Device(int(NAME == "sim")) as device:
        assert_same(run_on(device, NMS_BATCH, arguments), batch_result(arguments))


@pytest.mark.parametrize("order", [lib.INB_NMS_BY_SCORE, lib.INB_NMS_BY_INDEX])
def test_more_images_than_blocks(run, order):
    rng, whole = np.random.default_rng(0), detections(50)
    images = [whole | {"scores": rng.random(50, np.float32)} for _ in range(270)]
    arguments = batch_of(images, rng.integers(0, 51, 270)) | HALF | {"order": order}
    assert_same(run(NMS_BATCH, arguments), batch_result(arguments))


def test_boxes_past_a_length_are_not_read(run):
    arguments = batch_of([scattered(3)] * 2, np.array([1, 0])) | HALF
    arguments["boxes"][:, 1:] = arguments["scores"][:, 1:] = np.nan
    expected = {"keep": [[0, -1, -1], [-1, -1, -1]], "counts": [1, 0], "warnings": 0}
    assert_same(run(NMS_BATCH, arguments), expected)


def test_a_wrong_length_is_clamped(run):
    arguments = batch_of([chain(3)] * 2, np.array([2**40, -1])) | HALF | {"limit": 2}
    expected = {"keep": [[0, 2], [-1, -1]], "counts": [2, 0], "warnings": lib.INB_WARN_OUT_OF_RANGE}
    assert_same(run(NMS_BATCH, arguments), expected)


def test_rows_with_spare_room_are_padded_to_their_end(backend):
    with Invocation(backend, NMS_BATCH, batch_of([chain(3)]) | HALF) as invocation:
        invocation.place("keep", np.zeros((1, 5), np.int64))
        invocation.describe()
        assert invocation.run()["keep"].tolist() == [[0, 2, -1, -1, -1]]


def test_no_images(run):
    arguments = NMS_BATCH.example()
    result = run(NMS_BATCH, arguments | {name: arguments[name][:0] for name in NMS_BATCH.inputs})
    assert result["keep"].shape == (0, 40)


@pytest.mark.parametrize("operator", [NMS, NMS_BATCH], ids=["image", "batch"])
def test_scratch_is_at_most_256_bytes_a_box_and_a_constant(backend, operator):
    everything = {"order": lib.INB_NMS_BY_INDEX, "has_score_threshold": 1}
    with Invocation(backend, operator, operator.example() | everything) as invocation:
        tensors = invocation.tensors
        tensors["boxes"].dtype = lib.INB_F64
        tensors.pop("lengths", None)
        for images in (1,) if operator is NMS else (1, 2, 256, 1000):
            for size in (1, 17, 1000, 1025, 4097, 2**16 + 1, 2**20 + 1):
                for name in ("boxes", "scores", "groups"):
                    shape = [size] if operator is NMS else [images, size]
                    tensors[name].memory, tensors[name].shape[0 : len(shape)] = (
                        lib.INB_DEVICE,
                        shape,
                    )
                assert 0 < invocation.query()[1] <= 256 * images * size + 2**21
