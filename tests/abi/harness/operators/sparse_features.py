"""The sparse operators that move features: convolution, pooling, and dense conversion.

Convolutions get small whole numbers here. Their sums are then exact in any order, so every path
must give the same bits. test_sparse_conv.py holds other values to the documented bound.
"""

import dataclasses
import functools
import math

import numpy as np
from ml_dtypes import bfloat16

from references import sparse as reference

from ..description import Operator, Output
from ..library import lib
from ..values import REALS, indices, perhaps, plant, plant_floats, plant_integers
from .sparse_links import (
    random_cells,
    random_table,
    range_warning,
    spoil_cells,
    spoil_table,
    valid_cells,
)

CHANNELS = 1, 3, 4, 8, 16, 20, 33, 40, 72, 130
REDUCTIONS = lib.INB_SUM, lib.INB_MEAN, lib.INB_MAX, lib.INB_MIN


def convolving(rows, taps, inputs, outputs, dtype=np.float32, seed=0, values=None, **changes):
    """Serves both passes. `values(generator, shape)` draws the reals."""
    rng, input_rows = np.random.default_rng(seed), rows * 3 // 4 + 2
    values = values or (lambda rng, shape: rng.integers(-3, 4, shape))
    shapes = {"features": (input_rows, inputs), "weight": (outputs, taps, inputs)}
    shapes |= {"scale": outputs, "bias": outputs}
    shapes |= {"residual": (rows, outputs), "grad_out": (rows, outputs)}
    # Sorted in part, so that some groups of rows lack a tap.
    listed = np.argsort(np.arange(rows) + rng.normal(0, 6, rows))
    return (
        {name: values(rng, shape).astype(dtype) for name, shape in shapes.items()}
        | {"links": random_table(rows, taps, input_rows, rng), "mirrored": 0, "relu": 0}
        | {"order": np.column_stack([listed, np.argsort(listed)]).astype(np.int32)}
        | changes
    )


def _random_convolution(size, rng):
    """`size` is the number of rows, taps, input channels or output channels."""
    lengths = [rng.integers(1, 70), rng.choice([1, 2, 3, 8]), *rng.choice(CHANNELS, 2)]
    which = rng.choice([0, 0, 1, 2, 3]) if size < 130 else 0
    lengths[which] = max(size, which == 1)
    if which < 2 and size > 40:
        lengths[2:] = rng.choice(CHANNELS[:7], 2)
    dtype = REALS[rng.choice([0, 0, 1, 2, 2, 3])]
    arguments = convolving(*map(int, lengths), dtype, rng.integers(2**32))
    for name in "weight", "scale", "bias":
        arguments[name] = arguments[name].astype(rng.choice([dtype, dtype, np.float32, np.float16]))
    optional = {name: perhaps(arguments[name], rng) for name in SPARSE_CONV.optional}
    return arguments | optional | {"mirrored": int(rng.integers(2)), "relu": int(rng.integers(2))}


def _spoil_convolution(arguments, rng):
    plant(arguments["features"][:1], [np.nan], rng)
    if rng.random() < 0.6:
        spoil_table(arguments["links"][:9], len(arguments["features"]), rng)
    if rng.random() < 0.3:
        plant_integers(arguments["order"], rng)
        plant(arguments["order"], [0, 1], rng)


def _mirrored(weight, arguments):
    return weight[:, ::-1] if arguments["mirrored"] else weight


def _strays(arguments, table="links", source="features"):
    return reference.split_links(arguments[table], len(arguments[source]))[1]


def exact_convolution(arguments):
    """In f64, with the rows that are out of range."""
    features, is_broken = arguments["features"], _strays(arguments).any(1)
    weight = _mirrored(arguments["weight"].astype(features.dtype), arguments)
    out = reference.convolve(features, weight, arguments["links"])
    if "mean" in arguments:
        mean, variance = (arguments[name].astype(np.float64) for name in ("mean", "variance"))
        out = (out - mean) / np.sqrt(variance + arguments["epsilon"])
    if arguments["scale"] is not None:
        out = out * arguments["scale"].astype(np.float64) + 0.0
    for name in "bias", "residual":
        if arguments[name] is not None:
            out = out + arguments[name].astype(np.float64)
    if arguments["order"] is not None:
        is_broken |= reference.misplaced_rows(arguments["order"])
    return np.maximum(out, 0) if arguments["relu"] else out, is_broken


