"""RoIAlign on PyTorch tensors, against torchvision. On a GPU too, if there is one."""

import pytest
import torch
from torchvision import ops

import inbounds

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
SHAPE = (2, 12, 25, 42)
# The documented bound, for boxes that reach no further than twice the map's longer side.
ERROR = 2.0**-22 * (3 * max(SHAPE[2:]) + 4)


@pytest.fixture(params=DEVICES, autouse=True)
def on_each_device(request):
    torch.manual_seed(0)
    if request.param == "cpu":
        yield
    elif not hasattr(torch.device, "__enter__"):
        pytest.skip("PyTorch has no default device before 2.0")
    else:
        with torch.device(request.param):
            yield


def random_boxes(count, shape=SHAPE, scale=0.25):
    sides = torch.tensor([shape[3], shape[2]]) / scale
    starts = (torch.rand(count, 2) * 1.1 - 0.1) * sides
    images = torch.randint(shape[0], (count, 1))
    return torch.cat([images, starts, starts + torch.rand(count, 2) ** 2 * sides], 1)


def both_passes(function, features, grad_out, *arguments, **options):
    features = features.detach().requires_grad_()
    out = function(features, *arguments, **options)
    return out.detach(), torch.autograd.grad(out, features, grad_out.to(out.dtype))[0]


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("ratio", [-1, 1, 2, 5])
@pytest.mark.parametrize("size", [(7, 7), (14, 14), (1, 3)], ids=str)
def test_both_passes_match_torchvision(aligned, ratio, size):
    features, grad_out = torch.rand(SHAPE) * 2 - 1, torch.rand(40, SHAPE[1], *size) * 2 - 1
    arguments = features, grad_out, random_boxes(40), size, 0.25, ratio, aligned
    out, gradient = both_passes(inbounds.roi_align, *arguments)
    expected_out, expected_gradient = both_passes(ops.roi_align, *arguments)
    torch.testing.assert_close(out, expected_out, rtol=0, atol=ERROR)
    # Well inside the documented bound, which grows with the bins near a pixel.
    torch.testing.assert_close(gradient, expected_gradient, rtol=0, atol=4 * ERROR)


def test_mmdet1_is_unaligned_with_inclusive_ends():
    features, boxes = torch.rand(SHAPE), random_boxes(40)
    boxes[:, 3:] += 4
    expected = ops.roi_align(features, boxes + torch.tensor([0, 0, 0, 1, 1]), 7, 0.25)
    out = inbounds.roi_align(features, boxes, 7, 0.25, mmdet1=True)
    torch.testing.assert_close(out, expected, rtol=0, atol=ERROR)


@pytest.mark.filterwarnings("ignore:Input #0 requires gradient and is not a double")
@pytest.mark.parametrize("options", [{}, {"aligned": True}, {"mmdet1": True}], ids=str)
@pytest.mark.parametrize("ratio", [-1, 2])
def test_the_gradient_passes_a_numerical_check(options, ratio):
    features = torch.rand(2, 2, 5, 6, requires_grad=True)
    boxes = random_boxes(4, features.shape, 1)

    def pool(features):
        return inbounds.roi_align(features, boxes, (2, 3), 1, ratio, **options)

    # The operator is linear, so a long step costs nothing and keeps f32 rounding small.
    assert torch.autograd.gradcheck(pool, features, eps=0.5, atol=1e-6, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_half_types_and_layouts_round_the_f32_result_once(dtype, layout):
    features, grad_out = torch.randn(SHAPE).to(dtype), torch.randn(40, SHAPE[1], 7, 7).to(dtype)
    arguments = grad_out, random_boxes(40), 7, 0.25
    wide = both_passes(inbounds.roi_align, features.float(), *arguments)
    features = features.contiguous(memory_format=layout)
    out, gradient = both_passes(inbounds.roi_align, features, *arguments)
    assert torch.equal(out, wide[0].to(dtype)) and torch.equal(gradient, wide[1].to(dtype))
    assert out.is_contiguous() and gradient.is_contiguous(memory_format=layout)


def test_a_list_has_the_boxes_of_each_image():
    features = torch.rand(3, 4, 20, 20, requires_grad=True)
    boxes = [random_boxes(count, features.shape, 1)[:, 1:] for count in (3, 0, 2)]
    expected = ops.roi_align(features, boxes, 3)
    out = inbounds.roi_align(features, boxes, 3)
    torch.testing.assert_close(out, expected, rtol=0, atol=ERROR)
    out.sum().backward()
    torch.testing.assert_close(features.grad, torch.autograd.grad(expected.sum(), features)[0])


def test_no_boxes_give_a_zero_gradient():
    features = torch.rand(SHAPE, requires_grad=True)
    out = inbounds.roi_align(features, torch.empty(0, 5), 7)
    out.sum().backward()
    assert out.shape == (0, SHAPE[1], 7, 7)
    assert torch.equal(features.grad, torch.zeros(SHAPE))


def test_boxes_changed_before_the_backward_pass_are_noticed():
    boxes = random_boxes(3)
    out = inbounds.roi_align(torch.rand(SHAPE, requires_grad=True), boxes, 7)
    boxes += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        out.sum().backward()


def test_integer_boxes_are_refused_in_a_list_too():
    with pytest.raises(inbounds.Error, match=r"boxes\[0\] has dtype"):
        inbounds.roi_align(torch.ones(1, 1, 4, 4), [torch.tensor([[0, 0, 3, 3]])], 2)
