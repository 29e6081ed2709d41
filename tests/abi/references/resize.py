"""cv::resize's sampling positions, in f64 and without rounding the result."""

import numpy as np


def _nearest(image, axis, length):
    source = image.shape[axis]
    picks = np.floor(np.arange(length) * (1 / (length / source))).astype(np.int64)
    return image.take(picks, axis, mode="clip")


def _linear(image, axis, length):
    source = image.shape[axis]
    position = np.clip((np.arange(length) + 0.5) * (source / length) - 0.5, 0, source - 1)
    first = position.astype(np.int64)
    weight = (position - first).reshape(-1, *[1] * (image.ndim - axis - 1))
    return (
        image.take(first, axis) * (1 - weight) + image.take(first + 1, axis, mode="clip") * weight
    )


def resize(image, size, interpolation):
    sample = {"nearest": _nearest, "linear": _linear}[interpolation]
    height = 1 if image.ndim == 4 else 0
    return sample(sample(image, height, size[0]), height + 1, size[1])
