"""Each extension's Soft-NMS, against a loop over a list that breaks ties as theirs do."""

import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from inbounds.compat import _soft_nms

NAIVE, LINEAR, GAUSSIAN = range(3)


def by_loop(dets, method, min_score, offset, is_strict, spares_disjoint=False):
    """The indices and the scores of the picks, at a threshold and a sigma of 0.5."""
    waiting, picks = [[*row, index] for index, row in enumerate(dets.numpy())], []
    real = dets.numpy().dtype.type

    def area(x1, y1, x2, y2):
        return (x2 - x1 + real(offset)) * (y2 - y1 + real(offset))

    while waiting:
        best = max(range(len(waiting)), key=lambda place: waiting[place][4])
        waiting[0], waiting[best] = waiting[best], waiting[0]
        pick, place = waiting.pop(0), 0
        picks.append(pick)
        while place < len(waiting):
            box = waiting[place]
            x1, y1, x2, y2 = *map(max, pick[:2], box[:2]), *map(min, pick[2:4], box[2:4])
            shared = area(x1, y1, x2, y2) if min(x2 - x1, y2 - y1) + offset > 0 else real(0)
            with np.errstate(invalid="ignore"):
                iou = shared / (area(*pick[:4]) + area(*box[:4]) - shared)
            if method == GAUSSIAN:
                box[4] *= real(math.exp(-iou * iou / 0.5))
            elif iou > 0.5 or (iou == 0.5 and not is_strict):
                box[4] *= real(1) - iou if method == LINEAR else real(0)
            if box[4] < np.float32(min_score) and (shared or not spares_disjoint):
                waiting[place] = waiting[-1]
                waiting.pop()
            else:
                place += 1
    return [pick[5] for pick in picks], dets.new_tensor([pick[4] for pick in picks])


def scene(kind):
    torch.manual_seed(0)
    if kind == "distinct":
        boxes, scores = torch.rand(60, 2, 2).cumsum(1) * 8, torch.rand(60) + 0.2
    elif kind == "some too low":
        boxes, scores = torch.rand(60, 2, 2).cumsum(1) * 8, torch.rand(60)
    else:
        boxes = (torch.randint(4, (60, 2, 2)) + (kind != "empty boxes")).cumsum(1)
        scores = torch.randint(8, (60,)) / (64 if kind == "all too low" else 8)
    return torch.cat([boxes.flatten(1), scores[:, None]], 1)


@pytest.mark.parametrize("method", [NAIVE, LINEAR, GAUSSIAN])
@pytest.mark.parametrize("kind", ["distinct", "some too low", "tied", "empty boxes", "all too low"])
def test_picks_and_scores(kind, method, extension, monkeypatch):
    dets = scene(kind)
    if kind == "distinct":
        monkeypatch.setattr(_soft_nms, "_pick_from_list", lambda *_: pytest.fail("the slow way"))

    def check(keep, rows, *rules):
        indices, scores = by_loop(dets, method, 0.2, *rules)
        assert keep.tolist() == indices
        assert_close(rows, torch.cat([dets[indices, :4], scores[:, None]], 1), equal_nan=True)

    rows = torch.ones_like(dets)
    keep = extension("mmcv._ext").softnms(dets[:, :4], dets[:, 4], rows, 0.5, 0.5, 0.2, method, 0)
    check(keep, rows[: len(keep)], 0, False)
    assert not rows[len(keep) :].any()

    rows = extension("mmdet.ops.nms.nms_cpu").soft_nms(dets, 0.5, method, 0.5, 0.2)
    check(rows[:, 5].long(), rows[:, :5], 1, True)

    cython = extension("mmdet.ops.nms.soft_nms_cpu").soft_nms_cpu
    rows, keep = cython(dets.numpy(), 0.5, method=method, sigma=0.5, min_score=0.2)
    check(keep, torch.from_numpy(rows), 1, True, True)


def test_float64_scores_keep_their_precision(extension):
    dets = torch.tensor([[0, 0, 1, 1, 0.5], [5, 5, 6, 6, 0.5 + 1e-12]], dtype=torch.float64)
    rows = extension("mmdet.ops.nms.nms_cpu").soft_nms(dets, 0.5, LINEAR, 0.5, 0.001)
    assert rows[:, 4:].tolist() == [[0.5 + 1e-12, 1], [0.5, 0]]
