"""Whole sparse layers against dense ones, and the faults that users of other libraries report."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

from harness.invocation import Invocation, assert_refuses
from harness.library import assert_refused, lib
from harness.operators import BY_NAME
from harness.operators.sparse_links import layer, random_cells, window
from references.sparse import dense_convolution

INPUTS, OUTPUTS = 3, 2
CUBE = [8, 8, 8]


@pytest.fixture
def call(run):
    """Returns an operator's first output, or with `whole` all that it gives."""

    def call(name, whole=False, **arguments):
        result = run(BY_NAME[name], arguments)
        assert whole or result["warnings"] == 0
        return result if whole else result[BY_NAME[name].outputs[0].name]

    return call


def whole_numbers(rng, *shape):
    return np.float32(rng.integers(-4, 5, shape))


def densely(features, cells, batch, grid):
    dense = np.zeros((batch, *grid, features.shape[1]))
    dense[tuple(cells.T)] = features
    return dense


def flat(weight):
    return weight.reshape(len(weight), -1, weight.shape[-1])


def scene(options, rng):
    cells = np.unique(random_cells(40, 2, options["grid"], rng, fill=0.02), axis=0)
    weight = whole_numbers(rng, OUTPUTS, *options["kernel"], INPUTS)
    return rng.permutation(cells), whole_numbers(rng, len(cells), INPUTS), weight


def steps_of(options):
    return [options[name] for name in ("stride", "padding", "dilation")]


WINDOWS = [
    ([50], 4, 3, 2, 2),
    ([9, 14], [2, 3], [2, 1], [0, 2], [1, 3]),
    ([7, 8, 9], 3, 2, [0, 1, 1], 1),
    ([7, 8, 9], 2, 2, 0, 1),
    ([7, 8, 9], 1, 2, 0, 1),
    ([4, 5, 6, 5], [1, 3, 2, 3], [1, 2, 2, 2], 1, [1, 1, 1, 2]),
]


@pytest.mark.parametrize("geometry", WINDOWS, ids=str)
def test_a_strided_layer_and_its_gradients_are_the_dense_ones(call, geometry):
    rng, options = np.random.default_rng(0), window(*geometry)
    cells, features, weight = scene(options, rng)

    def dense_layer(features, weight):
        dense = densely(features, cells, 2, options["grid"])
        return dense_convolution(dense, weight, *steps_of(options))

    new_cells = call("sparse_cells", cells=cells, **options)
    reached = dense_layer(np.ones_like(features), np.ones_like(weight))[..., 0]
    np.testing.assert_array_equal(new_cells, np.argwhere(reached))
    links = call("sparse_links", cells=cells, new_cells=new_cells, **options)
    out = call("sparse_conv", features=features, weight=flat(weight), links=links)
    np.testing.assert_array_equal(out, dense_layer(features, weight)[tuple(new_cells.T)])

    # The layer is linear, so a unit step in one element gives its gradient exactly.
    grad_out = whole_numbers(rng, *out.shape)

    def slopes(shape, layer_of):
        units = np.eye(math.prod(shape)).reshape(-1, *shape)
        losses = [(layer_of(unit)[tuple(new_cells.T)] * grad_out).sum() for unit in units]
        return np.reshape(losses, shape)

    reverse = call("reverse_links", links=links, rows=len(cells))
    np.testing.assert_array_equal(
        call("sparse_conv", features=grad_out, weight=flat(weight).T, links=reverse),
        slopes(features.shape, lambda unit: dense_layer(unit, weight)),
    )
    np.testing.assert_array_equal(
        call("sparse_conv_backward_weight", features=features, links=links, grad_out=grad_out),
        flat(slopes(weight.shape, lambda unit: dense_layer(features, unit))),
    )


@pytest.mark.parametrize("geometry", WINDOWS, ids=str)
def test_a_transposed_layer_is_the_dense_one(call, geometry):
    rng, options = np.random.default_rng(0), window(*geometry, transposed=True)
    cells, features, weight = scene(options, rng)
    stride, padding, dilation = map(np.int64, steps_of(options))
    # That is the flipped kernel over the input with zeros between its cells.
    spread = cells * [1, *stride], 2, (np.int64(options["grid"]) - 1) * stride + 1
    reach, flipped = (np.int64(options["kernel"]) - 1) * dilation, tuple(range(1, weight.ndim - 1))

    def dense_layer(features, weight):
        steps = [1] * len(stride), reach, dilation
        full = dense_convolution(densely(features, *spread), np.flip(weight, flipped), *steps)
        return full[
            tuple(slice(p, p + n) for p, n in zip([0, *padding], [2, *options["new_grid"]]))
        ]

    new_cells = call("sparse_cells", cells=cells, **options)
    reached = dense_layer(np.ones_like(features), np.ones_like(weight))[..., 0]
    np.testing.assert_array_equal(new_cells, np.argwhere(reached))
    links = call("sparse_links", cells=cells, new_cells=new_cells, **options)
    out = call("sparse_conv", features=features, weight=flat(weight), links=links)
    np.testing.assert_array_equal(out, dense_layer(features, weight)[tuple(new_cells.T)])


