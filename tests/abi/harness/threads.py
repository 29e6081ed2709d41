"""Calls that race."""

import threading
from concurrent.futures import ThreadPoolExecutor

from .backends import open_backend
from .invocation import Invocation, assert_same


def race(operator, cases, repeats):
    """Gives each (arguments, expected) a thread and a stream, on which it repeats its call."""
    start = threading.Barrier(len(cases), timeout=600)

    def work(case):
        arguments, expected = case
        try:
            with open_backend() as backend, Invocation(backend, operator, arguments) as invocation:
                start.wait()
                for _ in range(repeats):
                    invocation.reset()
                    assert_same(invocation.run(), expected)
        except threading.BrokenBarrierError:
            # The thread that broke the barrier has the error to report.
            return False
        except BaseException:
            start.abort()
            raise
        return True

    with ThreadPoolExecutor(len(cases)) as pool:
        assert all(list(pool.map(work, cases)))
