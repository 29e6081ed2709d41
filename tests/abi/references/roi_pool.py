"""`roi_pool`, by listing every sample of a box. Places are rounded as upstream rounds them, and all
else is f64."""

import numpy as np

ROUNDED, ROUNDED_OPEN, UNROUNDED, UNALIGNED, HALF_PIXEL, RFCN = range(6)
UPRIGHT, COUNTER_CLOCKWISE, CLOCKWISE = range(3)
MAX, MEAN = range(2)
NOT_FINITE, OUT_OF_RANGE = 1, 2
FARTHEST = 1e30


def _round(value):
    return type(value)(np.trunc(np.float64(value) + np.copysign(0.5, value)))


def _window(low, high, scale, rule, bins, length):
    """[bins, length]: whether each bin has each pixel. Also whether the box has a place."""
    real = type(scale)
    if rule == UNROUNDED:
        start, end = low * scale, (high + 1) * scale
        size = (end - start) / real(bins)
        # Upstream's compiler fuses this product and sum.
        edges = (np.arange(bins + 1, dtype=np.longdouble) * size + start).astype(real)
        first, last = np.floor(edges[:-1]), np.where(size > 0, np.ceil(edges[1:]), 0)
    else:
        start, end = _round(low * scale), _round(high * scale)
        size = max(end - start + real(rule == ROUNDED), real(1)) / real(bins)
        edges = np.arange(bins + 1, dtype=real) * size
        first, last = np.floor(edges[:-1]) + start, np.ceil(edges[1:]) + start
    pixels = np.arange(length)
    has_place = abs(start) < FARTHEST and abs(end) < FARTHEST
    return (first[:, None] <= pixels) & (pixels < last[:, None]), has_place


def _side(low, high, offsets, index, options):
    """A box along one of its axes: [PH, PW, samples] of places, and more."""
    real, rule, is_upright = type(low), options["bins"], options["rotation"] == UPRIGHT
    scale, shift = real(options["spatial_scale"]), real(0 if rule == UNALIGNED else 0.5)
    if rule == RFCN:
        low, high = _round(low), _round(high) + 1
    start = low * scale - shift
    length = (high * scale - shift) - start if is_upright else high * scale
    has_place = abs(start) < FARTHEST and abs(length) < FARTHEST
    length = length if rule == HALF_PIXEL else max(length, real(0.1 if rule == RFCN else 1))
    centre, start = (real(0), start) if is_upright else (start, -length / 2)
    size, reach = length / real(index.max() + 1), real(options["offset_scale"]) * length
    origins = (start if offsets is None else start + reach * offsets) + index.astype(real) * size
    ratio = options["sampling_ratio"]
    count = ratio if ratio > 0 else int(max(np.ceil(size), 0)) if has_place else 0
    steps = (np.arange(count, dtype=real) + real(0 if rule == RFCN else 0.5)) * size / real(count)
    return origins[..., None] + steps, centre, reach, has_place & (abs(origins) < FARTHEST)


