"""Puts our layers into a real spconv, so that all its other names stay as they are."""

from __future__ import annotations

import importlib
from importlib.machinery import PathFinder
from types import ModuleType

from . import _spconv1, _spconv2
from ._stand_ins import asked_spconv, is_stand_in
from ._upstream import is_older


def _patch_spconv(spconv: ModuleType) -> None:
    if PathFinder.find_spec("pytorch", spconv.__path__) is None:
        _spconv1.patch_classes(spconv.SparseConvTensor, spconv.modules, spconv.conv, spconv.pool)
        return
    layers = importlib.import_module("spconv.pytorch")
    # Before 2.2, the layout of a weight depends on the device and the environment.
    if not is_older("spconv", (2, 2)):
        _spconv2.patch_classes(layers)


def _patch_mmdet3d(module: ModuleType) -> None:
    """mmdetection3d prefers any spconv 2 to mmcv's layers, whose weights have another layout.

    A program that ran on a compiled mmcv must not change layers because a stand-in has appeared.
    """
    mmcv = importlib.import_module("mmcv")
    is_compiled = PathFinder.find_spec("_ext", mmcv.__path__) is not None
    if is_compiled and not asked_spconv() and is_stand_in(importlib.import_module("spconv")):
        vars(module)["register_spconv2"] = lambda: False


def patch(module: ModuleType) -> None:
    if module.__name__ != "spconv":
        _patch_mmdet3d(module)
    elif not is_stand_in(module):
        _patch_spconv(module)
