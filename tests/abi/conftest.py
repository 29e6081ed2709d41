"""Chooses the backend and the tests that apply to it. `harness/__init__.py` lists the settings."""

import functools
import gc
import os
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "benches"))
pytest.register_assert_rewrite("harness")

from harness import backends, invocation  # noqa: E402

DATA_VARIABLE = "INBOUNDS_TEST_DATA"
FOLDER = f"{Path(__file__).parent}/"


def pytest_configure(config):
    config.addinivalue_line("markers", "backends(*names): applies only to these of cpu, sim, gpu")


def applies(item):
    if not str(item.path).startswith(FOLDER):
        return True
    if "data" in item.fixturenames and not os.environ.get(DATA_VARIABLE):
        return False
    return all(backends.NAME in marker.args for marker in item.iter_markers("backends"))


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


def pytest_collection_finish():
    # The garbage collector would otherwise walk through every collected test again and again.
    gc.freeze()


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"backend: {backends.NAME}")
    if not os.environ.get(DATA_VARIABLE):
        note = f"{DATA_VARIABLE} is not set, so the known-answer tests were left out"
        terminalreporter.write_line(note, yellow=True)


@pytest.fixture
def backend():
    with backends.open_backend() as opened:
        yield opened


@pytest.fixture
def run(backend, request):
    """`invocation.run` on the backend. The test's name picks one of the equivalent ways to call,
    so that the suite covers them all without repeating every test."""
    choice = zlib.crc32(request.node.name.encode())
    return functools.partial(
        invocation.run,
        backend,
        count_on_host=bool(choice & 1),
        index=(np.int32, np.int64)[choice >> 1 & 1],
        scratch=(None, 0x00, 0x80, 0xFF)[choice >> 2 & 3],
    )


@pytest.fixture
def data():
    return Path(os.environ[DATA_VARIABLE])
