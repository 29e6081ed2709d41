"""CARAFE and its gradients."""

import functools

import numpy as np
from ml_dtypes import bfloat16

from references import carafe as reference

from ..description import Operator, Output
from ..values import NOT_FINITE, REALS, plant
from .roi_align import Bounded, assert_within_bound


def reassembling(shape, side=5, scale=2, groups=1, dtype=np.float32, seed=0):
    """For both passes."""
    rng, (images, channels, height, width) = np.random.default_rng(seed), shape
    large = scale * height, scale * width
    shapes = {
        "input": shape,
        "masks": (images, groups * side * side, *large),
        "grad_out": (images, channels, *large),
    }
    tensors = {name: rng.normal(size=it).astype(dtype) for name, it in shapes.items()}
    return tensors | {"kernel_size": side}


def _generate(size, rng):
    """`size` is the number of rows, columns, or channels of a group."""
    lengths = rng.integers(1, 6, 3)
    lengths[rng.integers(3)] = size
    side, scale = (5, 2) if rng.random() < 0.6 else (rng.choice([1, 3, 7]), rng.integers(1, 4))
    images, groups = rng.integers(1, 3, 2) if size < 70 else (1, 1)
    shape, dtype = (images, groups * lengths[0], *lengths[1:]), REALS[rng.choice([0, 0, 1, 2, 3])]
    return reassembling(shape, int(side), scale, groups, dtype, rng.integers(2**32))


def _spoil(arguments, rng):
    plant(arguments[rng.choice(["input", "masks", "grad_out"])], NOT_FINITE[:1], rng)


def _out_shape(arguments, _=None):
    return [*arguments["input"].shape[:2], *arguments["masks"].shape[2:]]


def _result(outputs, arguments):
    """A chain of n fused products is within n roundings of the sum of their sizes."""
    tensors = [
        arguments.get(it, np.zeros(_out_shape(arguments))) for it in ("input", "masks", "grad_out")
    ]
    exact, sizes, terms = (
        reference.carafe(*map(change, tensors), arguments["kernel_size"])
        for change in (np.asarray, abs, np.ones_like)
    )
    rounding = 2.0 ** (-52 if tensors[0].itemsize == 8 else -24)
    names = [it.name for it in outputs]
    bounded = {it: Bounded.of(exact[it], rounding * terms[it] * sizes[it]) for it in names}
    return bounded | {"warnings": 0}


def _operator(name, inputs, outputs, **more):
    shape = 2, 6, 7, 35
    return Operator(
        name,
        inputs,
        outputs,
        functools.partial(reassembling, (4, 4, 2, 3), 3),
        generate=_generate,
        spoil=_spoil,
        reference=functools.partial(_result, outputs),
        # A patch's rows and columns, and a block's channels.
        edges=(4, 32, 64),
        limited=tuple(("input", axis) for axis in range(4)),
        compare=assert_within_bound,
        options_of="carafe",
        repeats=3000,
        routes={
            "f32": functools.partial(reassembling, shape, groups=2),
            "half": functools.partial(reassembling, shape, dtype=bfloat16),
            "plain": functools.partial(reassembling, shape, 3, 3),
        },
        **more,
    )


GRADIENTS = tuple(
    Output(f"grad_{name}", lambda arguments, _, name=name: arguments[name].shape, "input")
    for name in ("input", "masks")
)
CARAFE = _operator("carafe", ("input", "masks"), (Output("out", _out_shape, "input"),))
CARAFE_BACKWARD = _operator(
    "carafe_backward",
    ("input", "masks", "grad_out"),
    GRADIENTS,
    optional=tuple(it.name for it in GRADIENTS),
)
