"""Hard voxelization, of one cloud or a batch."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import FLAG, MAX_LENGTH, RESERVED, Option, Options, integer

from ..voxel_coords.declaration import GRID, POINTS, WIDE_GRID

POSITIVE = integer("i32", 1, MAX_LENGTH)
OPTIONS = Options(
    "voxelize",
    [
        *GRID,
        Option("max_points", POSITIVE, "The most points in a voxel: 1 to `INB_MAX_LENGTH`.", 3),
        Option("max_voxels", POSITIVE, "The most voxels in a cloud: 1 to `INB_MAX_LENGTH`.", 9),
    ],
    [
        *WIDE_GRID,
        Option("padded", FLAG, "Rows of padding may follow the last cloud. They are not read."),
        RESERVED,
    ],
)

voxelize = Operator(
    "voxelize",
    """Hard voxelization, with the result of mmcv's repeatable mode and the cells of
    `inb_voxel_coords`. Voxels come in order of first appearance, and hold their earliest points in
    order. Once a cloud has `max_voxels`, new cells are refused while existing ones still fill.

    Room for B * max_voxels rows is enough, if that is less than N. Lengths are out of range if one
    is negative, or if their sum is not N; with `padded` it may be less. They are then clamped, and
    `voxels` and `means` are NaN.""",
    [
        POINTS,
        Input("lengths", "integer", "[B]", "the sizes of B consecutive clouds", optional=True),
    ],
    OPTIONS,
    [
        Output(
            "voxels",
            "points.dtype",
            "[M, max_points, C]",
            "each voxel's points, then zeros",
            optional=True,
            capacity="capacity",
            asked_by="with_voxels",
        ),
        Output(
            "coords",
            "integer",
            "[M, 4 if lengths is not None else 3]",
            "z, y, x, after the cloud if there are lengths",
            made="i32",
            indices="all",
            capacity="capacity",
        ),
        Output(
            "voxel_counts",
            "integer",
            "[M]",
            "the points that each voxel holds",
            optional=True,
            made="i32",
            capacity="capacity",
        ),
        Output(
            "means",
            "points.dtype",
            "[M, C]",
            "their mean",
            optional=True,
            capacity="capacity",
            asked_by="with_means",
        ),
        Output(
            "point_to_voxel",
            "integer",
            "[N]",
            "the voxel of each point's cell, or -1",
            optional=True,
            made="i64",
            indices="all",
            asked_by="return_map",
        ),
    ],
    signature="""points, voxel_size, point_range, max_points, max_voxels, lengths=None,
    padded=False, with_voxels=True, with_means=False, return_map=False""",
    c_doc="A point that is not finite is in no voxel, and sets `INB_WARN_NOT_FINITE`.",
    counts="M",
    capacities={"capacity": "N"},
    scratch=True,
    ranges={"C": (3, MAX_LENGTH)},
)
