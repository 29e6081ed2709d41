"""Which spconv a program gets, and that its results are those of spconv's CPU wheel."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

PROGRAM = Path(__file__).with_name("spconv_program.py")
COMPAT = "-m", "inbounds.compat"


def output_of(*arguments, installed=None, **variables):
    """`installed` is a folder of further packages."""
    paths = filter(None, [installed, os.environ.get("PYTHONPATH")])
    variables = {**os.environ, **variables, "PYTHONPATH": os.pathsep.join(map(str, paths))}
    command = [sys.executable, *map(str, arguments)]
    finished = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=180)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


def results_of(folder, *launcher, installed=None):
    output_of(*launcher, PROGRAM, folder / "results", installed=installed, OMP_NUM_THREADS="1")
    return torch.load(folder / "results", weights_only=False)


@pytest.fixture(scope="module")
def upstream(spconv_wheel, tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("upstream"), installed=spconv_wheel)


@pytest.mark.parametrize("is_installed", [False, True], ids=["stand-in", "patched"])
def test_seeded_weights_results_and_exceptions(is_installed, upstream, spconv_wheel, tmp_path):
    installed = spconv_wheel if is_installed else None
    results, exceptions = results_of(tmp_path, *COMPAT, installed=installed)
    assert_close(results, upstream[0])
    assert exceptions == upstream[1] and all(exceptions.values())


@pytest.mark.parametrize("is_late", [False, True], ids=["before", "after its import"])
def test_a_real_spconv_keeps_its_names_and_runs_our_layers(is_late, spconv_wheel):
    script = f"""
import inbounds.compat, torch
{"import spconv.pytorch" * is_late}
inbounds.compat.install()
import cumm.tensorview, spconv, spconv.pytorch as sp
from spconv.pytorch.hash import HashTable
from spconv.utils import Point2VoxelCPU2d
assert not hasattr(spconv, "SubMConv3d") and not hasattr(spconv.utils, "VoxelGenerator")
torch.set_num_threads(1)

def summing(key):
    layer = sp.SubMConv3d(1, 1, 3, bias=False, indice_key=key, name=key)
    torch.nn.init.ones_(layer.weight)
    return layer

def tensor(z, length):
    cells = torch.tensor([[0, 0, 0, 0], [0, z, 0, 1]], dtype=torch.int32)
    return sp.SparseConvTensor(torch.tensor([[1.0], [10]]), cells, [length] * 3, 1)

# The wheel's own keys wrap in this grid.
assert summing("a")(tensor(1024, 2048)).features.tolist() == [[1], [10]]

fused = summing("a").eval()
fused.act_type, fused.act_alpha = cumm.tensorview.gemm.Activation.LeakyReLU, 0.5
assert fused(tensor(1, 8).minus()).features.tolist() == [[-5.5], [-5.5]]

from inbounds.compat import _spconv2
assert _spconv2.is_plain_convolution(summing("a")) and not _spconv2.is_plain_convolution(fused)

class Zeroed(sp.SubMConv3d):
    def _conv_forward(self, training, x, weight, *others, **named):
        return super()._conv_forward(training, x, weight * 0, *others, **named)

assert not Zeroed(1, 1, 3, bias=False)(tensor(1, 8)).features.any()

# Its own layers and ours take turns with the same keys, as they do in a quantized model.
a, b = summing("a"), summing("b")
x = a(tensor(1, 8))
for layer in a, b:
    x = layer._conv_forward(True, x, layer.weight, None)
print(b(a(x)).features.flatten().tolist())
"""
    assert output_of("-c", script, installed=spconv_wheel) == "[176.0, 176.0]"


VERSIONS = """
import importlib, spconv.utils
try:
    second = bool(importlib.import_module("spconv.pytorch").conv.SparseConvolution)
except ImportError:
    second = False
first = hasattr(spconv, "SubMConv3d")
assert first == hasattr(spconv.utils, "VoxelGeneratorV2")
assert second == hasattr(spconv, "__version__")
print(first, second)
"""


def test_a_broken_spconv_gives_way_to_the_stand_in(tmp_path):
    (tmp_path / "spconv").mkdir()
    (tmp_path / "spconv/__init__.py").write_text("from . import utils")
    (tmp_path / "spconv/utils.py").write_text("")
    (tmp_path / "spconv/pytorch.py").write_text("raise OSError('libcudart.so.10.2')")
    script = f"""
import warnings
with warnings.catch_warnings(record=True) as caught:
    import spconv.pytorch
assert any("libcudart" in str(warning.message) for warning in caught)
{VERSIONS}"""
    assert output_of(*COMPAT, "-c", script, installed=tmp_path) == "True True"


@pytest.mark.parametrize(("asked", "found"), [("1", "True False"), ("2", "False True")])
def test_asking_for_one_version_whatever_is_installed(asked, found, tmp_path):
    (tmp_path / "spconv.py").write_text("")
    assert output_of(*COMPAT, "-c", VERSIONS, installed=tmp_path, INBOUNDS_SPCONV=asked) == found


def test_mmdet3d_stays_with_a_compiled_mmcv(tmp_path):
    """Its checkpoints and optimiser states would otherwise change their layout."""
    (tmp_path / "_ext.py").write_text("")
    script = f"""
import mmcv
mmcv.__path__.append({str(tmp_path)!r})
from mmdet3d.models.layers import sparse_block
print(sparse_block.SparseSequential.__module__)
"""
    assert output_of(*COMPAT, "-c", script) == "mmcv.ops.sparse_modules"
