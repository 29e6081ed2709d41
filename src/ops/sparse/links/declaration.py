"""The tables of links that sparse convolution and pooling read."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import MAX_LENGTH, Option, Options, integer

from ..cells import declaration as cells

TAPS = {"K": (1, 2**16)}
LINKS = Input(
    "links", "i32", "[M, K]", "the input row of each output row and tap, or -1", indices="all"
)
SUBMANIFOLD_OPTIONS = Options(
    "submanifold_links", [cells.BATCH, cells.GRID, cells.KERNEL, cells.DILATION], doc=cells.ZEROS
)
ROWS = Option("rows", integer("i32", 0, MAX_LENGTH, "Length"), "The number of input rows.", 20)
REVERSE_OPTIONS = Options("reverse_links", [ROWS])


def table(name: str, rows: str, taps: str, doc: str) -> list[Output]:
    return [
        Output(name, "i32", f"[{rows}, {taps}]", doc, indices="all"),
        Output(
            "order",
            "i32",
            f"[{rows}, 2]",
            "an order of those rows in which `sparse_conv` is fast",
            optional=True,
            indices="all",
            asked_by="with_order",
        ),
    ]


sparse_links = Operator(
    "sparse_links",
    """Links each of `new_cells` to the rows of `cells` that its window covers, with the geometry of
    `sparse_cells`.

    Taps are numbered with the last axis fastest. Of several rows of `cells` with one cell, only the
    first is linked. Padding has no links. Any other row outside its grid is out of range.""",
    [cells.CELLS, Input("new_cells", "integer", "[M, D + 1]", "likewise", indices="all")],
    cells.OPTIONS,
    table("links", "M", "volume(kernel)", "the row of `cells` for each new cell and tap, or -1"),
    signature=f"cells, new_cells, {cells.GEOMETRY}, transposed=False, with_order=True",
    scratch=True,
    ranges=cells.AXES,
    derivative=Derivative(),
)

submanifold_links = Operator(
    "submanifold_links",
    """Links each of `cells` to the rows that a window centred on it covers. The kernel's lengths
    must be odd.

    A row that repeats an earlier row's cell is linked only to itself, at the centre. So the table
    with its taps mirrored is its own reverse. Otherwise this is `sparse_links`.""",
    [cells.CELLS],
    SUBMANIFOLD_OPTIONS,
    table("links", "N", "volume(kernel)", "the row for each row and tap, or -1"),
    signature="cells, batch, grid, kernel, dilation, with_order=True",
    scratch=True,
    ranges=cells.AXES,
    derivative=Derivative(),
)

reverse_links = Operator(
    "reverse_links",
    """The same links as seen from the input rows, for inverse layers and for gradients.

    A link is out of range if it is neither -1 nor below `rows`, or if another row has the same link
    at the same tap.""",
    [LINKS],
    REVERSE_OPTIONS,
    table("reverse", "rows", "K", "the output row that reads each input row at each tap, or -1"),
    signature="links, rows, with_order=True",
    scratch=True,
    ranges=TAPS,
    derivative=Derivative(),
)
