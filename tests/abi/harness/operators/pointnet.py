"""Furthest point sampling, and queries of points."""

import functools

import numpy as np

from references import pointnet as reference

from ..description import Operator, Output
from ..invocation import assert_equal
from ..library import lib
from ..values import indices, plant, plant_floats, plant_integers

# A leaf, the most points that stay unsorted, and two nodes above the leaves.
EDGES = 32, 1024, 2048


def cloud(kind, rng, *shape):
    points = rng.normal(size=(*shape, 3))
    if kind == "lattice":
        points = np.round(points * 2)
    if kind == "sorted":
        points = np.sort(points, -2)
    if kind == "uneven":
        points *= 10.0 ** rng.choice([-9, -4, 0, 8], (*shape, 1), p=[0.5, 0.3, 0.19, 0.01])
    return np.float32(points * (kind != "equal"))


def _lengths(rng, total, clouds):
    return np.diff([0, *np.sort(rng.integers(0, total + 1, clouds - 1)), total])


def _kind(rng):
    return rng.choice(["normal", "normal", "lattice", "lattice", "sorted", "uneven", "equal"])


def sampling(size, count, kind="normal", items=1, clouds=0, rule=0, seed=0):
    rng = np.random.default_rng(seed)
    arguments = {"points": cloud(kind, rng, items, size), "count": count, "rule": rule}
    arguments |= {"lengths": None, "counts": None}
    if clouds:
        arguments["lengths"], arguments["counts"] = (
            _lengths(rng, it, clouds) for it in (size, count)
        )
    return arguments


def _with_any_indices(arguments, rng):
    names = [it for it in ("lengths", "counts", "query_lengths") if arguments.get(it) is not None]
    return arguments | {name: indices(arguments[name], rng) for name in names}


def _generate_sampling(size, rng):
    shape = rng.integers(1, 3 if size < 100 else 2), rng.choice([0, 0, 1, 3])
    given = sampling(
        size, rng.integers(9), _kind(rng), *shape, rng.integers(4), rng.integers(2**32)
    )
    return _with_any_indices(given, rng)


def _spoil(arguments, rng):
    for name in sorted(arguments.keys() & {"points", "queries"}):
        plant_floats(arguments[name], rng)
    if rng.random() < 0.3:
        plant_integers(arguments.get(rng.choice(["lengths", "counts", "query_lengths"])), rng)


def _clouds(arguments, name, results):
    """The slices of each cloud's points and results, and the warnings."""
    both = (
        reference.cuts(arguments.get("lengths"), arguments["points"].shape[1]),
        reference.cuts(arguments.get(name), results),
    )
    return ([], lib.INB_WARN_OUT_OF_RANGE) if None in both else (list(zip(*both)), 0)


def _sampled(arguments):
    points, count = arguments["points"], arguments["count"]
    (clouds, warnings), out = _clouds(arguments, "counts", count), np.full((len(points), count), -1)
    for item, (rows, picks) in ((item, it) for item in range(len(points)) for it in clouds):
        found = reference.furthest_points(
            points[item, rows], picks.stop - picks.start, arguments["rule"]
        )
        out[item, picks] = np.where(found < 0, -1, found + rows.start)
    return {"indices": out, "warnings": warnings}


FURTHEST = Operator(
    "furthest_points",
    ("points", "lengths", "counts"),
    (Output("indices", lambda it, _: [len(it["points"]), it["count"]]),),
    functools.partial(sampling, 40, 5, items=4, clouds=2),
    generate=_generate_sampling,
    spoil=_spoil,
    reference=_sampled,
    edges=EDGES,
    limited=(("points", 0), ("points", 1)),
    compare=assert_equal,
    optional=("lengths", "counts"),
    takes_workspace=True,
    repeats=300,
    routes={
        "uneven": functools.partial(sampling, 4500, 12, "uneven", 2),
        "few": functools.partial(sampling, 3000, 12, items=2),
        "ties": functools.partial(sampling, 1500, 12, "lattice", 2, 3, rule=1),
    },
)


def matrices(size, count, items=1, rule=0, seed=0):
    distances = np.random.default_rng(seed).integers(-2, 40, (items, size, size))
    return {"distances": np.float32(distances) / 2, "count": count, "rule": rule}


def _by_matrix(arguments):
    distances, count = arguments["distances"], arguments["count"]
    takes_part = np.ones(distances.shape[1], bool)
    out = [
        reference.furthest(it.__getitem__, takes_part, count, arguments["rule"]) for it in distances
    ]
    return {"indices": np.reshape(out, (len(distances), count)), "warnings": 0}


