"""RoIAlign, sample by sample. Places are rounded as in torchvision, unless a tensor is f64,
and all else is f64."""

import numpy as np

UNALIGNED, ALIGNED, MMDET1 = range(3)
NOT_FINITE, OUT_OF_RANGE = 1, 2
MOST_SAMPLES = 2**23
# With more samples than this, those far off the map are not listed.
_MOST_LISTED = 1000


def _extent(low, high, scale, variant):
    real = type(scale)
    shift = real(0.5 if variant == ALIGNED else 0)
    start = low * scale - shift
    length = ((high + real(1) if variant == MMDET1 else high) * scale - shift) - start
    if variant != ALIGNED and np.isfinite(length):
        length = max(length, real(variant == UNALIGNED))
    return start, length


def _listed_samples(origin, width, samples, size):
    if samples <= _MOST_LISTED or width == 0:
        return np.arange(samples, dtype=type(width))
    ends = (np.float64([-1, size]) - origin) / float(width) * samples
    first, last = np.clip([ends.min() - _MOST_LISTED, ends.max() + _MOST_LISTED], 0, samples)
    return np.arange(int(first), int(last), dtype=type(width))


def _weights(start, length, bins, ratio, size):
    """[bins, size]: each pixel's share in each bin, along one axis."""
    real = type(length)
    weights, width = np.zeros((bins, size)), length / real(max(bins, 1))
    samples = int(min(ratio if ratio > 0 else max(np.ceil(width), 0), MOST_SAMPLES))
    for index in range(bins if samples and size else 0):
        origin = start + real(index) * width
        listed = _listed_samples(origin, width, samples, size)
        places = origin + (listed + real(0.5)) * width / real(samples)
        places = np.float64(places[(places >= -1) & (places <= size)]).clip(0, size - 1)
        low = np.int64(places)
        weights[index] += np.bincount(low, 1 - (places - low), size) / samples
        weights[index] += np.bincount(np.minimum(low + 1, size - 1), places - low, size) / samples
    return weights


@np.errstate(all="ignore")
def _locate(features, boxes, map_shape, bins, scale, ratio, variant):
    """The row, image and weights down and across of each box that is pooled, the row and images of
    each one that gives NaN, and the warnings."""
    located, lost, warnings = [], [], 0
    real = np.float64 if np.float64 in (features.dtype, boxes.dtype) else np.float32
    for row, (image, x1, y1, x2, y2) in enumerate(boxes.astype(real)):
        if np.trunc(image) == -1:
            continue
        extents = [_extent(*ends, real(scale), variant) for ends in ((y1, y2), (x1, x2))]
        lengths = [length for _, length in extents]
        exists, finite = 0 <= np.trunc(image) < map_shape[0], np.isfinite([image, *lengths]).all()
        is_long = finite and max(*np.abs(lengths), ratio) > MOST_SAMPLES
        warnings |= NOT_FINITE * (not finite)
        warnings |= OUT_OF_RANGE * bool(is_long or (np.isfinite(image) and not exists))
        if exists and finite:
            axes = zip(extents, bins, map_shape[2:])
            weights = (_weights(*extent, count, ratio, size) for extent, count, size in axes)
            located.append((row, int(image), *weights))
        else:
            lost.append((row, int(image) if exists else slice(None)))
    return located, lost, warnings


def forward(input, boxes, output_size, spatial_scale, sampling_ratio, variant):
    """The result and the warnings."""
    sampling = spatial_scale, sampling_ratio, variant
    located, lost, warnings = _locate(input, boxes, input.shape, output_size, *sampling)
    out, features = np.zeros((len(boxes), input.shape[1], *output_size)), input.astype(np.float64)
    for row, image, down, across in located:
        out[row] = down @ features[image] @ across.T
    for row, _ in lost:
        out[row] = np.nan
    return out, warnings if out.size else 0


def backward(grad_out, boxes, input_shape, spatial_scale, sampling_ratio, variant, magnitudes=None):
    """The gradient, the warnings, and at each pixel the sum of the `magnitudes` of the bins that
    come within a pixel of it. By default they are those of the gradients."""
    sampling = spatial_scale, sampling_ratio, variant
    located, lost, warnings = _locate(grad_out, boxes, input_shape, grad_out.shape[2:], *sampling)
    gradient, mass = np.zeros((2, *input_shape))
    magnitudes = abs(grad_out.astype(np.float64) if magnitudes is None else magnitudes)
    for row, image, down, across in located:
        gradient[image] += down.T @ grad_out[row].astype(np.float64) @ across
        mass[image] += _widened(down).T @ magnitudes[row] @ _widened(across)
    for _, images in lost if grad_out.size else ():
        gradient[images] = np.nan
    return gradient, warnings if gradient.size and grad_out.size else 0, mass


def _widened(weights):
    padded = np.pad(weights > 0, ((0, 0), (1, 1)))
    return np.float64(padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:])
