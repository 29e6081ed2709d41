"""Focal loss of more logits than 32 bits can count."""

import pytest
import torch

import inbounds

# One at a time, so that they fit the device.
pytestmark = pytest.mark.xdist_group("sizes")

CLASSES = 91
ROWS = 2**32 // CLASSES + 1002
BAND = 2**20


@pytest.mark.parametrize("padding", [0, 1], ids=["packed", "strided"])
def test_a_huge_table_equals_its_parts(padding):
    torch.manual_seed(0)
    logits = torch.randn(ROWS, CLASSES + padding, dtype=torch.float16, device="cuda")[:, :CLASSES]
    targets = torch.randint(CLASSES + 1, (ROWS,), device="cuda")

    def gradient(logits, targets):
        return inbounds.sigmoid_focal_loss_backward(logits, targets, logits)

    same = True
    for function in (inbounds.sigmoid_focal_loss, gradient):
        parts = map(function, logits.split(BAND), targets.split(BAND))
        same &= all(map(torch.equal, function(logits, targets).split(BAND), parts))
    del logits, parts
    torch.cuda.empty_cache()
    assert same
