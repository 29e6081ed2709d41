"""The first points in a ball, among those that a window of a dense table names."""

from dataclasses import replace

from tools.generate.model import Input, Operator, Output
from tools.generate.options import TRIPLE, Option, Options

from ..query.declaration import OPTIONS as OF_POINTS

OPTIONS = Options(
    "query_voxels",
    [
        OF_POINTS.fields["count"],
        replace(OF_POINTS.fields["radius"], doc="A point must not be further than this."),
        Option("reach", TRIPLE, "The cells on each side of the query's, along Z, Y and X.", 1),
        OF_POINTS.fields["repeats_first"],
    ],
)

query_voxels = Operator(
    "query_voxels",
    """Voxel R-CNN's query: the first points in a ball, in the order of the table, among those that
    it names in a window around the query's cell.

    A distance of NaN counts as near, so that it shows. A batch item that is neither -1 nor the
    table's is out of range, and so is an entry of N or more that the search meets. Each gives
    -1.""",
    [
        Input("points", "f32", "[N, 3]"),
        Input("queries", "f32", "[M, 3]"),
        Input(
            "cells",
            "integer",
            "[M, 4]",
            "each query's batch item and cell, which may be outside the table",
            indices="all",
        ),
        Input("table", "integer", "[B, Z, Y, X]", "a point, or a negative number", indices="all"),
    ],
    OPTIONS,
    [Output("indices", "integer", "[M, count]", "-1 for none", made="i32", indices="all")],
    signature="points, queries, cells, table, count, radius, reach, repeats_first=False",
)
