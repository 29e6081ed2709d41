"""Pooling over a table of links, and its gradient."""

from dataclasses import replace

from tools.generate.model import Derivative, Function, Input, Operator, Output
from tools.generate.options import Options

from ...points.segment_reduce.declaration import REDUCTION
from ..links.declaration import LINKS, TAPS

OPTIONS = Options("sparse_pool", [REDUCTION])
OF_POOL = Derivative(
    gradients={"features": "pool_adjoint(grad, rows, links, reverse, reduce, winners, counts)"},
    tangents={"features": "pool_as_before(d_features, links, reduce, winners)"},
    saves="links, reverse, winners, counts",
    notes={
        "rows": "features.shape[0]",
        "winners": "result[1] if with_winners else pool_winners(features, links, reduce)",
        "counts": "result[2] if with_counts else pool_counts(links, reduce)",
    },
)

sparse_pool = Operator(
    "sparse_pool",
    """Sparse pooling: combines the input rows that each output row is linked to, in the order of
    their taps.

    A row with no links is 0, for a maximum and a minimum too. A link that is neither -1 nor a row
    is out of range, and makes its output row NaN.""",
    [Input("features", "real", "[N, C]"), LINKS],
    OPTIONS,
    [
        Output("out", "features.dtype", "[M, C]"),
        Output(
            "winners",
            "i32",
            "[M, C]",
            "the first tap that has the maximum or minimum, or else -1",
            optional=True,
            indices="all",
            asked_by="with_winners",
        ),
        Output("counts", "i32", "[M]", "each row's links", optional=True, asked_by="with_counts"),
    ],
    signature="features, links, reduce, with_winners=False, with_counts=False",
    ranges=TAPS,
    derivative=replace(OF_POOL, notes={**OF_POOL.notes, "reverse": "None"}),
)
sparse_map_pool = Function("sparse_map_pool", like=sparse_pool, derivative=OF_POOL)
at_winning_taps = Function(
    "at_winning_taps",
    derivative=Derivative(
        gradients={"features": "pool_adjoint(grad, rows, links, None, 'max', winners, None)"},
        tangents={"features": "at_winning_taps(d_features, links, winners)"},
        saves="links, winners",
        notes={"rows": "features.shape[0]"},
    ),
)

sparse_pool_backward = Operator(
    "sparse_pool_backward",
    """The gradient of the features of `sparse_pool`.

    Links are checked as there. For a row that is linked, a winner that is no tap is out of range,
    and so is a count outside 1 to K.""",
    [
        Input("grad_out", "real", "[M, C]"),
        Input("reverse", "i32", "[N, K]", "from `reverse_links`", indices="all"),
        Input(
            "winners",
            "i32",
            "[M, C]",
            "a maximum or minimum needs them",
            optional=True,
            indices="all",
        ),
        Input("counts", "i32", "[M]", "a mean needs them", optional=True),
    ],
    OPTIONS,
    [Output("grad_features", "grad_out.dtype", "[N, C]")],
    signature="grad_out, reverse, reduce, winners=None, counts=None",
    ranges=TAPS,
    derivative=Derivative(
        gradients={"grad_out": "unpool_adjoint(grad, rows, reverse, reduce, winners, counts)"},
        tangents={"grad_out": "sparse_pool_backward(d_grad_out, reverse, reduce, winners, counts)"},
        saves="reverse, winners, counts",
        notes={"rows": "grad_out.shape[0]"},
    ),
)
