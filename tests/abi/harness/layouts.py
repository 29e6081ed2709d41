"""Each function returns the values of its argument in another arrangement of memory."""

import numpy as np


def _holding(view, values):
    view[...] = values
    return view


def packed(values):
    return np.array(values, order="C")


def transposed(values):
    return np.array(values, order="F")


def sliced(values):
    """Every second element on every axis."""
    whole = np.empty([2 * length + 1 for length in values.shape], values.dtype)
    return _holding(whole[(slice(1, None, 2),) * values.ndim], values)


def cropped(values):
    """The inside of a larger array: rows are runs, with gaps between them."""
    whole = np.empty([length + 3 for length in values.shape], values.dtype)
    return _holding(whole[(slice(1, -2),) * values.ndim], values)


def flipped(values):
    return _holding(np.flip(np.empty(values.shape, values.dtype)), values)


def misaligned(values, offset=1):
    whole = np.empty(offset + values.nbytes, np.uint8)
    return _holding(np.ndarray(values.shape, values.dtype, whole, offset), values)


def shifted(values):
    """Aligned for its elements, but not for vectors of them."""
    return misaligned(values, values.itemsize)


def pitched(image, offset, padding):
    """Packed rows that start `offset` elements in, with `padding` elements after each."""
    row = image[0].size
    whole = np.empty(offset + len(image) * (row + padding), image.dtype)
    strides = ((row + padding) * image.itemsize, *packed(image).strides[1:])
    view = np.ndarray(image.shape, image.dtype, whole, offset * image.itemsize, strides)
    return _holding(view, image)


def planar(image):
    return np.moveaxis(packed(np.moveaxis(image, -1, -3)), -3, -1)


LAYOUTS = (packed, transposed, sliced, cropped, flipped, misaligned, shifted)


def shuffled(values, rng):
    """Axes in any order, each with its own step, direction and padding, at any alignment."""
    order = rng.permutation(values.ndim)
    lengths = np.take(values.shape, order)
    steps = rng.choice([1, 1, -1, 2, -3], values.ndim)
    padded = lengths * abs(steps) + rng.integers(0, 3, values.ndim)
    whole = misaligned(np.empty(padded, values.dtype), rng.choice([0, rng.integers(1, 16)]))
    view = whole[tuple(slice(None, None, step) for step in steps)][tuple(map(slice, lengths))]
    return _holding(view.transpose(np.argsort(order)), values)


def any_layout(values, rng):
    """Often a plain one, since those have fast paths of their own."""
    choice = rng.integers(3)
    if choice == 0:
        return shuffled(values, rng)
    return packed(values) if choice == 1 else rng.choice(LAYOUTS)(values)
