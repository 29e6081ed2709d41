"""Sparse convolution whose features and result each have more than 2^31 elements."""

import pytest
import torch

import inbounds

pytestmark = [pytest.mark.xdist_group("sizes"), pytest.mark.usefixtures("on_the_device")]
ROWS, CHANNELS = 2**24 + 1000, 128


def test_rows_beyond_32_bits_of_elements():
    # A line of cells, whose weight adds the previous row and subtracts the next one.
    cells = torch.nn.functional.pad(torch.arange(ROWS)[:, None], (1, 0))
    links, order = inbounds.submanifold_links(cells, 1, [ROWS], [3], [1])
    features = torch.empty(ROWS, CHANNELS, dtype=torch.float16).random_(-1, 2)
    weight = torch.eye(CHANNELS)[:, None] * torch.tensor([1, 0, -1])[:, None]
    out = inbounds.sparse_conv(features, weight, links, order)
    assert torch.equal(out[1:-1], features[:-2] - features[2:])

    upstream = out.zero_()
    upstream[-5000:].random_(-1, 2)
    gradient = inbounds.sparse_conv_backward_weight(features, links, upstream)
    assert torch.equal(gradient[:, 0], (upstream[-5000:].T @ features[-5001:-1]).float())
