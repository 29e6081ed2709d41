"""Reductions over segments of rows, and their gradients."""

import numpy as np

from .sums import tree_means, tree_sums


def widened(values):
    return values if values.dtype == np.float64 else values.astype(np.float32)


def _maxima(rows, lengths):
    """For runs that are not empty: each one's greatest number, and the first row that has it."""
    starts = np.cumsum(lengths) - lengths
    greatest = np.maximum.reduceat(np.where(np.isnan(rows), -np.inf, rows), starts)
    has_it = rows == np.repeat(greatest, lengths, axis=0)
    first = np.minimum.reduceat(np.where(has_it, np.arange(len(rows))[:, None], len(rows)), starts)
    # The first decides the sign of a zero.
    padded = np.concatenate([rows, np.full((1, rows.shape[1]), -np.inf, rows.dtype)])
    return np.take_along_axis(padded, first, 0), np.where(first < len(rows), first, -1)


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


def read_offsets(offsets, positions):
    """The starts that are used, and whether they differ from the offsets."""
    starts = np.clip(offsets, 0, positions).astype(np.int64)
    if (np.diff(starts) < 0).any():
        starts[:] = 0
    return starts, bool((starts != offsets).any())


def segment_reduce(values, offsets, members, reduce):
    """The result, its winners, and whether an index was out of range."""
    members = np.arange(len(values)) if members is None else members
    starts, odd_offsets = read_offsets(offsets, len(members))
    inside = (members >= 0) & (members < len(values))
    listed = np.where(inside, members, -1)[starts[0] : starts[-1]]
    no_row = np.full((1, values.shape[1]), 0 if reduce in ("sum", "mean") else np.nan, values.dtype)
    reduced, at = reduce_runs(np.concatenate([values, no_row])[listed], np.diff(starts), reduce)
    return reduced, np.append(listed, -1)[at], odd_offsets or not inside.all()


@np.errstate(all="ignore")
def spread(gradient, segment_of, sizes, winners, reduce):
    """The gradient of rows whose segments are given one by one."""
    rows = np.flatnonzero((segment_of >= 0) & (segment_of < len(gradient)))
    segments = segment_of[rows]
    shares = widened(gradient)[segments]
    if reduce == "mean":
        shares = shares / sizes[segments, None].astype(shares.dtype)
    elif reduce != "sum":
        shares = np.where(winners[segments] == rows[:, None], shares, 0)
    result = np.zeros((len(segment_of), gradient.shape[1]), gradient.dtype)
    result[rows] = shares.astype(gradient.dtype)
    return result
