import numpy as np

DIFFERENTIABLE = ("weighted_gather", "weighted_gather_backward", "weighted_gather_backward_weights")


def calls(real, whole):
    points, weights = real(2, 20, 3), real(2, 6, 3)
    indices = np.arange(36).reshape(2, 6, 3) * 7 % 11 - 1
    lengths = {"lengths": np.array([12, 8]), "counts": np.array([2, 3])}
    boxes, tallies = real(2, 5, 7) * 2, np.tile(np.int32([3, 20]), (2, 5, 8, 1))
    table = whole(20, 2, 3, 3, 3)
    return {
        "weighted_gather_backward_weights": ((real(2, 4, 10), indices, real(2, 4, 6)), {}),
        "list_points_in_boxes": ((points, boxes, 3), {"grid": (2, 1, 2), "repeats": True}),
        "pool_points_in_boxes": ((points, boxes, real(2, 20, 4), 2, "max"), {}),
        "pool_points_in_boxes_backward": (
            (points, boxes, real(2, 5, 8, 4), tallies, 2, "mean"),
            {},
        ),
        "query_voxels": ((points[0], real(4, 3), whole(2, 4, 4), table, 3, 0.8, 1), {}),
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
