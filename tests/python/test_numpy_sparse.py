"""`SparseMap` on NumPy arrays, against SciPy's dense correlation."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import correlate

import inbounds
from inbounds import SparseMap

RNG = np.random.default_rng(0)
GRID = 7, 6
CELLS = RNG.permutation(np.argwhere(RNG.random((1, *GRID)) < 0.4))
FEATURES, WEIGHT = RNG.random((len(CELLS), 2)), RNG.random((4, 3, 5, 2))


def correlated(mode):
    """[H, W, O]."""
    dense = np.zeros((*GRID, 2))
    dense[CELLS[:, 1], CELLS[:, 2]] = FEATURES
    planes = [sum(correlate(dense[..., i], it[..., i], mode) for i in range(2)) for it in WEIGHT]
    return np.stack(planes, -1)


def at(dense, cells):
    return dense[cells[:, 1], cells[:, 2]]


@pytest.mark.parametrize("weight", [WEIGHT, WEIGHT.reshape(4, 15, 2), np.asfortranarray(WEIGHT)])
def test_a_weight_may_have_either_shape_and_any_strides(weight):
    links = SparseMap.submanifold(CELLS, 1, np.array(GRID), (3, 5))
    assert_allclose(links.conv(FEATURES, weight), at(correlated("same"), CELLS))


def test_the_new_cells_may_be_found_padded_or_given():
    layer, dense = (CELLS, 1, GRID, (3, 5), 2, (2, 4)), correlated("full")[::2, ::2]
    found, padded = SparseMap.strided(*layer), SparseMap.strided(*layer, capacity=40)
    given, count = SparseMap.strided(*layer, new_cells=found.new_cells[::-2]), len(found.links)
    assert found.new_grid == dense.shape[:2] and padded.found.tolist() == [count]
    assert_array_equal(padded.new_cells, [*found.new_cells, *[[-1] * 3] * (40 - count)])
    for links in (found, padded, given):
        rows = links.conv(FEATURES, WEIGHT)[:count]
        assert_allclose(rows, at(dense, links.new_cells[:count]), atol=1e-12)


@pytest.mark.parametrize("is_strided", [False, True])
def test_an_inverse_is_the_adjoint(is_strided):
    links = (SparseMap.strided if is_strided else SparseMap.submanifold)(CELLS, 1, GRID, (3, 5))
    probe, inverse = RNG.random((len(links.links), 4)), links.inverse()
    back = inverse.conv(probe, WEIGHT.swapaxes(0, -1))
    assert_allclose((back * FEATURES).sum(), (links.conv(FEATURES, WEIGHT) * probe).sum())
    assert inverse.new_cells is CELLS and inverse.new_grid == GRID


def test_pooling_over_links_of_ones_own():
    links = SparseMap.from_links(np.int32([[2, 0], [-1, -1], [1, -1]]), 3)
    features = np.float32([[-1], [5], [-3]])
    pooled = [links.pool(features, it)[:, 0].tolist() for it in ("sum", "mean", "max", "min")]
    assert pooled == [[-4, 0, 5], [-2, 0, 5], [-1, 0, 5], [-3, 0, 5]]


OWN = SparseMap.submanifold(CELLS, 1, GRID, (3, 5))
MISUSES = {
    "features has shape": lambda: OWN.conv(np.vstack([FEATURES] * 2), WEIGHT),
    "features is a list": lambda: OWN.pool(FEATURES.tolist(), "max"),
    "weight is a list": lambda: OWN.conv(FEATURES, WEIGHT.tolist()),
    "weight has shape": lambda: OWN.conv(FEATURES, WEIGHT.swapaxes(1, 2)),
    "reduce is 'avg'": lambda: OWN.pool(FEATURES, "avg"),
    "cells is a list": lambda: SparseMap.submanifold(CELLS.tolist(), 1, GRID, 3),
    "kernel.*odd": lambda: SparseMap.submanifold(CELLS, 1, GRID, 2),
    "stride is 0": lambda: SparseMap.strided(CELLS, 1, GRID, 3, 0),
    "both given": lambda: SparseMap.strided(CELLS, 1, GRID, 3, new_cells=CELLS, capacity=9),
    "with 2 axes": lambda: SparseMap.from_links(np.int32([1]), 2),
    "input_rows is -1": lambda: SparseMap.from_links(OWN.links, -1),
}


@pytest.mark.parametrize("message", MISUSES)
def test_a_misuse_is_named(message):
    with pytest.raises(inbounds.Error, match=message):
        MISUSES[message]()


def test_a_map_needs_no_pytorch():
    script = """
import sys, numpy as np, inbounds
links = inbounds.SparseMap.strided(np.array([[0, 1]]), 1, [4], 2).inverse()
assert links.conv(np.ones((2, 1)), np.ones((1, 2, 1))).item() == 2 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
