"""mmcv's cells, and its DynamicScatter."""

import numpy as np

from .sums import tree_means, tree_sums


@np.errstate(all="ignore")
def voxel_coords(points, voxel_size, point_range):
    size, (least, greatest) = np.float32(voxel_size), np.float32(point_range).reshape(2, 3)
    grid = np.floor(((greatest - least) / size).astype(np.float64) + 0.5)
    cells = np.floor((points[:, :3] - least) / size)
    inside = ((cells >= 0) & (cells < grid)).all(axis=1, keepdims=True)
    return np.where(inside, cells[:, ::-1], -1).astype(np.int64)


def maxima(rows, lengths):
    numbers = np.where(np.isnan(rows), np.float32(-np.inf), rows)
    return np.maximum.reduceat(numbers, np.cumsum(lengths) - lengths)


REDUCTIONS = {"sum": tree_sums, "mean": tree_means, "max": maxima}


def scatter(features, coords, reduce):
    valid = (coords >= 0).all(axis=1)
    cells, voxel, counts = np.unique(coords[valid], axis=0, return_inverse=True, return_counts=True)
    point_to_voxel = np.full(len(coords), -1)
    point_to_voxel[valid] = voxel = voxel.reshape(-1)
    return {
        "reduced": REDUCTIONS[reduce](features[valid][np.argsort(voxel, kind="stable")], counts),
        "voxel_coords": cells,
        "point_to_voxel": point_to_voxel,
        "voxel_counts": counts,
    }
