"""torchvision's functions and its Mask R-CNN, replayed through its own operators."""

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
    suppressions, pools = recorded(monkeypatch, "nms"), recorded(monkeypatch, "roi_align")
    sizes = {"min_size": 128, "rpn_post_nms_top_n_test": 100, "box_detections_per_img": 10}
    shape, count = (3, 128, 160), 10
    if device == "cuda":
        sizes, shape, count = {}, (3, 800, 1333), 100
    model = maskrcnn_resnet50_fpn(weights_backbone=None, box_score_thresh=0, **sizes)
    with torch.no_grad():
        [found] = model.to(device).eval()([torch.rand(shape, device=device)])
    assert len(found["masks"]) == count and len(suppressions) == 2 and len(pools) == 8

    for (boxes, scores, threshold), keywords, keep in suppressions:
        # Class by class, since torchvision's shift of the classes rounds the boxes.
        classes = [(keywords["groups"] == k).nonzero()[:, 0] for k in keywords["groups"].unique()]
        kept = torch.cat([own[theirs.nms(boxes[own], scores[own], threshold)] for own in classes])
        assert torch.equal(keep.sort()[0], kept.sort()[0]) and (scores[keep].diff() <= 0).all()
    for (features, rois, size, scale, ratio, aligned), _, out in pools:
        expected = theirs.roi_align(features, rois, scale, *size, ratio, aligned)
        assert_close(out, expected, rtol=0, atol=1e-5 * features.abs().max().item())


def test_what_is_not_covered_stays_torchvisions(monkeypatch, device):
    calls = recorded(monkeypatch, "box_iou")
    boxes = torch.tensor([[0.0, 0, 4, 2], [2, 0, 6, 2]], device=device)
    expected = boxes.new_tensor([[1, 1 / 3], [1 / 3, 1]])
    assert_close(torchvision.ops.box_iou(boxes, boxes2=boxes), expected)
    assert_close(torchvision.ops.box_iou(boxes.long(), boxes.long()), expected)
    assert torchvision.ops.box_iou(boxes.clone().requires_grad_(), boxes).requires_grad
    assert len(calls) == 1
    doubles = torch.ones(1, 1, 4, 4, dtype=torch.float64, device=device)
    assert torchvision.ops.roi_align(doubles, [boxes.double()], 1).dtype == torch.float64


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
