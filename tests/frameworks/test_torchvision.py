"""torchvision's functions and its Mask R-CNN, replayed through its own operators."""

import math

import pytest
import torch
import torchvision
from torch.testing import assert_close
from torchvision.models.detection import maskrcnn_resnet50_fpn

import inbounds

theirs = torch.ops.torchvision


def recorded(monkeypatch, name):
    calls, function = [], getattr(inbounds, name)

    def record(*args, **kwargs):
        calls.append((args, kwargs, function(*args, **kwargs)))
        return calls[-1][2]

    monkeypatch.setattr(inbounds, name, record)
    return calls


def test_each_call_of_mask_r_cnn_agrees(monkeypatch, device):
    suppressions, pools = recorded(monkeypatch, "nms"), recorded(monkeypatch, "roi_align_pyramid")
    sizes = {"min_size": 128, "rpn_post_nms_top_n_test": 100, "box_detections_per_img": 10}
    shape, count = (3, 128, 160), 10
    if device == "cuda":
        sizes, shape, count = {}, (3, 800, 1333), 100
    model = maskrcnn_resnet50_fpn(weights_backbone=None, box_score_thresh=0, **sizes)
    with torch.no_grad():
        [found] = model.to(device).eval()([torch.rand(shape, device=device)])
    assert len(found["masks"]) == count and len(suppressions) == 2 and len(pools) == 2

    for (boxes, scores, threshold), keywords, keep in suppressions:
        groups = torch.zeros_like(scores) if keywords["groups"] is None else keywords["groups"]
        classes = [(groups == k).nonzero()[:, 0] for k in groups.unique()]
        kept = torch.cat([own[theirs.nms(boxes[own], scores[own], threshold)] for own in classes])
        assert torch.equal(keep.sort()[0], kept.sort()[0]) and (scores[keep].diff() <= 0).all()
    for (maps, rois, size, scales, ratio), _, out in pools:
        levels = model.roi_heads.box_roi_pool.map_levels([rois[:, 1:]])
        for level, (features, scale) in enumerate(zip(maps, scales)):
            expected = theirs.roi_align(features, rois[levels == level], scale, *size, ratio, False)
            assert_close(out[levels == level], expected, rtol=0, atol=1e-5 * features.abs().max())


def test_what_is_not_covered_stays_torchvisions(monkeypatch, device):
    calls = recorded(monkeypatch, "box_iou")
    boxes = torch.tensor([[0.0, 0, 4, 2], [2, 0, 6, 2]], device=device)
    expected = boxes.new_tensor([[1, 1 / 3], [1 / 3, 1]])
    assert_close(torchvision.ops.box_iou(boxes, boxes2=boxes), expected)
    assert_close(torchvision.ops.box_iou(boxes.long(), boxes.long()), expected)
    assert torchvision.ops.box_iou(boxes.clone().requires_grad_(), boxes).requires_grad
    assert len(calls) == 1
    torchvision.ops.box_iou(boxes.half(), boxes.half())
    torchvision.ops.box_iou(boxes.double(), boxes)
    assert len(calls) == 1


