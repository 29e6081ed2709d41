"""Deformable attention in f64, on maps that are padded with zeros."""

import numpy as np

# The steps down and across to each corner.
CORNERS = (0, 0), (0, 1), (1, 0), (1, 1)


def are_levels_sound(shapes, starts, pixels):
    taken = np.zeros(pixels, int)
    for (height, width), start in zip(shapes.tolist(), starts.tolist()):
        if min(height, width, start) < 0 or max(height, width) > 2**24:
            return False
        if start + height * width > pixels:
            return False
        taken[start : start + height * width] += 1
    return taken.max(initial=0) <= 1


@np.errstate(all="ignore")
def _level(maps, locations, weights, grad_out, open_border):
    """`maps` is [B, height, width, H, C]."""
    images, height, width, heads, _ = maps.shape
    lengths = np.array([width, height])
    positions = locations * lengths - 0.5
    is_after_start = positions > -1 if open_border else positions >= -1
    is_inside = (is_after_start & (positions < lengths)).all(-1) & (height * width != 0)
    # Two pixels of zeros on each side. A sample that is outside reads only those.
    padded = np.pad(maps, [(0, 0), (2, 2), (2, 2), (0, 0), (0, 0)])
    positions = np.where(is_inside[..., None], positions, -2)
    x, y = np.moveaxis(np.floor(positions).astype(int) + 2, -1, 0)
    fractions = positions - np.floor(positions)
    if open_border:
        weights = np.where(is_inside, weights, 0)
    else:
        fractions[~np.isfinite(locations).all(-1)] = np.nan
    across, down = np.moveaxis(fractions, -1, 0)

    image, head = np.arange(images)[:, None, None, None], np.arange(heads)[:, None]
    out, grad_maps, grad_weights, products = 0, np.zeros_like(padded), 0, []
    for dy, dx in CORNERS:
        share = (across if dx else 1 - across) * (down if dy else 1 - down)
        corner = image, y + dy, x + dx, head
        out = out + ((weights * share)[..., None] * padded[corner]).sum(3)
        np.add.at(grad_maps, corner, (weights * share)[..., None] * grad_out[:, :, :, None])
        products.append((padded[corner] * grad_out[:, :, :, None]).sum(-1))
        grad_weights = grad_weights + share * products[-1]
    a, b, c, d = products
    slopes = (1 - down) * (b - a) + down * (d - c), (1 - across) * (c - a) + across * (d - b)
    grad_locations = weights[..., None] * (np.stack(slopes, -1) * lengths)
    if open_border:
        grad_weights[~is_inside], grad_locations[~is_inside] = 0, 0
    return out, grad_maps[:, 2:-2, 2:-2], grad_locations, grad_weights


@np.errstate(all="ignore")
def attention(values, shapes, starts, locations, weights, grad_out, open_border=False):
    """The result and the three gradients, by name."""
    values, locations, weights, grad_out = (
        it.astype(np.float64) for it in (values, locations, weights, grad_out)
    )
    out, of_values, of_locations, of_weights = results = [
        np.zeros(it.shape) for it in (grad_out, values, locations, weights)
    ]
    images, pixels, heads, channels = values.shape
    if not are_levels_sound(shapes, starts, pixels):
        results, shapes = [it + np.nan for it in results], shapes[:0]
    for level, ((height, width), start) in enumerate(zip(shapes.tolist(), starts.tolist())):
        own = slice(start, start + height * width)
        maps = values[:, own].reshape(images, height, width, heads, channels)
        samples = locations[:, :, :, level], weights[:, :, :, level]
        term, of_maps, of_locations[:, :, :, level], of_weights[:, :, :, level] = _level(
            maps, *samples, grad_out, open_border
        )
        out += term
        of_values[:, own] = of_maps.reshape(values[:, own].shape)
    return dict(zip(("out", "grad_values", "grad_locations", "grad_weights"), results))
