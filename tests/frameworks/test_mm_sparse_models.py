"""mmdetection3d's sparse models, with neither mmcv's extension nor spconv installed."""

import mmcv.ops
import numpy as np
import pytest
import spconv.pytorch
import torch
from mmdet3d.models.layers import make_sparse_convmodule
from mmdet3d.structures import Det3DDataSample, LiDARInstance3DBoxes
from mmengine.optim import OptimWrapper
from mmengine.registry import MODELS, DefaultScope
from mmengine.structures import InstanceData
from torch.testing import assert_close

from benches.models import CAMERA, configured, kitti_in_range, seeded
from benches.real_data import nuscenes
from recorded import assert_as_recorded

# The part of MVXNet's range that the quicker tests keep, and its voxels' sides.
NEAR, SIDES = [0, -6.4, -3, 12.8, 6.4, 1], [0.05, 0.05, 0.1]


@pytest.fixture(autouse=True)
def scope():
    with DefaultScope.overwrite_default_scope("mmdet3d"):
        yield


def batch_of(clouds, picture=(64, 128)):
    def sample():
        shapes = {"img_shape": picture, "ori_shape": picture, "scale_factor": (1.0, 1.0)}
        meta = {"box_type_3d": LiDARInstance3DBoxes, "lidar2img": CAMERA, **shapes}
        made = Det3DDataSample(metainfo=meta)
        car = LiDARInstance3DBoxes([[8, 1, -1.7, 3.9, 1.6, 1.5, 0]])
        made.gt_instances_3d = InstanceData(bboxes_3d=car, labels_3d=torch.tensor([2]))
        made.gt_instances = InstanceData(bboxes=torch.zeros(0, 4), labels=torch.zeros(0).long())
        return made

    pixels = torch.from_numpy(np.random.default_rng(0).integers(0, 256, (3, *picture), np.uint8))
    inputs = {"points": clouds, "img": [pixels] * len(clouds)}
    return {"inputs": inputs, "data_samples": [sample() for _ in clouds]}


def recorded_scan(name):
    return torch.from_numpy(nuscenes() if name == "CenterPoint" else kitti_in_range())


@pytest.mark.parametrize("name", ["MVXNet", "SECOND", "CenterPoint"])
@torch.no_grad()
def test_features_are_those_recorded_with_spconv(name, data, device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    model = seeded(configured(name))
    batch = batch_of([recorded_scan(name)], (384, 1280))
    if name != "MVXNet":
        del batch["inputs"]["img"]
    batch = model.to(device).data_preprocessor(batch)
    if name == "SECOND":
        [neck] = model.extract_feat(batch["inputs"])
    else:
        _, [neck] = model.extract_feat(batch["inputs"], [batch["data_samples"][0].metainfo])
    assert_as_recorded(neck, data, name)


@pytest.fixture(scope="module")
def near_mvxnet():
    torch.manual_seed(0)
    config = configured("MVXNet")
    config.data_preprocessor.voxel_layer.point_cloud_range = NEAR
    config.pts_voxel_encoder.point_cloud_range = NEAR
    config.pts_middle_encoder.sparse_shape = [41, 256, 256]
    for anchors in config.pts_bbox_head.anchor_generator.ranges:
        anchors[:2], anchors[3:5] = NEAR[:2], NEAR[3:5]
    config.test_cfg.pts.score_thr = 0
    with DefaultScope.overwrite_default_scope("mmdet3d"):
        return MODELS.build(config)


def lone_points():
    """Each is at the centre of a voxel of its own."""
    cells = (torch.rand(256, 256, 40) < 4e-4).nonzero()
    centres = (cells + 0.5) * torch.tensor(SIDES) + torch.tensor(NEAR[:3])
    return torch.cat([centres, torch.rand(len(cells), 1)], 1)


def crowded_points():
    points = lone_points().repeat(3, 1)
    return points + torch.randn_like(points) * 0.03


def test_mvxnet_finds_boxes(near_mvxnet, device):
    with torch.no_grad():
        [found] = near_mvxnet.to(device).eval().test_step(batch_of([crowded_points()]))
    boxes = found.pred_instances_3d.bboxes_3d.tensor
    assert len(boxes) > 0 and boxes.isfinite().all()


def gradients_of(model, clouds):
    """Those of one training step, by name."""
    model.train().zero_grad(set_to_none=True)
    batch = model.data_preprocessor(batch_of(clouds), training=True)
    loss, _ = model.parse_losses(model(**batch, mode="loss"))
    loss.backward()
    found = {name: value.grad for name, value in model.named_parameters() if value.requires_grad}
    assert loss.isfinite() and all(gradient.isfinite().all() for gradient in found.values())
    return found


@pytest.mark.parametrize("cloud", [crowded_points, lone_points])
def test_mvxnet_trains(cloud, near_mvxnet, device):
    model = near_mvxnet.to(device).train()
    first = model.pts_middle_encoder.conv_input[0]
    before = first.weight.clone()
    optimiser = OptimWrapper(torch.optim.SGD(model.parameters(), 1e-4))
    assert model.train_step(batch_of([cloud()]), optimiser)["loss"].isfinite()
    assert all(parameter.isfinite().all() for parameter in model.parameters())
    assert isinstance(first, spconv.pytorch.SubMConv3d) and not torch.equal(first.weight, before)


@pytest.mark.parametrize("rows", [0, 5], ids=["no points", "all outside"])
def test_mvxnet_trains_on_an_empty_scan(rows, near_mvxnet, device):
    found = gradients_of(near_mvxnet.to(device), [torch.full((rows, 4), 100.0)])
    assert found["pts_bbox_head.conv_cls.bias"].any()
    assert not any(gradient.any() for name, gradient in found.items() if "encoder" in name)


def test_an_empty_scan_may_be_the_first_or_the_last_of_a_batch(near_mvxnet, device):
    clouds, name = [torch.zeros(0, 4), crowded_points()], "pts_middle_encoder.conv_input.0.weight"
    first, last = (gradients_of(near_mvxnet.to(device), clouds[::step])[name] for step in (1, -1))
    assert first.any() and torch.cosine_similarity(first.flatten(), last.flatten(), 0) > 0.95


def test_mmdet3d_loads_checkpoints_of_both_layouts(device):
    def unit():
        norm = {"type": "BN1d"}
        return make_sparse_convmodule(3, 4, (3, 1, 2), "a", 2, 0, "SparseConv3d", norm).to(device)

    old = mmcv.ops.SparseSequential(
        mmcv.ops.SparseConv3d(3, 4, (3, 1, 2), 2, bias=False),
        torch.nn.BatchNorm1d(4),
        torch.nn.ReLU(),
    ).to(device)
    converted, reloaded = unit(), unit()
    converted.load_state_dict(old.state_dict())
    reloaded.load_state_dict(converted.state_dict())
    cells = (torch.rand(1, 6, 6, 6, device=device) < 0.3).nonzero().int()
    scene = torch.randn(len(cells), 3, device=device), cells, [6] * 3, 1
    expected = old(mmcv.ops.SparseConvTensor(*scene)).dense()
    for model in converted, reloaded:
        assert_close(model(spconv.pytorch.SparseConvTensor(*scene)).dense(), expected)
