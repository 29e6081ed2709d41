"""The cell of each point."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import MAX_LENGTH, Option, Options, f64_twin, reals

GRID = [
    Option("voxel_size", reals(3), "A cell's size along x, y and z.", [1.0] * 3),
    Option(
        "point_range",
        reals(6),
        """The least x, y and z, then the greatest. Each axis has round((greatest - least) / size)
        cells, which must be 1 to 2^30.""",
        [-4.0] * 3 + [32.0] * 3,
    ),
]
WIDE_GRID = [f64_twin(option, "the points are") for option in GRID]
OPTIONS = Options("voxel_coords", GRID, WIDE_GRID)
POINTS = Input("points", "real", "[N, C]", "x, y, z, and any further columns")

voxel_coords = Operator(
    "voxel_coords",
    """The cell of each point, floor((p - least) / size), as in mmcv.

    The arithmetic is f64 for f64 points, and else f32. A non-finite point is outside the grid.""",
    [POINTS],
    OPTIONS,
    [
        Output(
            "coords",
            "integer",
            "[N, 3]",
            "z, y, x, or -1, -1, -1 for a point outside the grid",
            made="i32",
            indices="all",
        )
    ],
    signature="points, voxel_size, point_range",
    c_doc="It also sets `INB_WARN_NOT_FINITE`.",
    ranges={"C": (3, MAX_LENGTH)},
)
