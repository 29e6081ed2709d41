"""A fresh interpreter, for what can only happen once in a process."""

import os
import subprocess
import sys

PREAMBLE = """
from harness.invocation import run_on_cpu
from harness.library import *
from harness.operators import OPERATORS

def run_every_operator_on_the_cpu():
    for operator in OPERATORS:
        run_on_cpu(operator, operator.example())
"""


def run_python(code, **environment):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    command = [sys.executable, "-c", PREAMBLE + code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
