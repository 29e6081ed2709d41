"""The replacements for deformable convolution, the RoI family and CARAFE.

Each of mmcv's wrappers is tested twice: as we replace it, and through a subclass, which keeps
upstream's own steps and so calls the extension's functions.
"""

import inspect
import pickle

import mmcv.ops
import numpy as np
import pytest
import torch
import torchvision.ops
from torch.testing import assert_close

import inbounds
from gradients import assert_same, normal, with_gradients


def rois(device, count=20, dtype=torch.float64):
    starts = torch.rand(count, 2) * 12 - 2
    boxes = [torch.randint(2, (count, 1)), starts, starts + torch.rand(count, 2) * 9]
    return torch.cat(boxes, 1).to(device, dtype)


def original(name):
    return inspect.unwrap(getattr(torchvision.ops, name))


def test_the_first_deformable_convolution(apply, device):
    given = normal(device, 2, 8, 7, 6), normal(device, 2, 24, 4, 4), normal(device, 4, 4, 3, 2)
    geometry = (2, 1), (1, 0), (1, 2)
    ours = apply(mmcv.ops.deform_conv2d)
    assert_same(
        lambda *it: ours(*it, *geometry, 2, 2, False, 32),
        lambda *it: original("deform_conv2d")(*it, None, *geometry),
        *given,
    )


@pytest.mark.parametrize("side", [5, 9], ids=["fitting", "dyhead"])
def test_the_second_deformable_convolution(apply, side, device):
    """Upstream reads the first elements of offsets that are too large."""

    def theirs(input, offset, mask, weight, bias):
        offset, mask = (
            it.flatten(1)[:, : it.shape[1] * 25].view(2, -1, 5, 5) for it in (offset, mask)
        )
        return original("deform_conv2d")(input, offset, weight, bias, padding=1, mask=mask)

    ours, shapes = (
        apply(mmcv.ops.modulated_deform_conv2d),
        [(2, 18, side, side), (2, 9, side, side)],
    )
    given = [normal(device, *it) for it in [(2, 4, 5, 5), *shapes, (3, 4, 3, 3), (3,)]]
    assert_same(lambda *it: ours(*it, 1, 1, 1, 1, 1), theirs, *given)


def test_offsets_that_are_too_few_are_an_error(device):
    given = [
        normal(device, *it) for it in [(1, 2, 5, 5), (1, 18, 4, 4), (1, 9, 4, 4), (2, 2, 3, 3)]
    ]
    with pytest.raises(RuntimeError, match="must be"):
        mmcv.ops.modulated_deform_conv2d(*given, None, 1, 1)


def test_any_batch_and_unequal_padding(device):
    layer = mmcv.ops.DeformConv2d(1, 1, (5, 1), padding=(2, 0)).to(device)
    torch.nn.init.ones_(layer.weight)
    out = layer(torch.ones(65, 1, 6, 4, device=device), torch.zeros(65, 10, 6, 4, device=device))
    assert out[:, 0, :, 0].tolist() == [[3, 4, 5, 5, 4, 3]] * 65


RECORDED = {
    "deform_conv": (mmcv.ops.deform_conv2d, (0, 1, 2), (1, 1, 1, 1, 1, False, 32)),
    "deform_conv_v2": (mmcv.ops.modulated_deform_conv2d, range(5), (1, 1, 1, 1, 1)),
    "deform_conv_v2_grouped": (mmcv.ops.modulated_deform_conv2d, range(5), (2, 2, 2, 2, 4)),
    "roi_pool": (mmcv.ops.roi_pool, (0,), (7, 0.25)),
    "roi_align_max": (mmcv.ops.roi_align, (0,), (7, 0.25, 2, "max", True)),
    "roi_align_rotated": (mmcv.ops.roi_align_rotated, (0,), (7, 0.25, 2, True, True)),
    "deform_roi_pool": (mmcv.ops.deform_roi_pool, (0, 2), ((7, 7), 0.25, 2, 0.1)),
    "carafe": (mmcv.ops.carafe, (0, 1), (5, 1, 2)),
}


@pytest.mark.parametrize("name", RECORDED)
def test_results_are_those_recorded_with_mmcv(apply, name, data, device):
    record, (function, sources, options) = np.load(data / "mmcv_zoo.npz"), RECORDED[name]
    given, expected = (
        [
            torch.from_numpy(record[it]).to(device)
            for it in record
            if it.split(".")[::2] == [name, kind]
        ]
        for kind in ("in", "out")
    )
    given = [it.requires_grad_(position in sources) for position, it in enumerate(given)]
    out, gradients = with_gradients(apply(function), *given, *options)
    for ours, theirs in zip([out, *gradients], expected, strict=True):
        assert_close(ours, theirs, rtol=0, atol=1e-5 * max(1, theirs.abs().max()))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64], ids=str)
