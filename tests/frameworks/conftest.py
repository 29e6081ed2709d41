"""The frameworks, on our operators. These tests patch torchvision, so they run on their own."""

import os
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
import torch

import inbounds.compat
from inbounds.compat import _hooks, _upstream

inbounds.compat.install()


@pytest.fixture(params=["cpu"] + ["cuda"] * torch.cuda.is_available())
def device(request):
    torch.manual_seed(0)
    return request.param


@pytest.fixture(params=["cpu", "gpu"])
def kernel(request, device, monkeypatch):
    """Whose answers are due: those of upstream's CPU kernels, or of its GPU kernels.

    The library gives the same on both devices, so the GPU's rules are also tested on the CPU.
    """
    if (device == "cuda") != (request.param == "gpu"):
        monkeypatch.setattr(_upstream, "is_on_gpu", lambda _: request.param == "gpu")
    return request.param


def folder_in(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data():
    return folder_in("INBOUNDS_TEST_DATA")


@pytest.fixture(scope="session")
def spconv_wheel():
    """The folder into which `spconv-wheel.txt` was installed."""
    return folder_in("INBOUNDS_TEST_SPCONV")


@pytest.fixture
def extension(monkeypatch):
    """Makes our module of a name, for a release of its package, with or without a real one."""

    def make(name, version=None, real=None):
        package = name.split(".")[0]
        if version is not None:
            monkeypatch.setitem(sys.modules, package, SimpleNamespace(__version__=version))

        def load_real():
            if real is None:
                raise ImportError("it is not installed")
            return real

        module = ModuleType(name)
        _hooks._replace(module, load_real)
        return module

    return make


@pytest.fixture(params=["wrapper", "extension"])
def apply(request):
    """One of mmcv's wrappers as we replace it, or as it was, when it calls the extension."""

    def of(function):
        if request.param == "wrapper":
            return function
        if not hasattr(function, "__self__"):
            return function.__wrapped__
        return type("Own", (function.__self__,), {}).apply

    return of
