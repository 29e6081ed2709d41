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


def test_installing_again_after_a_reload_and_beside_another_hook():
    script = """
import importlib, importlib.util, pickle, sys
from multiprocessing import spawn
from inbounds.compat import _hooks
class AsksTheOthers:
    def find_spec(self, name, path, target=None):
        others = [finder for finder in sys.meta_path if finder is not self]
        return next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
_hooks.install()
finders = len(sys.meta_path)
importlib.reload(_hooks).install()
del sys.modules[_hooks.__name__]
importlib.import_module(_hooks.__name__).install()
pickle.loads(pickle.dumps(spawn.get_preparation_data("worker")["inbounds"]))
print(len(sys.meta_path) - finders)
sys.meta_path.insert(1, AsksTheOthers())
print(importlib.util.find_spec("HAIS_OP").name)"""
    assert output_of("-c", script) == "0\nHAIS_OP"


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
print(_C.nms(torch.ones(1, 4), torch.ones(1), 0.5), _C.deform_conv_forward())
print(_C.roi_align_forward("a signature of some fork"))"""
    assert output_of("-c", script, cwd=tmp_path) == "tensor([0]) real\nreal"


def test_old_packages_import_with_nothing_compiled_or_with_broken_modules(tmp_path):
    detection = """
        nms.nms_cpu nms.nms_cuda nms.soft_nms_cpu roi_align.roi_align_cuda roi_pool.roi_pool_cuda
        dcn.deform_conv_cuda dcn.deform_pool_cuda sigmoid_focal_loss.sigmoid_focal_loss_cuda
        masked_conv.masked_conv2d_cuda utils.compiling_info affine_grid.affine_grid_cuda
        grid_sampler.grid_sampler_cuda carafe.carafe_cuda carafe.carafe_naive_cuda nms.nms_ext"""
    clouds = """
        voxel.voxel_layer ball_query.ball_query_ext spconv.sparse_conv_ext iou3d.iou3d_cuda
        furthest_point_sample.furthest_point_sample_ext gather_points.gather_points_ext
        group_points.group_points_ext interpolate.interpolate_ext knn.knn_ext
        paconv.assign_score_withk_ext roiaware_pool3d.roiaware_pool3d_ext"""
    names = [f"mmdet.ops.{name}".rsplit(".", 1) for name in detection.split()]
    names += [f"mmdet3d.ops.{name}".rsplit(".", 1) for name in clouds.split()]
    names += [("mmcv", "_flow_warp_ext")]
    files = {f"{parent.replace('.', '/')}/__init__.py": "" for parent, _ in names}
    files["mmdet/__init__.py"], files["mmdet3d/__init__.py"] = "__version__ = '1.1.0+abc'", ""
    files["mmdet/ops/nms/nms_cuda.py"] = "raise ImportError('undefined symbol')"
    script = "".join(f"from {parent} import {name}\n" for parent, name in names)
    script += """
import importlib.util, mmdet, torch
print(nms_cuda.nms(torch.ones(2, 5), 0.5), compiling_info.get_compiler_version()[:8])
for missing in nms_cuda.other, sparse_conv_ext.indice_conv_fp32:
    try:
        missing()
    except NotImplementedError as error:
        print(error)
mmdet.__version__ = "2.0.0"
print(importlib.util.find_spec("mmdet.ops.roi_align.roi_align_ext"))"""
    lines = output_of("-m", "inbounds.compat", "-c", script, cwd=package(tmp_path, files))
    kept, broken, advice, absent, _, of_version_2 = lines.splitlines()
    assert (kept, of_version_2) == ("tensor([0]) inbounds", "None")
    assert advice.startswith("Install a compiled build of mmdet,")
    assert broken.endswith("nms_cuda.other, and the real extension cannot: undefined symbol")
    assert absent.endswith("indice_conv_fp32, and the real extension cannot: it is not installed")


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_an_old_wrapper_has_no_silent_second_derivative(tmp_path, is_imported_first):
    layer = """
import torch
class _ROIAlign(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x.clone())
    backward = staticmethod(torch.autograd.function.once_differentiable(
        lambda context, gradient: (gradient.detach().clone(),)))"""
    package(tmp_path, {"maskrcnn_benchmark/layers/roi_align.py": layer})
    steps = [
        "import inbounds.compat; inbounds.compat.install()",
        "from maskrcnn_benchmark.layers.roi_align import _ROIAlign, torch",
    ]
    script = "\n".join(steps[::-1] if is_imported_first else steps)
    script += (
        "\ntorch.autograd.functional.hessian(lambda x: _ROIAlign.apply(x) ** 2, torch.ones(1))"
    )
    assert "_ROIAlign has no derivative" in python("-c", script, cwd=tmp_path).stderr


def test_torchvision_is_patched_even_if_it_was_imported_first():
    script = """
import torchvision, inbounds.compat
inbounds.compat.install()
inbounds.roi_align = lambda *_: "ours"
import torch
print(torchvision.ops.RoIAlign(1, 1, 1)(torch.ones(1, 1, 1, 1), torch.zeros(1, 5)))"""
    assert output_of("-c", script) == "ours"
