"""The Soft-NMS of mmcv and mmdetection 1.x, which runs on the CPU.

Upstream keeps the live boxes in a list, which it reorders as it picks and drops them, and a tie
goes to the box that is earlier there. The library has no such list. So it takes the calls without
a tied pick or odd values, and a loop that does keep the list takes the others.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch

import inbounds

from .._error import Error, Status
from ._upstream import Tensor, as_float32

METHODS = {0: "naive", 1: "linear", 2: "gaussian"}


class Decay(NamedTuple):
    """The keywords of `inbounds.soft_nms`."""

    iou_threshold: float
    method: str
    sigma: float
    min_score: float
    offset: int
    strict: bool

    def factors(self, ious: Any) -> Any:
        if self.method == "gaussian":
            # NumPy's float32 exponential is less exact than that of the C library.
            return np.exp((-(ious * ious) / self.sigma).astype(np.float64)).astype(ious.dtype)
        applies = ious > self.iou_threshold if self.strict else ious >= self.iou_threshold
        return np.where(applies, 1 - ious if self.method == "linear" else 0, np.ones_like(ious))


def soft_nms(
    boxes: Tensor, scores: Tensor, decay: Decay, *, spares_disjoint: bool = False
) -> tuple[Tensor, Tensor]:
    """The picks in order, and their decayed scores.

    With `spares_disjoint`, a box under `min_score` stays until a pick overlaps it.
    """
    if boxes.ndim != 2 or boxes.shape[1] != 4 or scores.shape != boxes.shape[:1]:
        shapes = f"{list(boxes.shape)} and {list(scores.shape)}"
        raise Error(f"boxes and scores are {shapes}; they must be [N, 4] and [N]", Status.SHAPE)
    dtype = torch.promote_types(boxes.dtype, torch.float32)
    rows, initial = (own.detach().to("cpu", dtype).numpy() for own in (boxes, scores))
    decay = decay._replace(
        iou_threshold=as_float32(decay.iou_threshold),
        sigma=as_float32(decay.sigma),
        min_score=as_float32(decay.min_score),
    )
    with np.errstate(all="ignore"):
        is_done = _is_ordinary(rows, initial, decay, spares_disjoint)
        if is_done:
            keep, decayed = inbounds.soft_nms(rows, initial, **decay._asdict())
        if not is_done or _has_tied_pick(initial, keep, decayed):
            keep, decayed = _pick_from_list(rows, initial, decay, spares_disjoint)
    return torch.from_numpy(keep), torch.from_numpy(decayed)


def _is_ordinary(boxes: Any, scores: Any, decay: Decay, spares_disjoint: bool) -> bool:
    widths, heights = (boxes[:, 2 + axis] - boxes[:, axis] + decay.offset for axis in range(2))
    return bool(
        len(boxes)
        and decay.sigma > 0
        and decay.iou_threshold == decay.iou_threshold
        and widths.min() > 0
        and 0 < (widths * heights).min()
        and (widths * heights).max() < np.inf
        # Upstream's first pick ignores `min_score`.
        and 0 <= decay.min_score <= scores.max() < np.inf
        and scores.min() >= (decay.min_score if spares_disjoint else 0)
    )


def _has_tied_pick(scores: Any, keep: Any, decayed: Any) -> bool:
    """Whether a box was picked at a score that another one began or ended with."""
    ordered = np.sort(scores)
    equals = ordered.searchsorted(decayed, "right") - ordered.searchsorted(decayed, "left")
    return bool((equals > (decayed == scores[keep])).any() or (decayed[1:] == decayed[:-1]).any())


def _pick_from_list(
    boxes: Any, scores: Any, decay: Decay, spares_disjoint: bool
) -> tuple[Any, Any]:
    sides = boxes[:, 2:] - boxes[:, :2] + decay.offset
    # A column for each place in the list: x1, y1, x2, y2, area and score.
    table = np.ascontiguousarray(np.vstack([boxes.T, sides[:, 0] * sides[:, 1], scores]))
    indices, areas, scores = np.arange(len(boxes), dtype=np.int64), table[4], table[5]
    place, end = 0, len(boxes)
    while place < end:
        # A NaN loses to every score, but no score displaces one from the front.
        best = place + (scores[place:end] == np.fmax.reduce(scores[place:end])).argmax()
        if best != place and not np.isnan(scores[place]):
            table[:, [place, best]] = table[:, [best, place]]
            indices[[place, best]] = indices[[best, place]]
        pick, rest = slice(place, place + 1), slice(place + 1, end)
        starts = np.maximum(table[0:2, pick], table[0:2, rest])
        ends = np.minimum(table[2:4, pick], table[2:4, rest])
        width, height = np.fmax(ends - starts + decay.offset, 0)
        shared = width * height
        is_reached = shared > 0 if spares_disjoint else True
        factors = decay.factors(shared / (areas[pick] + areas[rest] - shared))
        np.multiply(scores[rest], factors, out=scores[rest], where=is_reached)
        is_dropped = (scores[rest] < decay.min_score) & is_reached
        place += 1
        if is_dropped.any():
            # The last live box takes the place of the first dropped one, and so on.
            live = len(is_dropped) - int(np.count_nonzero(is_dropped))
            holes = place + np.flatnonzero(is_dropped[:live])
            end = place + live
            moved = end + np.flatnonzero(~is_dropped[live:])[::-1]
            table[:, holes], indices[holes] = table[:, moved], indices[moved]
    return indices[:end].copy(), scores[:end].copy()
