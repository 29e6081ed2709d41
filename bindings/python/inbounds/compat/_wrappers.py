"""Takes the place of upstream's wrappers and layers that waste time or insist on a GPU."""

from __future__ import annotations

from types import FunctionType, ModuleType
from typing import Any

import torch

from . import (
    _attention,
    _carafe,
    _deform_conv,
    _derivatives,
    _detectron2,
    _focal_loss,
    _grouping,
    _iou3d,
    _mmdet3d_nms,
    _onnx,
    _paconv,
    _pcdet,
    _pointnet,
    _roi_pool,
    _sparse_block,
    _voxels,
)
from ._extensions import ONCE_DIFFERENTIABLE
from ._fallback import Function, Uncovered, by_name, method, unviewed
from ._in_boxes import MMCV
from ._originals import is_original, replace_if_original

_OF_DEFORM_CONV = {
    "DeformConvFunction": _deform_conv.first_version,
    "ModulatedDeformConvFunction": _deform_conv.second_version,
}
_OF_RFCN = {"DeformRoIPoolingFunction": _roi_pool.deformable_rfcn}
_OF_CARAFE = dict.fromkeys(("CARAFEFunction", "CARAFENaiveFunction"), _carafe.reassemble)

# For each module, its functions, or its classes and what takes the place of their `apply`, or of
# a layer's `forward`.
WRAPPERS: dict[str, Any] = {
    "mmcv.ops.multi_scale_deform_attn": {
        "MultiScaleDeformableAttnFunction": _attention.ms_deform_attn_forward
    },
    "mmcv.ops.deform_conv": {"DeformConv2dFunction": _deform_conv.first_version_of_mmcv},
    "mmcv.ops.modulated_deform_conv": {
        "ModulatedDeformConv2dFunction": _deform_conv.second_version,
        "ModulatedDeformConv2dPack": _deform_conv.with_own_samples,
    },
    "mmcv.ops.roi_pool": {"RoIPoolFunction": _roi_pool.of_mmcv},
    "mmcv.ops.roi_align": {"RoIAlignFunction": _roi_pool.greatest_sample},
    "mmcv.ops.roi_align_rotated": {"RoIAlignRotatedFunction": _roi_pool.rotated},
    "mmcv.ops.deform_roi_pool": {"DeformRoIPoolFunction": _roi_pool.deformable},
    "mmcv.ops.carafe": _OF_CARAFE,
    "mmcv.ops.furthest_point_sample": {
        "FurthestPointSampling": _pointnet.sample,
        "FurthestPointSamplingWithDist": _pointnet.sample_by_matrix,
    },
    "mmcv.ops.ball_query": {"BallQuery": _pointnet.ball_query},
    "mmcv.ops.knn": {"KNN": _pointnet.knn},
    "mmcv.ops.three_nn": {"ThreeNN": _pointnet.three_nn},
    "mmcv.ops.three_interpolate": {"ThreeInterpolate": _pointnet.interpolate},
    "mmcv.ops.gather_points": {"GatherPoints": _pointnet.group},
    "mmcv.ops.group_points": {
        "GroupingOperation": _pointnet.group,
        "QueryAndGroup": _grouping.of_batch,
    },
    "mmcv.ops.points_in_boxes": {
        "points_in_boxes_part": MMCV.first_box,
        "points_in_boxes_all": MMCV.all_boxes,
    },
    "mmcv.ops.roiaware_pool3d": {"RoIAwarePool3dFunction": MMCV.pool},
    "mmcv.ops.roipoint_pool3d": {"RoIPointPool3dFunction": MMCV.gather},
    "mmcv.ops.iou3d": {
        "boxes_iou3d": _iou3d.volumes_iou,
        "nms3d": _iou3d.rotated_nms,
        "nms3d_normal": _iou3d.upright_nms,
    },
    "mmcv.ops.diff_iou_rotated": {
        "diff_iou_rotated_2d": _iou3d.differentiable_2d,
        "diff_iou_rotated_3d": _iou3d.differentiable_3d,
    },
    "mmcv.ops.assign_score_withk": {"AssignScoreWithK": _paconv.assign_scores},
    "mmcv.ops.focal_loss": {"SigmoidFocalLossFunction": _focal_loss.each_of_mmcv},
    "mmcv.ops.voxelize": {"_Voxelization": _voxels.voxelize},
    "mmdet3d.models.data_preprocessors.voxelize": {"_Voxelization": _voxels.voxelize},
    "mmdet3d.models.layers.box3d_nms": by_name(_mmdet3d_nms.nms_bev, _mmdet3d_nms.aligned_3d_nms),
    "mmcv.ops.scatter_points": {"DynamicScatter": _voxels.scatter_whole_batch},
    "mmdet3d.models.layers.pointnet_modules.stack_point_sa_module": {
        "StackQueryAndGroup": _grouping.of_stack
    },
    "mmdet3d.models.layers.sparse_block": {"SparseBasicBlock": _sparse_block.forward},
    **_pcdet.WRAPPERS,
    "mmdet.ops.dcn.deform_conv": _OF_DEFORM_CONV,
    "mmdet.ops.dcn.deform_pool": _OF_RFCN,
    "mmdet.ops.roi_pool.roi_pool": {"RoIPoolFunction": _roi_pool.of_mmcv},
    "mmdet.ops.carafe.carafe": _OF_CARAFE,
    "maskrcnn_benchmark.layers.dcn.deform_conv_func": _OF_DEFORM_CONV,
    "maskrcnn_benchmark.layers.dcn.deform_pool_func": _OF_RFCN,
    "maskrcnn_benchmark.layers.roi_pool": {"_ROIPool": _roi_pool.of_maskrcnn},
    "detectron2.layers.roi_align_rotated": {"_ROIAlignRotated": _detectron2.roi_align_rotated},
    "detectron2.layers.deform_conv": {
        "_DeformConv": _deform_conv.first_version,
        "_ModulatedDeformConv": _deform_conv.second_version,
    },
}


