"""Neighbour lists, clusters, and HAIS's hierarchical aggregation of them."""

import numpy as np

from .sums import tree_means

BLOCK = 128
JOIN_AND_LIST, JOIN_ONLY, NO_JOINING = range(3)


@np.errstate(all="ignore")
def squared_distances(a, b):
    dx, dy, dz = (a[..., axis] - b[..., axis] for axis in range(3))
    return (dx * dx + dy * dy) + dz * dz


def keys_of(xyz, labels, scenes):
    """A number for each point's pair of label and scene."""
    columns = [np.zeros(len(xyz), np.int64) if key is None else key for key in (labels, scenes)]
    return np.unique(np.stack(columns, axis=1), axis=0, return_inverse=True)[1].reshape(-1)


def join(lowest, a, b):
    """Updates each point's lowest connected point for new edges from `a` to `b`."""
    while (apart := lowest[a] != lowest[b]).any():
        a, b = lowest[a[apart]], lowest[b[apart]]
        np.minimum.at(lowest, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(lowest[lowest], lowest):
            lowest[:] = lowest[lowest]


def components(xyz, radius, keys):
    """Lists of ascending points, ordered by their lowest. Tests every pair that is near in x."""
    finite = np.flatnonzero(np.isfinite(xyz).all(axis=1))
    by_x = finite[np.argsort(xyz[finite, 0])]
    x = xyz[by_x, 0].astype(np.float64)
    lowest = np.arange(len(xyz))
    for start in range(0, len(by_x), BLOCK):
        block = by_x[start : start + BLOCK]
        near = by_x[start : np.searchsorted(x, x[start + len(block) - 1] + 1.001 * radius, "right")]
        edges = squared_distances(xyz[block, None], xyz[near]) < np.float32(radius) ** 2
        edges &= (keys[block, None] == keys[near]) & (lowest[block, None] != lowest[near])
        a, b = np.nonzero(edges)
        join(lowest, block[a], near[b])
    found = {}
    for point, name in enumerate(lowest.tolist()):
        found.setdefault(name, []).append(point)
    return list(found.values())


def neighbor_lists(xyz, radius, scenes=None, max_neighbors=0):
    """Tests every pair."""
    keys, lists = keys_of(xyz, None, scenes), []
    for start in range(0, len(xyz), BLOCK):
        block = slice(start, start + BLOCK)
        near = squared_distances(xyz[block, None], xyz) < np.float32(radius) ** 2
        near &= keys[block, None] == keys
        lists += [np.flatnonzero(row)[: max_neighbors or None] for row in near]
    return lists


def packed_lists(lists):
    lengths = np.array([len(each) for each in lists], np.int64)
    spans = np.stack([lengths.cumsum() - lengths, lengths], axis=1)
    return {"spans": spans, "neighbors": np.concatenate([np.empty(0, np.int64), *lists])}


def unpacked_lists(spans, neighbors):
    """The lists as the library reads them, and whether it left anything out."""
    lists, is_wild = [], False
    for start, length in spans.tolist():
        inside = start >= 0 and length >= 0 and start + length <= len(neighbors)
        listed = neighbors[start : start + length] if inside else neighbors[:0]
        lists.append(listed[(listed >= 0) & (listed < len(spans))])
        is_wild |= len(lists[-1]) != length
    return lists, is_wild


def searched(lists, labels):
    """What a breadth-first search from each unvisited point in turn finds."""
    unvisited, found = np.ones(len(lists), bool), []
    for seed in range(len(lists)):
        if unvisited[seed]:
            unvisited[seed], queue = False, [seed]
            for point in queue:
                fresh = np.unique(lists[point][unvisited[lists[point]]])
                fresh = fresh if labels is None else fresh[labels[fresh] == labels[seed]]
                unvisited[fresh] = False
                queue += fresh.tolist()
            found.append(sorted(queue))
    return found


def every_cluster(
    xyz=None, labels=None, scenes=None, radius=None, max_neighbors=0, spans=None, neighbors=None
):
    if spans is not None:
        return searched(unpacked_lists(spans, neighbors)[0], labels)
    if max_neighbors:
        return searched(neighbor_lists(xyz, radius, scenes, max_neighbors), labels)
    return components(xyz, radius, keys_of(xyz, labels, scenes))


def flatten(clusters):
    return {
        "members": np.array([point for points in clusters for point in points], np.int64),
        "offsets": np.cumsum([0, *map(len, clusters)]),
    }


def cluster(min_size=1, **graph):
    return flatten([points for points in every_cluster(**graph) if len(points) >= min_size])


def aggregate(
    xyz,
    labels,
    class_sizes,
    class_radii,
    scenes=None,
    joining=JOIN_AND_LIST,
    has_ignore_index=0,
    ignore_index=0,
    **edges,
):
    keys = keys_of(xyz, labels, scenes)
    found = every_cluster(xyz, labels, scenes, **edges)
    found = [points for points in found if 0 <= labels[points[0]] < len(class_sizes)]
    found = [
        points for points in found if not has_ignore_index or labels[points[0]] != ignore_index
    ]
    sizes = np.array([len(points) for points in found], np.int64)
    seeds = np.array([points[0] for points in found], np.int64)
    centres = tree_means(xyz[flatten(found)["members"]], sizes)

    def reaches(share):
        least = (share * class_sizes[labels[seeds]].astype(np.float64)).astype(np.float32)
        return sizes >= least

    is_primary = reaches(0.3)
    primaries = np.flatnonzero(is_primary)
    reach = np.fmax((0.01 * np.sqrt(sizes)).astype(np.float32), class_radii[labels[seeds]])
    grown = {primary: list(found[primary]) for primary in primaries}
    is_listed = ~is_primary & reaches(0.05)
    for fragment in np.flatnonzero(~is_primary & (joining != NO_JOINING)):
        candidates = primaries[keys[seeds[primaries]] == keys[seeds[fragment]]]
        distances = squared_distances(centres[candidates], centres[fragment])
        candidates, distances = candidates[distances < 10000], distances[distances < 10000]
        if len(candidates):
            nearest = candidates[distances.argmin()]
            if distances.min() < reach[nearest] * reach[nearest]:
                grown[nearest] += found[fragment]
                is_listed[fragment] &= joining != JOIN_ONLY
    kept = [found[fragment] for fragment in np.flatnonzero(is_listed)]
    return flatten(kept + [sorted(points) for points in grown.values()])