def _convolution_result(arguments):
    out, is_broken = exact_convolution(arguments)
    out[is_broken] = np.nan
    return {"out": out.astype(arguments["features"].dtype), "warnings": range_warning(is_broken)}


def sum_dtype(features):
    return np.float64 if features.dtype == np.float64 else np.float32


def _weight_gradient_result(arguments):
    features, is_broken = arguments["features"], _strays(arguments).any(0)
    gradient = reference.weight_gradient(features, arguments["links"], arguments["grad_out"])
    gradient[:, is_broken] = np.nan
    gradient = _mirrored(gradient, arguments).astype(sum_dtype(features))
    return {"grad_weight": gradient, "warnings": range_warning(is_broken)}


def _conv_routes(rows):
    large = functools.partial(functools.partial, convolving, rows)
    return {
        "f16": large(27, 32, 32, np.float16),
        "bf16_ragged": large(8, 5, 90, bfloat16),
        "f32": large(3, 64, 128),
        "f64": large(3, 4, 5, np.float64),
    }


SPARSE_CONV = Operator(
    "sparse_conv",
    ("features", "weight", "links", "order", "scale", "bias", "residual"),
    (Output("out", lambda given, _: [len(given["links"]), len(given["weight"])], "features"),),
    functools.partial(convolving, 40, 3, 8, 12),
    generate=_random_convolution,
    spoil=_spoil_convolution,
    reference=_convolution_result,
    edges=(16, 27, 64, 96, 128, 256),
    limited=(("features", 0), ("features", 1), ("weight", 0), ("links", 0)),
    optional=("order", "scale", "bias", "residual"),
    takes_workspace=True,
    routes=_conv_routes(700),
)


def _normalizing(arguments):
    """Each deviation is a power of two, so that the results are still exact."""
    rng, (outputs, _, _) = np.random.default_rng(0), arguments["weight"].shape
    dtype = arguments["weight"].dtype
    statistics = {
        "mean": rng.integers(-3, 4, outputs),
        "variance": rng.choice([1, 4, 16], outputs) - 0.5,
    }
    statistics = {name: values.astype(dtype) for name, values in statistics.items()}
    return arguments | statistics | {"epsilon": 0.5, "mirrored": 0}


SPARSE_CONV_BATCH_NORM = dataclasses.replace(
    SPARSE_CONV,
    name="sparse_conv_batch_norm",
    inputs=(*SPARSE_CONV.inputs[:4], "mean", "variance", *SPARSE_CONV.inputs[4:]),
    example=lambda: _normalizing(SPARSE_CONV.example()),
    generate=lambda size, rng: _normalizing(_random_convolution(size, rng)),
    edges=(128,),
    routes={"f16": lambda: _normalizing(SPARSE_CONV.routes["f16"]())},
)

SPARSE_CONV_BACKWARD_WEIGHT = Operator(
    "sparse_conv_backward_weight",
    ("features", "links", "grad_out"),
    (
        Output(
            "grad_weight",
            lambda given, _: [given[name].shape[1] for name in ("grad_out", "links", "features")],
            dtype=lambda given: sum_dtype(given["features"]),
        ),
    ),
    functools.partial(convolving, 40, 3, 8, 12),
    generate=_random_convolution,
    spoil=_spoil_convolution,
    reference=_weight_gradient_result,
    edges=(32, 64, 96, 128, 1024),
    limited=(("features", 0), ("features", 1), ("grad_out", 1), ("links", 0)),
    takes_workspace=True,
    routes=_conv_routes(1500),
)


def _pooled(features, table, reduce):
    """The result before it is rounded to its dtype, the winners and the counts."""
    good, _ = reference.split_links(table, len(features))
    values, counts = reference.gathered(features, table).astype(sum_dtype(features)), good.sum(1)
    if reduce in (lib.INB_SUM, lib.INB_MEAN):
        sums = np.cumsum(values, 1)[:, -1] + 0
        divisors = counts.clip(1)[:, None] if reduce == lib.INB_MEAN else np.ones(1)
        return sums / divisors.astype(sums.dtype), np.full(sums.shape, -1), counts
    # A missing link loses even to an infinity, and the first NaN wins.
    signed = (values if reduce == lib.INB_MAX else -values).astype(np.float64).clip(-1e300, 1e300)
    winners = np.where(good[..., None], signed, -np.inf).argmax(1)
    out = np.take_along_axis(values, winners[:, None], 1)[:, 0]
    return out, np.where(counts[:, None] > 0, winners, -1), counts


