"""The frameworks in this environment, and what is known to be wrong with them.

It imports none of them, which would be slow, and is often what fails.
"""

from __future__ import annotations

import importlib.util
import os
import re
import site
from importlib import metadata
from pathlib import Path
from typing import Iterator, Mapping

from . import _switch

_FRAMEWORKS = """
    torchvision mmengine mmcv mmcv-full mmcv-lite mmdet mmdet3d mmrotate pcdet detectron2
    maskrcnn-benchmark spconv transformers ultralytics groundingdino onnx onnxscript
""".split()
_MMCVS = "mmcv", "mmcv-full", "mmcv-lite"
# These are often used from a checkout, as their setup compiles.
_CHECKOUTS = "pcdet", "detectron2", "maskrcnn_benchmark", "mmdet", "mmdet3d"
# What mmdetection3d imports, beside mmdetection's own needs.
_OF_MMDET3D = """
    cachetools fire lyft-dataset-sdk numba nuscenes-devkit pandas plyfile pyquaternion scikit-image
    scikit-learn trimesh
""".split()
_STARTUP_FILE = "inbounds_compat.pth"


def installed() -> dict[str, str]:
    """The version of each distribution. Builds of spconv for a CUDA release count as spconv."""
    found: dict[str, str] = {}
    for each in metadata.distributions():
        name = re.sub(r"[-_.]+", "-", each.metadata["Name"] or "").lower()
        found.setdefault(re.sub(r"^spconv-cu\d+$", "spconv", name), each.version)
    for name in _CHECKOUTS:
        if _folder_of(name):
            found.setdefault(name.replace("_", "-"), "(a checkout)")
    return found


def _folder_of(package: str) -> str:
    spec = importlib.util.find_spec(package)
    return os.path.dirname(spec.origin) if spec and spec.origin else ""


def _release(version: str) -> tuple[int, ...]:
    """A checkout has none, and so counts as older than any."""
    return tuple(map(int, re.findall(r"\d+", re.split(r"[^\d.]", version)[0])))


def _torch_for_torchvision() -> str:
    pins = (re.match(r"torch ?\(?==([\d.]+)", it) for it in metadata.requires("torchvision") or ())
    return next((pin[1] for pin in pins if pin), "")


def _wrong_mmcv(model: str, mmcvs: Mapping[str, str]) -> tuple[str, str] | None:
    """By the limits that the package checks as it is imported."""
    folder = _folder_of(model)
    source = Path(folder, "__init__.py").read_text(errors="replace") if folder else ""
    limits = re.findall(r"mmcv_m(?:in|ax)imum_version = .([\w.]+)", source)
    if len(limits) != 2:
        return None if mmcvs else (f"{model} needs mmcv", "install the one that it requires")
    least, most = map(_release, limits)
    # From 2.0 on, the greatest is left out, and the build with nothing compiled has its own name.
    package, up_to = ("mmcv-lite", "<") if least >= (2,) else ("mmcv", "<=")
    remedy = f'pip install "{package}>={limits[0]},{up_to}{limits[1]}"'
    for name, version in mmcvs.items():
        if not least <= _release(version) <= most or (up_to, _release(version)) == ("<", most):
            return f"{model} refuses {name} {version}", f"pip uninstall {name}, and {remedy}"
    return None if mmcvs else (f"{model} needs mmcv's Python code", remedy)


def problems(versions: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each with its remedy."""

    def has(name: str, least: tuple[int, ...] = (), below: tuple[int, ...] = (10**9,)) -> bool:
        return name in versions and least <= _release(versions[name]) < below

    mmcvs = [it for it in _MMCVS if has(it)]
    for model in filter(has, ("mmdet3d", "mmdet")):
        if problem := _wrong_mmcv(model, {it: versions[it] for it in mmcvs}):
            yield problem
            break
    if mmcvs == ["mmcv-lite"] and not _switch.is_on():
        yield "mmcv-lite has no mmcv._ext, so mmcv.ops cannot be imported", "set INBOUNDS_COMPAT=1"
    if has("mmdet3d", (1, 1)) and (absent := " ".join(it for it in _OF_MMDET3D if not has(it))):
        yield f"mmdet3d lacks {absent}", "install them as docs/recipes.md does"
    if len(mmcvs) > 1:
        yield (
            f"{' and '.join(mmcvs)} write to the same folder",
            f"pip uninstall {' '.join(mmcvs)}, and install one of them again",
        )
    if has("mmengine", (), (0, 10, 6)) and has("torch", (2, 5)):
        yield "mmengine registers Adafactor twice, and fails", "pip install mmengine==0.10.7"
    old_engine = ["mmengine"] * has("mmengine", (), (0, 11))
    pickling = " and ".join(old_engine + ["OpenPCDet"] * has("pcdet"))
    if pickling and has("torch", (2, 6)) and not os.environ.get("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"):
        yield (
            f"PyTorch refuses to load the checkpoints of {pickling}",
            "set TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1, but only for files that you trust: "
            "loading one then runs any code in its pickle",
        )
    finding = " and ".join(old_engine + ["detectron2"] * has("detectron2"))
    if finding and not has("setuptools", (), (82,)):
        yield f"pkg_resources is missing, for {finding}", 'pip install "setuptools<82"'
    if has("pcdet") and not os.path.exists(os.path.join(_folder_of("pcdet"), "version.py")):
        yield "OpenPCDet lacks version.py", "write it as docs/recipes.md does"
    if has("torchvision") and has("torch"):
        wanted = _torch_for_torchvision()
        if wanted and _release(wanted)[:2] != _release(versions["torch"])[:2]:
            yield f"this torchvision was built for PyTorch {wanted}", f"pip install torch=={wanted}"
    if has("maskrcnn-benchmark") and has("numpy", (1, 24)):
        yield "maskrcnn-benchmark uses numpy.float", "run `numpy.float = float` before importing it"
    if has("onnx") and has("torch", (2, 9)) and not has("onnxscript"):
        yield "torch.onnx.export needs ONNX Script", "pip install onnxscript"


def _startup_problems() -> Iterator[tuple[str, str]]:
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    if not any(os.path.exists(os.path.join(folder, _STARTUP_FILE)) for folder in folders):
        yield (
            f"INBOUNDS_COMPAT has no effect, as {_STARTUP_FILE} is not in site-packages",
            "install inbounds with pip, without --target or --editable",
        )


def lines(versions: Mapping[str, str]) -> Iterator[str]:
    found = [f"{name} {versions[name]}" for name in _FRAMEWORKS if name in versions]
    yield f"Frameworks: {', '.join(found) or 'none'}"
    yield f"INBOUNDS_COMPAT: {os.environ.get('INBOUNDS_COMPAT') or 'not set'}"
    known = [*problems(versions), *_startup_problems()]
    yield f"Known problems: {len(known) or 'none'}"
    yield from (f"- {problem}.\n  Remedy: {remedy}" for problem, remedy in known)
