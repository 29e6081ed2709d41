"""Exported models give our results in ONNX Runtime, under both of PyTorch's exporters."""

import math
import re
from pathlib import Path

import mmcv.ops
import onnx
import onnxruntime
import pytest
import torch
import torchvision
from torch import nn
from torch.testing import assert_close

import inbounds

pytestmark = pytest.mark.filterwarnings("ignore")


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


@pytest.fixture(params=["export", "trace"])
def exported(request, tmp_path):
    """Exports a function of tensors, of which each axis in `free` may have any length."""
    torch.manual_seed(0)

    def export(function, inputs, free=()):
        names, path = [f"input_{k}" for k in range(len(inputs))], tmp_path / "model.onnx"
        axes = [[axis for own, axis in free if own == k] for k in range(len(inputs))]
        if request.param == "export":
            shapes = tuple(dict.fromkeys(own, torch.export.Dim.DYNAMIC) for own in axes)
            options = {"dynamo": True, "dynamic_shapes": (shapes,), "verbose": False}
        else:
            options = {"dynamo": False, "dynamic_axes": dict(zip(names, axes))}
        torch.onnx.export(
            Calling(function).eval(), tuple(inputs), path, input_names=names, **options
        )
        model = onnx.load(path)
        onnx.checker.check_model(model, full_check=True)
        assert {it.domain for it in model.graph.node} == {""}
        session = onnxruntime.InferenceSession(path)

        def assert_agrees(*given, **tolerance):
            found = session.run(None, {name: it.numpy() for name, it in zip(names, given)})
            with torch.no_grad():
                expected = function(*given)
            expected = [expected] if torch.is_tensor(expected) else list(expected)
            assert_close(list(map(torch.from_numpy, found)), expected, equal_nan=True, **tolerance)

        return assert_agrees

    return export


def boxes_of(*shape):
    return (torch.rand(*shape, 2, 2) * 12).cumsum(-2).flatten(-2)


def detections(*shape):
    """With ties, NaN and infinity among the scores, and boxes that are inverted or not finite."""
    boxes, scores = boxes_of(*shape), torch.rand(shape).round(decimals=1)
    boxes[..., 3::7, :], boxes[..., 5::11, 0] = boxes[..., 3::7, :].flip(-1), math.nan
    scores[..., 4::9], scores[..., 2::13] = math.nan, math.inf
    return boxes, scores, torch.randint(-1, 3, shape) * 2**40


