"""Sparse operators from their definitions, with dictionaries of cells and sums in f64."""

import itertools

import numpy as np


def valid_cells(cells, batch, grid):
    """Each row's cell as a tuple, or None if it has none. Then whether any row is a stray."""
    ends = batch, *grid
    rows = [tuple(row) for row in cells.tolist()]
    valid = [row if all(0 <= at < end for at, end in zip(row, ends)) else None for row in rows]
    return valid, any(cell is None and row[0] != -1 for cell, row in zip(valid, rows))


def first_rows(valid):
    return {cell: row for row, cell in reversed(list(enumerate(valid))) if cell is not None}


def _taps(kernel):
    return list(itertools.product(*map(range, kernel)))


def _fine(cell, tap, stride, padding, dilation):
    axes = zip(cell[1:], tap, stride, padding, dilation)
    return (cell[0], *(c * s - p + j * d for c, j, s, p, d in axes))


def _coarse(cell, tap, stride, padding, dilation):
    """Its coordinates are fractions where the tap falls between two cells."""
    axes = zip(cell[1:], tap, stride, padding, dilation)
    return (cell[0], *((f + p - j * d) / s for f, j, s, p, d in axes))


def new_cells(valid, new_grid, kernel, steps, transposed):
    """`steps` is the stride, the padding and the dilation."""
    reach = _fine if transposed else _coarse
    reached = {reach(cell, tap, *steps) for cell in set(valid) - {None} for tap in _taps(kernel)}
    inside = [
        cell
        for cell in reached
        if all(at % 1 == 0 and 0 <= at < end for at, end in zip(cell[1:], new_grid))
    ]
    return np.array(sorted(inside), np.int64).reshape(-1, 1 + len(new_grid))


def links(valid, new_valid, kernel, steps, transposed):
    rows, reach, taps = first_rows(valid), _coarse if transposed else _fine, _taps(kernel)
    table = [
        [-1 if cell is None else rows.get(reach(cell, tap, *steps), -1) for tap in taps]
        for cell in new_valid
    ]
    return np.array(table, np.int32).reshape(len(new_valid), len(taps))


def submanifold_links(valid, kernel, dilation):
    padding = [k // 2 * d for k, d in zip(kernel, dilation)]
    table = links(valid, valid, kernel, ([1] * len(kernel), padding, dilation), False)
    centre = table.shape[1] // 2
    for row, cell in enumerate(valid):
        if cell is not None and table[row, centre] != row:
            table[row] = -1
            table[row, centre] = row
    return table


def split_links(table, rows):
    """Which links are good, and which are out of range."""
    good = (table >= 0) & (table < rows)
    return good, ~good & (table != -1)


def reverse_links(table, rows):
    """The reversed table, and whether any link is out of range."""
    good, stray = split_links(table, rows)
    reverse = np.full((rows, table.shape[1]), -1, np.int32)
    for reader, tap in np.argwhere(good)[::-1]:
        reverse[table[reader, tap], tap] = reader
    return reverse, stray.any() or (reverse >= 0).sum() != good.sum()


def gathered(features, table):
    """[M, K, C] in f64, with zeros for the links that are not good."""
    good, _ = split_links(table, len(features))
    padded = np.vstack([features.astype(np.float64), np.zeros((1, features.shape[1]))])
    return padded[np.where(good, table, -1)]


def convolve(features, weight, table):
    rows, depth = gathered(features, table), weight[0].size if len(weight) else 0
    if depth == 0:
        return np.zeros((len(table), len(weight)))
    return rows.reshape(-1, depth) @ weight.astype(np.float64).reshape(-1, depth).T + 0.0


def weight_gradient(features, table, grad_out):
    good, _ = split_links(table, len(features))
    features, grad_out = features.astype(np.float64), grad_out.astype(np.float64)
    taps = [grad_out[has].T @ features[column[has]] for has, column in zip(good.T, table.T)]
    return np.stack(taps, 1) + 0.0


def misplaced_rows(order):
    rows, positions = np.arange(len(order)), order[:, 1]
    exists = (positions >= 0) & (positions < len(order))
    return ~exists | (order[np.where(exists, positions, 0), 0] != rows)


def dense_convolution(dense, weight, stride, padding, dilation):
    """[B, *grid, I] by [O, *kernel, I], by shifting the whole padded grid once for each tap."""
    kernel = weight.shape[1:-1]
    padded = np.pad(dense, [(0, 0), *((p, p) for p in padding), (0, 0)])
    axes = list(zip(padded.shape[1:-1], kernel, stride, dilation))
    sizes = [(n - (k - 1) * d - 1) // s + 1 for n, k, s, d in axes]
    out = 0
    for tap in _taps(kernel):
        window = [
            slice(j * d, j * d + (size - 1) * s + 1, s)
            for j, size, s, d in zip(tap, sizes, stride, dilation)
        ]
        out = out + padded[(slice(None), *window)] @ weight[(slice(None), *tap)].T
    return out
