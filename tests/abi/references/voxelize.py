"""Hard voxelization, one point at a time."""

import numpy as np

from .voxels import voxel_coords

PARTS = 32


def clamped_lengths(lengths, size):
    for length in lengths.tolist():
        length = min(max(length, 0), size)
        size -= length
        yield length


def are_in_range(lengths, size, padded):
    total = sum(lengths.tolist())
    return (lengths >= 0).all() and (total <= size if padded else total == size)


def tree_sum(rows):
    """Runs of 32 in order from zero, then their sums likewise."""
    sums = [sum(rows[first : first + PARTS]) for first in range(0, len(rows), PARTS)]
    return sums[0] if len(sums) == 1 else tree_sum(sums)


@np.errstate(all="ignore")
def voxelize(points, voxel_size, point_range, max_points, max_voxels, lengths=None, padded=False):
    cells = voxel_coords(points, voxel_size, point_range).tolist()
    coords, lists, point_to_voxel, end = [], [], np.full(len(points), -1), 0
    sizes = [len(points)] if lengths is None else clamped_lengths(lengths, len(points))
    for cloud, size in enumerate(sizes):
        voxel_of, end = {}, end + size
        for point in range(end - size, end):
            cell = tuple(cells[point])
            if cell[0] >= 0 and cell not in voxel_of and len(voxel_of) < max_voxels:
                voxel_of[cell] = len(lists)
                coords.append((cloud, *cell))
                lists.append([])
            if cell in voxel_of:
                point_to_voxel[point] = voxel = voxel_of[cell]
                if len(lists[voxel]) < max_points:
                    lists[voxel].append(point)

    voxels = np.zeros((len(lists), max_points, points.shape[1]), points.dtype)
    means = np.zeros((len(lists), points.shape[1]))
    for voxel, members in enumerate(lists):
        voxels[voxel, : len(members)] = rows = points[members]
        means[voxel] = tree_sum(rows.astype(np.float64)) / len(members)
    if lengths is not None and not are_in_range(lengths, len(points), padded):
        voxels[:], means[:] = np.nan, np.nan
    return {
        "voxels": voxels,
        "coords": np.array(coords, np.int64).reshape(-1, 4)[:, int(lengths is None) :],
        "voxel_counts": np.array([len(members) for members in lists], np.int64),
        "means": means if points.dtype == np.float64 else np.float32(means).astype(points.dtype),
        "point_to_voxel": point_to_voxel,
    }
