"""The frameworks' loops over a pyramid's levels, each of which waits for the GPU, as one call."""

from __future__ import annotations

import sys
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, Sequence

import torch

import inbounds

from .._arrays import adapter_for
from .._operators.boxes.roi_align import joined_rois
from ._fallback import Uncovered, is_eager
from ._originals import replace_if_original
from ._upstream import Tensor

LevelsOf = Callable[[Tensor], Tensor]
_INFINITY_BITS = 0x7F800000
_LEAST_AREAS: dict[Any, list[float]] = {}


def least_areas(rule: Any, count: int, device: Any, levels_of: LevelsOf) -> list[float]:
    """The least float32 area that a framework gives each level, with all its rounding.

    `levels_of` is its own function, which rises with the area. `rule` has all that it depends on.
    """
    key = rule, count, device
    if key not in _LEAST_AREAS:
        levels = torch.arange(count, device=device)
        low = torch.zeros(count, dtype=torch.int32, device=device)
        high = low + _INFINITY_BITS
        for _ in range(_INFINITY_BITS.bit_length()):
            middle = low + ((high - low) >> 1)
            reaches = levels_of(middle.view(torch.float32)) >= levels
            low, high = torch.where(reaches, low, middle + 1), torch.where(reaches, middle, high)
        _LEAST_AREAS[key] = high.view(torch.float32).tolist()
    return _LEAST_AREAS[key]


def _boxes_of(areas: Tensor) -> Tensor:
    zeros = torch.zeros_like(areas)
    return torch.stack([zeros, zeros, areas, zeros + 1], 1)


def _joined(boxes: list[Tensor], map: Tensor) -> Tensor:
    return joined_rois(adapter_for("maps", map), boxes, map.shape)


def _known(levels: Tensor, count: int) -> Tensor:
    """A negative area has a level that no map has, and so gives zeros."""
    return levels.masked_fill((levels < 0) | (levels >= count), -1)


def _with_areas(areas: Tensor) -> list[Any]:
    """In place of the boxes of one image."""
    return [SimpleNamespace(area=lambda: areas)]


def _is_watched(layer: Any) -> bool:
    everywhere = vars(torch.nn.modules.module)
    kinds = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"
    return "forward" in vars(layer) or any(
        vars(layer).get(kind) or everywhere.get(f"_global{kind}") for kind in kinds
    )


def _pool(maps: Any, rois: Tensor, layers: Sequence[Any], aligned: Any, **choice: Any) -> Tensor:
    """`layers` are upstream's own RoIAlign, which must agree, and have no hooks to run."""
    settings = {(tuple(it.output_size), it.sampling_ratio, aligned(it)) for it in layers}
    if len(settings) != 1 or any(map(_is_watched, layers)) or len(layers) != len(maps):
        raise Uncovered
    size, ratio, is_aligned = settings.pop()
    scales = [it.spatial_scale for it in layers]
    return pool(maps, rois, size, scales, ratio, is_aligned, **choice)


def pool(maps: Any, rois: Tensor, *options: Any, **choice: Any) -> Tensor:
    if len(maps) < 2 or maps[0].is_quantized or (rois.requires_grad and not maps[0].requires_grad):
        raise Uncovered
    return inbounds.roi_align_pyramid(list(maps), rois.detach(), *options, **choice)


def _require_layers(layers: Any, module: str, name: str) -> None:
    kind = getattr(sys.modules.get(module), name, None)
    if not is_eager() or any(type(layer) is not kind for layer in layers):
        raise Uncovered


def _multiscale_roi_align(
    x_filtered: Any, boxes: Any, output_size: Any, sampling_ratio: int, scales: Any, mapper: Any
) -> Tensor:
    """torchvision's."""
    kind, count = sys.modules["torchvision.ops.poolers"].LevelMapper, len(x_filtered)
    if not is_eager() or type(mapper) is not kind or len(scales) != count:
        raise Uncovered
    rois = _joined([it.detach() for it in boxes], x_filtered[0])
    if any(it.requires_grad for it in boxes) and not x_filtered[0].requires_grad:
        raise Uncovered
    if boxes[0].dtype == torch.float32:
        rule = kind, *vars(mapper).values()
        areas = least_areas(rule, count, rois.device, lambda areas: mapper([_boxes_of(areas)]))
        choice: Any = {"least_areas": areas}
    else:
        choice = {"levels": _known(mapper(boxes), count)}
    return pool(x_filtered, rois, output_size, scales, sampling_ratio, **choice)


