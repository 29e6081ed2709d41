"""mmdetection3d's VoteNet and PointRCNN, with no extension of mmcv's."""

import numpy as np
import pytest
import torch
from mmdet3d.structures import (
    DepthInstance3DBoxes,
    Det3DDataSample,
    LiDARInstance3DBoxes,
    PointData,
)
from mmengine.optim import OptimWrapper
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData

from benches.models import configured, kitti_in_range, seeded
from benches.workloads import room
from recorded import assert_as_recorded


@pytest.fixture(autouse=True)
def setting(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    with DefaultScope.overwrite_default_scope("mmdet3d"):
        yield


def batch_of(points, boxes):
    sample, labels = Det3DDataSample(metainfo={"box_type_3d": type(boxes)}), torch.tensor([2])
    sample.gt_instances_3d = InstanceData(bboxes_3d=boxes, labels_3d=labels)
    zeros = torch.zeros(len(points), dtype=torch.int64)
    sample.gt_pts_seg = PointData(pts_semantic_mask=zeros + 2, pts_instance_mask=zeros)
    return {"inputs": {"points": [torch.from_numpy(points)]}, "data_samples": [sample]}


def assert_runs_as_recorded(model, part, batch, data, name):
    """`part` picks the recorded features from what the model extracts."""
    with torch.no_grad():
        features = part(model.extract_feat(model.data_preprocessor(batch())["inputs"]))
        assert_as_recorded(features, data, name)
        [found] = model.test_step(batch())
    assert found.pred_instances_3d.bboxes_3d.tensor.isfinite().all()
    first = next(model.backbone.parameters())
    before, optimiser = first.clone(), OptimWrapper(torch.optim.SGD(model.parameters(), 1e-4))
    assert model.train().train_step(batch(), optimiser)["loss"].isfinite()
    assert first.isfinite().all() and not torch.equal(first, before)


def test_votenet(data, device):
    def batch():
        points, table = room(40_000), [[3, 2, 0, 1.5, 1, 1]]
        return batch_of(np.c_[points, points[:, 2]], DepthInstance3DBoxes(table, 6, with_yaw=False))

    model = seeded(configured("VoteNet")).to(device)
    assert_runs_as_recorded(model, lambda it: it["fp_features"][-1], batch, data, "VoteNet")


def test_pointrcnn(data, device):
    def batch():
        car = LiDARInstance3DBoxes([[8.1, 1.2, -1.6, 3.7, 1.5, 1.6, 2.8]])
        return batch_of(kitti_in_range()[:16_384], car)

    model = seeded(configured("PointRCNN")).to(device)
    assert_runs_as_recorded(model, lambda it: it["fp_features"], batch, data, "PointRCNN")
