"""Every operator gives the CPU's bits on each kind of GPU, with its limits and its branches."""

import sys

import numpy as np
import pytest

from harness.backends import Device
from harness.invocation import run
from harness.library import report
from harness.operators import OPERATORS
from harness.process import in_fresh_process

pytestmark = pytest.mark.backends("sim")

# Most cooperative launches have a block for every 32 items, up to one a multiprocessor. Large grids
# are slow to simulate, so only the smallest card and the largest are filled.
PROFILES = {
    "gtx1080": ("6.1, 20 multiprocessors", 32 * 20),
    "t4": ("7.5, 40 multiprocessors", 200),
    "rtx4090": ("8.9, 128 multiprocessors", 200),
    "rtxpro6000": ("12.0, 188 multiprocessors", 32 * 188),
}


def run_every_operator(description, size):
    assert f"compute capability {description}" in report()
    with Device() as device:
        for operator in OPERATORS:
            print(operator.name, file=sys.stderr)
            run(device, operator, operator.example())
            run(device, operator, operator.generate(size, np.random.default_rng(0)))
            # Operators without scratch are quick, and they choose their tiles by the device.
            if not operator.has_query:
                for make_arguments in operator.routes.values():
                    run(device, operator, make_arguments())


@pytest.mark.parametrize("profile", PROFILES)
def test_every_operator(profile):
    in_fresh_process(run_every_operator, *PROFILES[profile], INBOUNDS_SIM_GPU=profile)
