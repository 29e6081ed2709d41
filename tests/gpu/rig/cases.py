"""Inputs that take each operator down all of its routes, and new data of the same shapes."""

import functools

import numpy as np
import pytest
import workloads

from harness.invocation import run_on_cpu
from harness.library import lib
from harness.operators import OPERATORS

# Above every switch between algorithms, and enough for a block on each multiprocessor.
LARGE = 20_000


def _per_item(operator, arguments):
    """The inputs that have a row for each row of the first."""
    present = [name for name in operator.inputs if arguments.get(name) is not None]
    return [name for name in present if len(arguments[name]) == len(arguments[present[0]])]


def _repeated(operator):
    """The example many times over: heaps of duplicate boxes, and crowded cells and voxels."""
    arguments = operator.example()
    for name in _per_item(operator, arguments):
        arguments[name] = arguments[name].take(np.arange(LARGE), axis=0, mode="wrap")
    return arguments


def _boxes(boxes, scores, groups=None):
    return {"boxes": boxes, "scores": scores, "groups": groups, "iou_threshold": 0.5}


def _image(dtype):
    image = np.random.default_rng(0).integers(0, 256, (200, 300, 3)).astype(dtype)
    return {"image": image, "interpolation": lib.INB_LINEAR, "out_size": (270, 410)}


def _sparse_voxels():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(LARGE, 5)).astype(np.float32)
    # Keys of more than one word.
    coords = rng.integers(-1, 30, (LARGE, 3)) << 20
    return {"features": features, "coords": coords, "reduce": lib.INB_SUM}


def _room():
    xyz, labels, scenes = workloads.shifted_room(LARGE, scenes=2)
    tables = {"class_sizes": workloads.CLASS_SIZES, "class_radii": workloads.CLASS_RADII}
    tables = {name: np.float32(values) for name, values in tables.items()}
    return {"xyz": xyz, "labels": labels, "scenes": scenes, "radius": 0.03, **tables}


def _blobs():
    return {"xyz": workloads.hard_clouds(LARGE)["blobs_out_of_reach"], "radius": 0.03}


_OTHER_ROUTES = {
    "nms": {
        "all_pairs": lambda: _boxes(*workloads.detections(3000, classes=3)),
        "sparse": lambda: _boxes(*workloads.scattered(LARGE)),
        "chain": lambda: _boxes(*workloads.chain(LARGE)),
    },
    "scatter": {"sparse": _sparse_voxels},
    "cluster": {"room": _room, "blobs": _blobs},
    "aggregate": {"room": _room},
    "resize": {"tiled": lambda: _image(np.uint8), "float": lambda: _image(np.float32)},
}


def cases_of(operator):
    """Functions that make arguments, by name. The first is small and the others are large."""
    generic = {"small": operator.example, "repeated": functools.partial(_repeated, operator)}
    return generic | _OTHER_ROUTES.get(operator.name, {})


def each_case(operators=OPERATORS):
    cases = [
        pytest.param(operator, make, id=f"{operator.name}-{name}")
        for operator in operators
        for name, make in cases_of(operator).items()
    ]
    return pytest.mark.parametrize(("operator", "make_arguments"), cases)


def shuffled(operator, arguments, seed):
    rng = np.random.default_rng(seed)
    return arguments | {
        name: rng.permutation(arguments[name]) for name in _per_item(operator, arguments)
    }


def old_and_new(operator, arguments):
    """Two (arguments, expected) pairs. The answer to one cannot pass for that to the other."""
    others = shuffled(operator, arguments, seed=1)
    old, new = run_on_cpu(operator, others), run_on_cpu(operator, arguments)
    assert any(not np.array_equal(old[name], new[name]) for name in new), "the answers are equal"
    return (others, old), (arguments, new)


def set_inputs(invocation, arguments):
    """Changes the values that the invocation's next `reset` uploads."""
    for name in invocation.operator.inputs:
        if mirror := invocation.mirrors.get(name):
            mirror.elements(mirror.initial)[...] = arguments[name]
