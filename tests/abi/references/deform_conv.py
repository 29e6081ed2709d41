"""Deformable convolution in f64, through its columns, on maps that are padded with zeros."""

import numpy as np

from .attention import CORNERS


def output_sides(sides, kernel, stride, padding, dilation):
    room = np.array(sides) + 2 * np.array(padding) - np.multiply(dilation, np.array(kernel) - 1) - 1
    return np.where(room < 0, 0, room // stride + 1).tolist()


def _positions(offsets, kernel, stride, padding, dilation):
    """[2, N, offset groups, taps, OH, OW]: y, and then x."""
    images, steps, *sides = offsets.shape
    taps, places = np.indices(kernel).reshape(2, -1, 1, 1), np.indices(sides)[:, None]
    stride, padding, dilation = np.reshape([stride, padding, dilation], (3, 2, 1, 1, 1))
    offsets = offsets.reshape(images, steps // 2 // taps.shape[1], taps.shape[1], 2, *sides)
    return np.moveaxis(offsets, 3, 0) + (places * stride - padding + taps * dilation)[:, None, None]


@np.errstate(all="ignore")
def deform_conv(input, offsets, weight, mask, bias, grad_out, geometry, open_border=False):
    """The result and the five gradients, by name. `geometry` is stride, padding and dilation."""
    dtype = input.dtype

    def rounded(values):
        return values.astype(dtype).astype(np.float64) if dtype.itemsize == 2 else values

    input, offsets, grad_out = (it.astype(np.float64) for it in (input, offsets, grad_out))
    (images, channels, *sides), (outputs, inputs, *kernel) = input.shape, weight.shape
    positions = _positions(offsets, kernel, *geometry)
    _, _, offset_groups, taps, *places = positions.shape
    lengths = np.reshape(sides, (2, 1, 1, 1, 1, 1))
    is_after_start = positions > -1 if open_border else positions >= -1
    is_inside = (is_after_start & (positions < lengths)).all(0) & (0 not in sides)
    is_lost = np.isnan(positions).any(0) & (not open_border)
    # A sample that is outside reads only the padding.
    positions = np.where(is_inside, positions, -2)
    (y, x), fractions = np.floor(positions).astype(int) + 2, positions - np.floor(positions)
    down, across = np.where(is_lost, np.nan, fractions)
    masks = 1.0 if mask is None else mask.astype(np.float64).reshape(down.shape)

    by_group = input.reshape(images, offset_groups, channels // offset_groups, *sides)
    padded = np.pad(np.moveaxis(by_group, 2, -1), [(0, 0), (0, 0), (2, 2), (2, 2), (0, 0)])
    image, group = np.indices(down.shape, sparse=True)[:2]
    corners = [(image, group, y + dy, x + dx) for dy, dx in CORNERS]
    shares = [(across if dx else 1 - across) * (down if dy else 1 - down) for dy, dx in CORNERS]
    columns = sum((masks * it)[..., None] * padded[at] for it, at in zip(shares, corners))

    groups, count = channels // inputs if inputs else 1, places[0] * places[1]
    flat = rounded(np.moveaxis(columns, -1, 2)).reshape(images, groups, inputs * taps, count)
    matrix = rounded(weight.astype(np.float64)).reshape(groups, outputs // groups, inputs * taps)
    gradient = grad_out.reshape(images, groups, outputs // groups, count)
    out = np.einsum("gok,ngkp->ngop", matrix, flat).reshape(grad_out.shape)
    of_columns = rounded(np.einsum("gok,ngop->ngkp", matrix, gradient))
    of_columns = np.moveaxis(of_columns.reshape(*by_group.shape[:3], taps, *places), 2, -1)

    of_padded = np.zeros_like(padded)
    for share, at in zip(shares, corners):
        np.add.at(of_padded, at, (masks * share)[..., None] * of_columns)
    a, b, c, d = products = [(padded[at] * of_columns).sum(-1) for at in corners]
    slopes = (1 - across) * (c - a) + across * (d - b), (1 - down) * (b - a) + down * (d - c)
    return {
        "out": out if bias is None else out + bias.astype(np.float64)[:, None, None],
        "grad_input": np.moveaxis(of_padded[:, :, 2:-2, 2:-2], -1, 2).reshape(input.shape),
        "grad_offsets": np.stack([masks * it for it in slopes], 3).reshape(offsets.shape),
        "grad_weight": np.einsum("ngop,ngkp->gok", gradient, flat).reshape(weight.shape),
        "grad_mask": sum(map(np.multiply, shares, products)).reshape(
            images, offset_groups * taps, *places
        ),
        "grad_bias": grad_out.sum((0, 2, 3)),
    }