class Samples:
    """Those of one box, as [PH, PW, samples] or, for each corner, [4, PH, PW, samples]."""

    def __init__(self, box, offsets, bins, sides, options):
        real, self.sides, self.options = box.dtype.type, sides, options
        if options["bins"] <= UNROUNDED:
            self._from_windows(box, bins, real(options["spatial_scale"]))
        else:
            self._from_places(box, offsets, bins)
        self.has_place = np.broadcast_to(self.has_place & np.isfinite(box).all(), bins)
        self.divisor = np.maximum(self.counts.sum(-1), 1)

    def _from_windows(self, box, bins, scale):
        (down, has_y), (across, has_x) = (
            _window(box[2 - axis], box[4 - axis], scale, self.options["bins"], count, length)
            for axis, (count, length) in enumerate(zip(bins, self.sides))
        )
        shape = *bins, self.sides[0] * self.sides[1]
        self.inside = self.counts = (down[:, None, :, None] & across[:, None]).reshape(shape)
        self.pixels = np.broadcast_to(np.arange(shape[2]), (1, *shape))
        self.shares, self.has_place = np.ones((1, *shape)), has_x and has_y

    def _from_places(self, box, offsets, bins):
        options, real = self.options, box.dtype.type
        (u, cx, reach_x, has_x), (v, cy, reach_y, has_y) = (
            _side(box[1 + k], box[3 + k], None if offsets is None else offsets[k], index, options)
            for k, index in enumerate(np.indices(bins)[::-1])
        )
        sign = {UPRIGHT: 0, COUNTER_CLOCKWISE: 1, CLOCKWISE: -1}[options["rotation"]]
        angle = sign * np.float64(box[5]) if sign else 0.0
        cos, sin, u, v = real(np.cos(angle)), real(np.sin(angle)), u[:, :, None], v[..., None]
        shape = *bins, v.shape[2] * u.shape[3]
        places = [it.reshape(shape) for it in (v * cos - u * sin + cy, v * sin + u * cos + cx)]
        margin, last = (
            0.5 if options["bins"] == RFCN else 1,
            np.reshape(self.sides, (2, 1, 1, 1)) - 1,
        )
        places = np.float64(places)
        self.inside = ((places >= -margin) & (places <= last + margin)).all(0) & (last >= 0).all()
        self.counts = self.inside if options["bins"] == RFCN else np.ones(shape, bool)
        self.places = np.where(self.inside, places, 0)
        clamped = np.maximum(np.minimum(self.places, last), 0)
        self.low, self.fractions = np.int64(clamped), clamped % 1
        self.high = np.maximum(np.minimum(self.low + 1, last), 0)
        rows, columns = ([self.low[axis], self.high[axis]] for axis in range(2))
        self.pixels = np.array([y * self.sides[1] + x for y in rows for x in columns])
        down, across = ([1 - it, it] for it in self.fractions)
        self.shares = np.array([y * x for y in down for x in across])
        self.has_place, self.reach = has_x & has_y, (reach_x, reach_y)

    def corners(self, planes):
        """[corners, PH, PW, samples, C], from [PH, PW, pixels, C]. They are 0 outside the map."""
        row, column = np.indices(self.inside.shape, sparse=True)[:2]
        if planes.shape[2] == 0:
            return np.zeros((*self.pixels.shape, planes.shape[3]))
        return np.where(self.inside[..., None], planes[row, column, self.pixels], 0)

    def values(self, planes):
        return (np.nan_to_num(self.shares)[..., None] * self.corners(planes)).sum(0)

    def line_weights(self, axis):
        """Of the two lines of corners, in the slope along y for axis 0 and along x for 1."""
        other, is_rfcn = 1 - axis, self.options["bins"] == RFCN
        if self.options["quirks"] and not is_rfcn:
            return self.high[other] - self.places[other], self.places[other] - self.low[other]
        moves = self.fractions[axis] != 0 if is_rfcn else self.places[axis] >= 0
        return moves * (1 - self.fractions[other]), moves * self.fractions[other]


def _maximum(samples, values, quirks, is_window):
    least = -float(np.finfo(np.float32).max) if quirks else -np.inf
    values = np.where(samples.counts[..., None] & ~(np.isnan(values) & quirks), values, least)
    values = np.concatenate([np.full((*values.shape[:2], 1, values.shape[3]), least), values], 2)
    best = values.argmax(2)
    inside = np.pad(samples.inside, [(0, 0), (0, 0), (1, 0)])
    argmax = np.where(np.take_along_axis(inside, best, 2), best - 1, -1)
    is_empty = ~samples.counts.any(-1) & (is_window or not quirks or samples.counts.size != 0)
    return np.where(is_empty[..., None], 0, values.max(2)), argmax