def _of_mmdet(self: Any, feats: Any, rois: Tensor, roi_scale_factor: Any = None) -> Tensor:
    layers, count = list(self.roi_layers)[: len(feats)], len(feats)
    _require_layers(layers, "mmcv.ops.roi_align", "RoIAlign")
    # Before 3.0, that flag makes a decorator widen the features.
    is_plain = not getattr(self, "fp16_enabled", False) and self.out_channels == feats[0].shape[1]
    if not is_plain or any(layer.pool_mode != "avg" for layer in layers):
        raise Uncovered
    rois, levels_of = rois.type_as(feats[0]), self.map_roi_levels
    is_usual = getattr(levels_of, "__module__", None) == _MMDET and roi_scale_factor is None
    if is_usual and rois.dtype == torch.float32:
        pad, rule = torch.nn.functional.pad, (_MMDET, self.finest_scale)
        areas = least_areas(
            rule, count, rois.device, lambda areas: levels_of(pad(_boxes_of(areas), (1, 0)), count)
        )
        choice: Any = {"least_areas": areas}
    else:
        choice = {"levels": _known(levels_of(rois, count), count)}
        rois = rois if roi_scale_factor is None else self.roi_rescale(rois, roi_scale_factor)
    return _pool(feats, rois, layers, lambda layer: bool(layer.aligned), **choice)


def _of_detectron2(self: Any, x: Any, box_lists: Any) -> Tensor:
    _require_layers(self.level_poolers, "detectron2.layers.roi_align", "ROIAlign")
    boxes = [it.tensor for it in box_lists]
    if not boxes or len(boxes) != len(x[0]) or boxes[0].dtype != torch.float32:
        raise Uncovered
    rule = self.min_level, self.max_level, self.canonical_box_size, self.canonical_level
    assign = sys.modules[_DETECTRON2].assign_boxes_to_levels
    if any(it.requires_grad for it in boxes):
        raise Uncovered
    rois = _joined(boxes, x[0])
    if x[0].dtype == torch.float32:
        areas = least_areas(
            (assign, rule), len(x), rois.device, lambda areas: assign(_with_areas(areas), *rule)
        )
        choice: Any = {"least_areas": areas}
    else:
        # Its RoIAlign rounds the boxes to the features' dtype, after they have their levels.
        choice, rois = {"levels": _known(assign(box_lists, *rule), len(x))}, rois.to(x[0].dtype)
    return _pool(x, rois, self.level_poolers, lambda layer: bool(layer.aligned), **choice)


def _of_maskrcnn(self: Any, x: Any, boxes: Any) -> Tensor:
    _require_layers(self.poolers, "maskrcnn_benchmark.layers.roi_align", "ROIAlign")
    mapper, count = self.map_levels, len(self.poolers)
    is_usual = type(mapper) is sys.modules[_MASKRCNN].LevelMapper
    if not is_usual or any(it.mode != "xyxy" or it.bbox.requires_grad for it in boxes):
        raise Uncovered
    rois = _joined([it.bbox for it in boxes], x[0])
    rule = type(mapper), *vars(mapper).values()
    areas = least_areas(rule, count, rois.device, lambda areas: mapper(_with_areas(areas)))
    choice: Any = {"least_areas": areas, "counts_last_pixel": True}
    return _pool(x[:count], rois, self.poolers, lambda _: False, **choice)


_MMDET = "mmdet.models.roi_heads.roi_extractors.single_level_roi_extractor"
_DETECTRON2 = "detectron2.modeling.poolers"
_MASKRCNN = "maskrcnn_benchmark.modeling.poolers"
_CLASSES: dict[str, Any] = {
    _MMDET: ("SingleRoIExtractor", _of_mmdet),
    _DETECTRON2: ("ROIPooler", _of_detectron2),
    _MASKRCNN: ("Pooler", _of_maskrcnn),
}


def patch(module: ModuleType) -> None:
    name, ours = _CLASSES[module.__name__]
    replace_if_original(module, f"{name}.forward", ours)
