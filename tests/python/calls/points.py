import numpy as np

import inbounds

DIFFERENTIABLE = "scatter", "segment_reduce"
GRID = [0.25, 0.25, 0.5], [0, 0, 0, 1, 1, 1]


def calls(real, whole):
    xyz, coords, labels = real(40, 3), whole(3, 40, 2) - 1 + whole(2, 40, 2), whole(2, 40)
    lists, groups = inbounds.neighbors(xyz, 0.3), inbounds.group_points(coords)
    tables, voxels, offsets = ([3, 30], [0.5, 0.5]), len(groups.counts), whole(9, 5).cumsum(0)
    return {
        "voxel_coords": ((xyz, *GRID), {}),
        "voxelize": ((xyz, *GRID, 3, 20), {"features": "both", "return_map": True}),
        "scatter": ((real(40, 3), coords, "max"), {}),
        "scatter_backward": ((real(voxels, 3), groups.point_to_voxel, "sum"), {}),
        "group_points": ((coords,), {}),
        "segment_reduce": ((real(40, 3), offsets, "min"), {}),
        "segment_select": ((xyz, groups.offsets, "max"), {"members": groups.members}),
        "segment_reduce_backward": ((real(4, 3), offsets, "mean", 40), {}),
        "neighbors": ((xyz, 0.3), {"max_neighbors": 4}),
        "cluster": ((xyz, 0.2), {"labels": labels}),
        "cluster_lists": (lists, {"min_size": 2}),
        "cluster_centres": ((xyz, groups.members, groups.offsets), {}),
        "aggregate": ((xyz, labels, 0.3, *tables), {}),
        "aggregate_lists": ((xyz, labels, *lists, *map(np.array, tables)), {"disjoint": True}),
    }
