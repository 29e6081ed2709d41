"""Switching the replacements on, in processes of every kind."""

import subprocess
import sys
from pathlib import Path

import pytest

TRAINING = Path(__file__).with_name("train_in_two_processes.py")


def python(*arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=180)


def output_of(*arguments, cwd=None):
    finished = python(*arguments, cwd=cwd)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


def package(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_distributed_training_with_forked_loaders(tmp_path):
    lines = output_of("-m", "inbounds.compat", TRAINING, tmp_path / "store").splitlines()
    assert sorted(lines) == ["rank 0 agrees", "rank 1 agrees"]


def test_workers_of_spawned_workers(tmp_path):
    script = """
import multiprocessing, pickle, HAIS_OP
def work(depth):
    assert pickle.loads(pickle.dumps(HAIS_OP.sec_max)) is HAIS_OP.sec_max
    if depth:
        worker = multiprocessing.get_context("spawn").Process(target=work, args=(depth - 1,))
        worker.start(), worker.join()
        print(worker.exitcode, flush=True)
if __name__ == "__main__":
    work(2)"""
    package(tmp_path, {"nested.py": script})
    assert output_of("-m", "inbounds.compat", "nested.py", cwd=tmp_path) == "0\n0"


def test_installing_imports_no_framework():
    script = (
        "import sys, inbounds.compat as c; c.install(); c.install(); print('torch' in sys.modules)"
    )
    assert output_of("-c", script) == "False"


def test_a_script_or_module_runs_as_it_would_alone(tmp_path):
    script = "import sys, beside, HAIS_OP; print(__name__, sys.argv[1:]); sys.exit(3)"
    package(tmp_path, {"tools/train.py": script, "tools/beside.py": ""})
    ways = (["tools/train.py"], tmp_path), (["-m", "train"], tmp_path / "tools")
    for way, folder in ways:
        finished = python("-m", "inbounds.compat", *way, "-m", "x", cwd=folder)
        assert (finished.returncode, finished.stdout) == (3, "__main__ ['-m', 'x']\n")
    assert "usage" in python("-m", "inbounds.compat").stderr


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_a_real_extension_keeps_what_is_not_provided(tmp_path, is_imported_first):
    real = "def nms(*_): return 'real'\ndeform_conv_forward = roi_align_forward = nms"
    package(tmp_path, {"maskrcnn_benchmark/__init__.py": "", "maskrcnn_benchmark/_C.py": real})
    steps = [
        "import inbounds.compat; inbounds.compat.install()",
        "from maskrcnn_benchmark import _C",
    ]
    script = "\n".join(steps[::-1] if is_imported_first else steps)
    script += """
import torch
doubles = torch.ones(1, 1, 1, 1).double()
print(_C.nms(torch.ones(1, 4), torch.ones(1), 0.5), _C.deform_conv_forward())
print(_C.roi_align_forward(doubles, doubles, 1, 1, 1, 1))"""
    assert output_of("-c", script, cwd=tmp_path) == "tensor([0]) real\nreal"


def test_old_packages_get_their_modules_though_the_real_ones_are_broken(tmp_path):
    broken = "raise ImportError('undefined symbol')"
    names = "mmdet/ops/nms/nms_cuda", "mmdet/ops/nms/nms_cpu", "mmdet/ops/roi_align/roi_align_cuda"
    names += ("mmdet3d/ops/voxel/voxel_layer",)
    files = {f"{name}.py": broken for name in names}
    package(tmp_path, files | {"mmdet/__init__.py": "", "mmdet3d/__init__.py": ""})
    script = """
import inbounds.compat, torch
inbounds.compat.install()
from mmdet.ops.nms import nms_cpu, nms_cuda
from mmdet.ops.roi_align.roi_align_cuda import backward, forward
from mmdet3d.ops.voxel.voxel_layer import hard_voxelize
print(nms_cpu.nms(torch.ones(2, 5), 0.5), forward.__name__, hard_voxelize.__name__)
nms_cuda.other()"""
    finished = python("-c", script, cwd=tmp_path)
    assert finished.stdout == "tensor([0]) forward hard_voxelize\n"
    assert "nms_cuda.other, and the real extension cannot: undefined symbol" in finished.stderr


def test_torchvision_is_patched_even_if_it_was_imported_first():
    script = """
import torchvision, inbounds.compat
inbounds.compat.install()
inbounds.roi_align = lambda *_: "ours"
import torch
print(torchvision.ops.RoIAlign(1, 1, 1)(torch.ones(1, 1, 1, 1), torch.zeros(1, 5)))"""
    assert output_of("-c", script) == "ours"
