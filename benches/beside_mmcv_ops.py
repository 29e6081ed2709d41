"""Times `mmcv.ops`. Run it as it is for a compiled mmcv, and under compat for inbounds.

python -m benches.beside_mmcv_ops > peer.jsonl
python -m inbounds.compat -m benches.beside_mmcv_ops peer.jsonl
"""

from functools import partial

import numpy as np
import torch
from mmcv import ops
from mmcv.ops.multi_scale_deform_attn import MultiScaleDeformableAttnFunction

from . import beside, row, workloads
from .beside import DEVICE
from .operators import attention, pointnet, sampling
from .operators.roi_align import Shape
from .operators.sampling import DTYPES
from .timing import median_time

noise, upload = partial(row.noise, DEVICE), partial(row.upload, DEVICE)
rooms, scans = partial(pointnet.rooms, DEVICE), partial(pointnet.scans, DEVICE)


def indices(below, *shape):
    return upload(np.random.default_rng(0).integers(below, size=shape, dtype=np.int32))[0]


def deformable_calls():
    """Each of these yields a row's work, its function, the arguments, and those with a gradient."""
    for part, queries, name in (
        ("encoder", None, "f32"),
        ("encoder", None, "f16"),
        ("decoder", 900, "f32"),
    ):
        *given, locations, weights = attention.inputs(queries, DTYPES[name], DEVICE)
        given += [locations.to(DTYPES[name]), weights.to(DTYPES[name]), 64]
        yield f"Attention, {part}, {name}", MultiScaleDeformableAttnFunction.apply, given, (0, 3, 4)
    for name, dtype in DTYPES.items():
        for layer in sampling.LAYERS:
            input, offsets, weight, mask = sampling.convolution_inputs(layer, dtype, DEVICE)
            given = input, offsets, mask, weight, noise(layer[0], dtype=dtype), 1, 1
            work = f"DCNv2, {'×'.join(map(str, layer))}, {name}"
            yield work, ops.modulated_deform_conv2d, given, range(5)
    given = noise(2, 256, 100, 168), noise(2, 25, 200, 336).softmax(1), 5, 1, 2
    yield "CARAFE", ops.carafe, given, (0, 1)


def roi_calls():
    features, boxes = Shape().inputs(DEVICE)
    yield "RoIPool", ops.roi_pool, (features, boxes, 7, 0.25), [0]
    yield "RoIAlign, maximum", ops.roi_align, (features, boxes, 7, 0.25, 2, "max", True), [0]
    given = features, sampling.turned(boxes), 7, 0.25, 2, True, True
    yield "RoIAlign, rotated", ops.roi_align_rotated, given, [0]
    given = features, boxes, noise(len(boxes), 2, 7, 7), (7, 7), 0.25, 2, 0.1
    yield "Deformable RoI pooling", ops.deform_roi_pool, given, (0, 2)


def point_calls():
    indoor, outdoor = rooms(8, 40_000), scans(4, 16_384)
    for name, clouds, picks in (
        ("rooms", indoor, 2048),
        ("scans", outdoor, 4096),
        ("scan", scans(1, 120_000), 16_384),
        ("shapes", rooms(32, 1024), 512),
    ):
        work = f"Furthest points, {len(clouds)} {name}, {clouds.shape[1]:,} to {picks:,}"
        yield work, ops.furthest_point_sample, (clouds, picks), ()
    centres = outdoor[:, :4096].contiguous()
    given = 0.0, 0.2, 64, indoor, indoor[:, :2048].contiguous()
    yield "Ball query, 8 rooms, 64 within 0.2", ops.ball_query, given, ()
    given = 0.0, 0.5, 32, outdoor, centres + 0.3
    yield "Ball query, 4 scans, 32 within 0.5", ops.ball_query, given, ()
    yield "16 nearest, 2 rooms on themselves", ops.knn, (16, indoor[:2], indoor[:2]), ()
    yield "Three nearest, 4 scans from 4,096", ops.three_nn, (outdoor, centres), ()
    given = noise(4, 256, 4096), indices(4096, 4, 16_384, 3), noise(4, 16_384, 3)
    yield "Interpolation, 4 × 256 × 16,384", ops.three_interpolate, given, [0]
    given = noise(8, 128, 2048), indices(2048, 8, 1024, 32)
    yield "Grouping, 8 × 128 × 1,024 × 32", ops.grouping_operation, given, [0]
    kernels = noise(8, 1024, 16, 64)
    given = noise(8, 1024, 32, 16), kernels, kernels.cos(), indices(1024, 8, 1024, 32).long()
    yield "PAConv's scores, 8 × 1,024 × 32, 16 kernels", ops.assign_score_withk, given, range(3)


def box_calls():
    def objects(count):
        return upload(workloads.cars(30 * count)[0][None, :count])[0]

    scan = scans(1, 250_000)
    yield "First box of 250,000 points, of 200", ops.points_in_boxes_part, (scan, objects(200)), ()
    yield "All boxes of 250,000 points, of 200", ops.points_in_boxes_all, (scan, objects(200)), ()
    points, boxes = scan[:, :16_384], objects(128)
    given = boxes[0], points[0], noise(16_384, 16)
    yield "RoI-aware pooling, 128 boxes", ops.RoIAwarePool3d(6, 128, "max"), given, [2]
    given = points, noise(1, 16_384, 130), boxes
    yield "RoI point pooling, 128 boxes", ops.RoIPointPool3d(512), given, ()
    proposals = *upload(*workloads.cars(4096)), 0.25
    yield "3-D NMS, 4,096 boxes", ops.nms3d, proposals, ()
    yield "3-D NMS, 4,096 upright boxes", ops.nms3d_normal, proposals, ()
    [boxes] = upload(workloads.cars(1024)[0])
    given = boxes[::2].contiguous(), boxes[1::2].contiguous()
    yield "3-D IoU, 512 × 512", ops.boxes_iou3d, given, ()
    given = boxes[None], boxes[None] + noise(1024, 7) * 0.15
    yield "Differentiable 3-D IoU, 1,024 pairs", ops.diff_iou_rotated_3d, given, (0, 1)


def with_gradients(function, given, sources):
    upstream, tracked = function(*given).sin(), list(given)
    for source in sources:
        tracked[source] = given[source].detach().requires_grad_()
    wanted = [tracked[source] for source in sources]
    return lambda: torch.autograd.grad(function(*tracked), wanted, upstream)


def times(only):
    for calls in deformable_calls, roi_calls, point_calls, box_calls:
        for work, function, given, sources in calls():
            if only not in work:
                continue
            yield work, median_time(partial(function, *given), 1, DEVICE)
            if sources:
                step = with_gradients(function, given, sources)
                yield f"{work}, with gradients", median_time(step, 1, DEVICE)


if __name__ == "__main__":
    beside.main(times, "mmcv", __doc__)
