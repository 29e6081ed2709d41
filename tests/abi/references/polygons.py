"""Rotated boxes as polygons, clipped exactly. Only the f64 sine and cosine round.

A box is cx, cy, w, h, radians. A point is three integers x, y, w, and lies at (x / w, y / w). That
is as exact as `Fraction`, and much faster, since nothing is ever reduced.
"""

import math

import numpy as np


def is_empty(box, real=np.float32):
    """The library's rule for a box that overlaps nothing, whose area it takes in `real`."""
    with np.errstate(all="ignore"):
        area = real(box[2]) * real(box[3])
    least, most = (1e-14, 1e37) if real is np.float32 else (1e-250, 1e300)
    sized = box[2] > 0 and real(least) <= area <= real(most)
    return not (sized and all(math.isfinite(field) for field in box))


def corners(*boxes):
    """Each box's, in the order that gives a positive area. All are magnified alike, to w = 1."""
    fields = [(*box[:4], math.cos(box[4]), math.sin(box[4])) for box in boxes]
    ratios = [[field.as_integer_ratio() for field in box] for box in fields]
    # A float's denominator is a power of two, so the largest is a multiple of them all.
    scale = max(denominator for box in ratios for _, denominator in box)
    for box in ratios:
        x, y, w, h, cos, sin = (
            numerator * (scale // denominator) for numerator, denominator in box
        )
        x, y, sides = 2 * scale * x, 2 * scale * y, [(w, h), (-w, h), (-w, -h), (w, -h)]
        yield [(x + u * cos - v * sin, y + u * sin + v * cos, 1) for u, v in sides]


def edges(polygon):
    return zip(polygon, polygon[1:] + polygon[:1], strict=True)


def twice_the_area(polygon):
    """As a numerator and a denominator."""
    top, bottom = 0, 1
    for (px, py, pw), (qx, qy, qw) in edges(polygon):
        top, bottom = top * pw * qw + (px * qy - qx * py) * bottom, bottom * pw * qw
    return top, bottom


def clip(polygon, window):
    """The part of a polygon inside a box's corners, cut off by one side at a time."""
    for (x0, y0, _), (x1, y1, _) in edges(window):
        depths = [(x1 - x0) * (y - y0 * w) - (y1 - y0) * (x - x0 * w) for x, y, w in polygon]
        marked, polygon = list(zip(polygon, depths, strict=True)), []
        for (p, p_depth), (q, q_depth) in edges(marked):
            if p_depth >= 0:
                polygon.append(p)
            if min(p_depth, q_depth) < 0 < max(p_depth, q_depth):
                polygon.append([abs(q_depth) * p[i] + abs(p_depth) * q[i] for i in range(3)])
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
    first, second = corners(a, b)
    shared, denominator = twice_the_area(clip(first, second))
    of_a, of_b = (twice_the_area(box)[0] * denominator for box in (first, second))
    return shared / (of_a if mode == "iof" else of_a + of_b - shared)


def error_bound(a, b, mode="iou", real=np.float32):
    """How far the library's ratio may be from the exact one: slivers magnify a rounding."""
    if is_empty(a, real) or is_empty(b, real):
        return 0.0
    unit = 1e-6 if real is np.float32 else 4e-15
    first, second = ([float(side) for side in box[2:4]] for box in (a, b))
    if mode == "iof":
        return unit * max(first + second) / min(first)
    return unit * max(max(sides) / min(sides) for sides in (first, second))
