import numpy as np

import inbounds

DIFFERENTIABLE = (
    "sparse_conv",
    "sparse_conv_backward_weight",
    "sparse_pool",
    "sparse_pool_backward",
    "sparse_to_dense",
    "sparse_from_dense",
)
GRID, KERNEL, ONES = (5, 6), (3, 2), (1, 1)
GEOMETRY = 2, GRID, (3, 4), KERNEL, (2, 2), ONES, ONES


def calls(real, whole):
    cells = np.hstack([whole(2, 20, 1), whole(5, 20, 2)])
    new_cells = inbounds.sparse_cells(cells, *GEOMETRY)
    links, order = inbounds.sparse_links(cells, new_cells, *GEOMETRY)
    rows, reverse = len(links), inbounds.reverse_links(links, 20)[0]
    winners = inbounds.sparse_pool(real(20, 3), links, "max", with_winners=True)[1]
    epilogue = {"scale": real(4), "bias": -real(4), "residual": real(rows, 4), "relu": True}
    return {
        "sparse_cells": ((cells, *GEOMETRY), {}),
        "sparse_cells_padded": ((cells, *GEOMETRY, 30), {}),
        "sparse_links": ((cells, new_cells, *GEOMETRY), {}),
        "submanifold_links": ((cells, 2, GRID, (3, 3), ONES), {}),
        "reverse_links": ((links, 20), {"with_order": False}),
        "sparse_conv": ((real(20, 3), real(4, 6, 3), links, order), epilogue),
        "sparse_conv_batch_norm": (
            (real(20, 3), real(4, 6, 3), links, real(4), real(4), 0.1),
            epilogue,
        ),
        "sparse_conv_backward_weight": ((real(20, 3), links, real(rows, 4)), {"mirrored": True}),
        "sparse_pool": ((real(20, 3), links, "max"), {"with_counts": True}),
        "sparse_pool_backward": ((real(rows, 3), reverse, "max"), {"winners": winners}),
        "sparse_to_dense": ((real(20, 3), cells, 2, GRID), {}),
        "sparse_from_dense": ((real(2, 3, 30), cells, 2, GRID), {}),
    }
