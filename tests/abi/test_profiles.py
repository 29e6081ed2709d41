"""Every operator gives the CPU's bits on each kind of GPU, with its limits and its branches."""

import sys

import numpy as np
import pytest

from harness.backends import Device
from harness.invocation import run
from harness.library import report
from harness.operators import OPERATORS
from harness.operators.image import RESIZE, method, noise
from harness.operators.warp import REMAP, WARP
from harness.process import in_fresh_process
from harness.simulator import Simulator

pytestmark = pytest.mark.backends("sim")

# Most grids have a block for every 32 items, up to one a multiprocessor. Large grids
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


def fill_each_pool():
    """The windows grow until they need a kernel's whole pool, and then another kernel."""
    with Device() as device:
        for dtype in np.uint8, np.float32:
            image = noise((150, 1300, 4), dtype)
            for how in method(), method("cubic"), method("linear", "pillow"):
                for ratio in 1.1, 2.3, 5, 9, 12, 15, 18, 21, 24, 40:
                    size = int(150 / ratio), int(1300 / ratio)
                    run(device, RESIZE, {"image": image, "out_size": size} | how)


@pytest.mark.parametrize("profile", ["t4", "rtx4090"])
def test_tiles_fit_a_smaller_pool(profile):
    in_fresh_process(fill_each_pool, INBOUNDS_SIM_GPU=profile)


def check_resident_blocks(least):
    staged = [(RESIZE, route) for route in ("two_taps", "four_taps", "wide", "general")]
    with Device() as device:
        for operator, route in [*staged, (WARP, "tiled"), (REMAP, "tiled")]:
            run(device, operator, operator.routes[route]())
            assert Simulator().driver.inb_sim_resident_blocks() >= least, (operator.name, route)
        for route in "six_taps", "eight_taps":
            run(device, RESIZE, RESIZE.routes[route]())
            assert Simulator().driver.inb_sim_resident_blocks() >= 2, route


@pytest.mark.parametrize(
    ("profile", "least"), [("t4", 2), ("gtx1080", 3), ("rtx4090", 3), ("rtxpro6000", 3)]
)
def test_image_kernels_share_a_multiprocessor(profile, least):
    in_fresh_process(check_resident_blocks, least, INBOUNDS_SIM_GPU=profile)
