"""Answers from NumPy, SciPy and OpenCV, which share nothing with the library.

The tests' references follow every rule by brute force. These take only finite inputs, and use trees
and sorts to reach a benchmark's sizes.
"""

import cv2
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree


def nms(boxes, scores, threshold, groups=None):
    """Greedy NMS in float64, for thresholds from 0.5, where a box holds its rivals' centres."""
    assert threshold >= 0.5
    order = np.argsort(-scores, kind="stable")
    low, high = np.hsplit(boxes[order].astype(np.float64), 2)
    tree = cKDTree((low + high) / 2)
    better, worse = tree.query_pairs((high - low).max() / 2, p=np.inf, output_type="ndarray").T
    sides = np.minimum(high[better], high[worse]) - np.maximum(low[better], low[worse])
    shared, area = sides.clip(0).prod(axis=1), (high - low).prod(axis=1)
    rivals = shared > threshold * (area[better] + area[worse] - shared)
    if groups is not None:
        rivals &= groups[order[better]] == groups[order[worse]]
    kept = np.ones(len(order), bool)
    for first, second in sorted(zip(better[rivals].tolist(), worse[rivals].tolist())):
        if kept[first]:
            kept[second] = False
    return order[kept]


def nms_rotated(boxes, scores, threshold):
    """Likewise for rotated boxes, with OpenCV's intersection."""
    assert threshold >= 0.5
    order = np.argsort(-scores, kind="stable")
    centres, sides, angles = np.hsplit(boxes[order].astype(np.float64), [2, 4])
    tree, areas, kept = cKDTree(centres), sides.prod(axis=1), np.ones(len(order), bool)
    for first in range(len(order)):
        if not kept[first]:
            continue
        own = ((0, 0), sides[first], np.degrees(angles[first, 0]))
        for second in tree.query_ball_point(centres[first], np.hypot(*sides[first]) / 2):
            smaller, larger = sorted(areas[[first, second]])
            if second > first and kept[second] and smaller > threshold * larger:
                other = (
                    centres[second] - centres[first],
                    sides[second],
                    np.degrees(angles[second, 0]),
                )
                corners = cv2.rotatedRectangleIntersection(own, other)[1]
                shared = 0 if corners is None else cv2.contourArea(cv2.convexHull(corners))
                kept[second] = shared <= threshold * (smaller + larger - shared)
    return order[kept]


def voxel_coords(points, voxel_size, point_range):
    size, (low, high) = np.float32(voxel_size), np.float32(point_range).reshape(2, 3)
    cells = np.floor((points[:, :3] - low) / size)
    inside = ((cells >= 0) & (cells < np.round((high - low) / size))).all(axis=1)
    return np.where(inside[:, None], cells[:, ::-1], -1).astype(np.int32)


def voxelize(points, voxel_size, point_range, max_points, max_voxels):
    """The voxels, coords and counts of one cloud, by a stable sort."""
    cells = voxel_coords(points, voxel_size, point_range).astype(np.int64)
    points, cells = points[cells[:, 0] >= 0], cells[cells[:, 0] >= 0]
    keys = cells @ [1 << 40, 1 << 20, 1]
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    voxel = firsts.argsort().argsort()[inverse]
    order, sizes = voxel.argsort(kind="stable"), np.bincount(voxel)
    voxel, rank = voxel[order], np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    kept = (voxel < max_voxels) & (rank < max_points)
    voxels = np.zeros((min(len(sizes), max_voxels), max_points, points.shape[1]), points.dtype)
    voxels[voxel[kept], rank[kept]] = points[order[kept]]
    return voxels, cells[np.sort(firsts)[:max_voxels]], sizes[:max_voxels].clip(max=max_points)


def _components(xyz, radius, keys):
    first, second = cKDTree(xyz).query_pairs(radius * 1.001, output_type="ndarray").T
    dx, dy, dz = (xyz[first] - xyz[second]).T
    near = (dx * dx + dy * dy) + dz * dz < np.float32(radius) * np.float32(radius)
    for key in keys:
        if key is not None:
            near &= key[first] == key[second]
    edges = coo_matrix((np.ones(near.sum(), bool), (first[near], second[near])), (len(xyz),) * 2)
    component = connected_components(edges, directed=False)[1]
    ends = np.bincount(component).cumsum()
    return sorted(np.split(np.argsort(component, kind="stable"), ends[:-1]), key=lambda c: c[0])


def members_and_offsets(clusters):
    members = np.concatenate([np.empty(0, np.int64), *clusters])
    return members, np.cumsum([0, *map(len, clusters)])


def cluster(xyz, radius, labels=None, scenes=None, min_size=1):
    components = _components(xyz, radius, [labels, scenes])
    return members_and_offsets([c for c in components if len(c) >= min_size])


def aggregate(xyz, labels, radius, class_sizes, class_radii, scenes):
    primaries, fragments, kept = [], [], []
    for points in _components(xyz, radius, [labels, scenes]):
        usual_size = class_sizes[labels[points[0]]]
        is_primary = len(points) >= np.float32(0.3 * usual_size)
        (primaries if is_primary else fragments).append(points)
        if not is_primary and len(points) >= np.float32(0.05 * usual_size):
            kept.append(points)

    grown = [[points] for points in primaries]
    seeds = np.array([points[0] for points in primaries], np.int64)
    centres = np.reshape([xyz[points].mean(axis=0, dtype=float) for points in primaries], (-1, 3))
    for points in fragments:
        label, scene = labels[points[0]], scenes[points[0]]
        candidates = np.flatnonzero((labels[seeds] == label) & (scenes[seeds] == scene))
        if len(candidates):
            gaps = np.linalg.norm(centres[candidates] - xyz[points].mean(axis=0), axis=1)
            nearest = candidates[gaps.argmin()]
            reach = max(class_radii[label], 0.01 * np.sqrt(len(primaries[nearest])))
            if gaps.min() < min(reach, 100):
                grown[nearest].append(points)
    return members_and_offsets(kept + [np.sort(np.concatenate(parts)) for parts in grown])
