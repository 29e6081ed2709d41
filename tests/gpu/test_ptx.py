"""The embedded PTX, which is what a GPU newer than the library runs."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

from harness.operators import OPERATORS
from harness.process import run_python

EVERY_CASE = """
from harness.backends import Device
from harness.invocation import run
from harness.operators import BY_NAME
from rig.cases import cases_of

operator = BY_NAME[{name!r}]
with Device() as device:
    for name, make_arguments in cases_of(operator).items():
        print(operator.name, name)
        run(device, operator, make_arguments())
"""
# Each process has a context of its own on the GPU.
MOST_PROCESSES = 12


def test_every_operator_is_right_when_the_driver_compiles_it(tmp_path):
    def output_of(code):
        process = run_python(code, CUDA_FORCE_PTX_JIT="1", CUDA_CACHE_PATH=str(tmp_path))
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    # One process would compile for minutes. Several share their results through the driver's cache.
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_PROCESSES)) as threads:
        list(threads.map(output_of, (EVERY_CASE.format(name=it.name) for it in OPERATORS)))
    report = output_of("print(report())")
    assert re.search(r"device 0: .* runs compute_\d+ PTX", report), report
