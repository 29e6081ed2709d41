"""Points in rotated 3-D boxes.

Turned boxes get points that are nowhere near a side, so that rounding decides nothing.
"""

import functools

import numpy as np

from ..description import Operator, Output
from ..invocation import assert_equal
from ..values import plant


def offsets_of(arguments):
    """Of each point from each box's centre, along the box's own axes."""
    boxes = np.float64(arguments["boxes"])[:, None]
    offset = np.float64(arguments["points"])[:, :, None] - boxes[..., :3]
    turned = (offset[..., 0] + 1j * offset[..., 1]) * np.exp(-1j * boxes[..., 6])
    up = offset[..., 2] - (boxes[..., 5] / 2 if arguments["stands_on_z"] else 0)
    return np.stack([turned.real, turned.imag, up], -1)


def _room(arguments):
    """How far inside its top and bottom, and inside its sides, each point is of each box."""
    room = np.float64(arguments["boxes"])[:, None, :, 3:6] / 2 - abs(offsets_of(arguments))
    return room[..., 2], room[..., :2].min(-1) + arguments["margin"]


def boxed(points, boxes, items=2, seed=0, **options):
    """Everything is in quarters, so points lie on the faces of the boxes that are not turned."""
    rng, shape = np.random.default_rng(seed), (items, boxes)
    headings = rng.uniform(-7, 7, (*shape, 1)) * rng.integers(2, size=(*shape, 1))
    fields = rng.integers(-4, 5, (*shape, 3)) / 4, rng.integers(-1, 7, (*shape, 3)) / 2, headings
    arguments = {"points": np.float32(rng.integers(-6, 7, (items, points, 3)) / 4)}
    arguments["boxes"] = np.float32(np.concatenate(fields, -1))
    arguments |= {"stands_on_z": 0, "margin": 0.0, "quirks": 0} | options
    is_close = (abs(_room(arguments)[1]) < 1e-4) & (arguments["boxes"][:, None, :, 6] != 0)
    arguments["points"][is_close.any(2)] = 9
    return arguments


def _generate(size, rng):
    sizes = rng.permutation([size, rng.integers(12)])
    options = {name: rng.integers(2) for name in ("stands_on_z", "quirks")}
    return boxed(
        *sizes, rng.integers(1, 3), rng.integers(2**32), margin=rng.choice([0, 0.25]), **options
    )


def flags_of(arguments):
    height, sides = _room(arguments)
    return (~(height < 0) if arguments["quirks"] else height >= 0) & (sides > 0)


def _found(arguments):
    flags = flags_of(arguments)
    first = np.where(flags, np.arange(flags.shape[2]), 2**31).min(2, initial=2**31)
    return {"first": np.where(flags.any(2), first, -1), "flags": np.int32(flags), "warnings": 0}


POINTS_IN_BOXES = Operator(
    "points_in_boxes",
    ("points", "boxes"),
    (
        Output("first", lambda it, _: it["points"].shape[:2]),
        Output(
            "flags", lambda it, _: [*it["points"].shape[:2], it["boxes"].shape[1]], dtype=np.int32
        ),
    ),
    functools.partial(boxed, 12, 9, 4),
    generate=_generate,
    spoil=lambda arguments, rng: plant(arguments[rng.choice(["points", "boxes"])], [np.nan], rng),
    reference=_found,
    edges=(32, 256),
    limited=(("points", 0), ("points", 1), ("boxes", 1)),
    compare=assert_equal,
    optional=("first", "flags"),
    repeats=3000,
    routes={"many": functools.partial(boxed, 300, 300)},
)