def pooling(rows, taps, channels, dtype=np.float32, reduce=lib.INB_MAX, seed=0):
    """Serves both passes."""
    rng, input_rows = np.random.default_rng(seed), rows * 3 // 2
    features = rng.normal(0, 2, (input_rows, channels)).round(1).astype(dtype)
    table = random_table(rows, taps, input_rows, rng)
    _, winners, counts = _pooled(features, table, lib.INB_MAX)
    return {
        "features": features,
        "links": table,
        "reduce": reduce,
        "grad_out": rng.normal(size=(rows, channels)).astype(dtype),
        "reverse": reference.reverse_links(table, input_rows)[0],
        "winners": winners.astype(np.int32),
        "counts": counts.astype(np.int32),
    }


def _random_pooling(size, rng):
    lengths = [rng.integers(1, 40), rng.choice([1, 8, 27]), rng.choice(CHANNELS[:7])]
    which = rng.integers(3) if size < 100 else 0
    lengths[which] = max(size, which == 1)
    dtype, reduce = REALS[rng.integers(4)], int(rng.choice(REDUCTIONS))
    return pooling(*map(int, lengths), dtype, reduce, rng.integers(2**32))


def _spoil_pooling(arguments, rng):
    for source, table in ("features", "links"), ("grad_out", "reverse"):
        plant_floats(arguments[source], rng)
        if rng.random() < 0.5:
            spoil_table(arguments[table][:9], len(arguments[source]), rng)
    for name in "winners", "counts":
        if rng.random() < 0.5:
            plant_integers(arguments[name], rng)


def _pool_result(arguments):
    features, is_broken = arguments["features"], _strays(arguments).any(1)
    out, winners, counts = _pooled(features, arguments["links"], arguments["reduce"])
    out[is_broken] = np.nan
    out = out.astype(features.dtype)
    return {"out": out, "winners": winners, "counts": counts, "warnings": range_warning(is_broken)}


def _pool_gradient_result(arguments):
    grad_out, table, reduce = (arguments[name] for name in ("grad_out", "reverse", "reduce"))
    (good, strays), taps = reference.split_links(table, len(grad_out)), table.shape[1]
    terms = reference.gathered(grad_out, table).astype(sum_dtype(grad_out))
    is_bad = np.zeros(terms.shape, bool)
    if reduce == lib.INB_MEAN:
        counts = reference.gathered(arguments["counts"][:, None], table)
        is_bad |= (counts < 1) | (counts > taps)
        terms /= counts.clip(1).astype(terms.dtype)
    elif reduce != lib.INB_SUM:
        winners = reference.gathered(arguments["winners"], table)
        is_bad |= (winners < 0) | (winners >= taps)
        terms[winners != np.arange(taps)[:, None]] = 0
    is_bad = (is_bad & good[..., None]).any(1)
    gradient = np.cumsum(terms, 1)[:, -1] + 0
    gradient[is_bad | strays.any(1)[:, None]] = np.nan
    warnings = range_warning(is_bad.any() or strays.any())
    return {"grad_features": gradient.astype(grad_out.dtype), "warnings": warnings}


def _rows_of(table, source):
    return lambda given, _: [len(given[table]), given[source].shape[1]]


def _pool_operator(name, inputs, outputs, result):
    return Operator(
        name,
        inputs,
        outputs,
        functools.partial(pooling, 20, 8, 5, reduce=lib.INB_SUM),
        generate=_random_pooling,
        spoil=_spoil_pooling,
        reference=result,
        edges=(8, 32),
        limited=((inputs[0], 0), (inputs[0], 1), (inputs[1], 0)),
        optional=("winners", "counts"),
        options_of="sparse_pool",
        routes={"f16": functools.partial(pooling, 300, 27, 40, np.float16)},
    )


SPARSE_POOL = _pool_operator(
    "sparse_pool",
    ("features", "links"),
    (
        Output("out", _rows_of("links", "features"), "features"),
        Output("winners", _rows_of("links", "features"), dtype=np.int32),
        Output("counts", lambda given, _: [len(given["links"])], dtype=np.int32),
    ),
    _pool_result,
)
SPARSE_POOL_BACKWARD = _pool_operator(
    "sparse_pool_backward",
    ("grad_out", "reverse", "winners", "counts"),
    (Output("grad_features", _rows_of("reverse", "grad_out"), "grad_out"),),
    _pool_gradient_result,
)