def test_a_greatest_sample_survives_in_any_dtype(apply, dtype, device):
    """These bins have more samples than a half type can number."""
    map, boxes = normal(device, 1, 2, 60, 60, dtype=dtype), torch.tensor([[0, 1, 1, 58, 58]])
    given = map, boxes.to(device, dtype), 1, 1.0
    assert_same(
        lambda *it: apply(mmcv.ops.roi_align)(*it, 0, "max", True),
        lambda *it: inbounds.roi_pool(*it, "max", "half_pixel"),
        *given,
    )


def test_the_naive_carafe_needs_no_gpu(device):
    given = normal(device, 1, 4, 3, 3), normal(device, 1, 18, 6, 6), 3, 2, 2
    assert_same(mmcv.ops.carafe_naive, lambda *it: inbounds.carafe(*it[:3]), *given)


@pytest.mark.parametrize(
    ("name", "options"),
    [("roi_pool", ()), ("ps_roi_pool", ()), ("ps_roi_align", (2,)), ("ps_roi_align", (-1,))],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_torchvisions_pooling(name, options, dtype, device, monkeypatch):
    map, boxes = normal(device, 2, 12, 9, 10, dtype=dtype), rois(device, dtype=dtype)
    boxes[0, 3:] = boxes[0, 1:3]
    boxes[1, 3:] = boxes[1, 1:3] - 5
    calls, pool = [], inbounds.roi_pool
    monkeypatch.setattr(inbounds, "roi_pool", lambda *a, **k: calls.append(1) or pool(*a, **k))
    for given in boxes, [boxes[:7, 1:], boxes[7:, 1:]]:
        assert_same(
            getattr(torchvision.ops, name), original(name), map, given, (2, 3), 0.75, *options
        )
    assert len(calls) == 2


def test_torchvisions_roi_pool_skips_nan(device):
    map, boxes = normal(device, 2, 3, 9, 10), rois(device)
    map.data[:, :, 2:6, 2:6] = torch.nan
    assert_same(torchvision.ops.roi_pool, original("roi_pool"), map, boxes, 3)


def test_torchvisions_deformable_convolution_under_autocast(device):
    shapes = (2, 4, 6, 6), (2, 18, 4, 4), (3, 4, 3, 3), (3,)
    input, offset, weight, bias = (normal(device, *it, dtype=torch.float32) for it in shapes)
    layer = torchvision.ops.deform_conv2d
    assert_same(layer, original("deform_conv2d"), input, offset, weight, bias, atol=1e-4, rtol=0)
    with torch.autocast(device, torch.bfloat16):
        out = layer(input.bfloat16(), offset, weight, bias)
    assert_close(out, layer(input.bfloat16().float(), offset, weight, bias).bfloat16())


@pytest.mark.parametrize(("alpha", "reduction"), [(0.25, "sum"), (-1, "none"), (0.7, "mean")])
def test_torchvisions_focal_loss(alpha, reduction, device):
    logits = normal(device, 3, 1000, 91)
    targets = (torch.rand(logits.shape) < 0.1).to(logits)
    functions = torchvision.ops.sigmoid_focal_loss, original("sigmoid_focal_loss")
    assert "_FocalLoss" in functions[0](logits, targets).grad_fn.name()
    for own in targets, targets * 0.9:
        assert_same(*functions, logits, own, alpha, 2, reduction)

    def curvature(function):
        loss = function(logits, targets, alpha).sum()
        (slope,) = torch.autograd.grad(loss, logits, create_graph=True)
        return torch.autograd.grad(slope.sum(), logits)

    assert_close(*map(curvature, functions))


def rfcn_by_loops(data, boxes, offset, scale, size, channels, group_size, parts, samples, spread):
    """Sample by sample, with `grid_sample`."""
    out, (height, width) = data.new_zeros(len(boxes), channels, size, size), data.shape[2:]
    for k, c, row, column in np.ndindex(*out.shape):
        corners = boxes[k, 1:].round() + boxes.new_tensor([0, 0, 1, 1])
        start, lengths = (
            corners[:2] * scale - 0.5,
            ((corners[2:] - corners[:2]) * scale).clamp(min=0.1),
        )
        pair = c // (channels // (offset.shape[1] // 2)) * 2
        step = offset[k, pair : pair + 2, row * parts // size, column * parts // size] * spread
        plane = (
            c * group_size + row * group_size // size
        ) * group_size + column * group_size // size
        values = []
        for i, j in np.ndindex(samples, samples):
            own = boxes.new_tensor([column + j / samples, row + i / samples])
            x, y = start + lengths * (own / size + step)
            if -0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5:
                grid = torch.stack([x / (width - 1), y / (height - 1)]).view(1, 1, 1, 2) * 2 - 1
                map = data[int(boxes[k, 0]), plane][None, None]
                values.append(
                    torch.nn.functional.grid_sample(map, grid, "bilinear", "border", True)
                )
        out[k, c, row, column] = sum(values) / max(len(values), 1)
    return out


@pytest.mark.parametrize(
    ("name", "infix"),
    [("maskrcnn_benchmark._C", ""), ("mmdet.ops.dcn.deform_pool_cuda", "_cuda")],
)
def test_the_first_deformable_pooling(extension, name, infix, device):
    module, boxes = extension(name), rois(device, 3)
    data, offset = normal(device, 2, 16, 9, 10), normal(device, 3, 4, 2, 2)
    expected, gradients = with_gradients(
        rfcn_by_loops, data, boxes, offset, 0.75, 4, 4, 2, 2, 2, 0.25
    )
    settings, out, counts = (0, 0.75, 4, 2, 4, 2, 2, 0.25), *data.new_empty(2, 3, 4, 4, 4)
    found = torch.zeros_like(data), torch.zeros_like(offset)
    upstream = torch.arange(out.numel(), device=device).cos().view_as(out).double()
    with torch.no_grad():
        given = data, boxes, offset
        getattr(module, f"deform_psroi_pooling{infix}_forward")(*given, out, counts, *settings)
        getattr(module, f"deform_psroi_pooling{infix}_backward")(
            upstream, *given, counts, *found, *settings
        )
    assert_close((out, found), (expected, gradients))


def test_the_older_extensions_take_their_own_order_of_arguments(extension, device):
    map, boxes, masks = normal(device, 2, 4, 9, 10), rois(device), normal(device, 2, 9, 18, 20)
    rounded, (rounded_gradient,) = with_gradients(original("roi_pool"), map, boxes, (2, 3), 0.5)
    pooled, (gradient,) = with_gradients(mmcv.ops.roi_pool, map, boxes, (2, 3), 0.5)
    large, gradients = with_gradients(inbounds.carafe, map, masks, 3)
    upstream = torch.arange(large.numel(), device=device).cos().double()
    of_bins, of_pixels = upstream[: pooled.numel()].view_as(pooled), upstream.view_as(large)
    zeros = torch.zeros_like
    with torch.no_grad():
        module = extension("maskrcnn_benchmark._C")
        out, argmax = module.roi_pool_forward(map, boxes, 0.5, 2, 3)
        found = module.roi_pool_backward(of_bins, map, boxes, argmax, 0.5, 2, 3, *map.shape)
        assert_close((out, found), (rounded, rounded_gradient))

        module, found = extension("mmdet.ops.roi_pool.roi_pool_cuda"), zeros(map)
        module.forward(map, boxes, 2, 3, 0.5, out, argmax)
        module.backward(of_bins, boxes, argmax, 0.5, found)
        assert_close((out, found), (pooled, gradient))

        module, kept = extension("mmdet.ops.carafe.carafe_cuda"), zeros(map)
        out, found = zeros(large), (zeros(map), zeros(masks))
        module.forward(map, kept, masks, None, 3, 1, 2, None, out)
        module.backward(of_pixels, kept, masks, 3, 1, 2, None, None, None, None, *found)
        assert_close((out, found), (large, gradients))

        module = extension("mmdet.ops.carafe.carafe_naive_cuda")
        out, found = zeros(large), (zeros(map), zeros(masks))
        module.forward(map, masks, 3, 1, 2, out)
        module.backward(of_pixels, map, masks, 3, 1, 2, *found)
        assert_close((out, found), (large, gradients))

    convolution = extension("mmdet.ops.dcn.deform_conv_cuda")
    assert {"deform_conv_backward_input_cuda", "modulated_deform_conv_cuda_forward"} < vars(
        convolution
    ).keys()


def test_masked_convolution(device):
    layer = mmcv.ops.MaskedConv2d(3, 4, 3, padding=1).to(device).double()
    input, mask = normal(device, 1, 3, 6, 7), (torch.rand(1, 6, 7) < 0.5).to(device)
    with torch.no_grad():
        assert_close(layer(input, mask.double()), layer(input) * mask)


def test_softmax_focal_loss(device):
    def theirs(logits, target, gamma, alpha, weight, _):
        chance = logits.softmax(1).gather(1, target.clamp(min=0)[:, None])[:, 0]
        return (
            -alpha * (1 - chance) ** gamma * chance.log() * weight[target] * (target >= 0)
        ).sum()

    target, weight = torch.tensor([0, 2, -1, 1], device=device), normal(device, 3).detach()
    given = normal(device, 4, 3), target, 1.5, 0.25, weight, "sum"
    assert_same(mmcv.ops.softmax_focal_loss, theirs, *given)
    with pytest.raises(RuntimeError, match="outside 0 to 2"):
        mmcv.ops.softmax_focal_loss(given[0], target + 1)


def test_synchronized_batch_norm_in_one_process(device, monkeypatch):
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda _: 1)
    ours, theirs = mmcv.ops.SyncBatchNorm(3).to(device), torch.nn.BatchNorm2d(3).to(device)
    theirs.load_state_dict(ours.state_dict())
    input = normal(device, 4, 3, 5, 2, dtype=torch.float32)
    assert_same(lambda x, *_: ours(x), lambda x, *_: theirs(x), input)
    assert_close(ours.state_dict(), theirs.state_dict())
    assert_close(
        *[with_gradients(lambda *_, it=it: it(input), it.weight, it.bias) for it in (ours, theirs)]
    )


def test_nms_match():
    starts = torch.rand(200, 2) * 30
    dets = torch.cat([starts, starts + 8, torch.rand(200, 1)], 1)
    overlaps = original("box_iou")(dets[:, :4], dets[:, :4])
    waiting, expected = dets[:, 4].argsort(descending=True).tolist(), []
    while waiting:
        expected.append([it for it in waiting if overlaps[waiting[0], it] >= 0.3])
        waiting = [it for it in waiting if it not in expected[-1]]
    assert [it.tolist() for it in mmcv.ops.nms_match(dets, 0.3)] == expected
    # An IoU at the threshold counts.
    pair = np.float32([[0, 0, 2, 1, 0.9], [0, 0, 1, 1, 0.8]])
    assert [it.tolist() for it in mmcv.ops.nms_match(pair, 0.5)] == [[0, 1]]


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_mmcvs_roi_align_compiles_and_traces(mode, kernel, device):
    torch.compiler.reset()
    layer, given = mmcv.ops.RoIAlign(2, pool_mode=mode), (normal(device, 2, 3, 9, 9), rois(device))
    assert_same(torch.compile(layer, backend="eager"), layer, *given)
    assert_same(torch.jit.trace(layer, given, check_trace=False), layer, *given)


DIFFERENTIABLE = {
    "roi_pool": lambda x, boxes: mmcv.ops.roi_pool(x, boxes, 2),
    "rotated": lambda x, boxes: mmcv.ops.roi_align_rotated(x, boxes[:, [*range(5), 1]], 2, 1.0),
    "deform_roi_pool": lambda x, boxes: mmcv.ops.deform_roi_pool(x, boxes, None, 2),
    "deform_conv": lambda x, _: mmcv.ops.deform_conv2d(x, x[:, :2], x[:, :, :1, :1]),
    "carafe": lambda x, _: mmcv.ops.carafe_naive(x, x[:, :1], 1, 1, 1),
    "focal": lambda x, _: mmcv.ops.sigmoid_focal_loss(x[0, 0], (x[0, 0, 0] > 0).long()),
    "gather": lambda x, _: mmcv.ops.gather_points(x[:, 0].contiguous(), (x[:, 0, 0] > 0).int()),
    "ps_roi_pool": lambda x, boxes: torchvision.ops.ps_roi_pool(x, boxes, 1),
    "ps_roi_align": lambda x, boxes: torchvision.ops.ps_roi_align(x, boxes, 1),
    "tv_roi_pool": lambda x, boxes: torchvision.ops.roi_pool(x, boxes, 2),
    "tv_deform_conv": lambda x, _: torchvision.ops.deform_conv2d(x, x[:, :2], x[:, :, :1, :1]),
}


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_a_wrapper_keeps_its_gradient_under_the_compiler(name, device):
    function = DIFFERENTIABLE[name]
    given = normal(device, 2, 3, 9, 9, dtype=torch.float32), rois(device, dtype=torch.float32)
    assert_same(torch.compile(function, backend="eager"), function, *given)


def test_a_replaced_wrapper_can_be_pickled():
    functions = mmcv.ops.roi_align, mmcv.ops.deform_conv2d, mmcv.ops.carafe
    assert pickle.loads(pickle.dumps(functions)) == functions


def test_a_learnt_gamma_keeps_its_gradient(device):
    logits, gamma = normal(device, 512, 512), normal(device, 1).detach().abs().requires_grad_()
    given = logits, (logits > 1).double(), 0.25, gamma, "mean"
    assert_same(torchvision.ops.sigmoid_focal_loss, original("sigmoid_focal_loss"), *given)


def test_a_second_derivative_through_a_saved_intermediate_raises(device, monkeypatch):
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda _: 1)
    norm, target = mmcv.ops.SyncBatchNorm(3).to(device), torch.tensor([0, 2, 1, 1], device=device)
    input = normal(device, 4, 3, dtype=torch.float32)
    for function in (
        lambda x: norm(x[..., None])[0].sum(),
        lambda x: mmcv.ops.softmax_focal_loss(x, target),
    ):
        with pytest.raises(RuntimeError, match="no derivative"):
            torch.autograd.functional.hvp(function, input, torch.ones_like(input))
