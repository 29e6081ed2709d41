"""The replacements for upstream's loops over levels and classes, against those loops."""

import inspect

import mmcv.ops
import pytest
import torch
import torchvision.ops
from mmdet.models.roi_heads.roi_extractors import SingleRoIExtractor
from mmdet3d.models.layers.pointnet_modules.stack_point_sa_module import StackQueryAndGroup
from torch.testing import assert_close

from inbounds import _native, compat
from inbounds.compat._fallback import replace_method

STRIDES = 4, 8, 16, 32


@pytest.fixture
def pyramid_calls(monkeypatch):
    calls, pool = [], _native.roi_align_pyramid
    monkeypatch.setattr(_native, "roi_align_pyramid", lambda *given: calls.append(pool(*given)))
    return calls


def scene(device, dtype):
    """The boxes have every area that is within 40 float32 steps of a change of level."""
    maps = [torch.randn(2, 3, 512 // it, 512 // it).to(device, dtype) for it in STRIDES]
    steps = 1 + torch.arange(-40, 40) * 2.0**-23
    widths = torch.cat([*(side * steps for side in (112, 224, 448)), torch.tensor([0, -5, 9])])
    heights = torch.cat([widths[:-3].round(), torch.tensor([3, 3, 900])])
    boxes = torch.stack([widths * 0, widths * 0, widths, heights], 1)
    return [it.requires_grad_() for it in maps], boxes[torch.randperm(len(boxes))].to(device)


def assert_same(ours, theirs, maps):
    def with_gradients(out):
        upstream = torch.arange(out.numel(), device=out.device).cos().view_as(out).to(out.dtype)
        return out, torch.autograd.grad(out, maps, upstream)

    assert_close(with_gradients(ours), with_gradients(theirs), rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_torchvisions_levels(dtype, device, pyramid_calls):
    (maps, boxes), pooler = (
        scene(device, dtype),
        torchvision.ops.MultiScaleRoIAlign([*"abcd"], 3, 2),
    )
    boxes = list(boxes.to(dtype).split(150))
    ours = pooler(dict(zip("abcd", maps)), boxes, [(512, 512)] * 2)
    loop = inspect.unwrap(torchvision.ops.poolers._multiscale_roi_align)
    assert_same(ours, loop(maps, boxes, (3, 3), 2, pooler.scales, pooler.map_levels), maps)
    assert len(pyramid_calls) == 1


def test_torchvisions_pooler_can_still_be_scripted(device):
    (maps, boxes), pooler = (
        scene(device, torch.float32),
        torchvision.ops.MultiScaleRoIAlign([*"abcd"], 3, 2),
    )
    given = dict(zip("abcd", maps)), list(boxes.split(150)), [(512, 512)] * 2
    assert_close(torch.jit.script(pooler)(*given), pooler(*given), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
@pytest.mark.parametrize("factor", [None, 1.5])
def test_mmdetections_levels(dtype, factor, device, pyramid_calls):
    extractor = SingleRoIExtractor({"type": "RoIAlign", "output_size": 3}, 3, STRIDES)
    maps, boxes = scene(device, dtype)
    rois = torch.cat([torch.randint(2, (len(boxes), 1)).to(boxes), boxes], 1)
    loop = inspect.unwrap(SingleRoIExtractor.forward)
    assert_same(extractor(maps, rois, factor), loop(extractor, maps, rois, factor), maps)
    assert extractor(maps, rois[:0]).shape == (0, 3, 3, 3) and len(pyramid_calls) == 2


@pytest.mark.parametrize("is_global", [False, True])
def test_a_hook_on_a_layer_still_runs(is_global, device, pyramid_calls):
    extractor = SingleRoIExtractor({"type": "RoIAlign", "output_size": 3}, 3, STRIDES)
    (maps, boxes), seen = scene(device, torch.float32), []
    everywhere = torch.nn.modules.module.register_module_forward_hook
    register = everywhere if is_global else extractor.roi_layers[1].register_forward_hook
    with register(lambda *given: seen.append(given)):
        extractor(maps, torch.nn.functional.pad(boxes, (1, 0)))
    assert seen and not pyramid_calls


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"split_thr": 100},
        {"split_thr": 100, "max_num": 30, "class_agnostic": True},
        {"class_agnostic": True, "offset": 1},
        {"score_threshold": 0.4, "max_num": 20},
        {"type": "soft_nms"},
    ],
    ids=str,
)
def test_batched_nms(more, kernel, device):
    starts, labels = torch.rand(400, 2, device=device) * 60, torch.randint(5, (400,), device=device)
    boxes, scores = torch.cat([starts, starts + 20], 1), torch.rand(400, device=device)
    given = boxes, scores, labels, {"type": "nms", "iou_threshold": 0.4, **more}
    expected = mmcv.ops.batched_nms.__wrapped__(*given)
    assert_close(mmcv.ops.batched_nms(*given), expected, rtol=0, atol=0)


@pytest.mark.parametrize("use_xyz", [True, False])
def test_stacked_balls(use_xyz, device):
    """Some balls are empty, as are one cloud and one set of centres."""
    counts = torch.tensor([[90, 0, 60, 50], [20, 5, 0, 35]], dtype=torch.int32, device=device)
    xyz, centres, features = (
        torch.rand(shape, device=device, dtype=dtype).requires_grad_()
        for shape, dtype in [((200, 3), None), ((60, 3), None), ((200, 5), torch.float64)]
    )
    layer, given = (
        StackQueryAndGroup(0.15, 4, use_xyz),
        (xyz, counts[0], centres, counts[1], features),
    )
    name = f"{StackQueryAndGroup.__module__}.StackQueryAndGroup.forward"
    before = compat.calls().get(name, 0)
    ours, theirs = layer(*given), inspect.unwrap(StackQueryAndGroup.forward)(layer, *given)
    assert compat.calls()[name] == before + 1
    assert_close(ours, theirs, rtol=0, atol=0, check_stride=True)
    assert 0 < ours[0].flatten(1).any(1).sum() < 55
    inputs, upstream = [features, xyz, centres][: 1 + 2 * use_xyz], torch.randn_like(ours[0])
    assert_close(*(torch.autograd.grad(it[0], inputs, upstream) for it in (ours, theirs)))
    with pytest.raises(AssertionError):
        layer(xyz[1:], counts[0], centres, counts[1], features[1:])


def doubled(values: torch.Tensor):
    return values * 2


def test_a_replaced_method_is_scripted_with_its_own_modules_names():
    """As detectron2's pooler is."""

    class Layer(torch.nn.Module):
        def forward(self, values):
            return doubled(values)

    replace_method(Layer, "forward", lambda self, values: values * 3)
    assert (Layer()(torch.ones(())), torch.jit.script(Layer())(torch.ones(()))) == (3, 2)
