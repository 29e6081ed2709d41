"""Soft-NMS as one sequential loop over all boxes."""

import math

import numpy as np

LINEAR, GAUSSIAN, NAIVE = range(3)
F32 = np.finfo(np.float32)


def gaussian_in_f32(iou, sigma):
    """exp(-iou² / sigma), rounded as the library rounds it."""
    rate = max(np.float32(-math.log2(math.e) / float(np.float32(sigma))), F32.min)
    exponent = iou * iou * rate
    whole = np.rint(exponent)
    series = np.zeros_like(exponent)
    for power in reversed(range(7)):
        term = np.float32(math.log(2) ** power / math.factorial(power))
        series = series * (exponent - whole) + term
    return np.where(exponent < -125, 0, np.ldexp(series, np.maximum(whole, -125).astype(np.int32)))


def gaussian(iou, sigma):
    return np.exp(-iou * iou / sigma)


def iou_with(box, others, offset):
    def area(sides):
        return (sides[..., 2] - sides[..., 0] + offset) * (sides[..., 3] - sides[..., 1] + offset)

    spans = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2]) + offset
    shared = np.maximum(spans[:, 0], 0) * np.maximum(spans[:, 1], 0)
    iou = shared / (area(box) + area(others) - shared)
    finite = np.isfinite(box).all() & np.isfinite(others).all(axis=1)
    return np.where(finite & (iou > 0), iou, 0)


def first_best(scores):
    """NumPy's argmax takes the first NaN, or else the first maximum."""
    return int(np.argmax(scores))


@np.errstate(all="ignore")
def soft_nms(
    boxes,
    scores,
    groups=None,
    *,
    method,
    iou_threshold,
    sigma,
    min_score,
    offset=0,
    strict=0,
    limit=0,
    real=None,
):
    """The picks and their scores. In float64, which `real` can force, NumPy gives exp."""
    own = np.float64 if np.float64 in (boxes.dtype, scores.dtype) else np.float32
    real = real or own
    boxes, given = (values.astype(own).astype(real) for values in (boxes, scores))
    groups = np.zeros(len(boxes), int) if groups is None else groups
    iou_threshold, min_score = own(iou_threshold), own(min_score)

    def flushed(values):
        return np.where((values >= 0) & (values < np.finfo(own).tiny), 0, values)

    scores = flushed(given)
    live = np.flatnonzero(~(scores < min_score))
    keep = []
    while len(live) and len(keep) < (limit or len(boxes)):
        place = first_best(scores[live])
        pick, live = live[place], np.delete(live, place)
        keep.append(pick)
        rivals = live[(groups[live] == groups[pick]) & np.isfinite(scores[live])]
        iou = iou_with(boxes[pick], boxes[rivals], offset)
        if method == GAUSSIAN:
            weights = (gaussian_in_f32 if real is np.float32 else gaussian)(iou, sigma)
        else:
            decays = iou > iou_threshold if strict else iou >= iou_threshold
            weights = np.where(decays, 1 - iou if method == LINEAR else 0, 1).astype(real)
        scores[rivals] = flushed(scores[rivals] * weights)
        live = live[~(scores[live] < min_score)]
    keep = np.array(keep, np.int64)
    return keep, scores[keep]