def test_the_manuals_example_prints_its_comment(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/onnx.md").read_text()
    [example] = re.findall(r"^```python\n(.*?)\n```$", page, re.MULTILINE | re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(example, {"__name__": __name__})
    assert capsys.readouterr().out.strip() == example.rpartition("  # ")[2]


def test_nms(exported):
    def suppress(boxes, scores, groups):
        return (
            inbounds.nms(boxes, scores, 0.3),
            inbounds.nms(boxes, scores, 0.2, groups=groups, offset=1, score_threshold=0.3),
            inbounds.nms(boxes, scores, 0.5, limit=7, order="index"),
        )

    assert_agrees = exported(suppress, detections(20), [(0, 0), (1, 0), (2, 0)])
    for count in 200, 1, 0:
        assert_agrees(*detections(count))


def test_nms_of_the_boxes_that_a_mask_picks(exported):
    def suppress(boxes, scores, groups):
        picked = scores > 0.5
        return inbounds.nms(boxes[picked], scores[picked], 0.3, groups=groups[picked])

    exported(suppress, detections(30))(*detections(30))


def test_a_scale_or_a_threshold_may_be_computed(exported):
    def detect(maps, boxes, scores, share):
        keep = inbounds.nms(boxes, scores, share, score_threshold=share / 2)
        return keep, inbounds.roi_align(maps, [boxes], 2, share)

    given = torch.randn(1, 2, 9, 9), boxes_of(30), torch.rand(30)
    exported(detect, (*given, torch.tensor(1.0)))(*given, torch.tensor(0.25), atol=1e-5, rtol=0)


def test_a_batch_of_nms(exported):
    def suppress(boxes, scores, groups, lengths):
        return inbounds.nms_batch(boxes, scores, 0.3, groups=groups, lengths=lengths, limit=12)

    free = [(k, 0) for k in range(4)]
    assert_agrees = exported(suppress, (*detections(2, 40), torch.tensor([9, 40])), free)
    assert_agrees(*detections(3, 40), torch.tensor([40, 0, 11]))


def test_iou(exported):
    def overlaps(a, b):
        return inbounds.box_iou(a, b), inbounds.box_iou(
            a, a.flip(0), mode="iof", aligned=True, offset=1
        )

    exported(overlaps, (boxes_of(3), boxes_of(4)), [(0, 0), (1, 0)])(detections(30)[0], boxes_of(9))


def test_roi_align(exported):
    def pool(maps, rois):
        return (
            inbounds.roi_align(maps, rois, (2, 3), 0.5),
            inbounds.roi_align(maps, rois, 2, 0.7, 2, aligned=True),
            inbounds.roi_align(maps, rois, 2, aligned=True),
            inbounds.roi_align(maps, rois, 3, 0.5, mmdet1=True),
        )

    def inputs(images, count):
        rois = torch.cat([torch.randint(-1, images, (count, 1)), detections(count)[0] - 2], 1)
        return torch.randn(images, 3, 9, 11), rois

    assert_agrees = exported(pool, inputs(2, 4), [(0, 0), (1, 0)])
    for count in 40, 0:
        assert_agrees(*inputs(3, count), atol=1e-5, rtol=0)


@pytest.mark.parametrize("open_border", [False, True])
def test_deformable_convolution(open_border, exported):
    weight, bias = torch.randn(4, 3, 3, 2), torch.randn(4)

    def convolve(input, offsets, mask):
        window = (2, 1), 1, (1, 2), open_border
        return (
            inbounds.deform_conv(input, offsets, weight, mask, bias, *window),
            inbounds.deform_conv(input, offsets, weight, None, None, *window),
        )

    def inputs(items, height, width):
        offsets = torch.randn(items, 36, (height + 1) // 2, width) * 2
        offsets[0, 5, 1, 1] = math.nan
        return torch.randn(items, 6, height, width), offsets, torch.rand_like(offsets[:, :18])

    assert_agrees = exported(
        convolve, inputs(2, 7, 5), [(k, axis) for k in range(3) for axis in (0, 2, 3)]
    )
    assert_agrees(*inputs(3, 10, 8), atol=1e-5, rtol=0)


@pytest.mark.parametrize("open_border", [False, True])
def test_deformable_attention(open_border, exported):
    def inputs(items, queries, *levels):
        shapes, locations = torch.tensor(levels), torch.rand(items, queries, 2, 2, 3, 2) * 1.4 - 0.2
        locations[0, 1, 0, 1, 2, 0], sizes = math.inf, shapes.prod(1)
        values = torch.randn(items, int(sizes.sum()), 2, 5)
        return (
            values,
            shapes,
            sizes.cumsum(0) - sizes,
            locations,
            torch.rand_like(locations[..., 0]),
        )

    free = [(0, 0), (0, 1), (3, 0), (3, 1), (4, 0), (4, 1)]
    given = inputs(2, 4, (3, 4), (2, 2))
    assert_agrees = exported(lambda *it: inbounds.deform_attention(*it, open_border), given, free)
    assert_agrees(*inputs(3, 9, (6, 5), (1, 3)), atol=1e-5, rtol=0)


class Head(nn.Module):
    """Scores proposals by pooled deformable features, and keeps the best that are apart."""

    def __init__(self):
        super().__init__()
        self.offsets, self.score = nn.Conv2d(4, 18, 3, padding=1), nn.Linear(32, 1)
        self.weight = nn.Parameter(torch.randn(8, 4, 3, 3) / 6)

    def forward(self, maps, proposals):
        features = inbounds.deform_conv(maps, self.offsets(maps), self.weight, padding=1).relu()
        scores = self.score(inbounds.roi_align(features, [proposals], 2, 0.5).flatten(1))[:, 0]
        keep = inbounds.nms(proposals, scores, 0.4, limit=10)
        return proposals[keep], scores[keep]


def test_a_detection_head(exported):
    assert_agrees = exported(Head(), (torch.randn(1, 4, 12, 12), boxes_of(9)), [(1, 0)])
    assert_agrees(torch.randn(1, 4, 12, 12), boxes_of(60))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("box_iou_rotated", lambda it: inbounds.box_iou_rotated(it, it)),
        ("nms_rotated", lambda it: inbounds.nms_rotated(it, it[:, 0], 0.5)),
        ("nms", lambda it: inbounds.nms(it[:, :4].double(), it[:, 0], 0.5)),
    ],
)
def test_a_call_without_a_form_is_named(name, call, exported):
    with pytest.raises(Exception, match=name):
        exported(call, [torch.rand(3, 5)])


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("box_iou_rotated", lambda it: mmcv.ops.box_iou_rotated(it, it)),
        (
            "points_in_boxes",
            lambda it: mmcv.ops.points_in_boxes_cpu(it[None, :, :3], it.repeat(1, 1, 2)[..., :7]),
        ),
        ("voxelize", mmcv.ops.Voxelization([0.5] * 3, [0, 0, 0, 1, 1, 1], 3, 20)),
    ],
)
def test_an_extensions_output_is_not_exported_unwritten(name, call, exported):
    with pytest.raises(Exception, match=name):
        exported(call, [torch.rand(3, 5)])


