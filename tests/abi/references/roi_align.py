"""RoIAlign, sample by sample. Places are rounded as in torchvision, and all else is f64."""

import numpy as np

UNALIGNED, ALIGNED, MMDET1 = range(3)
NOT_FINITE, OUT_OF_RANGE = 1, 2
MOST_SAMPLES = 2**23
# With more samples than this, those far off the map are not listed.
_MOST_LISTED = 1000
f32 = np.float32


def _extent(low, high, scale, variant):
    shift = f32(0.5 if variant == ALIGNED else 0)
    start = low * scale - shift
    length = ((high + f32(1) if variant == MMDET1 else high) * scale - shift) - start
    if variant != ALIGNED and np.isfinite(length):
        length = max(length, f32(variant == UNALIGNED))
    return start, length


def _listed_samples(origin, width, samples, size):
    if samples <= _MOST_LISTED or width == 0:
        return np.arange(samples, dtype=f32)
    ends = (np.float64([-1, size]) - origin) / float(width) * samples
    first, last = np.clip([ends.min() - _MOST_LISTED, ends.max() + _MOST_LISTED], 0, samples)
    return np.arange(int(first), int(last), dtype=f32)


def _weights(start, length, bins, ratio, size):
    """[bins, size]: each pixel's share in each bin, along one axis."""
    weights, width = np.zeros((bins, size)), length / f32(max(bins, 1))
    samples = int(min(ratio if ratio > 0 else max(np.ceil(width), 0), MOST_SAMPLES))
    for index in range(bins if samples and size else 0):
        origin = start + f32(index) * width
        listed = _listed_samples(origin, width, samples, size)
        places = origin + (listed + f32(0.5)) * width / f32(samples)
        places = np.float64(places[(places >= -1) & (places <= size)]).clip(0, size - 1)
        low = np.int64(places)
        weights[index] += np.bincount(low, 1 - (places - low), size) / samples
        weights[index] += np.bincount(np.minimum(low + 1, size - 1), places - low, size) / samples
    return weights


@np.errstate(all="ignore")
def _locate(boxes, map_shape, bins, scale, ratio, variant):
    """The row, image and weights down and across of each box that counts, and the warnings."""
    located, warnings = [], 0
    for row, (image, x1, y1, x2, y2) in enumerate(boxes.astype(f32)):
        extents = [_extent(*ends, f32(scale), variant) for ends in ((y1, y2), (x1, x2))]
        lengths = [length for _, length in extents]
        if not np.isfinite([image, *lengths]).all():
            warnings |= NOT_FINITE
        elif not 0 <= int(image) < map_shape[0]:
            warnings |= OUT_OF_RANGE
        else:
            warnings |= OUT_OF_RANGE * bool(max(*np.abs(lengths), ratio) > MOST_SAMPLES)
            axes = zip(extents, bins, map_shape[2:])
            weights = (_weights(*extent, count, ratio, size) for extent, count, size in axes)
            located.append((row, int(image), *weights))
    return located, warnings


def forward(input, boxes, output_size, spatial_scale, sampling_ratio, variant):
    """The result and the warnings."""
    sampling = spatial_scale, sampling_ratio, variant
    located, warnings = _locate(boxes, input.shape, output_size, *sampling)
    out, features = np.zeros((len(boxes), input.shape[1], *output_size)), input.astype(np.float64)
    for row, image, down, across in located:
        out[row] = down @ features[image] @ across.T
    return out, warnings if out.size else 0


def backward(grad_out, boxes, input_shape, spatial_scale, sampling_ratio, variant):
    """The gradient, the warnings, and at each pixel the sum of the magnitudes of the gradients of
    the bins that come within a pixel of it."""
    sampling = spatial_scale, sampling_ratio, variant
    located, warnings = _locate(boxes, input_shape, grad_out.shape[2:], *sampling)
    gradient, mass = np.zeros((2, *input_shape))
    for row, image, down, across in located:
        own = grad_out[row].astype(np.float64)
        gradient[image] += down.T @ own @ across
        mass[image] += _widened(down).T @ abs(own) @ _widened(across)
    return gradient, warnings if gradient.size and grad_out.size else 0, mass


def _widened(weights):
    padded = np.pad(weights > 0, ((0, 0), (1, 1)))
    return np.float64(padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:])
