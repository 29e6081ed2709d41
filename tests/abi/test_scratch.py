"""Each operator's scratch grows linearly, and is what the manual says. Queries need no device."""

import numpy as np
import pytest

from harness.library import HEADER, check, descriptor, ffi, lib, sized
from harness.operators import OPERATORS

pytestmark = pytest.mark.backends("cpu")
SIZES = 1_000, 100_000, 10_000_000
ADDRESS = 1 << 40
GRID = {"voxel_size": [0.1] * 3, "point_range": [0, 0, 0, 70, 80, 4]}


def tensor(dtype, *shape):
    return descriptor(ADDRESS, np.dtype(dtype), lib.INB_DEVICE, shape, [0] * len(shape))


def work(n):
    """Each row of the table: the operator, what N counts, the inputs, and the options."""
    boxes = {"boxes": tensor("f4", n, 4), "scores": tensor("f4", n)}
    batch = {"boxes": tensor("f4", n // 1000, 1000, 4), "scores": tensor("f4", n // 1000, 1000)}
    pooled = {"grad_out": tensor("f4", n, 256, 7, 7), "boxes": tensor("f4", n, 5)}
    cells = {"features": tensor("f4", n, 64), "coords": tensor("i4", n, 3)}
    runs = {"values": tensor("f4", n, 64), "offsets": tensor("i4", 101)}
    runs["grad_reduced"] = tensor("f4", 100, 64)
    cloud = {"xyz": tensor("f4", n, 3), "labels": tensor("i4", n)}
    cloud |= {"class_sizes": tensor("f4", 20), "class_radii": tensor("f4", 20)}
    cloud |= {"spans": tensor("i4", n, 2), "neighbors": tensor("i4", 100 * n)}
    voxels = GRID | {"max_points": 10, "max_voxels": 160_000}
    near, cut = {"radius": 0.03}, {"radius": 0.03, "max_neighbors": 1000}
    return [
        ("nms", "boxes", boxes, {}),
        ("nms_batch", "boxes, 1,000 an image", batch, {}),
        ("soft_nms", "boxes", boxes, {}),
        ("roi_align_backward", "boxes, 7×7 bins", pooled, {"spatial_scale": 1}),
        ("voxelize", "points, 10 a voxel", {"points": tensor("f4", n, 4)}, voxels),
        ("scatter", "points, 64 channels", cells, {}),
        ("group_points", "points", cells, {}),
        ("segment_reduce", "rows, 64 channels", runs, {}),
        ("segment_select", "rows, 64 channels", runs, {"reduce": lib.INB_MAX}),
        ("segment_reduce_backward", "rows, 64 channels", runs, {"rows": n}),
        ("neighbors", "points", cloud, near),
        ("cluster", "points", cloud, near),
        ("cluster", "points, with `max_neighbors`", cloud, cut),
        ("cluster_lists", "points", cloud, {}),
        ("aggregate", "points", cloud, near),
        ("aggregate", "points, with `max_neighbors`", cloud, cut),
        ("aggregate_lists", "points", cloud, {}),
    ]


def scratch_bytes(name, _, inputs, fields):
    operator = next(operator for operator in OPERATORS if operator.name == name)
    options = sized(f"inb_{operator.options_of or name}_options", **fields)
    tensors, result = [inputs.get(key, ffi.NULL) for key in operator.inputs], ffi.new("size_t *")
    capacities = [ffi.NULL] * operator.capacities
    check(getattr(lib, f"inb_{name}_query")(*tensors, options, *capacities, result))
    return result[0]


def rows():
    return [(*same[0][:2], [scratch_bytes(*w) for w in same]) for same in zip(*map(work, SIZES))]


def test_every_operator_with_scratch_has_a_row():
    assert {row[0] for row in rows()} == {op.name for op in OPERATORS if op.has_query}


def test_scratch_grows_no_faster_than_the_input():
    for name, _, (_, medium, large) in rows():
        assert 0 < large / SIZES[2] <= 1.5 * medium / SIZES[1], name


def test_the_manual_has_these_sizes():
    table = "".join(
        f"| `{name}` | {counted} | {' | '.join(f'{size / 1e6:,.2f}' for size in sizes)} |\n"
        for name, counted, sizes in rows()
    )
    assert table in (HEADER.parents[1] / "docs" / "benchmarks.md").read_text(), f"\n{table}"