BY_MATRIX = Operator(
    "furthest_points_by_matrix",
    ("distances",),
    (Output("indices", lambda it, _: [len(it["distances"]), it["count"]]),),
    functools.partial(matrices, 9, 4, 4),
    generate=lambda size, rng: matrices(
        size, rng.integers(7), 1 + (size < 50), rng.integers(4), size
    ),
    spoil=lambda arguments, rng: plant(
        arguments["distances"], [np.nan, np.inf, -np.inf, -0.0], rng
    ),
    reference=_by_matrix,
    edges=(32, 1024),
    limited=(("distances", 0), ("distances", 1)),
    compare=assert_equal,
    options_of="furthest_points",
    takes_workspace=True,
    repeats=300,
)


def querying(size, queries, count, kind="normal", items=1, clouds=0, seed=0, **options):
    """Some queries are points of the cloud."""
    rng = np.random.default_rng(seed)
    points, asking = cloud(kind, rng, items, size), cloud(kind, rng, items, queries)
    shared = min(size, queries // 2)
    asking[:, :shared] = points[:, :shared]
    arguments = {"points": points, "queries": asking, "count": count, "order": 1}
    arguments |= {"lengths": None, "query_lengths": None}
    arguments |= {"has_radius": 1, "radius": 1.5, "min_radius": 0.0, "repeats_first": 0}
    if clouds:
        arguments["lengths"], arguments["query_lengths"] = (
            _lengths(rng, it, clouds) for it in (size, queries)
        )
    return arguments | options


def _generate_query(size, rng):
    """`size` is the number of points, or if it is small perhaps of queries."""
    sizes = (
        (rng.integers(80), size) if size < 70 and rng.random() < 0.3 else (size, rng.integers(9))
    )
    count = rng.choice([0, 1, 3, 3, 16, 31, 32, 33, 70, 300])
    options = {name: rng.integers(2) for name in ("has_radius", "repeats_first")}
    options |= {"order": rng.integers(3), "radius": rng.choice([0, 0.5, 1, 2, np.inf])}
    options["min_radius"] = rng.choice([0, 0, 1.0])
    shape = _kind(rng), rng.integers(1, 3), rng.choice([0, 0, 1, 3]), rng.integers(2**32)
    return _with_any_indices(querying(*sizes, count, *shape, **options), rng)


def _answer_shape(arguments, _=None):
    return [*arguments["queries"].shape[:2], arguments["count"]]


def _answered(arguments):
    points, queries, count = (arguments[name] for name in ("points", "queries", "count"))
    (clouds, warnings), shape = (
        _clouds(arguments, "query_lengths", queries.shape[1]),
        _answer_shape(arguments),
    )
    out, distances = np.full(shape, -1), np.full(shape, np.nan if warnings else np.inf, np.float32)
    ball = arguments["radius"] if arguments["has_radius"] else np.inf, arguments["min_radius"]
    for item, (rows, asking) in ((item, it) for item in range(len(points)) for it in clouds):
        for at in ((item, row) for row in range(asking.start, asking.stop)):
            found, squared = reference.neighbours(
                points[item, rows], queries[at], count, *ball, arguments["order"]
            )
            if len(found) and arguments["repeats_first"]:
                out[at], distances[at] = found[0] + rows.start, squared[0]
            out[at][: len(found)], distances[at][: len(found)] = found + rows.start, squared
    return {"indices": out, "distances": distances, "warnings": warnings}


QUERY = Operator(
    "query_points",
    ("points", "queries", "lengths", "query_lengths"),
    (Output("indices", _answer_shape), Output("distances", _answer_shape, dtype=np.float32)),
    functools.partial(querying, 40, 7, 5, items=4, clouds=2),
    generate=_generate_query,
    spoil=_spoil,
    reference=_answered,
    edges=EDGES,
    limited=(("points", 0), ("points", 1), ("queries", 1)),
    compare=assert_equal,
    optional=("lengths", "query_lengths", "distances"),
    takes_workspace=True,
    repeats=3000,
    routes={
        "uneven": functools.partial(querying, 3000, 20, 16, "uneven", 2),
        "three": functools.partial(querying, 700, 150, 3, items=2, has_radius=0),
        "many": functools.partial(querying, 1500, 12, 64, items=2, order=0),
        "in_scratch": functools.partial(querying, 1500, 3, 300, items=2, has_radius=0),
        "heap": functools.partial(querying, 300, 12, 8, "lattice", 2, order=2),
    },
)


def scratch_rows(n, tensor):
    points = {"points": tensor("f4", 1, n, 3)}
    return [
        (FURTHEST.name, "points", points, {"count": 100}),
        (BY_MATRIX.name, "points", {"distances": tensor("f4", 1, n, n)}, {"count": 100}),
        (QUERY.name, "points", points | {"queries": points["points"]}, {"count": 32}),
    ]
