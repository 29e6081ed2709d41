"""NMS against torchvision: on CUDA if INBOUNDS_TEST_BACKEND is "gpu", else on the CPU."""

import os

import numpy as np
import pytest
import torch
from torchvision import ops

import inbounds
from benches import workloads

ON_GPU = os.environ.get("INBOUNDS_TEST_BACKEND") == "gpu"
DEVICE = torch.device("cuda:0" if ON_GPU else "cpu")
CASES, CASES_A_TEST = 10_000 if ON_GPU else 1_000, 250
# torchvision's CPU kernel rounds differently, so there no IoU may lie on the threshold.
THRESHOLDS = [0, 0.1, 0.3, 1 / 3, 0.5, 0.7, 0.9] if ON_GPU else [0.1037, 0.5037, 0.7037]


def tensors(*arrays):
    return [torch.as_tensor(array, device=DEVICE) for array in arrays]


def with_borderline_pairs(boxes, threshold, rng):
    """Makes every other box a part of the one before, with an IoU next to the threshold."""
    whole, part = boxes[0:-1:2], boxes[1::2]
    part[:] = whole
    part[:, 2] = whole[:, 0] + (whole[:, 2] - whole[:, 0]) * np.float32(threshold)
    part[:, 2] += np.spacing(part[:, 2]) * rng.integers(-1, 2, len(part))
    return boxes


def seeded_case(seed, dtype=np.float32):
    rng = np.random.default_rng(seed)
    count = int(np.exp(rng.uniform(0, np.log(20_000 if ON_GPU else 2_000))))
    threshold = float(rng.choice(THRESHOLDS))
    if seed % 3 == 0:
        boxes, scores = workloads.scattered(count, seed)
    else:
        boxes, scores, _ = workloads.detections(count, seed=seed)
    boxes = boxes.astype(dtype)
    if seed % 2:
        scores = np.round(scores * 16)
    if seed % 5 == 0:
        boxes = np.round(boxes / 4)
    if seed % 7 < 3 and ON_GPU:
        boxes = with_borderline_pairs(boxes, threshold, rng)
    return (*tensors(boxes, scores.astype(dtype)), threshold)


@pytest.mark.parametrize("first", range(0, CASES, CASES_A_TEST))
def test_equals_torchvision(first):
    for seed in range(first, first + CASES_A_TEST):
        case = seeded_case(seed)
        assert torch.equal(inbounds.nms(*case), ops.nms(*case)), seed


def test_f64_equals_torchvision():
    for seed in range(CASES_A_TEST):
        *case, threshold = seeded_case(seed, np.float64)
        # torchvision's GPU kernel would narrow any other threshold.
        threshold = float(np.float32(threshold))
        assert torch.equal(inbounds.nms(*case, threshold), ops.nms(*case, threshold)), seed


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_types_equal_torchvision_on_widened_boxes(dtype):
    for seed in range(50):
        boxes, scores, threshold = seeded_case(seed)
        boxes, scores = boxes.to(dtype), scores.to(dtype)
        expected = ops.nms(boxes.float(), scores.float(), threshold)
        assert torch.equal(inbounds.nms(boxes, scores, threshold), expected), seed


def by_group(boxes, scores, groups):
    members = [torch.where(groups == group)[0] for group in groups.unique()]
    kept = torch.cat([some[ops.nms(boxes[some], scores[some], 0.5)] for some in members])
    return kept[scores[kept].argsort(descending=True)]


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_groups(dtype):
    boxes, scores, groups = tensors(*workloads.detections(3000, 7))
    ours = inbounds.nms(boxes, scores, 0.5, groups=groups.to(dtype))
    assert (ours.dtype, ours.device) == (torch.int64, DEVICE)
    assert torch.equal(ours, by_group(boxes, scores, groups))


def test_keywords():
    boxes, scores, _ = tensors(*workloads.detections(3000))
    boxes = boxes.round()
    kept = ops.nms(boxes + boxes.new_tensor([0, 0, 1, 1]), scores, 0.5037)

    def ours(**keywords):
        return inbounds.nms(boxes, scores, 0.5037, offset=1, **keywords)

    assert torch.equal(ours(), kept)
    assert torch.equal(ours(limit=2**30), kept)
    assert torch.equal(ours(score_threshold=0.1), kept[scores[kept] > 0.1])
    assert torch.equal(ours(limit=100, order="index"), kept[:100].sort().values)


def test_rotated_boxes_at_right_angles():
    boxes, scores, groups = tensors(*workloads.detections(3000, 7))
    (rotated,) = tensors(workloads.turned(boxes.cpu().numpy()))
    rotated[:, 4] = 0
    rotated[::2, 2:] = rotated[::2, [3, 2, 4]] + rotated.new_tensor([0, 0, np.pi / 2])
    expected = by_group(boxes, scores, groups)
    assert torch.equal(inbounds.nms_rotated(rotated, scores, 0.5, groups=groups), expected)
    keep, counts = inbounds.nms_batch(
        rotated[None], scores[None], 0.5, groups=groups[None], rotated=True
    )
    assert torch.equal(keep[0, : counts[0]], expected)


def batch(first_seed):
    images = [workloads.detections(1500, 7, seed) for seed in range(first_seed, first_seed + 5)]
    return tensors(*map(np.stack, zip(*images)), np.array([1500, 1, 700, 1499, 1025]))


def assert_batch_is_right(keep, counts, boxes, scores, groups, lengths):
    assert keep.shape == (5, 200)
    for image, length in enumerate(lengths):
        kept = by_group(*(each[image, :length] for each in (boxes, scores, groups)))[:200].tolist()
        assert counts[image] == len(kept)
        assert keep[image].tolist() == kept + [-1] * (200 - len(kept))


def run_batch(boxes, scores, groups, lengths):
    return inbounds.nms_batch(boxes, scores, 0.5, groups=groups, lengths=lengths, limit=200)


def test_a_batch():
    inputs = batch(0)
    assert_batch_is_right(*run_batch(*inputs), *inputs)


if ON_GPU:

    def test_a_batch_in_a_graph():
        inputs, graph = batch(0), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            outputs = run_batch(*inputs)
        for static, fresh in zip(inputs, batch(5)):
            static.copy_(fresh)
        graph.replay()
        assert_batch_is_right(*outputs, *inputs)

    def test_ten_million_boxes():
        """Each place on a grid has two boxes, of which the better one survives."""
        torch.manual_seed(0)
        places = torch.arange(10_000_000, device=DEVICE) // 2
        corners = torch.stack([places % 3000, places // 3000], dim=1) * 10.0
        boxes = torch.cat([corners, corners + 8], dim=1)
        boxes[::2] += 1
        scores = torch.randperm(len(boxes), device=DEVICE).float()
        best = scores.view(-1, 2).max(dim=1)
        expected = (places[::2] * 2 + best.indices)[best.values.argsort(descending=True)]
        assert torch.equal(inbounds.nms(boxes, scores, 0.5), expected)
