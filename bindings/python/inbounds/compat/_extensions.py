"""The compiled modules that are replaced, and the Python modules that are patched."""

from __future__ import annotations

from ._upstream import is_older

_MMDET1_PROVIDED = """
    nms.nms_cpu nms.nms_cuda nms.nms_ext nms.soft_nms_cpu
    roi_align.roi_align_cuda roi_align.roi_align_ext
    sigmoid_focal_loss.sigmoid_focal_loss_cuda sigmoid_focal_loss.sigmoid_focal_loss_ext
    utils.compiling_info
"""
# These end in `_cuda` or `_ext`.
_MMDET1_STEMS = {
    **dict.fromkeys(["carafe.carafe", "carafe.carafe_naive", "roi_pool.roi_pool"], "_mmdet1"),
    **dict.fromkeys(["dcn.deform_conv", "dcn.deform_pool", "masked_conv.masked_conv2d"], "_mmdet1"),
    **dict.fromkeys(["affine_grid.affine_grid", "grid_sampler.grid_sampler"], None),
}
_MMDET3D0_PROVIDED = """
    ball_query.ball_query_ext furthest_point_sample.furthest_point_sample_ext
    gather_points.gather_points_ext group_points.group_points_ext interpolate.interpolate_ext
    iou3d.iou3d_cuda knn.knn_ext paconv.assign_score_withk_ext roiaware_pool3d.roiaware_pool3d_ext
    roipoint_pool3d.roipoint_pool3d_ext
"""
_PCDET = """
    iou3d_nms.iou3d_nms_cuda roiaware_pool3d.roiaware_pool3d_cuda
    pointnet2.pointnet2_batch.pointnet2_batch_cuda pointnet2.pointnet2_stack.pointnet2_stack_cuda
    bev_pool.bev_pool_ext ingroup_inds.ingroup_inds_cuda roipoint_pool3d.roipoint_pool3d_cuda
"""
# These are Python, but compile their kernels with Numba as they are imported.
KITTI_MODULES = (
    "mmdet3d.core.evaluation.kitti_utils.rotate_iou",
    "mmdet3d.evaluation.functional.kitti_utils.rotate_iou",
    "pcdet.datasets.kitti.kitti_object_eval_python.rotate_iou",
)
_TRANSFORMERS_MODELS = """
    deformable_detr grounding_dino lw_detr mask2former mm_grounding_dino omdet_turbo oneformer
    pp_doclayout_v2 pp_doclayout_v3 rf_detr rt_detr
"""

# Each extension, and the module here whose `FUNCTIONS` has its functions under its name. We have no
# function of those with None, but their packages cannot be imported without them.
EXTENSIONS: dict[str, str | None] = {
    "mmcv._ext": "_mmcv",
    "mmcv._flow_warp_ext": None,
    "maskrcnn_benchmark._C": "_maskrcnn",
    "detectron2._C": "_detectron2",
    "MultiScaleDeformableAttention": "_attention",
    "groundingdino._C": "_attention",
    "pointnet2_ops._ext": "_pointnet",
    **dict.fromkeys(["HAIS_OP", "PG_OP", "softgroup.ops.ops"], "_hais"),
    **dict.fromkeys(KITTI_MODULES, "_iou3d"),
    **{f"pcdet.ops.{name}": "_pcdet" for name in _PCDET.split()},
    "mmdet3d.ops.voxel.voxel_layer": "_voxel_layer",
    **{f"mmdet3d.ops.{name}": "_mmdet3d0" for name in _MMDET3D0_PROVIDED.split()},
    **dict.fromkeys(["mmdet3d.ops.spconv.sparse_conv_ext", "mmdet3d.ops.utils.compiling_info"]),
    **{f"mmdet.ops.{name}": "_mmdet1" for name in _MMDET1_PROVIDED.split()},
    **{
        f"mmdet.ops.{stem}_{end}": provider
        for stem, provider in _MMDET1_STEMS.items()
        for end in ("cuda", "ext")
    },
}
# The functions that we lack, of the extensions that we have in part. mmcv's sources list its own.
MISSING = {
    "pcdet.ops.pointnet2.pointnet2_stack.pointnet2_stack_cuda": """
        query_stacked_local_neighbor_idxs_wrapper_stack vector_pool_wrapper
        query_three_nn_by_stacked_local_idxs_wrapper_stack vector_pool_grad_wrapper
    """.split(),
    "softgroup.ops.ops": ["build_and_export_octree", "octree_ball_query"],
    "detectron2._C": ["COCOevalAccumulate", "COCOevalEvaluateImages"],
}
# Loading this one would register its operators a second time, which ends the process.
NEVER_LOADED = "detectron2._C"

