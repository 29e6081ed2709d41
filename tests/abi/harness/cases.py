"""For each operator: random arguments, hostile values to plant in them, and the right result."""

import numpy as np
import workloads

from references import clusters, voxels
from references.nms import nms
from references.resize import resize

from .library import lib

NOT_FINITE = (np.nan, np.inf, -np.inf)
HUGE = (3.4e38, -3.4e38, 1e20, -5e9, 2.0**31)
RADIUS = 0.03


def _plant(values, choices, rng):
    """Changes a few entries or many, and at least one."""
    if values is None or values.size == 0:
        return
    count = 1 + int(values.size * rng.choice([0.002, 0.05, 0.4]))
    values.flat[rng.integers(0, values.size, count)] = rng.choice(
        np.array(choices, values.dtype), count
    )


def _plant_floats(values, rng):
    # Huge values alone must raise no warning.
    _plant(values, HUGE + NOT_FINITE if rng.random() < 0.8 else HUGE, rng)


def _plant_integers(values, rng):
    if values is not None:
        limits = np.iinfo(values.dtype)
        # The last is 1 in its low half.
        _plant(values, (-1, limits.min, limits.max, 2 ** (limits.bits // 2) + 1), rng)


def _indices(values, rng):
    return values.astype((np.int32, np.int64)[rng.integers(2)])


def _perhaps(values, rng):
    return values if rng.random() < 0.6 else None


def _warning_unless_finite(values):
    return 0 if np.isfinite(values).all() else lib.INB_WARN_NOT_FINITE


def nms_arguments(size, rng):
    boxes, scores, groups = workloads.detections(size, classes=3, seed=rng.integers(2**32))
    return {
        "boxes": boxes,
        # Few digits make ties.
        "scores": scores.round(rng.choice([1, 7])),
        "groups": _perhaps(_indices(groups, rng), rng),
        "iou_threshold": float(rng.choice([0, 0.3, 0.5, 0.7])),
    }


def spoil_nms(arguments, rng):
    _plant_floats(arguments["boxes"], rng)
    _plant_floats(arguments["scores"], rng)
    _plant_integers(arguments["groups"], rng)


def nms_result(arguments):
    warnings = _warning_unless_finite(arguments["boxes"])
    if np.isnan(arguments["scores"]).any():
        warnings |= lib.INB_WARN_NOT_FINITE
    return {"keep": nms(**arguments), "warnings": warnings}


def voxel_coords_arguments(size, rng):
    points = workloads.lidar(size, rng.integers(3, 7), rng.integers(2**32))
    voxel_size, point_range = (workloads.PILLARS, workloads.FINE_VOXELS)[rng.integers(2)][:2]
    return {"points": points, "voxel_size": voxel_size, "point_range": point_range}


def spoil_voxel_coords(arguments, rng):
    _plant_floats(arguments["points"], rng)


def voxel_coords_result(arguments):
    warnings = _warning_unless_finite(arguments["points"][:, :3])
    return {"coords": voxels.voxel_coords(**arguments), "warnings": warnings}


_REDUCTIONS = {lib.INB_SUM: "sum", lib.INB_MEAN: "mean", lib.INB_MAX: "max"}


def scatter_arguments(size, rng):
    """From one voxel for all points to one for each, with magnitudes that show a sum's order."""
    shape = (size, rng.choice([1, 3, 4, 8]))
    coords = rng.integers(0, rng.choice([1, 3, 12, 1000]), (size, rng.integers(1, 5)))
    return {
        "features": np.float32(rng.normal(size=shape) * 10.0 ** rng.integers(-3, 4, shape)),
        "coords": _indices(coords, rng),
        "reduce": int(rng.choice(list(_REDUCTIONS))),
    }


def spoil_scatter(arguments, rng):
    _plant_floats(arguments["features"], rng)
    _plant_integers(arguments["coords"], rng)


def scatter_result(arguments):
    reduce = _REDUCTIONS[arguments["reduce"]]
    return voxels.scatter(**arguments | {"reduce": reduce}) | {"warnings": 0}


def _blobs(size, rng):
    """Blobs of every size in three classes and two scenes, some within reach of each other."""
    centres = rng.uniform(-0.07, 0.07, (size // rng.choice([4, 40]) + 1, 3)) * np.cbrt(size)
    owner = np.int64(rng.random(size) ** 2 * len(centres))
    return {
        "xyz": np.float32(centres[owner] + rng.normal(0, 0.4 * RADIUS, (size, 3))),
        "labels": _indices(owner % 3, rng),
        "scenes": _perhaps(_indices(owner // 3 % 2, rng), rng),
        "radius": RADIUS,
    }


def cluster_arguments(size, rng):
    cloud = _blobs(size, rng)
    return cloud | {"labels": _perhaps(cloud["labels"], rng), "min_size": int(rng.integers(4))}


def spoil_cluster(arguments, rng):
    _plant_floats(arguments["xyz"], rng)
    _plant_integers(arguments["labels"], rng)
    _plant_integers(arguments["scenes"], rng)


def cluster_result(arguments):
    return clusters.cluster(**arguments) | {"warnings": _warning_unless_finite(arguments["xyz"])}


def aggregate_arguments(size, rng):
    sizes, radii = rng.uniform(1, 60, 3), rng.uniform(0, 0.7, 3)
    return _blobs(size, rng) | {"class_sizes": np.float32(sizes), "class_radii": np.float32(radii)}


def spoil_aggregate(arguments, rng):
    spoil_cluster(arguments, rng)
    _plant_floats(arguments["class_sizes"], rng)
    _plant_floats(arguments["class_radii"], rng)


def aggregate_result(arguments):
    labels, warnings = arguments["labels"], _warning_unless_finite(arguments["xyz"])
    if ((labels < 0) | (labels >= len(arguments["class_sizes"]))).any():
        warnings |= lib.INB_WARN_OUT_OF_RANGE
    return clusters.aggregate(**arguments) | {"warnings": warnings}


_INTERPOLATIONS = {lib.INB_NEAREST: "nearest", lib.INB_LINEAR: "linear"}


def resize_arguments(size, rng):
    """`size` is one side of the output. Scales lie on both sides of 3, where tiling stops."""
    out_size = rng.permutation([size, rng.integers(1, 20)]).tolist()
    sides = [
        max(1, int(side * rng.choice([0.3, 1, 1.7, 3])) + rng.integers(-1, 2)) for side in out_size
    ]
    channels = rng.integers(1, 6)
    shape = (sides, [*sides, channels], [2, *sides, channels])[rng.integers(3)]
    return {
        "image": rng.uniform(0, 256, shape).astype((np.uint8, np.float32)[rng.integers(2)]),
        "out_size": out_size,
        "interpolation": int(rng.choice(list(_INTERPOLATIONS))),
    }


def spoil_resize(arguments, rng):
    arguments["image"] = np.float32(arguments["image"])
    # Of one sign, since cancellation has no relative bound.
    _plant(arguments["image"], (*NOT_FINITE, 1e38), rng)


def resize_result(arguments):
    image, size = arguments["image"], arguments["out_size"]
    if 0 in size:
        rows = 1 if image.ndim == 4 else 0
        out = np.empty((*image.shape[:rows], *size, *image.shape[rows + 2 :]))
    else:
        out = resize(image, size, _INTERPOLATIONS[arguments["interpolation"]])
    return {"out": out, "warnings": 0}


def assert_close_pixels(actual, expected):
    """Picked pixels are exact. Blended ones, which the reference leaves in f64, are within a level
    for u8, and within a part in 10,000 for f32."""
    out, wanted = actual["out"], expected["out"]
    assert (out.shape, actual["warnings"]) == (wanted.shape, expected["warnings"])
    if wanted.dtype == out.dtype:
        np.testing.assert_array_equal(out, wanted)
    elif out.dtype == np.uint8:
        np.testing.assert_allclose(out, wanted, rtol=0, atol=1)
    else:
        np.testing.assert_allclose(out, wanted, rtol=1e-4)
