"""Deformable convolution, the RoI family and CARAFE, against torchvision and PyTorch."""

import math

import pytest
import torch
import torchvision.ops as peer
from torch.testing import assert_close

import inbounds

DEVICES = ["cpu", "cuda"][: 1 + torch.cuda.is_available()]


@pytest.fixture(params=DEVICES)
def normal(request):
    torch.manual_seed(0)
    return lambda *shape: torch.randn(shape).double().to(request.param).requires_grad_()


def with_gradients(out, *sources):
    upstream = torch.arange(out.numel(), device=out.device).cos().view_as(out).to(out.dtype)
    return out, *torch.autograd.grad(out, sources, upstream)


def boxes_on(map, count=30):
    starts = torch.rand(count, 2) * 12 - 2
    boxes = torch.cat(
        [torch.randint(len(map), (count, 1)), starts, starts + torch.rand(count, 2) * 9], 1
    )
    return boxes.to(map)


@pytest.mark.parametrize("has_mask", [False, True])
@pytest.mark.parametrize("scale", [0, 2], ids=["whole", "moved"])
def test_deform_conv_is_torchvisions(normal, has_mask, scale):
    input, offsets, weight, bias = (
        normal(3, 12, 7, 8),
        normal(3, 36, 4, 8),
        normal(4, 6, 3, 2),
        normal(4),
    )
    mask, geometry = normal(3, 18, 4, 8) if has_mask else None, ((2, 1), (1, 1), (1, 2))
    sources = [it for it in (input, offsets, weight, bias, mask) if it is not None]
    ours = inbounds.deform_conv(input, offsets * scale, weight, mask, bias, *geometry)
    theirs = peer.deform_conv2d(input, offsets * scale, weight, bias, *geometry, mask)
    assert_close(with_gradients(ours, *sources), with_gradients(theirs, *sources))


def test_deform_conv_without_offsets_is_a_convolution_in_any_dtype(normal):
    input, weight = normal(2, 32, 9, 9).detach().bfloat16(), normal(24, 32, 3, 3).detach().float()
    out = inbounds.deform_conv(input, weight.new_zeros(2, 18, 7, 7), weight.requires_grad_())
    exact = torch.nn.functional.conv2d(input.double(), weight.bfloat16().double())
    assert_close(out, exact.bfloat16())
    assert with_gradients(out, weight)[1].dtype == torch.float32


@pytest.mark.parametrize(
    ("theirs", "options"),
    [
        (peer.roi_pool, {}),
        (lambda *a: peer.roi_align(*a, 0, True), {"mode": "mean", "bins": "half_pixel"}),
        (
            lambda *a: peer.roi_align(*a, 3),
            {"mode": "mean", "bins": "unaligned", "sampling_ratio": 3},
        ),
        (
            lambda *a: peer.ps_roi_align(*a, 2),
            {"mode": "mean", "bins": "half_pixel", "sampling_ratio": 2, "groups": (2, 3)},
        ),
    ],
    ids=["roi_pool", "aligned", "unaligned", "ps_roi_align"],
)
def test_roi_pool_is_torchvisions(normal, theirs, options):
    map = normal(2, 12, 9, 10)
    given = map, boxes_on(map), (2, 3), 0.75
    ours = inbounds.roi_pool(*given, **options)
    assert_close(with_gradients(ours, map), with_gradients(theirs(*given), map))


def test_rotated_boxes_are_sampled_as_by_grid_sample(normal):
    map, (x, y, w, h, angle) = normal(1, 3, 20, 20), (9.0, 11.0, 8.0, 5.0, 0.6)
    cos, sin = math.cos(angle), math.sin(angle)
    theta = (
        torch.tensor(
            [[[w * cos, -h * sin, 2 * x - 20], [w * sin, h * cos, 2 * y - 20]]], dtype=map.dtype
        )
        / 20
    )
    grid = torch.nn.functional.affine_grid(theta.to(map), (1, 3, 6, 8), align_corners=False)
    boxes = map.new_tensor([[0, x, y, w, h, angle]])
    for mode, pool in ("mean", torch.nn.AvgPool2d(2)), ("max", torch.nn.MaxPool2d(2)):
        ours = inbounds.roi_pool(
            map, boxes, (3, 4), 1.0, mode, "half_pixel", 2, rotation="clockwise"
        )
        theirs = pool(torch.nn.functional.grid_sample(map, grid, align_corners=False))
        assert_close(with_gradients(ours, map), with_gradients(theirs, map))


