"""INBOUNDS_COMPAT, the launcher's other commands, and what users see of the replacements' work."""

import os
import re
import subprocess
import sys
from types import SimpleNamespace

import mmcv.ops
import pytest
import torch
import torchvision

import inbounds.compat
from inbounds import _diagnosis
from tools import coverage_page

IS_ON = "import sys; print(any(hasattr(it, 'is_inbounds_finder') for it in sys.meta_path))"
LAUNCHER = [sys.executable, "-m", "inbounds.compat"]


def run(*command, variable=None, folder=None, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "INBOUNDS_COMPAT"}
    if variable is not None:
        environment["INBOUNDS_COMPAT"] = variable
    if folder is not None:
        environment["PATH"] = f"{folder / 'bin'}:{environment['PATH']}"
    options = {"env": environment, "cwd": folder, "capture_output": True, "text": True}
    finished = subprocess.run(command, timeout=120, **options)
    assert finished.returncode == status, finished.stderr
    return finished


@pytest.mark.parametrize("variable", [None, "", "0", "False", "no", "off"])
def test_without_the_variable_nothing_is_imported(variable):
    finished = run(
        sys.executable, "-c", "import sys; print('inbounds' in sys.modules)", variable=variable
    )
    assert (finished.stdout, finished.stderr) == ("False\n", "")


def test_the_variable_imports_no_array_library():
    """A script may still have to set their variables."""
    code = f"{IS_ON}; print(sys.modules.keys() & {{'numpy', 'torch'}})"
    finished = run(sys.executable, "-c", code, variable="1")
    assert (finished.stdout, finished.stderr) == ("True\nset()\n", "")


@pytest.mark.parametrize(
    "program",
    [
        ["tool"],
        ["bin/tool"],
        ["train.sh"],
        ["bare.sh"],
        ["env", "tool"],
        ["starter.py"],
        ["-m", "starter"],
    ],
    ids=" ".join,
)
def test_the_launcher_covers_the_interpreters_that_a_command_starts(program, tmp_path):
    files = {
        "child.py": f"{IS_ON}; print(sys.argv[1:]); sys.exit(3)",
        "starter.py": """import subprocess, sys
sys.exit(subprocess.call([sys.executable, "child.py", *sys.argv[1:]]))""",
        "bare.sh": f'exec "{sys.executable}" child.py "$@"',
    }
    files["train.sh"] = f"#!/usr/bin/env bash\n{files['bare.sh']}"
    files["bin/tool"] = f"#!{sys.executable}\n{files['starter.py']}"
    # A folder of the command's name must not hide it.
    for name in "bin", "tool":
        (tmp_path / name).mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "bin/tool").chmod(0o755)
    finished = run(*LAUNCHER, *program, "a b", "-m", folder=tmp_path, status=3)
    assert finished.stdout == "True\n['a b', '-m']\n"


def test_a_missing_interpreter_is_named(tmp_path):
    (tmp_path / "train").write_text("#!/no/such/shell\n")
    finished = run(*LAUNCHER, "train", folder=tmp_path, status=127)
    assert finished.stderr == "cannot run '/no/such/shell': No such file or directory\n"


def test_each_process_of_a_distributed_launch_reports(tmp_path):
    (tmp_path / "train.py").write_text("""
import os, torch, torchvision
boxes = torch.rand(3, 4)
for _ in range(2 + int(os.environ["RANK"])):
    torchvision.ops.nms(boxes, boxes[:, 0], 0.5)
torchvision.ops.box_iou(boxes.long(), boxes.long())""")
    torchrun = sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"
    errors = run(*torchrun, "train.py", variable="report", folder=tmp_path).stderr
    for rank in range(2):
        served = rf"served {2 + rank} calls\s+{2 + rank}  torchvision.ops.nms"
        passed = r"passed on 1 calls\s+1  torchvision.ops.box_iou"
        assert re.search(rf"rank {rank}:\s+{served}\s+{passed}", errors), errors
    assert errors.count("inbounds.compat, in process") == 2


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_worker_reports_its_own_calls_once(start, tmp_path):
    (tmp_path / "load.py").write_text(f"""
import multiprocessing, torch, torchvision
def work(times):
    for _ in range(times):
        torchvision.ops.box_iou(torch.rand(1, 4), torch.rand(1, 4))
if __name__ == "__main__":
    work(1)
    for times in 0, 3:
        worker = multiprocessing.get_context("{start}").Process(target=work, args=(times,))
        worker.start(), worker.join()""")
    errors = run(sys.executable, "load.py", variable="report", folder=tmp_path).stderr
    assert re.findall(r"served (\d+)", errors) == ["3", "1"]