# The modules whose wrappers and layers `_wrappers` replaces.
_WRAPPED = """
    mmcv.ops.deform_conv mmcv.ops.modulated_deform_conv mmcv.ops.roi_pool mmcv.ops.roi_align
    mmcv.ops.roi_align_rotated mmcv.ops.deform_roi_pool mmcv.ops.carafe
    mmcv.ops.furthest_point_sample mmcv.ops.ball_query mmcv.ops.knn mmcv.ops.three_nn
    mmcv.ops.three_interpolate mmcv.ops.gather_points mmcv.ops.group_points mmcv.ops.points_in_boxes
    mmcv.ops.roiaware_pool3d mmcv.ops.roipoint_pool3d mmcv.ops.iou3d mmcv.ops.diff_iou_rotated
    mmcv.ops.assign_score_withk mmcv.ops.scatter_points mmcv.ops.focal_loss mmcv.ops.voxelize
    mmdet3d.models.data_preprocessors.voxelize mmdet3d.models.layers.box3d_nms
    mmdet3d.models.layers.pointnet_modules.stack_point_sa_module mmdet3d.models.layers.sparse_block
    pcdet.ops.iou3d_nms.iou3d_nms_utils pcdet.ops.roiaware_pool3d.roiaware_pool3d_utils
    pcdet.ops.pointnet2.pointnet2_batch.pointnet2_utils pcdet.ops.bev_pool.bev_pool
    pcdet.ops.pointnet2.pointnet2_stack.pointnet2_utils
    pcdet.ops.pointnet2.pointnet2_stack.voxel_query_utils
    mmdet.ops.dcn.deform_conv mmdet.ops.dcn.deform_pool mmdet.ops.roi_pool.roi_pool
    mmdet.ops.carafe.carafe maskrcnn_benchmark.layers.dcn.deform_conv_func
    maskrcnn_benchmark.layers.dcn.deform_pool_func maskrcnn_benchmark.layers.roi_pool
    detectron2.layers.deform_conv detectron2.layers.roi_align_rotated
"""

# The modules and classes of upstream that call our gradient functions under `once_differentiable`.
ONCE_DIFFERENTIABLE = {
    "mmcv.ops.roi_align": "RoIAlignFunction",
    "mmcv.ops.focal_loss": "SigmoidFocalLossFunction",
    "mmdet.ops.roi_align.roi_align": "RoIAlignFunction",
    "mmdet.ops.sigmoid_focal_loss.sigmoid_focal_loss": "SigmoidFocalLossFunction",
    "maskrcnn_benchmark.layers.roi_align": "_ROIAlign",
    "maskrcnn_benchmark.layers.sigmoid_focal_loss": "_SigmoidFocalLoss",
}

# Those that save only something derived from their first input, which autograd takes for constant.
FORGETTING_INPUT = {
    "mmcv.ops.focal_loss": "SoftmaxFocalLossFunction",
    "mmcv.ops.sync_bn": "SyncBatchNormFunction",
}

# Each Python module, and the module here whose `patch` changes it once it has run.
PATCHED = {
    "torchvision.ops": "_torchvision",
    "mmcv.ops": "_spconv1",
    "mmcv.ops.multi_scale_deform_attn": "_grid_attention",
    **{
        f"transformers.models.{name}.modeling_{name}": "_grid_attention"
        for name in _TRANSFORMERS_MODELS.split()
    },
    "spconv": "_spconv",
    "mmdet3d.ops.spconv.overwrite_spconv.write_spconv2": "_spconv",
    "mmdet3d.models.layers.spconv.overwrite_spconv.write_spconv2": "_spconv",
    "mmdet3d.models.detectors.mvx_faster_rcnn": "_mvxnet",
    **dict.fromkeys([*ONCE_DIFFERENTIABLE, *FORGETTING_INPUT], "_derivatives"),
    **dict.fromkeys(_WRAPPED.split(), "_wrappers"),
    "mmcv.ops.nms": "_batched_nms",
    "mmdet.models.roi_heads.roi_extractors.single_level_roi_extractor": "_extractors",
    "detectron2.modeling.poolers": "_extractors",
    "maskrcnn_benchmark.modeling.poolers": "_extractors",
    "detectron2.evaluation.fast_eval_api": "_detectron2",
}


def is_replaced(name: str) -> bool:
    if name.startswith("mmdet.") and name.endswith("_ext") and not is_older("mmdet", (2,)):
        # mmdetection 2.0 has modules of these names that measure boxes and count classes otherwise.
        return False
    return name in EXTENSIONS
