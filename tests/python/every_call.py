"""One small call of every function, for any array library."""

import numpy as np

import inbounds
from calls import MODULES

FUNCTIONS = sorted(
    set(filter(str.islower, inbounds.__all__)) - {"preload", "report", "set_threads", "trim"}
)
DIFFERENTIABLE = tuple(name for module in MODULES for name in module.DIFFERENTIABLE)


class Producer:
    """An array of a library that has nothing but DLPack."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def _numpy_calls():
    rng = np.random.default_rng(0)

    def real(*shape):
        return rng.random(shape, np.float32)

    def whole(end, *shape):
        return rng.integers(end, size=shape)

    return {name: call for it in MODULES for name, call in it.calls(real, whole).items()}


def arguments(name, convert=np.asarray):
    """The arguments and keywords for a function, with each array passed through `convert`."""

    def converted(value):
        if isinstance(value, list):
            return list(map(converted, value))
        return convert(value.copy()) if isinstance(value, np.ndarray) else value

    args, kwargs = _numpy_calls()[name]
    return tuple(map(converted, args)), {key: converted(value) for key, value in kwargs.items()}


def arrays_in(results):
    if isinstance(results, inbounds.Grouping):
        return list(vars(results).values())
    return [it for it in results if it is not None] if isinstance(results, tuple) else [results]


def results(name, convert=np.asarray):
    args, kwargs = arguments(name, convert)
    return arrays_in(getattr(inbounds, name)(*args, **kwargs))


def assert_numpys_results(name, actual):
    """`actual` is on the host. Indices are equal, and reals as close as on a GPU."""
    expected = results(name)
    assert [(a.dtype, a.shape) for a in actual] == [(e.dtype, e.shape) for e in expected]
    for ours, numpys in zip(actual, expected):
        np.testing.assert_allclose(ours, numpys, rtol=1e-5, atol=1e-6)
