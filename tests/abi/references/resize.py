"""Each library's resizing as two matrices of f64 weights, from its published formulas."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

HALF = Fraction(1, 2)


def triangle(t):
    return np.maximum(1 - t, 0)


def cubic(a):
    def weight(t):
        near, far = (a + 2) * t**3 - (a + 3) * t**2 + 1, a * (t**3 - 5 * t**2 + 8 * t - 4)
        return np.where(t <= 1, near, np.where(t < 2, far, 0))

    return weight


def lanczos(lobes):
    return lambda t: np.where(
        (t < lobes) & ((t % 1 != 0) | (t == 0)), np.sinc(t) * np.sinc(t / lobes), 0
    )


def _picks(source, length, ratio, interpolation, convention, factor):
    d, exact = np.arange(length), interpolation == "nearest_exact"
    if convention == "pillow":
        return np.cumsum([source / length / 2, *[source / length] * (length - 1)])
    if convention == "opencv" and not exact:
        return d * (1 / (factor or length / source))
    if exact and convention != "pytorch":
        return [(k + HALF) * ratio for k in range(length)]
    return np.float32(d + exact / 2) * np.float32(ratio)


def _area(source, d, ratio, convention, enlarges, factor):
    """One output pixel's taps and their weights."""
    if convention == "pillow":
        scale = float(ratio)
        centre, width = (d + 0.5) * scale, max(scale, 1)
        taps = np.arange(max(int(centre - width / 2 + 0.5), 0), int(centre + width / 2 + 0.5))
        t = (taps - centre + 0.5) * (1 / width)
        return taps, (t > -0.5) & (t <= 0.5) & (taps < source)
    if convention == "opencv" and enlarges:
        inverse = factor or float(1 / ratio)
        first = math.floor(d * (1 / inverse))
        beyond = np.float32(d + 1 - (first + 1) * inverse)
        part = beyond % 1 if beyond > 1e-9 else 0
        return np.array([first, first + 1]), [1 - part, part]
    left, right = d * ratio, min((d + 1) * ratio, source)
    taps = range(math.floor(left), math.ceil(right))
    overlaps = [float(min(tap + 1, right) - max(tap, left)) for tap in taps]
    return np.array(taps), np.ones(len(taps)) if convention == "pytorch" else overlaps


def _smooth(source, length, d, ratio, interpolation, convention, antialias):
    kernel, radius = {
        "linear": (triangle, 1),
        "cubic": (cubic(-0.5 if antialias or convention == "opencv_cuda" else -0.75), 2),
        "lanczos": (lanczos(3), 3) if antialias else (lanczos(4), 4),
    }[interpolation]
    corners = convention == "pytorch_align_corners"
    if corners:
        ratio = Fraction(source - 1, length - 1) if length > 1 else 0
    unshifted = corners or (convention == "opencv_cuda" and interpolation != "lanczos")
    position = d * ratio if unshifted and not antialias else (d + HALF) * ratio - HALF
    width = max(ratio, 1) if antialias else 1
    taps = np.arange(
        math.floor(position - radius * width), math.ceil(position + radius * width) + 1
    )
    if antialias:
        taps = taps[(taps >= 0) & (taps < source)]
    distances = np.abs(taps - math.floor(position) - float(position % 1)) / float(width)
    return taps, kernel(distances)


def _matrix(source, rows):
    """Outside taps repeat the edge. Also returns which pixels are within each row's reach."""
    weights, reach = np.zeros((2, len(rows), source))
    for d, (taps, own) in enumerate(rows):
        inside, own = np.clip(taps, 0, source - 1), np.float64(own)
        np.add.at(weights[d], inside, own / own.sum())
        reach[d, inside] = 1
    return weights, reach


def axis_weights(source, length, interpolation, convention, antialias, factor, least_ratio):
    antialias = antialias or convention == "pillow"
    by_sizes = not factor or (interpolation, convention) == ("area", "pytorch")
    ratio = Fraction(source, length) if by_sizes else Fraction(1 / factor)
    if (interpolation, convention) == ("area", "opencv_cuda") and least_ratio <= 1:
        interpolation, antialias = "linear", False
    if interpolation.startswith("nearest"):
        picks = _picks(source, length, ratio, interpolation, convention, factor)
        rows = [([int(pick)], [1]) for pick in picks]
    elif interpolation == "area":
        rows = [_area(source, d, ratio, convention, least_ratio < 1, factor) for d in range(length)]
    else:
        how = interpolation, convention, antialias
        rows = [_smooth(source, length, d, ratio, *how) for d in range(length)]
    return _matrix(source, rows)


