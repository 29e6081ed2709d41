"""Furthest points and neighbours by brute force, with upstream's blocks and heap modelled."""

import numpy as np

EXACT, MMCV, STACKED, POINTNET2 = range(4)
BY_INDEX, BY_DISTANCE, BY_HEAP = range(3)


def _fused(a, b, term):
    """In 64 bits of precision, rounding twice is almost never seen."""
    return (np.longdouble(a) * np.longdouble(b) + np.longdouble(term)).astype(np.float32)


@np.errstate(all="ignore")
def squared_distances(points, to):
    x, y, z = (np.float32(points) - np.float32(to)).T
    return _fused(z, z, _fused(x, x, y * y))


def cuts(lengths, rows):
    """Each cloud's slice, or None if the lengths are wrong."""
    lengths = [rows] if lengths is None else lengths.tolist()
    if min(lengths, default=0) < 0 or sum(lengths) != rows:
        return None
    return [slice(end - length, end) for length, end in zip(lengths, np.cumsum(lengths))]


def _winner_of_block(values, threads):
    """Each thread keeps its first greatest above -1, and halves fold with the lower one winning."""
    table = np.pad(values, (0, -len(values) % threads), constant_values=-1).reshape(-1, threads)
    best = table.max(0).clip(min=-1)
    at = np.where(best > -1, table.argmax(0) * threads + np.arange(threads), 0)
    while len(best) > 1:
        (low, high), (at_low, at_high) = np.split(best, 2), np.split(at, 2)
        best, at = np.maximum(low, high), np.where(high > low, at_high, at_low)
    return at[0]


def furthest(row_of, takes_part, count, rule):
    """`row_of(i)` gives the distances from point i."""
    size, picks = len(takes_part), np.full(count, -1)
    nearest = np.where(takes_part, np.float32(np.inf if rule == EXACT else 1e10), -np.inf)
    threads = 1 << max(size, 1).bit_length() - 1
    threads = {MMCV: min(threads, 1024), STACKED: 1024, POINTNET2: min(threads, 512)}.get(rule)
    for turn in range(count if size else 0):
        if rule == EXACT:
            if nearest.max() == -np.inf:
                break
            picks[turn] = nearest.argmax()
            nearest[picks[turn]] = -np.inf
        else:
            picks[turn] = _winner_of_block(nearest, threads) if turn else 0
        nearest = np.fmin(nearest, row_of(picks[turn]))
    return picks


def furthest_points(points, count, rule):
    takes_part = np.isfinite(points).all(1) | (rule != EXACT)
    if rule == POINTNET2:
        takes_part = ~(np.float64(squared_distances(points, [0, 0, 0])) <= 1e-3)
    return furthest(lambda i: squared_distances(points, points[i]), takes_part, count, rule)


def _sink(heap, size):
    at = 0
    while children := [child for child in (2 * at + 1, 2 * at + 2) if child < size]:
        child = max(children, key=lambda child: heap[child][0])
        if heap[at][0] > heap[child][0]:
            return
        heap[at], heap[child], at = heap[child], heap[at], child


def _by_heap(distances, candidates, count):
    heap = [(np.inf, -1)] * count
    for i in candidates if count else ():
        if distances[i] < heap[0][0]:
            heap[0] = distances[i], i
            _sink(heap, count)
    for last in reversed(range(1, count)):
        heap[0], heap[last] = heap[last], heap[0]
        _sink(heap, last)
    return np.int64([i for _, i in heap if i >= 0])


@np.errstate(over="ignore")
def neighbours(points, query, count, radius, min_radius, order):
    """Their indices and squared distances."""
    distances = squared_distances(points, query)
    is_outside_hole = (distances >= np.float32(min_radius) ** 2) | (distances == 0)
    found = np.flatnonzero((distances < np.float32(radius) ** 2) & is_outside_hole)
    if order == BY_DISTANCE:
        found = found[distances[found].argsort(kind="stable")]
    if order == BY_HEAP:
        found = _by_heap(distances, found, count)
    return found[:count], distances[found[:count]]
