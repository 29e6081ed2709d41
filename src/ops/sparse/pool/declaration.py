"""Pooling over a table of links, and its gradient."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import Options

from ...points.segment_reduce.declaration import REDUCTION
from ..links.declaration import LINKS, TAPS

OPTIONS = Options("sparse_pool", [REDUCTION])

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
)
