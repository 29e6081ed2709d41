"""Reductions over segments of rows, and their gradients."""

import numpy as np

from .sums import tree_means, tree_sums


def widened(values):
    return values if values.dtype == np.float64 else values.astype(np.float32)


def _maxima(rows, lengths):
    """For runs that are not empty: each one's greatest value or NaN, and the first row with it."""
    starts = np.cumsum(lengths) - lengths
    greatest = np.repeat(np.maximum.reduceat(rows, starts), lengths, axis=0)
    has_it = (rows == greatest) | np.isnan(rows)
    first = np.minimum.reduceat(np.where(has_it, np.arange(len(rows))[:, None], len(rows)), starts)
    # The first decides the sign of a zero.
    return np.take_along_axis(rows, first, 0), first


@np.errstate(all="ignore")
def reduce_runs(rows, lengths, reduce):
    """The result of each consecutive run of rows, and for "max" or "min" its row or -1."""
    wide, filled = widened(rows), lengths > 0
    nothing = {"max": -np.inf, "min": np.inf}.get(reduce, 0)
    reduced = np.full((len(lengths), rows.shape[1]), nothing, wide.dtype)
    winners = np.full(reduced.shape, -1)
    if reduce in ("sum", "mean"):
        reduced[filled] = (tree_sums if reduce == "sum" else tree_means)(wide, lengths[filled])
    else:
        sign = 1 if reduce == "max" else -1
        greatest, winners[filled] = _maxima(sign * wide, lengths[filled])
        reduced[filled] = sign * greatest
    return reduced.astype(rows.dtype), winners


def are_in_range(offsets, positions):
    return bool(
        offsets[0] >= 0 and (offsets[:-1] <= offsets[1:]).all() and offsets[-1] <= positions
    )


def segment_reduce(values, offsets, members, reduce):
    """The result, its winners, and whether an index was out of range."""
    members = np.arange(len(values)) if members is None else members
    if not are_in_range(offsets, len(members)):
        shape = len(offsets) - 1, values.shape[1]
        return np.full(shape, np.nan, values.dtype), np.full(shape, -1), True
    listed = np.where((members >= 0) & (members < len(values)), members, -1)[
        offsets[0] : offsets[-1]
    ]
    no_row = np.full((1, values.shape[1]), np.nan, values.dtype)
    reduced, at = reduce_runs(np.concatenate([values, no_row])[listed], np.diff(offsets), reduce)
    return reduced, np.append(listed, -1)[at], bool((listed < 0).any())


@np.errstate(all="ignore")
def spread(gradient, segment_of, sizes, winners, reduce):
    """The gradient of rows whose segments are given one by one, and whether an index was out of
    range."""
    inside = (segment_of >= 0) & (segment_of < len(gradient))
    rows = np.flatnonzero(inside)
    segments = segment_of[rows]
    shares = widened(gradient)[segments]
    strays = np.zeros((len(segment_of), gradient.shape[1]), bool)
    strays[~inside & (segment_of != -1)] = True
    if reduce == "mean":
        shares = shares / sizes[segments, None].astype(shares.dtype)
        strays[rows] = sizes[segments, None] <= 0
    elif reduce != "sum":
        own = winners[segments]
        shares = np.where(own == rows[:, None], shares, 0)
        is_row = (own >= 0) & (own < len(segment_of))
        is_member = is_row & (segment_of[np.where(is_row, own, 0)] == segments[:, None])
        strays[rows] = ~is_member & (own != -1)
    result = np.zeros(strays.shape, gradient.dtype)
    result[rows] = shares.astype(gradient.dtype)
    result[strays] = np.nan
    return result, bool(strays.any())
