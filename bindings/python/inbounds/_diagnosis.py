"""The frameworks in this environment, and what is known to be wrong with them.

It reads only their metadata. Importing them would be slow, and is often what fails.
"""

from __future__ import annotations

import os
import re
import site
from importlib import metadata
from typing import Iterator, Mapping

_FRAMEWORKS = """
    torchvision mmengine mmcv mmcv-full mmcv-lite mmdet mmdet3d mmrotate pcdet detectron2
    maskrcnn-benchmark spconv transformers ultralytics groundingdino onnx onnxscript
""".split()
_MMCVS = "mmcv", "mmcv-full", "mmcv-lite"
_STARTUP_FILE = "inbounds_compat.pth"


def installed() -> dict[str, str]:
    """The version of each distribution. Builds of spconv for a CUDA release count as spconv."""
    found: dict[str, str] = {}
    for each in metadata.distributions():
        name = re.sub(r"[-_.]+", "-", each.metadata["Name"] or "").lower()
        found.setdefault(re.sub(r"^spconv-cu\d+$", "spconv", name), each.version)
    return found


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", re.split(r"[^\d.]", version)[0])))


def _torch_for_torchvision() -> str:
    pins = (re.match(r"torch ?\(?==([\d.]+)", it) for it in metadata.requires("torchvision") or ())
    return next((pin[1] for pin in pins if pin), "")


def problems(versions: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each with its remedy."""

    def has(name: str, least: tuple[int, ...] = (), below: tuple[int, ...] = (10**9,)) -> bool:
        return name in versions and least <= _release(versions[name]) < below

    mmcvs, models = [it for it in _MMCVS if has(it)], [it for it in ("mmdet", "mmdet3d") if has(it)]
    if models and not mmcvs:
        yield f"{models[0]} needs mmcv's Python code", 'pip install "inbounds[mmdet]"'
    if len(mmcvs) > 1:
        yield (
            f"{' and '.join(mmcvs)} write to the same folder",
            f"pip uninstall {' '.join(mmcvs)}, and install one of them again",
        )
    if (has("mmdet", (), (3, 3, 1)) or has("mmdet3d", (), (1, 4, 1))) and any(
        has(it, (2, 2)) for it in mmcvs
    ):
        yield f"{models[0]} refuses mmcv 2.2", f"pip install {mmcvs[0]}==2.1.0"
    if has("mmengine", (), (0, 10, 6)) and has("torch", (2, 5)):
        yield "mmengine registers Adafactor twice, and fails", "pip install mmengine==0.10.7"
    if has("mmengine", (), (0, 11)):
        if has("torch", (2, 6)) and not os.environ.get("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"):
            yield (
                "PyTorch refuses to load mmengine's checkpoints",
                "set TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1, but only for files that you trust: "
                "loading one then runs any code in its pickle",
            )
        if not has("setuptools", (), (82,)):
            yield (
                "mmengine needs pkg_resources to find a package's configurations",
                'pip install "setuptools<82"',
            )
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