def test_an_opset_without_centred_roi_align_is_refused(tmp_path):
    pool = Calling(lambda maps, boxes: inbounds.roi_align(maps, [boxes], 2))
    given = torch.rand(1, 1, 4, 4), boxes_of(2)
    with pytest.raises(inbounds.Error, match="RoiAlign needs opset 16"):
        torch.onnx.export(pool, given, tmp_path / "model.onnx", dynamo=False, opset_version=13)


def test_mmcvs_box_functions_take_any_number_of_boxes(exported):
    def detect(boxes, scores):
        return (
            *mmcv.ops.nms(boxes, scores, 0.3, offset=1, score_threshold=0.2),
            mmcv.ops.bbox_overlaps(boxes, boxes.flip(0)),
        )

    assert_agrees = exported(detect, (boxes_of(9), torch.rand(9)), [(0, 0), (1, 0)])
    assert_agrees(boxes_of(40), torch.rand(40))


def test_torchvisions_operators_still_export(exported):
    def detect(maps, boxes):
        pooled = torchvision.ops.roi_align(maps, [boxes], 2, 0.5, 2)
        return torchvision.ops.nms(boxes, pooled.flatten(1).sum(1), 0.5), torchvision.ops.box_iou(
            boxes, boxes
        )

    given = torch.randn(1, 2, 12, 12), boxes_of(20)
    exported(detect, given)(*given)


def test_mmcvs_attention_and_nms_export(exported):
    def detect(values, locations, boxes):
        attend = mmcv.ops.multi_scale_deform_attn.multi_scale_deformable_attn_pytorch
        scores = attend(values, [(3, 4)], locations, locations[..., 0])[0].sum(1)
        return mmcv.ops.nms(boxes, scores, 0.5)

    given = torch.randn(1, 12, 2, 4), torch.rand(1, 9, 2, 1, 2, 2), boxes_of(9)
    exported(detect, given)(*given)


@pytest.mark.parametrize("aligned", [False, True])
def test_mmcvs_roi_align(aligned, exported):
    def inputs(count):
        return torch.randn(2, 3, 9, 9), torch.cat(
            [torch.randint(2, (count, 1)), boxes_of(count)], 1
        )

    pool = mmcv.ops.RoIAlign((2, 3), 0.5, aligned=aligned)
    exported(pool, inputs(4), [(1, 0)])(*inputs(20), atol=1e-5, rtol=0)


def test_mmcvs_own_symbolic_forms_are_kept(tmp_path):
    def pool(maps, offsets, weight, rois):
        features = mmcv.ops.deform_conv2d(maps, offsets, weight, (1, 1), (0, 0), (1, 1), 1, 1)
        return mmcv.ops.RoIAlign(2, aligned=False)(features, rois)

    given = (
        torch.rand(1, 2, 5, 5),
        torch.rand(1, 2, 5, 5),
        torch.rand(2, 2, 1, 1),
        torch.rand(3, 5).floor(),
    )
    torch.onnx.export(Calling(pool), given, tmp_path / "model.onnx", dynamo=False, opset_version=11)
    kinds = {it.op_type for it in onnx.load(tmp_path / "model.onnx").graph.node}
    assert {"MMCVDeformConv2d", "RoiAlign"} <= kinds


def test_each_form_exports_inside_an_autograd_function(exported):
    class Wrapper(torch.autograd.Function):
        @staticmethod
        def forward(_, maps, boxes, shapes):
            features = inbounds.deform_conv(maps, maps, maps[..., :1, :1])
            values, places = maps.view(1, 9, 1, 2), boxes.view(1, 2, 1, 1, 3, 2) / 24
            return (
                inbounds.roi_align(features, [boxes], 1) + inbounds.box_iou(boxes, boxes),
                inbounds.deform_attention(
                    values, shapes, shapes[0, :1] * 0, places, places[..., 0]
                ),
            )

    given = torch.rand(1, 2, 3, 3), boxes_of(3), torch.tensor([[3, 3]])
    exported(Wrapper.apply, given)(*given)


@pytest.mark.parametrize("exported", ["export"], indirect=True)
def test_mmcvs_layers_become_standard_operators(exported):
    layers = mmcv.ops.ModulatedDeformConv2dPack(2, 3, 3), mmcv.ops.DeformConv2dPack(3, 2, 1)
    pool, convolve = mmcv.ops.RoIAlign(2, 0.5), nn.Sequential(*layers)
    for layer in layers:
        nn.init.normal_(layer.conv_offset.weight, std=0.3)

    class Pooling(nn.Module):
        def forward(self, maps, rois):
            return pool(self.convolve(maps), rois)

    model, given = Pooling(), (torch.randn(2, 2, 14, 14), nn.functional.pad(boxes_of(5), (1, 0)))
    model.convolve = convolve
    exported(model, given, [(0, 0)])(torch.randn(3, 2, 14, 14), given[1], atol=1e-5, rtol=0)
