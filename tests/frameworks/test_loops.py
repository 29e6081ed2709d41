"""The replacements for upstream's loops and slow wrappers, against that code."""

import contextlib
import importlib
import inspect

import mmcv.ops
import pytest
import torch
import torchvision.ops
from mmdet.models.roi_heads.roi_extractors import SingleRoIExtractor
from mmdet3d.models.layers import box3d_nms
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


@contextlib.contextmanager
def served(name, calls=1):
    def count():
        return sum(made for each, made in compat.calls().items() if each.endswith(name))

    before = count()
    yield
    assert count() == before + calls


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
@pytest.mark.parametrize("moves", [True, False])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_stacked_balls(use_xyz, moves, dtype, device):
    """Some balls are empty, as are one cloud and one set of centres."""
    counts = torch.tensor([[90, 0, 60, 50], [20, 5, 0, 35]], dtype=torch.int32, device=device)
    xyz, centres = (torch.rand(rows, 3, device=device).requires_grad_(moves) for rows in (200, 60))
    features = torch.rand(200, 5, device=device, dtype=dtype).requires_grad_()
    layer = StackQueryAndGroup(0.15, 4, use_xyz)
    given = xyz, counts[0], centres, counts[1], features
    with served("StackQueryAndGroup.forward", dtype == torch.float32):
        ours = layer(*given)
    theirs = inspect.unwrap(StackQueryAndGroup.forward)(layer, *given)
    assert_close(ours, theirs, rtol=0, atol=0, check_stride=True)
    assert 0 < ours[0].flatten(1).any(1).sum() < 55
    inputs = [features, xyz, centres][: 1 + 2 * (use_xyz and moves)]
    upstream = torch.randn_like(ours[0])
    assert_close(*(torch.autograd.grad(it[0], inputs, upstream) for it in (ours, theirs)))
    with pytest.raises(AssertionError):
        layer(xyz[1:], counts[0], centres, counts[1], features[1:])


@pytest.mark.parametrize("normalize_xyz", [True, False])
@pytest.mark.parametrize("moves", [True, False])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
def test_balls_of_a_batch(normalize_xyz, moves, dtype, device):
    xyz, centres = (torch.rand(2, n, 3, device=device).requires_grad_(moves) for n in (200, 30))
    features = torch.rand(2, 5, 200, device=device).to(dtype).requires_grad_()
    layer = mmcv.ops.QueryAndGroup(0.17, 6, 0.05, normalize_xyz=normalize_xyz)
    with served("QueryAndGroup.forward"):
        ours = layer(xyz, centres, features)
    theirs = inspect.unwrap(type(layer).forward)(layer, xyz, centres, features)
    assert_close(ours, theirs, rtol=0, atol=0, check_stride=True)
    inputs, upstream = [features, xyz, centres][: 1 + 2 * moves], torch.randn_like(ours).half()
    assert_close(*(torch.autograd.grad(it, inputs, upstream.float()) for it in (ours, theirs)))
    assert moves or "AsStrided" not in ours.grad_fn.name(), "the whole gradient would be copied"
    with torch.no_grad():
        assert not layer(xyz, centres, features)._is_view()


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_a_convolution_that_predicts_its_samples(layout, device):
    layer = mmcv.ops.ModulatedDeformConv2dPack(4, 6, 3, 2, 1, deform_groups=2)
    layer.to(device, torch.float64).conv_offset.weight.data.normal_(0, 0.3)
    x = torch.randn(2, 4, 9, 8).to(device, torch.float64, memory_format=layout).requires_grad_()
    with served("ModulatedDeformConv2dPack.forward"):
        ours = layer(x)
    theirs = inspect.unwrap(type(layer).forward)(layer, x)
    assert_close(ours, theirs, rtol=0, atol=0, check_stride=True)
    inputs, upstream = [x, *layer.parameters()], torch.randn_like(ours)
    assert_close(*(torch.autograd.grad(it, inputs, upstream) for it in (ours, theirs)))


def doubled(values: torch.Tensor):
    return values * 2


def test_a_replaced_method_is_scripted_with_its_own_modules_names():
    """As detectron2's pooler is."""

    class Layer(torch.nn.Module):
        def forward(self, values):
            return doubled(values)

    replace_method(Layer, "forward", lambda self, values: values * 3)
    assert (Layer()(torch.ones(())), torch.jit.script(Layer())(torch.ones(()))) == (3, 2)


def with_ties(count, device):
    return torch.randint(count // 2 + 1, (count,), device=device).float()


@pytest.mark.parametrize("count", [1, 20, 700])
@pytest.mark.parametrize("limits", [(None, None), (15, 4), (-3, 100)], ids=str)
def test_nms_from_above(count, limits, kernel, device):
    """Some boxes are inverted along one axis, and some along both."""
    starts = torch.rand(count + 3, 2, device=device) * 20
    ends = starts + torch.randn_like(starts) + 1
    boxes = torch.cat([starts, ends, torch.randn_like(starts[:, :1])], 1)
    given = boxes, with_ties(len(boxes), device), 0.1, *limits
    expected = box3d_nms.nms_bev.__wrapped__(*given)
    with served("nms_bev", kernel == "gpu"):
        assert_close(box3d_nms.nms_bev(*given), expected, rtol=0, atol=0)


@pytest.mark.parametrize("count", [0, 1, 200, 1500])
@pytest.mark.parametrize("threshold", [0.25, 0, -1])
def test_nms_of_upright_volumes(count, threshold, device):
    """Flat boxes have an IoU of NaN with each other. The most boxes take several rounds."""
    starts = torch.rand(count, 3, device=device) * 3
    boxes = torch.cat([starts, starts + torch.randint(20, starts.shape, device=device) / 10], 1)
    given = boxes, with_ties(count, device), torch.randint(3, (count,), device=device), threshold
    expected = box3d_nms.aligned_3d_nms.__wrapped__(*given)
    with served("aligned_3d_nms"):
        assert_close(box3d_nms.aligned_3d_nms(*given), expected, rtol=0, atol=0)
    with pytest.raises(IndexError):
        box3d_nms.aligned_3d_nms(boxes[:, :4], *given[1:])


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("limits", [(3, 50), (35, 20_000), (-1, 9)], ids=str)
@pytest.mark.parametrize("module", ["mmcv.ops", "mmdet3d.models.data_preprocessors"])
def test_the_wrapper_of_voxelization(module, limits, dtype, kernel, device):
    wrapper = importlib.import_module(f"{module}.voxelize")._Voxelization
    # NumPy's choice of columns gives this layout.
    points = (torch.randint(-5, 40, (4, 900), device=device) / 10).to(dtype).T
    given = points, [0.1, 0.3, 0.7], (0, -0.2, 0.1, 3, 2.8, 2.9), *limits
    expected = wrapper.forward(None, *given)
    with served("_Voxelization"):
        assert_close(wrapper.apply(*given), expected, rtol=0, atol=0, check_stride=True)


def test_the_wrapper_of_the_focal_loss(device):
    logits = torch.randn(50, 4, device=device, requires_grad=True)
    given = logits, torch.randint(-1, 5, (50,), device=device), 1.5, 0.3, None, "none"
    wrapper = mmcv.ops.focal_loss.SigmoidFocalLossFunction
    with served(wrapper.__name__):
        assert_same(wrapper.apply(*given), super(wrapper, wrapper).apply(*given), [logits])