def _replace_apply(module: ModuleType, wrapper: Any, function: Function) -> None:
    def ours(cls: type, *arguments: Any, **keywords: Any) -> Any:
        # A subclass has its own steps, and an exporter looks for the wrapper.
        if cls is not wrapper or keywords or torch.jit.is_tracing():
            raise Uncovered
        try:
            return unviewed(function(*arguments))
        except (TypeError, AttributeError) as failure:
            raise Uncovered from failure

    def inherited(cls: type, *arguments: Any, **keywords: Any) -> Any:
        return super(wrapper, cls).apply(*arguments, **keywords)

    # Pickle finds the method by this name. The compiler cannot follow `super` here.
    def apply(*arguments: Any, **keywords: Any) -> Any:
        is_compiling = hasattr(torch.library, "custom_op") and torch.compiler.is_dynamo_compiling()
        theirs = torch.compiler.disable(inherited) if is_compiling else inherited
        return theirs(*arguments, **keywords)

    aliases = [
        name for name, it in vars(module).items() if getattr(it, "__self__", None) is wrapper
    ]
    wrapper.apply = classmethod(method(f"{module.__name__}.{wrapper.__name__}", ours, apply))
    vars(module).update(dict.fromkeys(aliases, wrapper.apply))


def patch(module: ModuleType) -> None:
    if module.__name__ in ONCE_DIFFERENTIABLE:
        _derivatives.patch(module)
    if module.__name__ == "mmcv.ops.roi_align" and hasattr(module, "RoIAlignFunction"):
        _onnx.mend_roi_align(module)
    for name, function in WRAPPERS[module.__name__].items():
        wrapper = getattr(module, name, None)
        if isinstance(wrapper, FunctionType):
            replace_if_original(module, name, function)
        elif wrapper is not None and issubclass(wrapper, torch.nn.Module):
            replace_if_original(module, f"{name}.forward", function)
        elif wrapper is not None and "apply" not in vars(wrapper) and is_original(module, name):
            _replace_apply(module, wrapper, function)
