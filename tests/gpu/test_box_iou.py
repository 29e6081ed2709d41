"""Overlap matrices with more elements than 32 bits can count."""

import pytest
import torch
from torchvision import ops

import inbounds
from harness.operators.box_iou import rotated_boxes, upright_boxes

# One at a time, so that they fit the device.
pytestmark = pytest.mark.xdist_group("sizes")

SIDE = 2**16 + 3
BAND = 1024


@pytest.mark.parametrize(
    ("ours", "of_band", "make_boxes"),
    [
        pytest.param(inbounds.box_iou, ops.box_iou, upright_boxes, id="upright"),
        pytest.param(
            inbounds.box_iou_rotated, inbounds.box_iou_rotated, rotated_boxes, id="rotated"
        ),
    ],
)
def test_a_huge_matrix(ours, of_band, make_boxes):
    a, b = torch.from_numpy(make_boxes(2 * SIDE)).cuda().chunk(2)
    matrix = ours(a, b)
    same = all(
        torch.equal(rows, of_band(some, b)) for rows, some in zip(matrix.split(BAND), a.split(BAND))
    )
    del matrix
    torch.cuda.empty_cache()
    assert same
