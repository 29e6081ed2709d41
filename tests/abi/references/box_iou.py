"""Overlap matrices. Every NumPy operation rounds once, as each of torchvision's does."""

import numpy as np

from . import polygons


def result_dtype(a, b):
    return np.float64 if np.float64 in (a.dtype, b.dtype) else np.float32


@np.errstate(all="ignore")
def box_iou(a, b, mode="iou", aligned=False, offset=0):
    dtype = result_dtype(a, b)
    a, b = (a if aligned else a[:, None]).astype(dtype), b.astype(dtype)
    first, second = ((boxes[..., 2:] - boxes[..., :2] + offset).prod(-1) for boxes in (a, b))
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]) + offset
    shared = np.maximum(sides, 0).prod(-1)
    if mode == "iof":
        return np.where(np.isnan(second), np.nan, shared / first)
    return shared / (first + second - shared)


@np.errstate(over="ignore")
def box_iou_rotated(a, b, mode="iou", aligned=False, counter_clockwise=False):
    """The exact ratios of the boxes, and how far from each the library may be."""
    real = result_dtype(a, b)
    signs = np.float32([1, 1, 1, 1, -1 if counter_clockwise else 1])
    a, b = ((boxes.astype(real) * signs).tolist() for boxes in (a, b))
    pairs = list(zip(a, b, strict=True)) if aligned else [(p, q) for p in a for q in b]
    shape = (len(a),) if aligned else (len(a), len(b))
    return tuple(
        np.reshape([function(*pair, mode, real) for pair in pairs], shape)
        for function in (polygons.rotated_iou, polygons.error_bound)
    )
