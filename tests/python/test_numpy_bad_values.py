"""Values that would give a plausible wrong result are errors, or keep their precision."""

import numpy as np
import pytest

import every_call
import inbounds
from inbounds import Status

MAPS, ONES = np.ones((2, 1, 4, 4), np.float32), np.ones((10, 1), np.float32)
BOX = np.float32([[0, 0, 2, 2]])
LOGITS, XYZ = np.zeros((1, 20), np.float32), np.zeros((100, 3), np.float32)
TABLES = inbounds.SCANNET_SIZES, inbounds.SCANNET_RADII
GRID = (1, 1, 1), (0, 0, 0, 1, 1, 1), 200, 10

OUT_OF_RANGE = {
    "offsets": lambda: inbounds.segment_reduce(ONES, np.array([0, 3, 6, 5, 10]), "sum"),
    "members": lambda: inbounds.segment_reduce(
        ONES, np.array([0, 2]), "mean", members=np.array([0, -1])
    ),
    "boxes has 3 lists": lambda: inbounds.roi_align(MAPS, [BOX] * 3, 1),
    "boxes": lambda: inbounds.roi_align(MAPS, np.float32([[2, 0, 0, 2, 2]]), 1),
    "targets.0. is 255": lambda: inbounds.sigmoid_focal_loss(LOGITS, np.array([255])),
    "targets.0. is -100": lambda: inbounds.sigmoid_focal_loss(LOGITS, np.array([-100])),
    "labels": lambda: inbounds.aggregate(XYZ, np.full(100, 20), 0.03, *TABLES),
    "lengths": lambda: inbounds.voxelize(XYZ, *GRID, lengths=np.array([30, 30])),
}


@pytest.mark.parametrize("argument", OUT_OF_RANGE)
def test_a_value_out_of_range_is_an_error(argument):
    with pytest.raises(inbounds.Error, match=f": {argument}") as raised:
        OUT_OF_RANGE[argument]()
    assert raised.value.status == Status.OUT_OF_RANGE


def test_padding_has_an_explicit_form():
    assert inbounds.roi_align(MAPS, np.float32([[-1, 0, 0, 2, 2]]), 1).item() == 0
    for ignored in (255, -100):
        targets, ignoring = np.array([ignored]), {"ignore_index": ignored}
        assert not inbounds.sigmoid_focal_loss(LOGITS, targets, **ignoring).any()
        assert not inbounds.sigmoid_focal_loss_backward(
            LOGITS, targets, LOGITS + 1, **ignoring
        ).any()
    labels = np.repeat([20, 2], 50)
    members, _ = inbounds.aggregate(XYZ, labels, 0.03, [1] * 3, [1] * 3, ignore_index=20)
    assert members.tolist() == list(range(50, 100))
    counts = inbounds.voxelize(XYZ, *GRID, lengths=np.array([30, 30]), padded=True)[2]
    assert counts.tolist() == [30, 30]


def test_f64_reaches_the_library_whole():
    boxes, scores = np.float64([[0, 0, 20, 1], [0, 0, 7, 1]]), np.float64([2, 1])
    assert inbounds.nms(boxes, scores, 0.35).tolist() == [0, 1]
    assert inbounds.soft_nms(boxes, scores, 0.35, strict=True)[1].tolist() == [2, 1]

    points = np.zeros((16, 3))
    points[:, 1] = 5411900.0625 + (np.arange(16) + 0.5) / 8
    grid = (1, 1 / 8, 1), (0, 5411900.0625, 0, 1, 5411902.0625, 1)
    assert inbounds.voxel_coords(points, *grid)[:, 1].tolist() == list(range(16))
    assert inbounds.voxelize(points, *grid, 5, 99)[2].tolist() == [1] * 16

    steep, place = np.float64([[[[0, 2.0**30]]]]), (0.5 + 2.0**-30) / 0.1
    pooled = inbounds.roi_align(steep, [np.float64([[place, 0, place, 10]])], 1, 0.1, 1, True)
    assert pooled.item() == pytest.approx(1, 1e-6)


def test_soft_nms_returns_nothing_if_every_score_is_too_low():
    keep, decayed = inbounds.soft_nms(BOX, np.float32([0.01]), min_score=0.05)
    assert (keep.shape, decayed.shape) == ((0,), (0,))


def test_a_mask_is_not_ignored():
    boxes, scores = np.tile(BOX, (2, 1)), np.ma.array(np.float32([1, 2]), mask=[False, True])
    with pytest.raises(inbounds.Error, match="scores has masked elements"):
        inbounds.nms(boxes, scores, 0.5)
    with pytest.raises(inbounds.Error, match="matrix has masked elements"):
        inbounds.warp_affine(ONES, np.ma.masked_equal(np.eye(2, 3), 1), (2, 2))
    scores.mask = False
    assert inbounds.nms(boxes, scores, 0.5).tolist() == [1]


@pytest.mark.parametrize("name", every_call.FUNCTIONS)
def test_a_result_keeps_no_larger_array_alive(name):
    for result in every_call.results(name):
        assert result.base is None or result.base.nbytes == result.nbytes