@dataclass
class Pixels:
    """Unrounded values, and how far sums in f32 may be from each."""

    values: np.ndarray
    tolerance: np.ndarray

    def assert_stored_in(self, out):
        assert out.shape == self.values.shape
        if out.dtype.kind in "iu":
            limits = np.iinfo(out.dtype)
            values, rounding = np.clip(self.values, limits.min, limits.max), 0.5
        else:
            digits = {"float32": 24, "float16": 11, "bfloat16": 8}[out.dtype.name]
            values, rounding = self.values, np.abs(self.values) * 2.0**-digits + 1e-7
        out = out.astype(np.float64)
        with np.errstate(invalid="ignore"):
            right = np.abs(out - values) <= self.tolerance + rounding
        right |= (np.isnan(values) & ~np.isfinite(out)) | np.isinf(self.tolerance)
        wrong = np.argwhere(~right)
        assert len(wrong) == 0, (wrong[:3], out[~right][:3], values[~right][:3])


def _along(matrix, values, axis):
    return np.moveaxis(np.tensordot(matrix, values, (1, axis)), 0, axis)


def filtered(image, down, across, rounds_between=False):
    """A pixel is NaN if a value that is not finite has weight in it, and may be anything if that
    weight is near enough to zero for rounding to decide."""
    rows = 1 if image.ndim == 4 else 0
    wide = image.astype(np.float64)
    bad = ~np.isfinite(wide)
    wide[bad] = 0

    def both(first, second, values):
        return _along(first, _along(second, values, rows + 1), rows)

    between = _along(across[0], wide, rows + 1)
    # A weight is right to a few units of 2^-24 of the largest in its window.
    slack = [reach * np.abs(weights).max(1, keepdims=True) for weights, reach in (down, across)]
    tolerance = 4e-6 * both(*slack, np.abs(wide))
    if rounds_between:
        limits = np.iinfo(image.dtype)
        is_tie = np.abs(between % 1 - 0.5) <= 4e-6 * _along(slack[1], np.abs(wide), rows + 1)
        tolerance += _along(np.abs(down[0]), is_tie, rows)
        between = np.clip(np.floor(between + 0.5), limits.min, limits.max)
    values = _along(down[0], between, rows)
    if bad.any():
        certain = both(*(np.abs(weights) > 1e-5 for weights, _ in (down, across)), 1.0 * bad) > 0
        values[certain] = np.nan
        tolerance[(both(down[1], across[1], 1.0 * bad) > 0) & ~certain] = np.inf
    return Pixels(values, tolerance)


def resize(image, size, interpolation="linear", convention="opencv", antialias=False, scale=(0, 0)):
    rows = 1 if image.ndim == 4 else 0
    axes = list(zip(image.shape[rows : rows + 2], size, scale))
    least_ratio = min(1 / factor if factor else source / length for source, length, factor in axes)
    how = interpolation, convention, antialias
    weights = [axis_weights(source, length, *how, f, least_ratio) for source, length, f in axes]
    return filtered(image, *weights, convention == "pillow" and image.dtype.kind in "iu")


def _mirrored(taps, source):
    return np.pad(np.arange(source), 2, "reflect")[np.add(taps, 2)]


def pyr_down(image):
    def axis(source):
        centres = range(0, source, 2)
        return _matrix(
            source, [(_mirrored(np.arange(-2, 3) + c, source), [1, 4, 6, 4, 1]) for c in centres]
        )

    rows = 1 if image.ndim == 4 else 0
    return filtered(image, *map(axis, image.shape[rows : rows + 2]))


def pyr_up(image):
    def axis(source):
        pairs = ((([abs(i - 1), i, i + 1], [1, 6, 1]), ([i, i + 1], [1, 1])) for i in range(source))
        return _matrix(source, [row for pair in pairs for row in pair])

    rows = 1 if image.ndim == 4 else 0
    return filtered(image, *map(axis, image.shape[rows : rows + 2]))


def placement(source, frame, fit, shrink_only):
    """The size of an image in a letterbox, and its top and left margin."""
    scales = np.minimum(np.divide(frame, source), 1 if shrink_only else np.inf)
    scales = scales if fit == "stretch" else scales.min()
    size = np.maximum(np.round(np.multiply(source, scales)), 1).astype(int)
    return size.tolist(), [0, 0] if fit == "corner" else ((frame - size) // 2).tolist()
