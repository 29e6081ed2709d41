"""Deformable convolution whose columns have more than 2^31 elements, or need several batches."""

import pytest
import torch

import inbounds

pytestmark = [pytest.mark.xdist_group("sizes"), pytest.mark.usefixtures("on_the_device")]


def test_columns_beyond_32_bits_of_elements():
    input, weight = torch.ones(1, 256, 1024, 1024), torch.ones(1, 256, 3, 3)
    offsets = torch.zeros(1, 18, 1024, 1024)
    out = inbounds.deform_conv(input, offsets, weight, padding=1)
    assert (out[0, 0, 1:-1, 1:-1] == 2304).all() and out[0, 0, -1, -1] == 1024
    found = inbounds.deform_conv_backward(input, offsets, weight, torch.ones_like(out), padding=1)
    assert torch.equal(found[0] * 256, out.expand_as(input))
    assert (found[2][0, :, 1, 1] == 1024**2).all() and (found[2][0, :, 2, 0] == 1023**2).all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
def test_batches_of_images_give_the_results_of_each(dtype):
    """Small whole numbers have exact sums."""

    def whole(*shape):
        return torch.randint(-1, 2, shape).to(dtype)

    images, sides = 13, (200, 300)
    input, grad = whole(images, 64, *sides), whole(images, 8, *sides)
    offsets, weight = whole(images, 2 * 4 * 9, *sides), whole(8, 64, 3, 3).float()

    def results(own):
        given = input[own], offsets[own], weight
        gradients = inbounds.deform_conv_backward(*given, grad[own], padding=1)
        return inbounds.deform_conv(*given, padding=1), *gradients

    each = list(zip(*[results(slice(i, i + 1)) for i in range(images)]))
    for found, parts in zip(results(slice(None)), each):
        assert torch.equal(found, torch.cat(parts) if len(found) == images else sum(parts))
