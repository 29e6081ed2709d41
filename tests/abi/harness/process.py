"""A fresh interpreter or a forked child, for what can only happen once in a process."""

import os
import pickle
import signal
import subprocess
import sys
import traceback
from pathlib import Path

CHILD_SECONDS = 300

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


def in_fresh_process(function, *arguments, **environment):
    """Runs a test module's function, which must not fail. Arguments travel as their `repr`."""
    module = Path(function.__code__.co_filename).stem
    outcome = run_python(
        f"import {module}\n{module}.{function.__name__}(*{arguments!r})", **environment
    )
    assert outcome.returncode == 0, outcome.stderr


def in_forked_child(function, *arguments):
    """Returns what the function does. Fails if the child fails, dies or hangs."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(CHILD_SECONDS)
            with open(writer, "wb") as pipe:
                pickle.dump(function(*arguments), pipe)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader, "rb") as pipe:
        result = pipe.read()
    status = os.waitpid(child, 0)[1]
    assert status == 0, f"the child ended with wait status {status}, given {arguments!s:.200}"
    return pickle.loads(result)
