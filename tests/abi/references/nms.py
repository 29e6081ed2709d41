"""Greedy NMS with the arithmetic of torchvision's GPU kernel."""

import numpy as np

BLOCK = 64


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


def iou(better, worse):
    """Both are [4, pairs]."""
    overlap = np.fmax(np.fmin(better[2:], worse[2:]) - np.fmax(better[:2], worse[:2]), 0)
    intersection = overlap[0] * overlap[1]
    areas = fma(*(worse[2:] - worse[:2]), np.multiply(*(better[2:] - better[:2])))
    return intersection / (areas - intersection)


@np.errstate(all="ignore")
def nms(boxes, scores, iou_threshold, groups=None):
    is_number = ~np.isnan(scores)
    waiting = np.lexsort((np.where(is_number, -scores, 0), is_number))
    corners, keep = np.ascontiguousarray(boxes[waiting].T), []
    while len(waiting):
        block = corners[:, :BLOCK, None]
        pairs = np.ones((block.shape[1], len(waiting)), bool)
        if groups is not None:
            pairs &= groups[waiting[:BLOCK], None] == groups[waiting]
        if iou_threshold >= 0:
            # Only boxes that intersect can have an IoU above zero.
            for axis in (0, 1):
                pairs &= (block[axis] < corners[axis + 2]) & (corners[axis] < block[axis + 2])
        tested = np.flatnonzero(pairs)
        better, worse = (corners.take(side, axis=1) for side in np.divmod(tested, len(waiting)))
        pairs.reshape(-1)[tested] = iou(better, worse) > np.float32(iou_threshold)

        dropped = np.zeros(len(waiting), bool)
        for rank, suppresses in enumerate(pairs):
            if not dropped[rank]:
                keep.append(waiting[rank])
                dropped |= suppresses
        dropped[:BLOCK] = True
        waiting, corners = waiting[~dropped], corners.compress(~dropped, axis=1)
    return np.array(keep, np.int64)
