"""The example of a C++ extension builds, and agrees with torchvision."""

import runpy
from pathlib import Path

import pytest
import torch
import torchvision

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "torch_extension" / "run.py"


def test_the_example(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path))
    device = runpy.run_path(str(EXAMPLE))["detections"].device
    assert capsys.readouterr().out == "[1, 2]\n"

    rows = torch.rand(5, 500, generator=torch.Generator().manual_seed(0)).to(device).T
    rows[:, 2:4] += 1
    boxes, scores = rows[:, :4], rows[:, 4]
    expected = torchvision.ops.nms(boxes, scores, 0.5)
    assert torch.equal(torch.ops.example.nms(boxes, scores, 0.5), expected)
    assert len(torch.ops.example.nms(boxes[:0], scores[:0], 0.5)) == 0
    with pytest.raises(RuntimeError, match="scores has shape"):
        torch.ops.example.nms(boxes, scores[1:], 0.5)