def unpatched(name, *args, **kwargs):
    """The result of torchvision's own function on its own operators, or its exception's type."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torchvision.ops.boxes, "nms", torchvision.ops.nms.__wrapped__)
        return outcome(getattr(torchvision.ops, name).__wrapped__, *args, **kwargs)


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return type(error)


def odd_calls(device):
    boxes = torch.tensor([[0.0, 0, 4, 2], [0, 0, 4, 3], [1, 0, 4, 3]], device=device)
    scores, ids = boxes[:, 2] - boxes[:, 0], torch.arange(3, device=device)
    features, rois = torch.rand(2, 1, 5, 5, device=device), torch.cat([boxes[:, :1], boxes], 1)
    negated = torch.complex(boxes, -boxes).conj().imag
    many = boxes.repeat(9000, 1), torch.randperm(27_000, device=device).float()
    yield from (
        ("nms", arguments)
        for arguments in [
            (boxes[0], scores, 0.5),
            (rois, scores, 0.5),
            (boxes, boxes, 0.5),
            (boxes, scores[:2], 0.5),
            (boxes, scores.double(), 0.5),
            (boxes.half(), scores.half(), 0.5),
            (boxes, scores, math.nan),
            (boxes, scores, -math.inf),
            (boxes, scores, "0.5"),
            (boxes, scores, None),
            (boxes, scores),
            (negated, scores, 0.5),
        ]
    )
    yield from (
        ("batched_nms", arguments)
        for arguments in [
            (boxes[:0], scores[:0, None], ids[:0, None], 0.5),
            (boxes[:0], None, None, None),
            (boxes, scores, ids[:1], 0.5),
            (boxes, scores, ids[:2], 0.5),
            (boxes, scores, ids / 100, 0.5),
            (boxes, scores, ids.cpu(), math.nan),
            (*many, ids[:1], 0.5),
        ]
    )
    yield from (("box_iou", (boxes, other)) for other in (rois, boxes[0], negated, None))
    yield from (
        ("roi_align", (features, *arguments))
        for arguments in [
            (boxes, 2),
            ([rois], 2),
            ([], 2),
            ("boxes", 2),
            (rois.double(), 2),
            (rois, 2.5),
            (rois, -1),
            (rois, 2, "1"),
            (rois, 2, 1.0, -1, None),
            (rois, 2, 0.0),
            (rois, 2, -1.0),
            (rois, (2, 3, 4)),
            ([boxes], 2),
            ([boxes, negated], 2),
            ([boxes, boxes, boxes[:0]], 2),
            (rois.clone().requires_grad_(), 2),
        ]
    )


def test_odd_calls_get_torchvisions_result_or_exception_type(device):
    for name, arguments in odd_calls(device):
        ours = outcome(getattr(torchvision.ops, name), *arguments)
        expected = unpatched(name, *arguments)
        if isinstance(expected, type):
            assert ours is expected, (name, arguments)
        else:
            assert_close(ours, expected)
            assert ours.requires_grad == expected.requires_grad


@pytest.mark.parametrize("is_list", [False, True])
def test_boxes_that_require_grad_get_none(is_list, device, monkeypatch):
    calls = recorded(monkeypatch, "roi_align")
    features = torch.ones(2, 1, 4, 4, device=device, requires_grad=True)
    rois = features.new_tensor([[0, 0, 0, 2, 2]]).requires_grad_()
    torchvision.ops.roi_align(features, [rois[:, 1:]] if is_list else rois, 1).backward()
    assert len(calls) == 1 and rois.grad is None and features.grad.sum() == 1


def test_a_box_of_an_image_that_does_not_exist_is_an_error():
    with pytest.raises(RuntimeError, match="roi_align"):
        torchvision.ops.roi_align(torch.ones(2, 1, 4, 4), [torch.ones(1, 4)] * 3, 2)


# A better box's far corner, a worse one's, a threshold, and the kernels that drop the worse box.
BORDERLINE = [
    (torch.float32, (10, 1), (3, 1), 0.3, ["cpu"]),
    (torch.float32, (2.2, 1.2), (1.1, 1.2), 0.5, ["cpu"]),
    (torch.float32, (2.2, 1.7), (1.1, 1.7), 0.5, ["gpu"]),
    (torch.float32, (2, 1), (1, 1), 0.5, []),
    (torch.float64, (20, 1), (7, 1), 0.35, ["gpu"]),
]


@pytest.mark.parametrize(("dtype", "better", "worse", "threshold", "dropping"), BORDERLINE)
def test_a_borderline_pair(dtype, better, worse, threshold, dropping, kernel, device, monkeypatch):
    calls = recorded(monkeypatch, "nms")
    boxes = torch.tensor([[0, 0, *better], [0, 0, *worse]], dtype=dtype, device=device)
    keep = torchvision.ops.nms(boxes, boxes[:, 2], threshold)
    assert keep.tolist() == ([0] if kernel in dropping else [0, 1]) and len(calls) == 1
    if boxes.is_cuda == (kernel == "gpu"):
        assert_close(keep, theirs.nms(boxes, boxes[:, 2], threshold))


@pytest.mark.parametrize("count", [1000, 1001, 25_000, 25_001])
def test_batched_nms_shifts_the_classes_when_torchvision_does(count, device, monkeypatch):
    # Negative coordinates make shifted classes meet, and some scores tie.
    boxes = (torch.rand(count, 2, 2, device=device).cumsum(1) * 50 - 90).flatten(1)
    scores = torch.randint(count, (count,), device=device).float()
    arguments = boxes, scores, torch.randint(8, (count,), device=device), 0.3
    expected, calls = unpatched("batched_nms", *arguments), recorded(monkeypatch, "nms")
    assert_close(torchvision.ops.batched_nms(*arguments), expected)
    assert len(calls) == 1


def test_roi_align_has_a_second_derivative_in_float64(device, monkeypatch):
    calls = recorded(monkeypatch, "roi_align")
    features = torch.rand(1, 1, 3, 3, dtype=torch.float64, device=device, requires_grad=True)
    rois = features.new_tensor([[0, 0.3, 0.1, 7.7, 6.1]])

    def pooled(features):
        return torchvision.ops.roi_align(features, rois, 2, 0.3, aligned=True)

    expected = theirs.roi_align(features, rois, 0.3, 2, 2, -1, True)
    assert_close(pooled(features), expected, rtol=0, atol=1e-14)
    assert len(calls) == 1
    assert torch.autograd.gradcheck(pooled, features)
    assert torch.autograd.gradgradcheck(pooled, features)


def suppress(boxes: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    return torchvision.ops.nms(boxes, scores, 0.5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_and_the_compiler(device):
    inputs = torch.tensor([[0.0, 0, 4, 2]] * 2, device=device), torch.arange(2.0, device=device)
    for exported in (torch.jit.script(suppress), torch.jit.trace(suppress, inputs)):
        assert exported(*inputs).tolist() == [1]
        assert "torchvision::nms" in str(exported.inlined_graph)
    if hasattr(torch.library, "custom_op"):
        graphs = []
        compiled = torch.compile(
            suppress, fullgraph=True, backend=lambda graph, _: graphs.append(graph.code) or graph
        )
        assert compiled(*inputs).tolist() == [1]
        assert "inbounds.nms" in graphs[0]


@pytest.mark.skipif(not hasattr(torch.library, "custom_op"), reason="too old")
@pytest.mark.parametrize("count", [20, 25_001])
def test_every_function_compiles_into_one_graph(count, device):
    def head(features, boxes, scores, classes):
        keep = torchvision.ops.batched_nms(boxes, scores, classes, 0.3)
        pooled = torchvision.ops.roi_align(features, [boxes[:3]], 2)
        return keep, pooled, torchvision.ops.box_iou(boxes[:3], boxes)

    boxes = (torch.rand(count, 2, 2, device=device).cumsum(1) * 4).flatten(1)
    features = torch.rand(1, 1, 8, 8, device=device, requires_grad=True)
    inputs = features, boxes, boxes[:, 2], boxes[:, 0].long()
    assert_close(torch.compile(head, fullgraph=True, backend="aot_eager")(*inputs), head(*inputs))


@pytest.mark.skipif(not hasattr(getattr(torch, "compiler", None), "is_exporting"), reason="too old")
def test_export_and_vmap_stay_torchvisions(device):
    class Model(torch.nn.Module):
        forward = staticmethod(suppress)

    boxes = torch.rand(3, 5, 2, 2, device=device).cumsum(2).flatten(2)
    for strict in (False, True):
        exported = torch.export.export(Model(), (boxes[0], boxes[0, :, 0]), strict=strict)
        assert "torchvision.nms" in str(exported)
    overlaps = torch.stack([torchvision.ops.box_iou(own, own) for own in boxes])
    assert_close(torch.vmap(torchvision.ops.box_iou)(boxes, boxes), overlaps)
