"""Warps from their definitions, in f64. Images are [H, W, C], and a point is x and y."""

import numpy as np

FARTHEST = 2.0**30
CONSTANT, REPLICATE, REFLECT, WRAP, REFLECT_101 = range(5)
NEAREST, LINEAR, CUBIC = range(3)


def to_source(matrix, inverse):
    """3 x 3, from the output to the source."""
    matrix = np.vstack([matrix, [0, 0, 1]])[:3]
    if inverse:
        return matrix
    # Unlike elimination, cross products are exact for entries of few digits.
    adjugate = np.cross(matrix[[1, 2, 0]], matrix[[2, 0, 1]]).T
    determinant = matrix[0] @ adjugate[:, 0]
    if determinant == 0 or not np.isfinite(determinant):
        return np.full((3, 3), np.nan)
    return adjugate / determinant


def points(matrix, size, inverse=False):
    """The maps of a 2 x 3 or 3 x 3 matrix."""
    y, x = np.indices(size)
    x, y, w = (a * x + b * y + c for a, b, c in to_source(matrix, inverse))
    return (x, y) if len(matrix) == 2 else (x / w, y / w)


def _one_period(border, length):
    forward = np.arange(length)
    backward = {WRAP: [], REFLECT: forward[::-1], REFLECT_101: forward[-2:0:-1]}[border]
    return np.array([*forward, *backward])


def _source_indices(indices, border, length):
    """`length` itself stands for the fill."""
    if border == CONSTANT:
        return np.where((indices >= 0) & (indices < length), indices, length)
    if border == REPLICATE:
        return indices.clip(0, length - 1)
    period = _one_period(border, length)
    return period[indices % len(period)]


def _cubic(d, a):
    near = (a + 2) * d**3 - (a + 3) * d**2 + 1
    return np.where(d <= 1, near, a * (d - 1) * (d - 2) ** 2)


def _taps(coordinates, interpolation, like_cuda):
    at = np.where(np.isnan(coordinates), -FARTHEST, np.float64(coordinates)).clip(
        -FARTHEST, FARTHEST
    )
    if interpolation == NEAREST:
        return [(np.trunc(at) if like_cuda else np.rint(at), np.ones_like(at))]
    if interpolation == LINEAR:
        return [(i, 1 - abs(at - i)) for i in (np.floor(at), np.floor(at) + 1)]
    a = -0.5 if like_cuda else -0.75
    return [(i, _cubic(abs(at - i), a)) for i in (np.floor(at) + k for k in range(-1, 3))]


def _saturated(values, dtype):
    return values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)


def sample(image, x, y, interpolation=LINEAR, border=CONSTANT, fill=0, like_cuda=False):
    """Saturated, but not rounded to the image's dtype."""
    height, width, channels = image.shape
    is_integer = image.dtype.kind in "iu"
    fill = np.float64(np.float32(fill))
    padded = np.empty((height + 1, width + 1, channels))
    if is_integer:
        padded[...] = _saturated(np.rint(np.nan_to_num(fill)), image.dtype)
    else:
        padded[...] = np.asarray(fill).astype(image.dtype)
    padded[:height, :width] = image

    total = np.zeros((*np.shape(x), channels))
    for rows, down in _taps(y, interpolation, like_cuda):
        rows = _source_indices(rows.astype(np.int64), border, height)
        for columns, across in _taps(x, interpolation, like_cuda):
            values = padded[rows, _source_indices(columns.astype(np.int64), border, width)]
            weight = (down * across)[..., None]
            total += weight * np.where(weight == 0, 0, values)
    return _saturated(total, image.dtype) if is_integer else total
