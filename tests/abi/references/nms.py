"""Greedy NMS: upright in each arithmetic, and rotated by exact clipping."""

from fractions import Fraction

import numpy as np

from . import polygons

BLOCK = 64
CORNERS, PIXELS, ROTATED, COUNTER_CLOCKWISE, BEV = range(5)
BY_SCORE, BY_INDEX = range(2)
FUSED, UNFUSED, PRODUCT = range(3)


def fma(a, b, c):
    """a * b + c, rounded once to f32.

    The product is exact in f64. The sum is rounded to odd there, after which narrowing is exact.
    """
    product, c = a.astype(np.float64) * b, c.astype(np.float64)
    total = product + c
    part = total - product
    lost = (product - (total - part)) + (c - part)
    nudge = np.isfinite(total) & (lost != 0) & (total.view(np.int64) & 1 == 0)
    return np.where(nudge, np.nextafter(total, lost * np.inf), total).astype(np.float32)


def wide_fma(a, b, c):
    """a * b + c, rounded once to f64. Slow."""

    def exact(*values):
        x, y, z = map(Fraction, values)
        return float(x * y + z)

    result = a * b + c
    finite = np.abs(result) < 1e308
    result[finite] = [exact(*values) for values in zip(a[finite], b[finite], c[finite])]
    return result


def upright_over(better, worse, threshold, offset, arithmetic=FUSED):
    """Both are [4, pairs]."""

    def sides(low, high):
        return high - low + better.dtype.type(offset)

    overlap = sides(np.fmax(better[:2], worse[:2]), np.fmin(better[2:], worse[2:]))
    shared = np.multiply(*np.fmax(overlap, 0))
    terms = np.stack([*sides(worse[:2], worse[2:]), np.multiply(*sides(better[:2], better[2:]))])
    union = terms[0] * terms[1] + terms[2] - shared
    if arithmetic != UNFUSED and better.dtype == np.float32:
        union = fma(*terms) - shared
    elif arithmetic != UNFUSED:
        near = np.abs(shared / union - threshold) < 1e-9
        doubtful = (shared > 0) & (near | (shared < 1e-300))
        union[doubtful] = wide_fma(*terms[:, doubtful]) - shared[doubtful]
    if arithmetic == PRODUCT:
        return (shared > threshold * union) & ((shared > 0) | (threshold < 0))
    return shared / union > threshold


def rotated_over(better, worse, threshold, *_):
    if threshold < 0:
        return True
    return [
        polygons.rotated_iou(a, b, real=a.dtype.type) > threshold for a, b in zip(better.T, worse.T)
    ]


def hulls(boxes, offset):
    """Boxes whose hulls are apart have no IoU above zero. Both arrays have a box in each column."""
    boxes = boxes.astype(np.float64)
    if len(boxes) == 4:
        return boxes + offset * np.array([[0], [0], [2], [2]])
    turn = np.abs([np.cos(boxes[4]), np.sin(boxes[4])])
    half = (turn * boxes[2] + turn[::-1] * boxes[3]) / 2
    return np.nextafter([*boxes[:2] - half, *boxes[:2] + half], [[-np.inf]] * 2 + [[np.inf]] * 2)


def greedy(boxes, waiting, groups, threshold, offset, arithmetic=FUSED, leaders=None):
    """The kept ones among `waiting`, which lists boxes best first. It also fills in `leaders`."""
    boxes = np.ascontiguousarray(boxes.T)
    over = upright_over if len(boxes) == 4 else rotated_over
    # Clipping is slow, so no pair is tested in vain.
    step = BLOCK if len(boxes) == 4 else 1
    hull, keep = hulls(boxes, offset).take(waiting, axis=1), []
    while len(waiting):
        block = hull[:, :step, None]
        pairs = np.ones((block.shape[1], len(waiting)), bool)
        np.fill_diagonal(pairs, False)
        if groups is not None:
            pairs &= groups[waiting[:step], None] == groups[waiting]
        if threshold >= 0:
            for axis in (0, 1):
                pairs &= (block[axis] <= hull[axis + 2]) & (hull[axis] <= block[axis + 2])
        tested = np.flatnonzero(pairs)
        sides = np.divmod(tested, len(waiting))
        better, worse = (boxes.take(waiting[side], axis=1) for side in sides)
        pairs.reshape(-1)[tested] = over(better, worse, threshold, offset, arithmetic)

        dropped = np.zeros(len(waiting), bool)
        for rank, suppresses in enumerate(pairs):
            if not dropped[rank]:
                keep.append(waiting[rank])
                if leaders is not None:
                    leaders[waiting[rank + 1 :][(suppresses & ~dropped)[rank + 1 :]]] = keep[-1]
                dropped |= suppresses
        dropped[:step] = True
        waiting, hull = waiting[~dropped], hull.compress(~dropped, axis=1)
    return np.array(keep, np.int64)


def widened(values):
    return values if values.dtype == np.float64 else values.astype(np.float32)


@np.errstate(all="ignore")
def taking_part(scores, has_score_threshold=0, score_threshold=0.0, **_):
    scores = widened(scores)
    return (scores > scores.dtype.type(score_threshold)) | (not has_score_threshold)


@np.errstate(all="ignore")
def nms(
    boxes,
    scores,
    iou_threshold,
    groups=None,
    format=CORNERS,
    order=BY_SCORE,
    limit=0,
    arithmetic=FUSED,
    leaders=None,
    **rest,
):
    boxes, scores = widened(boxes), widened(scores)
    if format == BEV:
        boxes = boxes[:, [0, 1, 3, 4, 6]]
    if format in (ROTATED, COUNTER_CLOCKWISE):
        boxes = boxes * np.float32([1, 1, 1, 1, 1 if format == ROTATED else -1])
    is_number = ~np.isnan(scores)
    ranked = np.lexsort((np.where(is_number, -scores, 0), is_number))
    ranked = ranked[taking_part(scores, **rest)[ranked]]
    threshold = boxes.dtype.type(iou_threshold)
    keep = greedy(boxes, ranked, groups, threshold, int(format == PIXELS), arithmetic, leaders)
    keep = keep[: limit or None]
    return np.sort(keep) if order == BY_INDEX else keep
