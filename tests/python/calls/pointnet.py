import numpy as np

DIFFERENTIABLE = ("weighted_gather", "weighted_gather_backward")


def calls(real, whole):
    points, weights = real(2, 20, 3), real(2, 6, 3)
    indices = np.arange(36).reshape(2, 6, 3) * 7 % 11 - 1
    lengths = {"lengths": np.array([12, 8]), "counts": np.array([2, 3])}
    return {
        "furthest_points": ((points, 5), lengths),
        "furthest_points_by_matrix": ((real(2, 7, 7), 4), {}),
        "query_points": ((points, real(2, 4, 3), 3), {"radius": 9.0, "with_distances": True}),
        "weighted_gather": ((real(2, 4, 10), indices, weights), {}),
        "weighted_gather_backward": (
            (real(2, 4, 6), indices, 10, weights),
            {"channels_last": True},
        ),
        "points_in_boxes": ((points, real(2, 5, 7)), {"with_flags": True}),
    }
