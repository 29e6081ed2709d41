"""The overlap of rotated or 3-D boxes from exact polygons, and its slopes by finite differences."""

from typing import NamedTuple

import numpy as np

from . import polygons

FLAT = [0, 1, 3, 4, 6]
_STEP = 2.0**-26


class Rule(NamedTuple):
    mode: str = "iou"
    bev: bool = True
    stands_on_z: bool = False
    undivided: bool = False
    turn: int = 1
    quirks: bool = False

    def read(self, boxes):
        """The columns that count."""
        return boxes[..., FLAT] if self.bev and boxes.shape[-1] == 7 else boxes

    def overlap(self, a, b):
        if not np.isfinite([self.read(a), self.read(b)]).all():
            return np.nan
        bases = [(it[FLAT] if len(it) == 7 else it) * [1, 1, 1, 1, self.turn] for it in (a, b)]
        sizes = [it[2] * it[3] for it in bases]
        for base in bases if self.quirks else ():
            base[2:4] = abs(base[2:4])
        shared = polygons.rotated_iou(*bases, "iof", np.float64) * abs(sizes[0])
        if not self.bev:
            heights = np.array([a[5], b[5]])
            bottoms = [a[2], b[2]] - heights * (0 if self.stands_on_z else 0.5)
            shared *= max(0, min(bottoms + heights) - max(bottoms))
            sizes *= heights
        if self.undivided or shared == 0:
            return shared
        return shared / (sizes[0] if self.mode == "iof" else sum(sizes) - shared)

    def slopes(self, a, b):
        """For each of the two boxes."""
        both, value = np.array([a, b]), self.overlap(a, b)
        slopes = np.zeros(both.shape)
        for side in range(2):
            for column in self.read(np.arange(len(a))) if value != 0 else ():
                step = np.zeros(both.shape)
                step[side, column] = _STEP
                rise = self.overlap(*both + step) - self.overlap(*both - step)
                slopes[side, column] = rise / (2 * _STEP)
        return slopes