@pytest.mark.parametrize(
    ("kernel", "dilation"), [([5], [2]), ([1, 3, 5], [3, 2, 1]), ([3] * 4, [1] * 4)]
)
def test_a_submanifold_layer_is_the_dense_one_at_its_cells(call, kernel, dilation):
    padding = np.int64(kernel) // 2 * dilation
    options = window([6 if len(kernel) > 1 else 60] * len(kernel), kernel, 1, padding, dilation)
    cells, features, weight = scene(options, np.random.default_rng(0))
    links = call("submanifold_links", cells=cells, **options)
    dense = dense_convolution(
        densely(features, cells, 2, options["grid"]), weight, *steps_of(options)
    )
    out = call("sparse_conv", features=features, weight=flat(weight), links=links)
    np.testing.assert_array_equal(out, dense[tuple(cells.T)])


def test_a_submanifold_table_is_its_own_mirror_image_with_repeated_cells_too(call):
    arguments = layer(300, [5, 6, 7], 3)
    assert len(np.unique(arguments["cells"], axis=0)) < 280
    links = call("submanifold_links", **arguments)
    np.testing.assert_array_equal(call("reverse_links", links=links, rows=300), links[:, ::-1])


def test_the_order_gathers_rows_that_lack_the_same_taps(call, data):
    points = np.fromfile(data / "kitti_000008.bin", np.float32).reshape(-1, 4)
    grid = {"voxel_size": (0.1, 0.1, 0.2), "point_range": (0, -40, -3, 70.4, 40, 1)}
    cells = np.unique(call("voxel_coords", points=points, **grid), axis=0)[1:]
    options = window([20, 800, 704], 3, batch=1)
    table = call("submanifold_links", True, cells=np.pad(cells, [(0, 0), (1, 0)]), **options)

    def work(links):
        return (links[: len(links) // 16 * 16] >= 0).reshape(-1, 16, 27).any(1).sum()

    assert work(table["links"][table["order"][:, 0]]) < 0.7 * work(table["links"])


def summed_neighbours(call, cells, values, grid=CUBE, dtype=np.float32, channels=1):
    table = call("submanifold_links", True, cells=np.int32(cells), **window(grid, 3, batch=1))
    features = np.repeat(np.array(values, dtype)[:, None], channels, 1)
    weight = np.ones((1, 27, channels), dtype)
    out = call("sparse_conv", features=features, weight=weight, links=table["links"])
    return out[:, 0].tolist(), table["warnings"]


@pytest.mark.parametrize("cells", [np.zeros((0, 4), np.int32), np.int32([[0, 4, 0, 0]])])
def test_a_layer_may_have_no_cells(call, cells):
    options, features = window([5, 4, 4], 2, 2, batch=1), np.ones((len(cells), 3), np.float32)
    new_cells = call("sparse_cells", cells=cells, **options)
    links = call("sparse_links", cells=cells, new_cells=new_cells, **options)
    out = call("sparse_conv", features=features, weight=np.ones((6, 8, 3), np.float32), links=links)
    assert out.shape == (0, 6)
    gradient = call("sparse_conv_backward_weight", features=features, links=links, grad_out=out)
    assert gradient.shape == (6, 8, 3) and not gradient.any()
    dense = call("sparse_to_dense", features=out, cells=new_cells, batch=1, grid=[2, 2, 2])
    assert dense.shape == (1, 6, 8) and not dense.any()


def test_keys_do_not_wrap_in_a_large_grid(call):
    cells = [[0, 0, 0, 0], [0, 1024, 0, 1], [0, 1024, 0, 0]]
    assert summed_neighbours(call, cells[:2], [1, 10], [2048] * 3) == ([1, 10], 0)
    assert summed_neighbours(call, cells, [1, 10, 100], [2048] * 3) == ([1, 110, 110], 0)


def test_the_first_row_stands_for_a_repeated_cell(call):
    cells = [[0, 0, 0, x] for x in (1, 1, 2)]
    assert summed_neighbours(call, cells, [1, 10, 100]) == ([101, 10, 101], 0)


def test_rows_outside_the_grid_leave_the_others_alone(call):
    cells = [[0, 1, 0, x] for x in (0, 7, -1, 8, 2**31 - 1)] + [[5, 1, 0, 0]]
    expected = [1, 2, 0, 0, 0, 0], lib.INB_WARN_OUT_OF_RANGE
    assert summed_neighbours(call, cells, [1, 2, 4, 8, 16, 32]) == expected


def test_bf16_sums_in_f32(call):
    cells = np.argwhere(np.ones((1, 3, 3, 3)))
    assert summed_neighbours(call, cells, [1] * 27, dtype=bfloat16, channels=64)[0][13] == 1728


def test_a_maximum_may_be_negative(call):
    arguments = {"features": np.float32([[-3], [-2]]), "links": np.int32([[0, -1, 1]])}
    assert call("sparse_pool", **arguments, reduce=lib.INB_MAX).tolist() == [[-2]]


def test_a_table_of_another_kernel_is_refused(backend):
    with Invocation(
        backend, BY_NAME["sparse_conv"], BY_NAME["sparse_conv"].example()
    ) as invocation:
        invocation.place("weight", np.ones((12, 27, 8), np.float32), with_values=True)
        invocation.describe()
        assert_refused(invocation.submit(), "SHAPE", r"links.*\[M, 27\]")


def test_windows_at_the_far_end_of_the_longest_axis(call):
    options = window([2**30], 3, 2**29, 2**29, 2**29, batch=1)
    cells = np.int32([[0, 2**29], [0, 2**30 - 1], [0, 0]])
    new_cells = call("sparse_cells", cells=cells, **options)
    assert new_cells.tolist() == [[0, 0], [0, 1]]
    links = call("sparse_links", cells=cells, new_cells=new_cells, **options)
    assert links.tolist() == [[-1, 2, 0], [2, 0, -1]]


@pytest.mark.parametrize(
    ("name", "changes", "status", "message"),
    [
        ("sparse_links", {"batch": -1}, "INVALID_ARGUMENT", "batch is -1"),
        ("sparse_links", {"grid": [9, 10]}, "INVALID_ARGUMENT", "grid.*3 axes"),
        ("sparse_links", {"new_grid": [9, 9, 9, 9]}, "INVALID_ARGUMENT", "new_grid.*3 axes"),
        ("sparse_links", {"stride": [1, 0, 1]}, "INVALID_ARGUMENT", "stride"),
        ("sparse_links", {"padding": [1, -1, 1]}, "INVALID_ARGUMENT", "padding"),
        ("sparse_links", {"dilation": [1, 1, 2**30 + 1]}, "INVALID_ARGUMENT", "dilation"),
        ("sparse_links", {"transposed": 2}, "INVALID_ARGUMENT", "transposed is 2"),
        ("sparse_links", {"grid": [2**30, 2**30, 3]}, "TOO_LARGE", r"2\^62"),
        ("sparse_links", {"kernel": [41, 41, 41]}, "TOO_LARGE", "68921 taps"),
        ("sparse_links", {"stride": [2**11] * 3}, "TOO_LARGE", "stride"),
        ("sparse_links", {"dilation": [2**30, 1, 1]}, "TOO_LARGE", "span"),
        ("submanifold_links", {"kernel": [3, 2, 3]}, "INVALID_ARGUMENT", "odd"),
        ("sparse_cells_padded", {"capacity": -1}, "INVALID_ARGUMENT", "capacity is -1"),
        ("sparse_conv_batch_norm", {"epsilon": -1e-9}, "INVALID_ARGUMENT", "epsilon"),
        ("sparse_conv_batch_norm", {"epsilon": np.inf}, "INVALID_ARGUMENT", "epsilon"),
        ("reverse_links", {"rows": -1}, "INVALID_ARGUMENT", "rows is -1"),
        ("reverse_links", {"rows": 2**29}, "TOO_LARGE", "entries"),
    ],
    ids=str,
)
def test_wrong_options_are_refused(backend, name, changes, status, message):
    with Invocation(backend, BY_NAME[name], BY_NAME[name].example()) as invocation:
        for field, value in changes.items():
            setattr(invocation.options, field, [*value, 0, 0][:4] if type(value) is list else value)
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()


@pytest.mark.parametrize(("name", "reduce"), [("winners", lib.INB_MIN), ("counts", lib.INB_MEAN)])
def test_the_gradient_of_pooling_needs_the_forward_calls_notes(backend, name, reduce):
    operator = BY_NAME["sparse_pool_backward"]
    arguments = operator.example() | {name: None, "reduce": reduce}
    assert_refuses(backend, operator, arguments, "NULL_POINTER", f"{name} is null")
