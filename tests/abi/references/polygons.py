"""Rotated boxes as polygons of fractions, clipped exactly. Only the f64 sine and cosine round.

A box is cx, cy, w, h, radians.
"""

import math
from fractions import Fraction

import numpy as np


def is_empty(box, real=np.float32):
    """The library's rule for a box that overlaps nothing, whose area it takes in `real`."""
    with np.errstate(all="ignore"):
        area = real(box[2]) * real(box[3])
    least, most = (1e-14, 1e37) if real is np.float32 else (1e-250, 1e300)
    sized = box[2] > 0 and real(least) <= area <= real(most)
    return not (sized and all(math.isfinite(field) for field in box))


def corners(box):
    """In the order that gives a positive area."""
    x, y, w, h = (Fraction(float(field)) for field in box[:4])
    cos, sin = Fraction(math.cos(box[4])), Fraction(math.sin(box[4]))
    halves = [(w / 2, h / 2), (-w / 2, h / 2), (-w / 2, -h / 2), (w / 2, -h / 2)]
    return [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in halves]


def edges(polygon):
    return zip(polygon, polygon[1:] + polygon[:1], strict=True)


def area(polygon):
    return sum((p[0] * q[1] - q[0] * p[1] for p, q in edges(polygon)), Fraction(0)) / 2


def clip(polygon, window):
    """The part of a polygon inside a convex one, cut off by one side at a time."""
    for (x0, y0), (x1, y1) in edges(window):
        marked = [(x, y, (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)) for x, y in polygon]
        polygon = []
        for (px, py, p_depth), (qx, qy, q_depth) in edges(marked):
            if p_depth >= 0:
                polygon.append((px, py))
            if p_depth * q_depth < 0:
                t = p_depth / (p_depth - q_depth)
                polygon.append((px + t * (qx - px), py + t * (qy - py)))
    return polygon


def rotated_iou(a, b, mode="iou", real=np.float32):
    """The shared area over that of the union, or over a's if the mode is "iof"."""
    a, b = [float(field) for field in a], [float(field) for field in b]
    if not all(map(math.isfinite, a + b)):
        return math.nan
    if (
        is_empty(a, real)
        or is_empty(b, real)
        or math.dist(a[:2], b[:2]) > sum(a[2:4]) + sum(b[2:4])
    ):
        return 0.0
    first, second = corners(a), corners(b)
    shared = area(clip(first, second))
    return float(shared / (area(first) if mode == "iof" else area(first) + area(second) - shared))


def error_bound(a, b, mode="iou", real=np.float32):
    """How far the library's ratio may be from the exact one: slivers magnify a rounding."""
    if is_empty(a, real) or is_empty(b, real):
        return 0.0
    unit = 1e-6 if real is np.float32 else 4e-15
    first, second = ([float(side) for side in box[2:4]] for box in (a, b))
    if mode == "iof":
        return unit * max(first + second) / min(first)
    return unit * max(max(sides) / min(sides) for sides in (first, second))
