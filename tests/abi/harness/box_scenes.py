"""Arrangements of boxes that are hard for NMS, each made from a number of boxes."""

import numpy as np
import workloads


def scene(boxes, scores, groups=None):
    return {"boxes": np.float32(boxes), "scores": np.float32(scores), "groups": groups}


def detections(n):
    return scene(*workloads.detections(n)[:2])


def scattered(n):
    return scene(*workloads.scattered(n))


def chain(n):
    return scene(*workloads.chain(n))


def identical(n):
    return scene(np.tile([3, 4, 30, 40], (n, 1)), np.random.default_rng(1).random(n))


def two_heaps(n):
    """The heaps overlap with an IoU of 0.43, and all of one outranks the other."""
    rng = np.random.default_rng(2)
    second = np.arange(n) % 2
    boxes = np.array([0, 0, 10, 10]) + second[:, None] * [4, 0, 4, 0] + rng.normal(0, 0.01, (n, 4))
    return scene(boxes, rng.random(n) - second)


def wide_groups(n):
    """Several keys are equal in their low 32 bits."""
    keys = np.array([-(2**63), -(2**32), -1, 0, 2**32 - 1, 2**32, 2**63 - 1])
    return detections(n) | {"groups": np.random.default_rng(3).choice(keys, n)}


def narrow_groups(n):
    keys = np.int32([-(2**31), -1, 0, 2**31 - 1])
    return chain(n) | {"groups": keys[np.arange(n) // 50 % 4]}


def thin(n):
    """Long, nearly flat boxes, lying both ways."""
    rng = np.random.default_rng(4)
    start, level = rng.uniform(0, 3000, n), rng.integers(0, n // 20, n) + rng.uniform(0, 0.002, n)
    boxes = np.stack([start, level, start + rng.uniform(500, 1000, n), level + 0.01], axis=1)
    boxes[::2] = boxes[::2, [1, 0, 3, 2]]
    return scene(boxes, rng.random(n))


def transformed(n, scale=1.0, shift=0.0):
    boxes, scores, _ = workloads.detections(n, seed=5)
    return scene(boxes.astype(np.float64) * scale + shift, scores)


def far_from_origin(n):
    """Coordinates are multiples of 4 or 8 here."""
    return transformed(n, shift=np.array([6e7, -1e8, 6e7, -1e8]))


def denormal_areas(n):
    return transformed(n, scale=1e-24)


def denormal_coordinates(n):
    return transformed(n, scale=1e-42)


def huge(n):
    """The larger areas overflow."""
    return transformed(n, scale=1e17)


def every_scale(n):
    return transformed(n, scale=2.0 ** np.random.default_rng(6).integers(-12, 12, (n, 1)))


def inverted(n):
    boxes, scores, _ = workloads.detections(n, seed=7)
    boxes[0::5] = boxes[0::5, [2, 1, 0, 3]]
    boxes[1::5] = boxes[1::5, [2, 3, 0, 1]]
    boxes[2::5, 2] = boxes[2::5, 0]
    return scene(boxes, scores)


def not_finite(n):
    rng = np.random.default_rng(8)
    arguments = inverted(n)
    odd = rng.random((n, 4)) < 0.02
    arguments["boxes"][odd] = rng.choice([np.nan, np.inf, -np.inf, 3e38, -3e38], odd.sum())
    return arguments


def odd_scores(n):
    values = np.float32([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -1, 0.5])
    return detections(n) | {"scores": np.random.default_rng(9).choice(values, n)}


def tied_scores(n):
    return detections(n) | {"scores": np.ones(n, np.float32)}


SCENES = (
    detections,
    scattered,
    chain,
    identical,
    two_heaps,
    wide_groups,
    narrow_groups,
    thin,
    far_from_origin,
    denormal_areas,
    denormal_coordinates,
    huge,
    every_scale,
    inverted,
    not_finite,
    odd_scores,
    tied_scores,
)


def behind_loners(arguments):
    """Adds a wave of best boxes that drop nothing, which sends a GPU down the sparse route."""
    boxes, scores, groups = (arguments[name] for name in ("boxes", "scores", "groups"))
    loners = np.arange(1024)
    groups = np.zeros(len(boxes), np.int64) if groups is None else groups
    return arguments | {
        "boxes": np.concatenate([np.ones((len(loners), boxes.shape[1]), boxes.dtype), boxes]),
        "scores": np.concatenate([np.full(len(loners), np.inf, scores.dtype), scores]),
        "groups": np.concatenate([(1000 + loners).astype(groups.dtype), groups]),
    }