def _dense_shape(given, _=None):
    return [given["batch"], given["features"].shape[1], math.prod(given["grid"])]


def converting(rows, channels, grid, dtype=np.float32, seed=0):
    """Serves both directions."""
    rng = np.random.default_rng(seed)
    cells = random_cells(rows, 4, grid, rng)
    cells[rng.random(rows) < 0.05, 0] = -1
    features = rng.normal(size=(rows, channels)).astype(dtype)
    arguments = {"features": features, "cells": cells, "batch": 4, "grid": grid}
    return arguments | {"dense": rng.normal(size=_dense_shape(arguments)).astype(dtype)}


def _random_conversion(size, rng):
    lengths = [rng.integers(1, 90), rng.choice(CHANNELS[:8])]
    lengths[rng.integers(2) if size < 100 else 0] = size
    grid = rng.integers(1, 6, rng.integers(1, 5)).tolist()
    arguments = converting(*map(int, lengths), grid, REALS[rng.integers(4)], rng.integers(2**32))
    return arguments | {"cells": indices(arguments["cells"], rng)}


def _places(arguments):
    """The first row of each cell, with its item and position. Then whether any row is a stray."""
    valid, has_stray = valid_cells(arguments)
    places = [
        (row, cell[0], np.ravel_multi_index(cell[1:], arguments["grid"]))
        for cell, row in reference.first_rows(valid).items()
    ]
    return places, valid, has_stray


def _to_dense_result(arguments):
    (places, _, has_stray), features = _places(arguments), arguments["features"]
    dense = np.zeros(_dense_shape(arguments), features.dtype)
    for row, item, position in places:
        dense[item, :, position] = features[row]
    return {"dense": dense, "warnings": range_warning(has_stray)}


def _from_dense_result(arguments):
    (places, valid, has_stray), dense = _places(arguments), arguments["dense"]
    features = np.zeros((len(valid), dense.shape[1]), dense.dtype)
    for row, item, position in places:
        features[row] = dense[item, :, position]
    has_no_cell = np.array([cell is None for cell in valid], bool)
    features[has_no_cell & (arguments["cells"][:, 0] != -1)] = np.nan
    return {"features": features, "warnings": range_warning(has_stray)}


def _dense_operator(name, source, output, result):
    return Operator(
        name,
        (source, "cells"),
        (output,),
        functools.partial(converting, 50, 5, [3, 4, 5]),
        generate=_random_conversion,
        spoil=spoil_cells,
        reference=result,
        edges=(32, 1024),
        limited=((source, 1),),
        takes_workspace=True,
        options_of="sparse_dense",
        items_in="cells" if source == "dense" else None,
        routes={"f16": functools.partial(converting, 3000, 40, [50, 60], np.float16)},
    )


SPARSE_TO_DENSE = _dense_operator(
    "sparse_to_dense", "features", Output("dense", _dense_shape, "features"), _to_dense_result
)
SPARSE_FROM_DENSE = _dense_operator(
    "sparse_from_dense",
    "dense",
    Output("features", _rows_of("cells", "dense"), "dense"),
    _from_dense_result,
)


def scratch_rows(n, tensor):
    rows, links, cells = tensor("f2", n, 64), tensor("i4", n, 27), tensor("i4", n, 4)
    layer = {"features": rows, "links": links, "grad_out": rows, "weight": tensor("f2", 64, 27, 64)}
    dense = {"features": rows, "cells": cells, "dense": tensor("f2", 1, 64, 2 * 200 * 176)}
    grid, counted = {"batch": 1, "grid": [2, 200, 176]}, "rows of 64 f16 channels, 27 taps"
    return [
        ("sparse_conv", counted, layer, {}),
        (
            "sparse_conv_batch_norm",
            counted,
            layer | dict.fromkeys(("mean", "variance"), tensor("f4", 64)),
            {},
        ),
        ("sparse_conv_backward_weight", counted, layer, {}),
        ("sparse_to_dense", "cells", dense, grid),
        ("sparse_from_dense", "cells", dense, grid),
    ]