def test_offsets_have_a_gradient(normal):
    map, offsets = normal(2, 2, 9, 10), normal(4, 2, 2, 2)
    boxes, options = boxes_on(map, 4), {"mode": "mean", "bins": "half_pixel"}
    torch.autograd.gradcheck(
        lambda map, offsets: inbounds.roi_pool(map, boxes, 2, offsets=offsets, **options),
        (map, offsets),
    )


def test_the_input_may_change_after_a_call_without_offsets(normal):
    source = normal(1, 2, 5, 5)
    map = source * 1
    out = inbounds.roi_pool(map, boxes_on(source, 3), 2)
    map.add_(1)
    assert with_gradients(out, source)[1].any()


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16], ids=str)
@pytest.mark.parametrize("is_given", [False, True], ids=["by_area", "by_levels"])
def test_a_pyramid_has_the_bits_of_each_level(normal, dtype, is_given):
    maps = [normal(2, 5, side, side).detach().to(dtype).requires_grad_() for side in (16, 8, 4)]
    boxes, scales = boxes_on(maps[0], 60).float(), (1, 0.5, 0.25)
    areas, least = (boxes[:, 3:] - boxes[:, 1:3]).prod(1), (2, 15, 30)
    levels = torch.bucketize(areas, boxes.new_tensor(least), right=True) - 1
    choice = {"levels": levels} if is_given else {"least_areas": least}
    ours, chosen = inbounds.roi_align_pyramid(
        maps, boxes, 3, scales, 2, True, **choice, return_levels=True
    )
    expected = ours.new_zeros(ours.shape)
    for level, (map, scale) in enumerate(zip(maps, scales)):
        expected[levels == level] = inbounds.roi_align(
            map, boxes[levels == level], 3, scale, 2, True
        )
    assert torch.equal(chosen, levels.int()) and len(levels.unique()) == 4
    assert_close(with_gradients(ours, *maps), with_gradients(expected, *maps), rtol=0, atol=0)


def test_the_usual_levels_are_those_of_the_fpn_paper(normal):
    maps, scales = [normal(1, 1, 2, 2) for _ in range(4)], (1 / 4, 1 / 8, 1 / 16, 1 / 32)
    boxes = maps[0].new_tensor(
        [[0, 0, 0, side, side] for side in (1, 111, 112, 223, 224, 448, 9000)]
    )
    _, levels = inbounds.roi_align_pyramid(maps, boxes, 1, scales, return_levels=True)
    assert levels.tolist() == [0, 0, 1, 1, 2, 3, 3]


def test_a_pyramid_refuses_a_bad_level_or_map():
    maps, boxes = [torch.ones(1, 1, 2, 2)] * 2, torch.zeros(2, 5)
    with pytest.raises(inbounds.Error, match=r"levels\[1\] is 2"):
        inbounds.roi_align_pyramid(maps, boxes, 1, (1, 1), levels=torch.tensor([0, 2]))
    with pytest.raises(inbounds.Error, match="at index 1, maps has shape"):
        inbounds.roi_align_pyramid([maps[0], torch.ones(1, 2, 2, 2)], boxes, 1, (1, 1))
    with pytest.raises(inbounds.Error, match="scales must not rise"):
        inbounds.roi_align_pyramid(maps, boxes, 1, (1, 2))


def test_a_maximum_has_its_gradient_where_the_need_is_hidden(normal):
    maps = normal(3, 1, 2, 9, 9)
    boxes = boxes_on(maps[0], 4)

    def pool(map):
        return inbounds.roi_pool(map, boxes, 2)

    expected = with_gradients(torch.stack([pool(map) for map in maps]), maps)
    assert_close(with_gradients(torch.vmap(pool)(maps), maps), expected)
    traced = torch.jit.trace(pool, maps[0].detach())
    assert_close(with_gradients(torch.stack([traced(map) for map in maps]), maps), expected)


@pytest.mark.parametrize(("side", "scale"), [(5, 2), (3, 3)])
def test_carafe_is_a_weighted_unfold(normal, side, scale):
    input, masks = normal(2, 6, 4, 5), normal(2, 2 * side * side, 4 * scale, 5 * scale)
    windows = torch.nn.functional.unfold(input, side, padding=side // 2).view(2, 2, 3, -1, 4, 5)
    windows = windows.repeat_interleave(scale, -1).repeat_interleave(scale, -2)
    expected = (windows * masks.view(2, 2, 1, side * side, *masks.shape[2:])).sum(3).flatten(1, 2)
    ours = inbounds.carafe(input, masks, side)
    assert_close(with_gradients(ours, input, masks), with_gradients(expected, input, masks))


def test_carafe_in_forward_mode(normal):
    given = normal(1, 2, 2, 3), normal(1, 9, 4, 6)
    torch.autograd.gradcheck(lambda *it: inbounds.carafe(*it, 3), given, check_forward_ad=True)
