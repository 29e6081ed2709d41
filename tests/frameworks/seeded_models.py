"""mmdetection3d's models as they were recorded, with each weight seeded by its name."""

import zlib
from pathlib import Path

import mmdet3d
import numpy as np
import torch
from mmengine import Config
from mmengine.registry import MODELS


def configured(path):
    return Config.fromfile(Path(mmdet3d.__file__).parent / ".mim/configs" / path).model


@torch.no_grad()
def seeded(config):
    model = MODELS.build(config).eval()
    for key, parameter in model.named_parameters():
        if parameter.ndim > 1:
            generator = np.random.default_rng(zlib.crc32(key.encode()))
            values = generator.standard_normal(parameter.shape, np.float32)
            parameter.copy_(torch.from_numpy(values * values[0].size ** -0.5))
        elif "bias" in key:
            parameter.zero_()
    return model


def assert_as_recorded(features, data, name):
    """The record is an even sample of them."""
    found = features.flatten()[:: features.numel() // 4001].cpu().numpy()
    expected = np.load(data / "mm_models.npz")[name]
    assert np.linalg.norm(found - expected) < 1e-4 * np.linalg.norm(expected)
