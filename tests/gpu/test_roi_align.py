"""RoIAlign on tensors of more than 2^31 elements."""

import pytest
import torch

import inbounds

# One at a time, so that they fit the device.
pytestmark = [pytest.mark.xdist_group("sizes"), pytest.mark.usefixtures("on_the_device")]
each_layout = pytest.mark.parametrize(
    "layout", [torch.contiguous_format, torch.channels_last], ids=["planes", "channels_last"]
)


def whole_pixel_boxes(count):
    """14 pixels a side on a 64 x 64 map, so that at 7 x 7 every weight is exactly a quarter."""
    corners = torch.randint(0, 50, (count, 2)).float()
    return torch.cat([torch.zeros(count, 1), corners, corners + 14], 1)


@each_layout
def test_a_huge_output_and_its_gradient(layout):
    """pytorch/vision 8206."""
    ones = torch.ones(1, 256, 64, 64).contiguous(memory_format=layout).requires_grad_()
    boxes = whole_pixel_boxes(172_000)
    # The allocator hands this block out again, so an element that is not written shows.
    torch.zeros(len(boxes), 256, 7, 7)
    out = inbounds.roi_align(ones, boxes, 7, sampling_ratio=2, aligned=True)
    assert out.numel() > 2**31
    assert [bound.item() for bound in out.detach().aminmax()] == [1, 1]

    # Only the last box, which lies past 2^31 elements, has a gradient.
    grad_out = torch.zeros_like(out)
    grad_out[-1] = 4
    x, y = boxes[-1, 1:3].int().tolist()
    expected = torch.zeros_like(ones)
    expected[..., y : y + 14, x : x + 14] = 1
    assert torch.equal(torch.autograd.grad(out, ones, grad_out)[0], expected)


@each_layout
def test_a_huge_map_and_its_gradient(layout):
    side, corner = 23_200, (..., slice(-64, None), slice(-64, None))
    features = torch.empty(1, 8, side, side, dtype=torch.float16, memory_format=layout).zero_()
    assert features.numel() > 2**32
    features[corner] = torch.randn(8, 64, 64)
    near, grad_out = whole_pixel_boxes(50), torch.randn(50, 8, 7, 7).half()
    far = near + torch.tensor([0] + [side - 64] * 4)

    def both_passes(features, boxes):
        out = inbounds.roi_align(features.requires_grad_(), boxes, 7, 1.0, 2, True)
        return out, torch.autograd.grad(out, features, grad_out)[0]

    expected_out, expected_gradient = both_passes(features[corner].clone(), near)
    out, gradient = both_passes(features, far)
    assert torch.equal(out, expected_out)
    assert torch.equal(gradient[corner], expected_gradient)
    gradient[corner] = 0
    assert not gradient.any()
