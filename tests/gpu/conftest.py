"""Tests that only a real GPU can run. `run.sh gpu` in a pack starts them."""

import sys
from pathlib import Path

import pytest
import torch

sys.path.append(str(Path(__file__).resolve().parents[2] / "benches"))
pytest.register_assert_rewrite("harness", "rig")

from harness import backends  # noqa: E402
from rig import driver  # noqa: E402


@pytest.fixture
def device():
    backends.require_device()
    driver.enter_primary_context()
    with backends.Device() as opened:
        yield opened


@pytest.fixture
def on_the_device():
    """PyTorch makes its tensors on the GPU, from a fixed seed, and gives the memory back."""
    torch.manual_seed(0)
    with torch.device("cuda"):
        yield
    torch.cuda.empty_cache()
