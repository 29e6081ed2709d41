"""Between rows of features and a dense tensor. Each direction is the other's gradient."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import Options

from ..cells.declaration import AXES, BATCH, CELLS, GRID, ZEROS

OPTIONS = Options("sparse_dense", [BATCH, GRID], doc=ZEROS)
DENSE = "[batch, C, volume(grid)]"


def linear(name: str, function: str, adjoint: str) -> Derivative:
    return Derivative(
        gradients={name: f"{adjoint}(grad, cells, batch, lengths)"},
        tangents={name: f"{function}(d_{name}, cells, batch, lengths)"},
        saves="cells",
        notes={"lengths": "tuple(grid)"},
    )


sparse_to_dense = Operator(
    "sparse_to_dense",
    """Puts each row of features at its cell of a dense tensor, and zeros elsewhere.

    Of several rows with one cell, the first is taken. Padding is left out. Any other row outside
    the grid is out of range.""",
    [Input("features", "real", "[N, C]"), CELLS],
    OPTIONS,
    [Output("dense", "features.dtype", DENSE, "with the grid's axes merged, the last fastest")],
    signature="features, cells, batch, grid",
    scratch=True,
    ranges=AXES,
    derivative=linear("features", "sparse_to_dense", "sparse_from_dense"),
)

sparse_from_dense = Operator(
    "sparse_from_dense",
    """Takes each row of features from its cell of a dense tensor.

    As the gradient of `sparse_to_dense`, it gives zeros for padding, and for a row that repeats an
    earlier row's cell. Any other row outside the grid is out of range, and is NaN.""",
    [Input("dense", "real", DENSE, "with the grid's axes merged, the last fastest"), CELLS],
    OPTIONS,
    [Output("features", "dense.dtype", "[N, C]")],
    signature="dense, cells, batch, grid",
    scratch=True,
    ranges=AXES,
    derivative=linear("dense", "sparse_from_dense", "sparse_to_dense"),
)
