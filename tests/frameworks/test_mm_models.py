"""mmdetection's and mmdetection3d's own models, with mmcv-lite and seeded weights."""

import collections
from pathlib import Path

import mmdet
import mmdet3d
import pytest
import torch
from mmdet.structures import DetDataSample
from mmdet.structures.mask import BitmapMasks
from mmdet3d.structures import Det3DDataSample, LiDARInstance3DBoxes
from mmengine import Config
from mmengine.optim import OptimWrapper
from mmengine.registry import MODELS, DefaultScope
from mmengine.structures import InstanceData

from inbounds import _native

SIDE = 128


def config_of(package, path):
    return Config.fromfile(Path(package.__file__).parent / ".mim" / "configs" / path).model


def infer_and_train(package, config, make_batch, device, start=""):
    """Returns the predictions, having checked that a training step reaches the first layers."""
    with DefaultScope.overwrite_default_scope(package.__name__):
        model = MODELS.build(config).to(device)
        with torch.no_grad():
            [predicted] = model.eval().test_step(make_batch())
        first = next(
            weight for weight in model.get_submodule(start).parameters() if weight.requires_grad
        )
        before = first.detach().clone()
        optimiser = OptimWrapper(torch.optim.SGD(model.parameters(), 1e-3))
        losses = model.train().train_step(make_batch(), optimiser)
    assert losses["loss"].isfinite()
    assert first.isfinite().all() and not torch.equal(first, before)
    return predicted


def image_batch():
    shape = SIDE, SIDE
    sample = DetDataSample(
        metainfo={"img_shape": shape, "ori_shape": shape, "scale_factor": (1.0, 1.0)}
    )
    masks = torch.zeros(2, *shape, dtype=torch.uint8)
    masks[0, 20:70, 10:60] = masks[1, 60:120, 50:125] = 1
    sample.gt_instances = InstanceData(
        bboxes=torch.tensor([[10.0, 20, 60, 70], [50, 60, 125, 120]]),
        labels=torch.tensor([1, 3]),
        masks=BitmapMasks(masks.numpy(), *shape),
    )
    return {"inputs": [torch.randint(256, (3, *shape))], "data_samples": [sample]}


@pytest.fixture
def operators(monkeypatch):
    """Counts the calls of each of the library's operators."""
    counts = collections.Counter()

    def counted(name, function):
        return lambda *args: counts.update([name]) or function(*args)

    for name, function in list(vars(_native).items()):
        if name.startswith(("nms", "roi_", "deform_", "voxel", "scatter")):
            monkeypatch.setattr(_native, name, counted(name, function))
    return counts


@pytest.mark.parametrize("dcn", [False, True], ids=["plain", "dcnv2"])
def test_mask_r_cnn(operators, dcn, device):
    path = "dcnv2/mask-rcnn_r50-mdconv-c3-c5" if dcn else "mask_rcnn/mask-rcnn_r50"
    config = config_of(mmdet, f"{path}_fpn_1x_coco.py")
    config.backbone.init_cfg = None
    config.test_cfg.rcnn.update(score_thr=0, max_per_img=10)
    config.test_cfg.rpn.max_per_img, config.train_cfg.rcnn.sampler.num = 200, 64
    found = infer_and_train(mmdet, config, image_batch, device).pred_instances
    assert found.masks.shape == (10, SIDE, SIDE) and found.bboxes.isfinite().all()
    assert operators.keys() >= {"nms", "roi_align_pyramid", "roi_align_level_backward"}
    assert (operators["deform_conv"], operators["deform_conv_backward"]) == (26 * dcn, 13 * dcn)


def test_dino(operators, device):
    config = config_of(mmdet, "dino/dino-4scale_r50_8xb2-12e_coco.py")
    config.backbone.update(depth=18, init_cfg=None)
    config.neck.in_channels, config.num_queries, config.test_cfg.max_per_img = (
        [128, 256, 512],
        30,
        10,
    )
    config.encoder.num_layers = config.decoder.num_layers = 1
    found = infer_and_train(mmdet, config, image_batch, device, "backbone").pred_instances
    assert found.bboxes.shape == (10, 4) and found.bboxes.isfinite().all()
    assert operators["deform_attention"] == 4


def cloud_batch():
    # Some points are outside the grid.
    points = torch.rand(4000, 4) * torch.tensor([80, 90, 4, 1]) - torch.tensor([5, 45, 3, 0])
    sample = Det3DDataSample(metainfo={"box_type_3d": LiDARInstance3DBoxes})
    cars = LiDARInstance3DBoxes([[20, 0, -1.7, 3.9, 1.6, 1.5, 0], [35, 9, -1.7, 4, 1.7, 1.5, 1.5]])
    sample.gt_instances_3d = InstanceData(bboxes_3d=cars, labels_3d=torch.tensor([0, 0]))
    return {"inputs": {"points": [points]}, "data_samples": [sample]}


@pytest.mark.parametrize(
    ("path", "used"),
    [
        (
            "pointpillars/pointpillars_hv_secfpn_8xb6-160e_kitti-3d-car.py",
            {"voxelize"},
        ),
        (
            "dynamic_voxelization/pointpillars_dv_secfpn_8xb6-160e_kitti-3d-car.py",
            {"voxel_coords", "scatter", "scatter_backward"},
        ),
    ],
    ids=["hard", "dynamic"],
)
def test_pointpillars(operators, path, used, device):
    config = config_of(mmdet3d, path)
    config.test_cfg.score_thr = 0
    found = infer_and_train(mmdet3d, config, cloud_batch, device).pred_instances_3d
    assert len(found) > 0 and found.bboxes_3d.tensor.isfinite().all()
    assert operators.keys() >= used | {"nms"}
