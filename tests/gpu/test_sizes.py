"""Offsets and element counts that do not fit 32 bits."""

import numpy as np
import pytest
import torch

from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import check, descriptor, ffi, lib, pointer, sized
from rig.cases import each_case

# One at a time, so that they fit the device.
pytestmark = [pytest.mark.xdist_group("sizes"), pytest.mark.usefixtures("on_the_device")]

# Also more than 2^32 elements of four bytes.
SPAN_BYTES = 2**34 + 2**28
MANY = 2**31
ELEMENTS_AT_ONCE = 2**26
POISON = -77
# Rounding, and two weights of 12 bits.
U8_TOLERANCE = 0.57


def describe(tensor):
    dtype = np.dtype(str(tensor.dtype).removeprefix("torch."))
    return descriptor(tensor.data_ptr(), dtype, lib.INB_DEVICE, tensor.shape, tensor.stride())


def bands(rows, elements_per_row):
    step = max(ELEMENTS_AT_ONCE // elements_per_row, 1)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def spread(tensor, values, direction):
    """Points a descriptor with dense rows at rows far apart in a new buffer, which it returns."""
    inner_axes = 1 + np.argsort([-stride for stride in values.strides[1:]], kind="stable")
    in_memory_order = np.ascontiguousarray(values.transpose(0, *inner_axes))
    rows = in_memory_order.reshape(len(values), -1).view(np.uint8)
    pitch = (SPAN_BYTES // (len(rows) - 1) // 16 + 1) * 16
    last_row = pitch * (len(rows) - 1)
    buffer = torch.full((last_row + rows.shape[1],), 0xFF, dtype=torch.uint8)
    buffer.as_strided(rows.shape, (pitch, 1)).copy_(torch.tensor(rows[::direction].copy()))
    torch.cuda.synchronize()
    tensor.data = pointer(buffer.data_ptr() + (last_row if direction < 0 else 0))
    tensor.strides[0] = direction * pitch // values.itemsize
    tensor.storage, tensor.storage_bytes = pointer(buffer.data_ptr()), len(buffer)
    return buffer


@each_case()
def test_an_input_may_span_more_than_four_gibibytes(device, operator, make_arguments):
    arguments = make_arguments()
    expected = run_on_cpu(operator, arguments)
    with Invocation(device, operator, arguments) as invocation:
        for name in [name for name in operator.inputs if name in invocation.mirrors]:
            if len(arguments[name]) < 2:
                continue
            for direction in (1, -1):
                invocation.describe()
                invocation.reset()
                buffer = spread(invocation.tensors[name], arguments[name], direction)
                assert_same(invocation.run(), expected)
                del buffer


def linear_taps(source, length):
    position = (torch.arange(length, dtype=torch.float64) + 0.5) * (source / length) - 0.5
    position = position.clamp(0, source - 1)
    first = position.long()
    return first, (first + 1).clamp(max=source - 1), (position - first).float()


@pytest.mark.parametrize(
    ("dtype", "channels", "elements", "tolerance"),
    [
        pytest.param(torch.uint8, 3, 2 * MANY, U8_TOLERANCE, id="tiled"),
        pytest.param(torch.uint8, 5, 2 * MANY, U8_TOLERANCE, id="general_u8"),
        pytest.param(torch.float32, 3, MANY, 1e-3, id="general_f32"),
    ],
)
def test_resize_fills_a_huge_image(dtype, channels, elements, tolerance):
    side = int((elements / channels) ** 0.5) + 100
    source = side * 5 // 7
    # No blend of these is zero, so an element that was not written shows.
    image = torch.empty((source, source, channels), dtype=dtype).random_(8, 256)
    out = torch.zeros((side, side, channels), dtype=dtype)
    options = sized("inb_resize_options", interpolation=lib.INB_LINEAR)
    check(lib.inb_resize(describe(image), options, describe(out), ffi.NULL))

    first, second, weight = linear_taps(source, side)
    for band in bands(side, side * channels):
        above, below = image[first[band]].float(), image[second[band]].float()
        rows = above.lerp(below, weight[band, None, None])
        expected = rows[:, first].lerp(rows[:, second], weight[None, :, None])
        error = (out[band].float() - expected).abs().max().item()
        assert error <= tolerance, band


@pytest.mark.parametrize("channels", [128, 129], ids=["vectors", "scalars"])
def test_scatter_fills_a_huge_table(channels):
    # Every voxel has one point, except the last, whose sum takes several levels of the tree.
    voxels = MANY // channels + 1000
    points = voxels + 5000
    ranks = torch.randperm(points)
    order, coords = ranks.argsort(), ranks.clamp(max=voxels - 1)[:, None]
    # Small integers add up exactly in any order.
    features = torch.empty((points, channels)).random_(0, 1000)
    reduced = torch.full((points, channels), float(POISON))
    count = torch.full((1,), POISON)
    inputs, options = map(describe, (features, coords)), sized("inb_scatter_options")
    options.reduce, left_out = lib.INB_SUM, [ffi.NULL] * 3
    check(
        lib.inb_scatter(*inputs, options, describe(reduced), *left_out, describe(count), ffi.NULL)
    )

    assert count.item() == voxels
    for band in bands(voxels - 1, channels):
        same = torch.equal(reduced[band], features[order[band]])
        assert same, band
    assert torch.equal(reduced[voxels - 1], features[order[voxels - 1 :]].sum(0))
    assert (reduced[voxels:] == POISON).all().item()


def test_voxel_coords_fills_a_huge_table():
    count, cells = MANY // 3 + 1000, 1024
    points = torch.empty((count, 3)).uniform_(-8, cells / 2 + 8)
    coords = torch.full((count, 3), POISON, dtype=torch.int32)
    extent = [0] * 3 + [cells / 2] * 3
    options = sized("inb_voxel_coords_options", voxel_size=[0.5] * 3, point_range=extent)
    check(lib.inb_voxel_coords(describe(points), options, describe(coords), ffi.NULL))

    for band in bands(count, 3):
        expected = (points[band] * 2).floor().int().flip(1)
        outside = ((expected < 0) | (expected >= cells)).any(1, keepdim=True)
        same = torch.equal(coords[band], expected.masked_fill(outside, -1))
        assert same, band
