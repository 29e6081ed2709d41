"""Pieces of random arguments, and hostile values to plant in them."""

import numpy as np
from ml_dtypes import bfloat16

from .library import lib

REALS = (np.float32, np.float64, np.float16, bfloat16)
NOT_FINITE = (np.nan, np.inf, -np.inf)
HUGE = (3.4e38, -3.4e38, 1e20, -5e9, 2.0**31)


@np.errstate(over="ignore")
def plant(values, choices, rng):
    """Changes a few entries or many, and at least one."""
    if values is None or values.size == 0:
        return
    count = 1 + int(values.size * rng.choice([0.002, 0.05, 0.4]))
    values.flat[rng.integers(0, values.size, count)] = rng.choice(
        np.array(choices, values.dtype), count
    )


def plant_floats(values, rng):
    # Huge values alone must raise no warning.
    plant(values, HUGE + NOT_FINITE if rng.random() < 0.8 else HUGE, rng)


def plant_integers(values, rng):
    if values is not None:
        limits = np.iinfo(values.dtype)
        # The last is 1 in its low half.
        plant(values, (-1, limits.min, limits.max, 2 ** (limits.bits // 2) + 1), rng)


def indices(values, rng):
    return values.astype((np.int32, np.int64)[rng.integers(2)])


def perhaps(values, rng):
    return values if rng.random() < 0.6 else None


def warning_unless_finite(values):
    return 0 if np.isfinite(values).all() else lib.INB_WARN_NOT_FINITE


def perhaps_wide(arguments, rng, *names):
    """The f64 fields of these options, or none of them."""
    return {f"{name}_f64": arguments[name] for name in names} if rng.random() < 0.5 else {}


@np.errstate(over="ignore")
def widest(arguments, name):
    """The value of an option that has an f32 and an f64 field."""
    wide = arguments.get(f"{name}_f64", 0)
    return wide if np.any(wide) else np.float64(np.float32(arguments[name]))


def with_widest(arguments, *names):
    """The arguments as a reference takes them, with one value for each of these options."""
    others = {name: value for name, value in arguments.items() if not name.endswith("_f64")}
    return others | {name: widest(arguments, name) for name in names}