def test_only_served_calls_are_counted(extension):
    boxes, before = torch.rand(3, 4), inbounds.compat.calls()
    mmcv.ops.nms(boxes, boxes[:, 0], 0.5)
    mmcv.ops.furthest_point_sample(boxes[None, :, :3], 2)
    torchvision.ops.box_iou(boxes.long(), boxes.long())
    assert extension("HAIS_OP", real=SimpleNamespace(other=lambda: 7)).other() == 7
    assert inbounds.compat.calls() - before == {
        "mmcv._ext.nms": 1,
        "mmcv.ops.furthest_point_sample.FurthestPointSampling": 1,
    }


def test_counting_does_not_make_the_compiler_start_again():
    graphs, boxes = [], torch.rand(3, 4)

    def backend(graph, _):
        graphs.append(graph)
        return graph

    compiled = torch.compile(
        lambda it: torchvision.ops.box_iou(it, it), backend=backend, fullgraph=True
    )
    for _ in range(3):
        compiled(boxes)
        torchvision.ops.box_iou(boxes, boxes)
    assert len(graphs) == 1


@pytest.mark.parametrize(
    ("versions", "remedy"),
    [
        ({"mmdet": "3.3.0"}, 'install "mmcv-lite>=2.0.0rc4,<2.2.0"'),
        ({"mmdet": "3.3.0", "mmcv": "2.2.0"}, "pip uninstall mmcv, and"),
        ({"mmdet": "3.3.0", "mmcv-full": "1.7.2"}, "pip uninstall mmcv-full, and"),
        ({"mmcv-lite": "2.1.0"}, "INBOUNDS_COMPAT=1"),
        ({"mmcv": "2.1.0", "mmcv-lite": "2.1.0"}, "pip uninstall mmcv mmcv-lite"),
        ({"mmcv": "2.1.0", "mmdet3d": "1.4.0"}, "recipes"),
        ({"mmengine": "0.10.4", "torch": "2.5.1+cu124", "setuptools": "80"}, "mmengine==0.10.7"),
        ({"mmengine": "0.10.7", "torch": "2.13.0", "setuptools": "80"}, "runs any code"),
        ({"detectron2": "(a checkout)", "setuptools": "82.0.0"}, "setuptools<82"),
    ],
)
def test_a_known_problem_has_its_remedy(versions, remedy, monkeypatch):
    for name in "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "INBOUNDS_COMPAT":
        monkeypatch.delenv(name, raising=False)
    [(_, found)] = _diagnosis.problems(versions)
    assert remedy in found


def test_an_older_mmdetection_is_told_its_own_mmcv(tmp_path):
    (tmp_path / "mmdet").mkdir()
    limits = "mmcv_minimum_version = '1.3.17'\nmmcv_maximum_version = '1.8.0'"
    (tmp_path / "mmdet/__init__.py").write_text(limits)
    (tmp_path / "mmdet3d").mkdir()
    (tmp_path / "mmdet3d/__init__.py").touch()
    finished = run(sys.executable, "-m", "inbounds", folder=tmp_path)
    assert 'pip uninstall mmcv-lite, and pip install "mmcv>=1.3.17,<=1.8.0"' in finished.stdout


def test_the_report_lists_the_frameworks_without_importing_them(tmp_path):
    (tmp_path / "pcdet").mkdir()
    (tmp_path / "pcdet/__init__.py").write_text("1 / 0")
    finished = run(sys.executable, "-X", "importtime", "-m", "inbounds", folder=tmp_path)
    assert "pcdet (a checkout)" in finished.stdout and "lacks version.py" in finished.stdout
    assert (
        f"mmcv-lite {mmcv.__version__}" in finished.stdout
        and "has no effect" not in finished.stdout
    )
    assert "torch" not in finished.stderr


def test_the_page_of_what_is_covered_is_fresh():
    assert coverage_page.PAGE.read_text() == coverage_page.text(), (
        "run python -m tools.coverage_page"
    )
