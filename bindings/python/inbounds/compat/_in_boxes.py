"""Points in 3-D boxes, and the two poolings over them, in each framework's convention."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

import torch

import inbounds

from ._derivatives import gradient
from ._fallback import Uncovered
from ._outputs import store
from ._pointnet import widened
from ._upstream import Tensor, is_older

_REDUCTIONS = {0: "max", 1: "mean", "max": "max", "avg": "mean"}


def has_old_axes() -> bool:
    """Whether mmdetection3d is from before 1.0, as is BEVFusion's fork, which has no version."""
    return is_older("mmdet3d", (1,)) or not hasattr(sys.modules.get("mmdet3d"), "__version__")


class Convention(NamedTuple):
    """The methods whose names end in `_into` have the arguments of the extensions' functions."""

    stands_on_z: bool
    margin: float = 0.0
    is_mmdet3d: bool = False

    def _both(self, points: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        boxes = widened(boxes)
        if self.is_mmdet3d and has_old_axes():
            # The width came before the length, and the heading ran clockwise from -y.
            boxes = boxes[..., [0, 1, 2, 4, 3, 5, 6]]
            boxes[..., 6] = -(boxes[..., 6].double() + math.pi / 2)
        return widened(points), boxes

    @property
    def _holding(self) -> dict[str, Any]:
        return {"stands_on_z": self.stands_on_z, "margin": self.margin, "quirks": True}

    def first_box(self, points: Tensor, boxes: Tensor) -> Tensor:
        return inbounds.points_in_boxes(*self._both(points, boxes), **self._holding)[0]

    def all_boxes(self, points: Tensor, boxes: Tensor) -> Tensor:
        return inbounds.points_in_boxes(
            *self._both(points, boxes), with_first=False, with_flags=True, **self._holding
        )[1]

    def first_box_into(self, boxes: Tensor, points: Tensor, out: Tensor) -> None:
        store("out", out, self.first_box(points, boxes))

    def all_boxes_into(self, boxes: Tensor, points: Tensor, out: Tensor) -> None:
        store("out", out, self.all_boxes(points, boxes))

    def by_box_into(self, boxes: Tensor, points: Tensor, out: Tensor) -> None:
        store("out", out, self.all_boxes(points[None], boxes[None])[0].t())

    def _pooled(
        self, boxes: Tensor, points: Tensor, features: Tensor, grid: Any, slots: int, mode: Any
    ) -> tuple[Tensor, Tensor]:
        """One of a cell's slots holds its count."""
        if slots < 2 or mode not in _REDUCTIONS:
            raise Uncovered
        grid, reduce = (grid,) * 3 if isinstance(grid, int) else grid, _REDUCTIONS[mode]
        both = self._both(points[None], boxes[None])
        if features.requires_grad:
            # Upstream saves neither, so a caller may change them before the backward pass.
            both = both[0].clone(), both[1].clone()
        out, _, winners = inbounds.pool_points_in_boxes(
            *both,
            features[None],
            grid,
            reduce,
            slots - 1,
            with_winners=reduce == "max",
            **self._holding,
        )
        return out.view(len(boxes), *grid, features.shape[1]), winners

    def pool(self, *arguments: Any) -> Tensor:
        return self._pooled(*arguments)[0]

    def pool_into(
        self,
        boxes: Tensor,
        points: Tensor,
        features: Tensor,
        argmax: Tensor,
        lists: Tensor,
        out: Tensor,
        pool_method: int,
    ) -> None:
        _, *grid, slots = lists.shape
        pooled, winners = self._pooled(boxes, points, features, grid, slots, pool_method)
        both = self._both(points[None], boxes[None])
        indices, counts = inbounds.list_points_in_boxes(
            *both, slots - 1, grid, False, **self._holding
        )
        store("out", out, pooled)
        store(
            "lists", lists, torch.cat([counts[..., None], indices.clamp_(min=0)], 3).view_as(lists)
        )
        if winners is not None:
            store("argmax", argmax, winners.view_as(pooled))

    def gather(
        self, points: Tensor, features: Tensor, boxes: Tensor, count: int = 512
    ) -> tuple[Tensor, Tensor]:
        """The points of each box with their features, and whether it has none."""
        if torch.is_grad_enabled() and (features.requires_grad or points.requires_grad):
            # Upstream's wrapper records the call, and raises if a gradient reaches it.
            raise Uncovered
        both = self._both(points, boxes)
        indices, counts = inbounds.list_points_in_boxes(*both, count, 1, True, **self._holding)
        rows = torch.cat([points.to(features.dtype), features], 2)
        out = inbounds.weighted_gather(
            rows.mT, indices.view(len(rows), boxes.shape[1] * count, 1), None, True
        )
        return out.mT.view(*boxes.shape[:2], count, rows.shape[2]), counts.view(
            boxes.shape[:2]
        ).eq_(0)

    def gather_into(
        self, points: Tensor, boxes: Tensor, features: Tensor, out: Tensor, is_empty: Tensor
    ) -> None:
        found = self.gather(points, features, boxes, out.shape[2])
        store("out", out, found[0])
        store("is_empty", is_empty, found[1])


@gradient("grad", into="out")
def unpool_into(lists: Tensor, argmax: Tensor, grad: Tensor, out: Tensor, pool_method: int) -> None:
    """The extension is not given the boxes again, so this goes by the lists."""
    grad, lists = grad.flatten(0, 3), lists.flatten(0, 3)
    if pool_method == 0:
        winners = argmax.flatten(0, 3).t()[..., None]
        out += inbounds.weighted_gather_backward(grad.t()[:, None], winners, len(out))[:, 0].t()
        return
    slots = torch.arange(lists.shape[1] - 1, device=lists.device)
    cells, places = (slots < lists[:, :1]).nonzero(as_tuple=True)
    shares, points = grad[cells] / lists[cells, :1], lists[cells, places + 1][None, :, None]
    out += inbounds.weighted_gather_backward(shares.t()[None], points, len(out), None, True)[0].t()


MMCV = Convention(stands_on_z=True)
MMDET3D = Convention(stands_on_z=True, is_mmdet3d=True)
PCDET = Convention(stands_on_z=False, margin=1e-5)
PCDET_CPU = Convention(stands_on_z=False, margin=1e-2)
