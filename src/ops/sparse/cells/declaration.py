"""The cells of a strided or transposed layer, and the geometry that the other operators share."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import FLAG, MAX_LENGTH, PER_AXIS, Option, Options, integer

AXES = {"D": (1, 4)}
CELLS = Input(
    "cells",
    "integer",
    "[N, D + 1]",
    "each row's batch item, and then its position. A batch item of -1 marks padding",
    indices="all",
)
BATCH = Option("batch", integer("i32", 0, MAX_LENGTH, "Length"), "The number of batch items.", 2)
GRID = Option("grid", PER_AXIS, "The lengths of the grid that `cells` lie in.", 6)
KERNEL = Option("kernel", PER_AXIS, "The window's taps along each axis.", 3)
DILATION = Option("dilation", PER_AXIS, "The fine cells from one tap to the next.", 2)
WINDOW = [
    BATCH,
    GRID,
    Option("new_grid", PER_AXIS, "The lengths of the grid that the new cells lie in.", 6),
    KERNEL,
    Option("stride", PER_AXIS, "The fine cells from one coarse cell to the next.", 2),
    Option("padding", PER_AXIS, "How far before the fine grid the first window starts.", 1),
    DILATION,
    Option("transposed", FLAG, "The new cells are the fine ones, rather than the coarse ones."),
]
ZEROS = "Each array has a number for each of the D axes, and then zeros."
OPTIONS = Options("sparse_window", WINDOW, doc=ZEROS)
CAPACITY = Option(
    "capacity", integer("i32", 0, MAX_LENGTH, "Length"), "The rows of `new_cells`.", 30
)
PADDED_OPTIONS = Options("sparse_cells_padded", [*WINDOW, CAPACITY], doc=ZEROS)
GEOMETRY = "batch, grid, new_grid, kernel, stride, padding, dilation"

sparse_cells = Operator(
    "sparse_cells",
    """The cells of a strided or transposed layer: every cell of the new grid that has a link to one
    of `cells`, in ascending order.

    Along each axis, tap j links the coarse cell c with the fine cell c * stride - padding + j *
    dilation. A row of `cells` that is outside its grid, and is not padding, is out of range.""",
    [CELLS],
    OPTIONS,
    [Output("new_cells", "cells.dtype", "[M, D + 1]", indices="all", capacity="capacity")],
    signature=f"cells, {GEOMETRY}, transposed=False",
    c_doc="The query's capacity is smaller than that where there is a stride.",
    counts="M",
    capacities={"capacity": "N * volume(kernel)"},
    scratch=True,
    ranges=AXES,
    derivative=Derivative(),
)

sparse_cells_padded = Operator(
    "sparse_cells_padded",
    """`sparse_cells` with a fixed number of rows, so that nothing waits for their count.

    Padding follows the new cells, with -1 in every column. If they do not fit, `capacity` is out of
    range, and the first ones are kept.""",
    [CELLS],
    PADDED_OPTIONS,
    [
        Output("new_cells", "cells.dtype", "[capacity, D + 1]", indices="all"),
        Output("found", "i64", "[1]", "the number of new cells, even if they do not fit"),
    ],
    signature=f"cells, {GEOMETRY}, capacity, transposed=False",
    scratch=True,
    ranges=AXES,
    derivative=Derivative(),
)
