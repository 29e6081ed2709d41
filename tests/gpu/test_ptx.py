"""The embedded PTX, which is what a GPU newer than the library runs."""

import re

from harness.process import run_python

EVERY_CASE = """
from harness.backends import Device
from harness.invocation import run
from rig.cases import cases_of

print(report())
with Device() as device:
    for operator in OPERATORS:
        for name, make_arguments in cases_of(operator).items():
            print(operator.name, name)
            run(device, operator, make_arguments())
"""


def test_every_operator_is_right_when_the_driver_compiles_it():
    process = run_python(EVERY_CASE, CUDA_FORCE_PTX_JIT="1")
    assert process.returncode == 0, process.stdout + process.stderr
    assert re.search(r"device 0: .* runs compute_\d+ PTX", process.stdout), process.stdout
