"""CARAFE in f64, as a sum of shifted copies of the enlarged input."""

import numpy as np


@np.errstate(all="ignore")
def carafe(input, masks, grad_out, side):
    """The result and the two gradients, by name."""
    input, masks, grad_out = (it.astype(np.float64) for it in (input, masks, grad_out))
    (images, channels, height, width), half = input.shape, side // 2
    groups, scale = masks.shape[1] // side**2, max(masks.shape[2] // max(height, 1), 1)
    pixels = height, scale, width, scale
    if 0 in input.shape[2:]:
        return {"out": grad_out, "grad_input": input, "grad_masks": masks}
    gradient = grad_out.reshape(images, groups, channels // groups, *pixels)
    weights = masks.reshape(images, groups, 1, side, side, *pixels)
    source = input.reshape(images, groups, channels // groups, height, 1, width, 1)
    out, of_source, of_weights = map(np.zeros_like, (gradient, source, weights))
    for dy, dx in np.ndindex(side, side):
        # The pixels whose tap is in the input, and that tap's.
        own, read = (
            (
                ...,
                slice(max(sign * (half - dy), 0), max(height - max(sign * (dy - half), 0), 0)),
                slice(None),
                slice(max(sign * (half - dx), 0), max(width - max(sign * (dx - half), 0), 0)),
                slice(None),
            )
            for sign in (1, -1)
        )
        weight = weights[:, :, :, dy, dx][own]
        out[own] += weight * source[read]
        of_source[read] += (weight * gradient[own]).sum((-3, -1), keepdims=True)
        of_weights[:, :, :, dy, dx][own] = (gradient[own] * source[read]).sum(2, keepdims=True)
    return {
        "out": out.reshape(grad_out.shape),
        "grad_input": of_source.reshape(input.shape),
        "grad_masks": of_weights.reshape(masks.shape),
    }
