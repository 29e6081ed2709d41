"""cv::resize's sampling positions, in f64 and without rounding the result."""

import numpy as np


def _nearest(image, axis, length):
    source = image.shape[axis]
    picks = np.floor(np.arange(length) * (1 / (length / source))).astype(np.int64)
    return image.take(picks, axis, mode="clip")


@np.errstate(invalid="ignore")
def _linear(image, axis, length):
    source = image.shape[axis]
    # One division, so that a whole position is exact.
    position = np.clip(
        ((2 * np.arange(length) + 1) * source - length) / (2 * length), 0, source - 1
    )
    first = position.astype(np.int64)
    weight = (position - first).reshape(-1, *[1] * (image.ndim - axis - 1))
    near, far = image.take(first, axis), image.take(first + 1, axis, mode="clip")
    # A NaN or an infinity does not spread to where it has no share.
    return np.where(weight == 0, near, near * (1 - weight) + far * weight)


def resize(image, size, interpolation):
    sample = {"nearest": _nearest, "linear": _linear}[interpolation]
    height = 1 if image.ndim == 4 else 0
    return sample(sample(image, height, size[0]), height + 1, size[1])
