"""The operator that copies and converts tensors."""

import numpy as np
from ml_dtypes import bfloat16

from ..description import Operator, Output
from ..mirror import OUTPUT_POISON
from ..values import HUGE, NOT_FINITE, perhaps, plant

INTEGERS = (np.uint8, np.int8, np.uint16, np.int16, np.int32, np.int64)
DTYPES = (*INTEGERS, np.float16, bfloat16, np.float32, np.float64)


def quarters(shape, dtype, rng=0):
    """Exact in the arithmetic of the tests, with ties, and beyond the small integer types."""
    values = np.random.default_rng(rng).integers(-1200, 1200, shape)
    return (values if dtype in INTEGERS else values / 4).astype(dtype)


def convert_arguments(source, dtype=None, mask=None, scaling=None):
    """`like` gives the dtype of the output."""
    arguments = {"source": source, "mask": mask, "like": np.empty(0, dtype or source.dtype)}
    if scaling:
        arguments |= {"is_scaled": 1, "scale": scaling[0], "shift": scaling[1]}
    return arguments


def _any_arguments(size, rng):
    shape = rng.permutation([size, *rng.choice([1, 2, 3, 8], rng.integers(4))]).tolist()
    source = quarters(shape, DTYPES[rng.integers(len(DTYPES))], rng)
    if rng.random() < 0.4:
        return convert_arguments(source)
    mask = perhaps(rng.integers(3, size=shape, dtype=np.uint8), rng)
    scaling = (rng.integers(-999, 999, 2) / 8).tolist() if rng.random() < 0.5 else None
    return convert_arguments(source, DTYPES[rng.integers(len(DTYPES))], mask, scaling)


def _spoil(arguments, rng):
    arguments["source"] = np.float32(arguments["source"])
    plant(arguments["source"], (*NOT_FINITE, *HUGE), rng)


def _saturated(numbers, dtype):
    limits = np.iinfo(dtype)
    whole = np.rint(np.nan_to_num(numbers, posinf=1e30, neginf=-1e30))
    inside = np.where(whole >= limits.max, 0, np.maximum(whole, limits.min)).astype(dtype)
    return np.where(whole >= limits.max, dtype.type(limits.max), inside)


def _result(arguments):
    values, dtype = arguments["source"], arguments["like"].dtype
    if arguments.get("is_scaled"):
        values = np.float64(values) * arguments["scale"] + arguments["shift"]
    if values.dtype != dtype and dtype.kind in "iu":
        values = _saturated(np.float64(values), dtype)
    elif values.dtype != dtype:
        values = np.float64(values).astype(np.float32 if dtype.itemsize == 2 else dtype)
    values = values.astype(dtype)
    if arguments["mask"] is not None:
        poison = np.full(dtype.itemsize, OUTPUT_POISON, np.uint8).view(dtype)[0]
        values = np.where(arguments["mask"], values, poison)
    return {"out": values, "warnings": 0}


def _example():
    mask = np.uint8(np.arange(42).reshape(7, 6) % 5)
    return convert_arguments(quarters((7, 6), np.float32), np.uint8, mask, (2.0, 0.5))


CONVERT = Operator(
    "convert",
    ("source", "mask"),
    (Output("out", lambda given, _: given["source"].shape, "like"),),
    _example,
    generate=_any_arguments,
    spoil=_spoil,
    reference=_result,
    edges=(8, 256),
    limited=(("source", 0), ("source", 1), ("out", 0), ("out", 1)),
    optional=("mask",),
    of_any_dtype=("source", "out"),
    routes={"words": lambda: convert_arguments(quarters((200, 300, 3), np.uint8))},
)
