"""Lets mmdetection3d's MVXNet take an empty scan.

Its own code finds the batch size in the last point, and indexes the voxels even if there are none.
"""

from __future__ import annotations

from types import ModuleType
from typing import Any

from ._fallback import Uncovered, replace_method


def _extract_pts_feat(
    self: Any,
    voxel_dict: Any,
    points: Any = None,
    img_feats: Any = None,
    batch_input_metas: Any = None,
) -> Any:
    if not (points and self.with_pts_bbox):
        raise Uncovered
    rows, cells = voxel_dict["voxels"], voxel_dict["coors"]
    if not (cells >= 0).all(1).any():
        # Distributed training waits for a gradient of each parameter, and these sums give zeros.
        encoders = self.pts_voxel_encoder, self.pts_middle_encoder
        unused = [*(img_feats or ()), *(p for encoder in encoders for p in encoder.parameters())]
        features = rows.new_zeros(0, self.pts_middle_encoder.in_channels)
        features, cells = sum((part.sum() for part in unused), features), cells[:0]
    elif len(points[-1]) == 0:
        features, cells = self.pts_voxel_encoder(rows, cells, points, img_feats, batch_input_metas)
    else:
        raise Uncovered
    maps = self.pts_backbone(self.pts_middle_encoder(features, cells, len(points)))
    return self.pts_neck(maps) if self.with_pts_neck else maps


def patch(module: ModuleType) -> None:
    detector = module.DynamicMVXFasterRCNN
    # Before 1.1, the method takes the points and makes the voxels itself.
    if "voxel_dict" in detector.extract_pts_feat.__code__.co_varnames:
        replace_method(detector, "extract_pts_feat", _extract_pts_feat)
