"""Compares a seeded model's features with those that it had on mmcv and spconv."""

import numpy as np


def assert_as_recorded(features, data, name):
    """The record is an even sample of them."""
    found = features.flatten()[:: features.numel() // 4001].cpu().numpy()
    expected = np.load(data / "mm_models.npz")[name]
    assert np.linalg.norm(found - expected) < 1e-4 * np.linalg.norm(expected)
