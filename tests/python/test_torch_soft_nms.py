"""`soft_nms` on PyTorch tensors: on CUDA if INBOUNDS_TEST_BACKEND is "gpu", else on the CPU."""

import os

import pytest
import torch
import torchvision

import inbounds
from benches import workloads

DEVICE = torch.device("cuda:0" if os.environ.get("INBOUNDS_TEST_BACKEND") == "gpu" else "cpu")


def detections(count, classes):
    return [torch.as_tensor(array, device=DEVICE) for array in workloads.detections(count, classes)]


@pytest.mark.parametrize("method", ["linear", "gaussian"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_any_real_dtype_is_computed_in_float32_or_wider(method, dtype):
    boxes, scores, groups = detections(3000, 4)
    rows = torch.cat([boxes, scores[:, None]], dim=1).to(dtype)
    keep, decayed = inbounds.soft_nms(rows[:, :4], rows[:, 4], method=method, groups=groups)
    rows = rows.to("cpu", torch.promote_types(dtype, torch.float32))
    expected = inbounds.soft_nms(rows[:, :4], rows[:, 4], method=method, groups=groups.cpu())
    assert (keep.device, decayed.device, decayed.dtype) == (DEVICE, DEVICE, dtype)
    assert torch.equal(keep.cpu(), expected[0])
    assert torch.equal(decayed.cpu(), expected[1].to(dtype))


def test_naive_decay_equals_torchvision_nms():
    boxes, scores, _ = detections(3000, 1)
    keep, decayed = inbounds.soft_nms(boxes, scores, 0.5, method="naive", min_score=1e-6)
    assert torch.equal(keep, torchvision.ops.nms(boxes, scores, 0.5))
    assert torch.equal(decayed, scores[keep])


def test_scores_have_no_gradient():
    boxes, scores, _ = detections(10, 1)
    with pytest.raises(inbounds.Error, match="scores requires grad"):
        inbounds.soft_nms(boxes, scores.requires_grad_())