@np.errstate(all="ignore")
def roi_pool(input, boxes, offsets, grad_out, argmax, options):
    """The results and gradients, by name. The input's gradient follows any `argmax`."""
    real = np.float64 if input.dtype == np.float64 else np.float32
    (images, channels, *sides), (_, outputs, *bins) = input.shape, grad_out.shape
    (row, column), (down, across) = np.indices(bins), options["groups"]
    group = row * down // max(bins[0], 1) * across + column * across // max(bins[1], 1)
    shape = images, outputs, down * across, sides[0] * sides[1]
    planes = input.astype(np.float64).reshape(shape).transpose(0, 2, 3, 1)
    gradient = np.moveaxis(grad_out.astype(np.float64), 1, -1)
    out, found = np.zeros(gradient.shape), np.full(gradient.shape, -1)
    at_argmax = np.zeros(gradient.shape)
    of_planes, of_offsets = np.zeros(planes.shape), np.zeros((len(boxes), 2, *bins))
    takes_max, is_window, warnings = options["mode"] == MAX, options["bins"] <= UNROUNDED, 0
    for k, box in enumerate(boxes.astype(real) if 0 not in bins else []):
        if np.trunc(box[0]) == -1:
            continue
        own = None if offsets is None else offsets[k].astype(real)
        samples, exists = Samples(box, own, bins, sides, options), 0 <= np.trunc(box[0]) < images
        warnings |= NOT_FINITE * (not samples.has_place.all())
        warnings |= OUT_OF_RANGE * bool(np.isfinite(box[0]) and not exists)
        if not exists:
            out[k] = of_offsets[k] = of_planes[:] = np.nan
            continue
        image, is_lost = int(box[0]), ~samples.has_place
        values = samples.values(planes[image, group])
        terms = np.broadcast_to(gradient[k][:, :, None], values.shape)
        if takes_max:
            out[k], found[k] = _maximum(samples, values, bool(options["quirks"]), is_window)
            chosen = found[k] if argmax is None else np.moveaxis(argmax[k], 0, -1)
            is_chosen = chosen[:, :, None] == np.arange(values.shape[2])[:, None]
            is_sound = (is_chosen & samples.counts[..., None]).any(2) | (chosen == -1)
            if not is_sound[~is_lost].all():
                warnings, of_planes[image] = warnings | OUT_OF_RANGE, np.nan
            terms, at_argmax[k] = (
                np.where(is_chosen, terms, 0),
                np.where(is_chosen, values, 0).sum(2),
            )
        else:
            out[k] = values.sum(2) / samples.divisor[..., None]
            terms = terms / samples.divisor[..., None, None]
        groups = np.broadcast_to(group[..., None], samples.inside.shape)[samples.inside]
        for pixels, shares in zip(samples.pixels, samples.shares):
            spread = (shares[..., None] * terms)[samples.inside]
            np.add.at(of_planes[image], (groups, pixels[samples.inside]), spread)
        if offsets is not None:
            a, b, c, d = (samples.corners(planes[image, group]) * terms).sum(-1)
            for axis, (first, second) in enumerate([(b - a, d - c), (c - a, d - b)]):
                weights = samples.line_weights(1 - axis)
                slopes = np.where(samples.inside, weights[0] * first + weights[1] * second, 0)
                of_offsets[k, axis] = slopes.sum(-1) * samples.reach[axis]
        out[k][is_lost], found[k][is_lost], of_offsets[k][:, is_lost] = np.nan, -1, np.nan
        if is_lost.any():
            of_planes[image] = np.nan
    return {
        "out": np.moveaxis(out, -1, 1),
        "argmax": np.int32(np.moveaxis(found, -1, 1)),
        "at_argmax": np.moveaxis(at_argmax, -1, 1),
        "grad_input": of_planes.transpose(0, 3, 1, 2).reshape(images, channels, *sides),
        "grad_offsets": of_offsets,
        "warnings": warnings,
    }
