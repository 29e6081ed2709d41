"""Seeded inputs on which every speed target is stated. Needs NumPy only.

Each function returns plain arrays, so any implementation can be timed on the same work.
All of them are synthetic; `real_data` reads the real inputs.
"""

from __future__ import annotations

import numpy as np

Array = np.ndarray


def _corners(centres: Array, sizes: Array) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=1).astype(np.float32)


def _distinct_scores(order_by: Array) -> Array:
    """Scores in (0, 1) without ties, so that every correct NMS gives the same list."""
    rank = np.argsort(np.argsort(order_by))
    return ((rank + 1) / (len(rank) + 1)).astype(np.float32)


def detections(n: int, classes: int = 1, seed: int = 0) -> tuple[Array, Array, Array]:
    """A detector head on a 1333x800 image: about 40 jittered boxes per object, a fifth clutter.

    Use with IoU 0.5. Returns boxes (x1, y1, x2, y2), scores and class ids.
    """
    rng = np.random.default_rng(seed)
    objects = max(1, n // 50)
    centres = rng.uniform((0, 0), (1333, 800), (objects, 2))
    sizes = np.exp(
        rng.uniform(np.log(16), np.log(300), (objects, 1)) + rng.normal(0, 0.3, (objects, 2))
    )
    owner = rng.integers(0, objects, n)
    spread = np.where(rng.random(n) < 0.2, 1.0, 0.08)[:, None]
    shift, stretch = rng.normal(0, 1, (2, n, 2)) * spread
    boxes = _corners(centres[owner] + shift * sizes[owner], sizes[owner] * np.exp(stretch / 2))
    scores = _distinct_scores(rng.normal(0, 0.1, n) - np.abs(shift).sum(axis=1))
    return boxes, scores, rng.integers(0, classes, objects)[owner]


def turned(boxes: Array, seed: int = 0) -> Array:
    """Upright boxes as rotated ones (cx, cy, w, h, radians), at angles near 0.5."""
    angles = np.random.default_rng(seed).normal(0.5, 0.1, (len(boxes), 1))
    low, high = boxes[:, :2], boxes[:, 2:]
    return np.concatenate([(low + high) / 2, high - low, angles], axis=1).astype(np.float32)


def cars(n: int, seed: int = 0) -> tuple[Array, Array]:
    """A lidar detector's proposals, about 30 to an object, in seven columns; and their scores."""
    rng, objects = np.random.default_rng(seed), max(1, n // 30)
    low, high = (-40, -40, -1.8, 3.5, 1.5, 1.4, -np.pi), (40, 40, -1.5, 4.8, 2, 1.9, np.pi)
    true = rng.uniform(low, high, (objects, 7))[rng.integers(0, objects, n)]
    boxes = true + rng.normal(0, 1, (n, 7)) * (0.4, 0.4, 0.1, 0.2, 0.1, 0.1, 0.1)
    return boxes.astype(np.float32), _distinct_scores(rng.random(n))


def scattered(n: int, seed: int = 0) -> tuple[Array, Array]:
    """Cells on a slide or cars in an aerial mosaic: small boxes, most survive. Use with IoU 0.5."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(0, 30 * np.sqrt(n), (n, 2))
    return _corners(centres, rng.uniform(16, 40, (n, 2))), _distinct_scores(rng.random(n))


def chain(n: int) -> tuple[Array, Array]:
    """The longest dependency: at IoU 0.5 each box overlaps only its neighbours, scores falling."""
    centres = np.stack([np.arange(n) * 4.0, np.zeros(n)], axis=1)
    return _corners(centres, np.full((n, 2), 16.0)), _distinct_scores(-np.arange(n))


def lidar(n: int, features: int = 4, seed: int = 0) -> Array:
    """A 64-beam spinning sensor 1.7 m over flat ground, ringed by walls. Rows: x, y, z, extras."""
    rng = np.random.default_rng(seed)
    azimuth = np.sort(rng.uniform(-np.pi, np.pi, n))
    pitch = np.radians(rng.integers(0, 64, n) * (26.8 / 63) - 24.8)
    wall = rng.uniform(6, 70, 180)[((azimuth + np.pi) / (2 * np.pi) * 179).astype(int)]
    ground = np.where(pitch < -0.01, 1.7 / np.tan(np.maximum(-pitch, 0.01)), np.inf)
    reach = np.minimum(wall, ground) + rng.normal(0, 0.03, n)
    xyz = np.stack(
        [reach * np.cos(azimuth), reach * np.sin(azimuth), reach * np.tan(pitch)], axis=1
    )
    return np.concatenate([xyz, rng.random((n, features - 3))], axis=1).astype(np.float32)


# voxel size (x, y, z), range (min xyz, max xyz), points per voxel, voxels
PILLARS = ((0.2, 0.2, 8.0), (-51.2, -51.2, -5.0, 51.2, 51.2, 3.0), 20, 40_000)
FINE_VOXELS = ((0.075, 0.075, 0.2), (-54.0, -54.0, -5.0, 54.0, 54.0, 3.0), 10, 160_000)
KITTI_VOXELS = ((0.05, 0.05, 0.1), (0.0, -40.0, -3.0, 70.4, 40.0, 1.0), 5, 40_000)


# HAIS's tables for the 20 ScanNet classes: an instance's mean number of points, and its mean radius
# fmt: off
CLASS_SIZES = (
    -1, -1, 3917, 12056, 2303, 8331, 3948, 3166, 5629, 11719,
    1003, 3317, 4912, 10221, 3889, 4136, 2120, 945, 3967, 2589,
)
CLASS_RADII = (
    -1, -1, 0.70476877, 1.17326904, 0.39644036, 1.01151663, 0.72601553, 0.86749740, 0.83749314,
    1.04541539, 0.32879465, 1.19545662, 0.86288179, 1.04162879, 0.66026980, 0.85413639, 0.38055291,
    0.30118788, 0.74208718, 0.44742686,
)
# fmt: on


def room(n: int, seed: int = 0) -> Array:
    """An indoor scan of 6 x 5 x 2.6 m: noisy surfaces of a room and its furniture, in any order."""
    rng = np.random.default_rng(seed)
    sizes = np.r_[[[6, 5, 2.6]], rng.uniform((0.4, 0.4, 0.4), (1.6, 1.0, 1.1), (14, 3))]
    corners = np.r_[[[0, 0, 0]], rng.uniform((0, 0, 0), (4.4, 4, 0), (14, 3))]
    areas = sizes.prod(axis=1, keepdims=True) / sizes
    box, axis = np.divmod(rng.choice(areas.size, n, p=(areas / areas.sum()).ravel()), 3)
    unit = rng.random((n, 3))
    unit[np.arange(n), axis] = np.where(axis == 2, box > 0, rng.integers(0, 2, n))
    return (corners[box] + unit * sizes[box] + rng.normal(0, 0.003, (n, 3))).astype(np.float32)


def shifted_room(n: int, scenes: int = 1, seed: int = 0) -> tuple[Array, Array, Array]:
    """Object points that a network moved to their instance's centre: dense blobs, stray tails.

    Use with radius 0.03. Returns xyz, class ids in 2..19 and ascending scene ids.
    """
    rng = np.random.default_rng(seed)
    objects = max(scenes, n // 3500)
    share = rng.lognormal(0, 0.7, objects)
    owner = rng.choice(objects, n, p=share / share.sum())
    owner = owner[np.argsort(owner % scenes, kind="stable")]
    side = np.sqrt(2.0 * objects / scenes)
    centres = rng.uniform((0, 0, 0), (side, side, 2), (objects, 3))
    spread = np.where(rng.random(n) < 0.1, 0.2, 0.04)[:, None]
    xyz = centres[owner] + rng.normal(0, 1, (n, 3)) * spread
    labels = rng.integers(2, 20, objects)[owner]
    return xyz.astype(np.float32), labels.astype(np.int32), (owner % scenes).astype(np.int32)


def hard_clouds(n: int, seed: int = 0) -> dict[str, Array]:
    """Clouds that defeat simple clustering at radius 0.03."""
    rng = np.random.default_rng(seed)
    direction = rng.normal(0, 1, (n, 3))
    blobs = (
        direction
        / np.linalg.norm(direction, axis=1, keepdims=True)
        * 0.01
        * np.cbrt(rng.random((n, 1)))
    )
    blobs[::2] += 0.0505 / np.sqrt(3)  # two balls of radius 0.01, 0.0305 apart along the diagonal
    outlier = shifted_room(n, seed=seed)[0]
    outlier[n // 2] = 1e9
    clouds = {
        "coincident": np.zeros((n, 3)),
        "thread": np.pad(rng.permutation(n)[:, None] / 64, ((0, 0), (0, 2))),
        "blobs_out_of_reach": blobs,
        "far_outlier": outlier,
    }
    return {name: xyz.astype(np.float32) for name, xyz in clouds.items()}


def sorted_cube(n: int, seed: int = 0) -> Array:
    """Points that fill a unit cube, in the order of their x."""
    points = np.random.default_rng(seed).random((n, 3), np.float32)
    return points[points[:, 0].argsort()]


def tilted_sheets(n: int, gap: float, seed: int = 0) -> Array:
    """Two parallel squares, ten gaps wide, that lie along no axis."""
    flat = np.random.default_rng(seed).uniform(0, 10 * gap, (n, 3))
    flat[:, 2] = np.arange(n) % 2 * gap
    return (flat @ np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3).astype(np.float32)


def crop_rows(n: int, angle: float = np.pi / 4, seed: int = 0) -> tuple[Array, Array]:
    """Parallel rotated boxes that do not touch, each as long as the field is wide."""
    rng, aside = np.random.default_rng(seed), 2.0 * np.arange(n) - n
    centres = aside[:, None] * [-np.sin(angle), np.cos(angle)]
    boxes = np.column_stack([centres, np.tile([2.0 * n, 1, angle], (n, 1))])
    return boxes.astype(np.float32), _distinct_scores(rng.random(n))


def with_specks(n: int, specks: int, seed: int = 0) -> tuple[Array, Array]:
    """Scattered boxes of 10 to 100 pixels, but the first few are 0.001 to 0.1."""
    rng = np.random.default_rng(seed)
    centres, sizes = rng.uniform(-50, 50, (n, 2)) * np.sqrt(n), rng.uniform(10, 100, (n, 2))
    sizes[:specks], sizes[0], centres[0] = 0.1, 0.001, 0
    return _corners(centres, sizes), _distinct_scores(rng.random(n))
