"""Ten whole models of mmdetection and mmdetection3d, with seeded weights, and batches for them."""

import importlib
import zlib
from pathlib import Path

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmdet.structures.mask import BitmapMasks
from mmdet3d.structures import (
    DepthInstance3DBoxes,
    Det3DDataSample,
    LiDARInstance3DBoxes,
    PointData,
)
from mmengine import Config
from mmengine.registry import MODELS
from mmengine.structures import InstanceData

from . import real_data, workloads

PICTURE, CAMERA_PICTURE = (800, 1333), (384, 1280)
CAMERA = np.float32([[610, -721, 0, 0], [180, 0, -721, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
CARS = [
    [8.1, 1.2, -1.6, 3.7, 1.5, 1.6, 2.8],
    [14.7, -1.1, -1.5, 3.7, 1.6, 1.5, -0.3],
    [6.4, -3.8, -1.7, 3.1, 1.4, 1.4, -0.3],
]


def _pixels(shape):
    return torch.from_numpy(np.random.default_rng(0).integers(0, 256, (3, *shape), np.uint8))


def _shapes(shape):
    return {"img_shape": shape, "ori_shape": shape, "scale_factor": (1.0, 1.0)}


def _pictures(count):
    samples = [DetDataSample(metainfo=_shapes(PICTURE)) for _ in range(count)]
    for sample in samples:
        sample.gt_instances = InstanceData(
            bboxes=torch.tensor([[10.0, 20, 160, 170], [150, 60, 300, 220]]),
            labels=torch.tensor([1, 3]),
            masks=BitmapMasks(np.ones((2, *PICTURE), np.uint8), *PICTURE),
        )
    return {"inputs": [_pixels(PICTURE)] * count, "data_samples": samples}


def _clouds(count, points, boxes, **meta):
    meta["box_type_3d"] = type(boxes)
    samples = [Det3DDataSample(metainfo=meta) for _ in range(count)]
    for sample in samples:
        labels, zeros = torch.full((len(boxes),), 2), torch.zeros(len(points)).long()
        sample.gt_instances_3d = InstanceData(bboxes_3d=boxes.clone(), labels_3d=labels)
        sample.gt_instances = InstanceData(bboxes=torch.zeros(0, 4), labels=zeros[:0])
        sample.gt_pts_seg = PointData(pts_semantic_mask=zeros + 2, pts_instance_mask=zeros)
    return {"inputs": {"points": [torch.from_numpy(points)] * count}, "data_samples": samples}


def kitti_in_range():
    points = real_data.kitti()
    is_inside = (points[:, :3] > (0, -40, -3)) & (points[:, :3] < (70.4, 40, 1))
    return points[is_inside.all(1)]


def _kitti(count, most_points=None, **meta):
    points = kitti_in_range()[:most_points]
    return _clouds(count, points, LiDARInstance3DBoxes(CARS), **meta)


def _kitti_with_camera(count):
    batch = _kitti(count, lidar2img=CAMERA, **_shapes(CAMERA_PICTURE))
    batch["inputs"]["img"] = [_pixels(CAMERA_PICTURE)] * count
    return batch


def _nuscenes(count):
    parked = LiDARInstance3DBoxes([[*car, 0, 0] for car in CARS], box_dim=9)
    return _clouds(count, real_data.nuscenes(), parked)


def _rooms(count):
    points = workloads.room(40_000)
    table = DepthInstance3DBoxes([[3, 2, 0, 1.5, 1, 1]], box_dim=6, with_yaw=False)
    return _clouds(count, np.c_[points, points[:, 2]], table)


# A model's package, its configuration there, and a maker of batches of some number of samples.
ZOO = {
    "MVXNet": (
        "mmdet3d",
        "mvxnet/mvxnet_fpn_dv_second_secfpn_8xb2-80e_kitti-3d-3class",
        _kitti_with_camera,
    ),
    "SECOND": ("mmdet3d", "second/second_hv_secfpn_8xb6-80e_kitti-3d-3class", _kitti),
    "CenterPoint": (
        "mmdet3d",
        "centerpoint/centerpoint_voxel0075_second_secfpn_8xb4-cyclic-20e_nus-3d",
        _nuscenes,
    ),
    "Part-A2": ("mmdet3d", "parta2/parta2_hv_secfpn_8xb2-cyclic-80e_kitti-3d-3class", _kitti),
    "PV-RCNN": ("mmdet3d", "pv_rcnn/pv_rcnn_8xb2-80e_kitti-3d-3class", _kitti),
    "PointRCNN": (
        "mmdet3d",
        "point_rcnn/point-rcnn_8xb2_kitti-3d-3class",
        lambda count: _kitti(count, 16_384),
    ),
    "VoteNet": ("mmdet3d", "votenet/votenet_8xb8_scannet-3d", _rooms),
    "Mask R-CNN": ("mmdet", "mask_rcnn/mask-rcnn_r50_fpn_1x_coco", _pictures),
    "Faster R-CNN, DCNv2": ("mmdet", "dcnv2/faster-rcnn_r50-mdconv-c3-c5_fpn_1x_coco", _pictures),
    "DINO": ("mmdet", "dino/dino-4scale_r50_8xb2-12e_coco", _pictures),
}


def configured(name):
    package, path, _ = ZOO[name]
    folder = Path(importlib.import_module(package).__file__).parent / ".mim/configs"
    return Config.fromfile(folder / f"{path}.py").model


@torch.no_grad()
def seeded(config):
    """Each weight is seeded by its name, so it does not depend on PyTorch's release."""
    model = MODELS.build(config).eval()
    for key, parameter in model.named_parameters():
        if parameter.ndim > 1:
            layer = model.get_submodule(key.rpartition(".")[0])
            # mmcv's sparse layers have their outputs last.
            if hasattr(layer, "indice_key") and len(parameter) != layer.out_channels:
                parameter = parameter.movedim(-1, 0)
            generator = np.random.default_rng(zlib.crc32(key.encode()))
            values = generator.standard_normal(parameter.shape, np.float32)
            # Trained offsets are small.
            gain = 0.02 if "conv_offset" in key else 1
            parameter.copy_(torch.from_numpy(values * values[0].size ** -0.5 * gain))
        elif "bias" in key and "sampling_offsets" not in key:
            parameter.zero_()
    return model
