"""mmcv's cells, and its DynamicScatter."""

import numpy as np

from .segments import reduce_runs, widened


@np.errstate(all="ignore")
def voxel_coords(points, voxel_size, point_range):
    points = widened(points)
    real = points.dtype.type
    size, (least, greatest) = real(voxel_size), real(point_range).reshape(2, 3)
    grid = np.floor(((greatest - least) / size).astype(np.float64) + 0.5)
    cells = np.floor((points[:, :3] - least) / size)
    inside = ((cells >= 0) & (cells < grid)).all(axis=1, keepdims=True)
    return np.where(inside, cells[:, ::-1], -1).astype(np.int64)


def group_points(coords):
    valid = (coords >= 0).all(axis=1)
    cells, voxel, counts = np.unique(coords[valid], axis=0, return_inverse=True, return_counts=True)
    point_to_voxel = np.full(len(coords), -1)
    point_to_voxel[valid] = voxel = voxel.reshape(-1)
    return {
        "voxel_coords": cells,
        "point_to_voxel": point_to_voxel,
        "voxel_counts": counts,
        "members": np.flatnonzero(valid)[np.argsort(voxel, kind="stable")],
        "offsets": np.append(0, np.cumsum(counts)),
    }


def scatter(features, coords, reduce):
    voxels = group_points(coords)
    members, _ = voxels.pop("members"), voxels.pop("offsets")
    return {"reduced": reduce_runs(features[members], voxels["voxel_counts"], reduce)[0], **voxels}
