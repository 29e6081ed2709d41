"""Hard voxelization on PyTorch tensors, on the device that INBOUNDS_TEST_BACKEND names."""

import os

import pytest
import torch

import inbounds
from benches import answers, workloads

DEVICE = torch.device("cuda:0" if os.environ.get("INBOUNDS_TEST_BACKEND") == "gpu" else "cpu")
SCAN = torch.from_numpy(workloads.lidar(30_000, 5))
OPTIONS = (*workloads.PILLARS[:2], 7, 5000)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
def test_the_three_results(dtype):
    points = SCAN.to(DEVICE, dtype)
    results = inbounds.voxelize(points, *OPTIONS)
    assert [result.dtype for result in results] == [dtype, torch.int32, torch.int32]
    expected = answers.voxelize(points.float().cpu().numpy(), *OPTIONS)
    for actual, wanted in zip(results, expected):
        assert actual.device == points.device and actual.is_contiguous()
        assert torch.equal(actual, torch.from_numpy(wanted).to(actual))


def test_every_result_of_a_transposed_batch_is_that_of_numpy():
    lengths, wanted = torch.tensor([10_000, 0, 20_000]), {"features": "both", "return_map": True}
    points = SCAN.T.contiguous().to(DEVICE).T
    results = inbounds.voxelize(points, *OPTIONS, lengths=lengths.to(DEVICE), **wanted)
    expected = inbounds.voxelize(SCAN.numpy(), *OPTIONS, lengths=lengths.numpy(), **wanted)
    assert len(results) == 5
    for actual, values in zip(results, expected):
        assert torch.equal(actual.cpu(), torch.from_numpy(values))


def test_no_points():
    results = inbounds.voxelize(SCAN[:0].to(DEVICE), *OPTIONS)
    assert [result.shape for result in results] == [(0, 7, 5), (0, 3), (0,)]


def test_a_gradient_is_refused():
    points = SCAN.to(DEVICE, copy=True).requires_grad_()
    with pytest.raises(inbounds.Error, match="points requires grad"):
        inbounds.voxelize(points, *OPTIONS)
    with torch.no_grad():
        assert not inbounds.voxelize(points, *OPTIONS)[0].requires_grad
