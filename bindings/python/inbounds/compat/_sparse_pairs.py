"""mmcv's sparse functions, which pass a layer's links around as lists of pairs.

`pairs` is [K, 2, N]. For n below `counts[k]`, tap k links the input row `pairs[k, 0, n]` to the
output row `pairs[k, 1, n]`.
"""

from __future__ import annotations

from typing import Any, Sequence

import torch

import inbounds
from inbounds import SparseMap

from .._error import Error, Status
from . import _sparse_pool
from ._derivatives import gradient
from ._fallback import by_name
from ._outputs import check_indices
from ._sparse_tensor import lengths
from ._upstream import Tensor

Map = SparseMap[Any]
Lengths = Sequence[int]

_is_autocasting = getattr(torch._C, "_is_any_autocast_enabled", lambda: True)


def has_centre(kernel: Lengths, dilation: Lengths) -> bool:
    """Whether a submanifold window of spconv 1.x is centred. Its padding ignores the dilation."""
    return all([taps % 2 and (gap == 1 or taps == 1) for taps, gap in zip(kernel, dilation)])


def submanifold_map(
    cells: Tensor, batch: int, grid: Lengths, kernel: Lengths, dilation: Lengths, is_centred: bool
) -> Map:
    if is_centred:
        return SparseMap.submanifold(cells, batch, grid, kernel, dilation)
    window = kernel, 1, [taps // 2 for taps in kernel], dilation
    # A row that repeats a cell must have no links, or the table would have no reverse.
    firsts = SparseMap.strided(cells, batch, grid, 1, new_cells=cells).links
    rows = torch.arange(len(cells), device=cells.device)[:, None]
    distinct = cells.masked_fill(firsts != rows, -1)
    made = SparseMap.strided(cells, batch, grid, *window, new_grid=grid, new_cells=distinct)
    made.new_cells = cells
    return made


def with_identity(made: Map) -> Map:
    """spconv 1.x takes the first of the fullest taps for the centre, and links each row to itself
    there."""
    links = made.links
    rows, taps = (torch.arange(n, dtype=torch.int32, device=links.device) for n in links.shape)
    is_fullest = taps == (links >= 0).sum(0).argmax()
    return SparseMap.from_links(torch.where(is_fullest, rows[:, None], links), made.input_rows)


def convolve(made: Map, features: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
    """In the dtype of the features, as autocast does not reach these extensions."""
    if not _is_autocasting():
        return made.conv(features, weight, bias=bias)
    with torch.autocast(features.device.type, enabled=False):
        return made.conv(features, weight, bias=bias)


def by_tap(filters: Tensor, taps: int) -> Tensor:
    """[O, taps, I] from [*kernel, I, O]. Upstream never reads the taps that its pairs lack."""
    return filters.flatten(0, -3)[:taps].permute(2, 0, 1)


def pairs_of(made: Map) -> tuple[Tensor, Tensor]:
    is_linked = made.links.T >= 0
    taps, rows = is_linked.nonzero().unbind(1)
    places = (is_linked.cumsum(1) - 1)[taps, rows]
    pairs = made.links.new_full((len(is_linked), 2, made.input_rows), -1)
    pairs[taps, 0, places], pairs[taps, 1, places] = made.links[rows, taps], rows.int()
    return pairs, is_linked.sum(1).int()


def _map_of(
    pairs: Tensor, counts: Tensor, inputs: int, outputs: int, inverse: int = 0, subm: int = 0
) -> Map:
    if pairs.ndim != 3 or pairs.shape[1] != 2 or counts.shape != pairs.shape[:1]:
        shapes = f"{list(pairs.shape)} and {list(counts.shape)}"
        raise Error(f"pairs and counts are {shapes}; they must be [K, 2, N] and [K]", Status.SHAPE)
    counts = counts.to(pairs.device)
    check_indices("the counts of pairs", counts, pairs.shape[2] + 1)
    is_listed = torch.arange(pairs.shape[2], device=pairs.device) < counts[:, None]
    taps, places = is_listed.nonzero().unbind(1)
    sources, targets = (pairs[taps, side, places] for side in ((1, 0) if inverse else (0, 1)))
    check_indices("the pairs' input rows", sources, inputs)
    check_indices("the pairs' output rows", targets, outputs)
    links = pairs.new_full((outputs, len(pairs)), -1)
    # Pairs that collide are a race upstream, and would be one in a plain assignment.
    links.view(-1).scatter_reduce_(0, targets.long() * len(pairs) + taps, sources, "amax")
    made = SparseMap.from_links(links, inputs)
    return with_identity(made) if subm else made


def _get_indice_pairs(
    indices: Tensor,
    batch: int,
    out_shape: Lengths,
    in_shape: Lengths,
    kernel: Lengths,
    stride: Lengths,
    padding: Lengths,
    dilation: Lengths,
    out_padding: Lengths,
    subm: int,
    transpose: int,
) -> list[Tensor]:
    where = indices, int(batch), lengths(in_shape)
    if subm:
        made = submanifold_map(*where, kernel, dilation, has_centre(kernel, dilation))
    else:
        window = kernel, stride, padding, dilation
        made = SparseMap.strided(
            *where, *window, transposed=bool(transpose), new_grid=lengths(out_shape)
        )
    return [made.new_cells, *pairs_of(made)]


def _get_indice_pairs_with_grid(indices: Tensor, grid: Tensor, *others: Any) -> list[Tensor]:
    """The grid is upstream's scratch."""
    return _get_indice_pairs(indices, *others)


def fused_indice_conv_forward(
    features: Tensor,
    filters: Tensor,
    bias: Tensor,
    pairs: Tensor,
    counts: Tensor,
    outputs: int,
    inverse: int,
    subm: int,
) -> Tensor:
    made = _map_of(pairs, counts, len(features), outputs, inverse, subm)
    return convolve(made, features, by_tap(filters, len(pairs)), bias)


def indice_conv_forward(features: Tensor, filters: Tensor, *others: Any) -> Tensor:
    return fused_indice_conv_forward(features, filters, None, *others)


@gradient("features", "filters", "d_out")
def indice_conv_backward(
    features: Tensor,
    filters: Tensor,
    d_out: Tensor,
    pairs: Tensor,
    counts: Tensor,
    inverse: int,
    subm: int,
) -> list[Tensor]:
    made = _map_of(pairs, counts, len(features), len(d_out), inverse, subm)
    d_features = convolve(made.inverse(), d_out, by_tap(filters, len(pairs)).transpose(0, 2))
    d_filters = filters.new_zeros(filters.shape)
    by_tap(d_filters, len(pairs)).copy_(
        inbounds.sparse_conv_backward_weight(features, made.links, d_out)
    )
    return [d_features, d_filters]


def indice_maxpool_forward(features: Tensor, pairs: Tensor, counts: Tensor, outputs: int) -> Tensor:
    return _sparse_pool.maximum(features, _map_of(pairs, counts, len(features), outputs))


@gradient("d_out")
def indice_maxpool_backward(
    features: Tensor, out: Tensor, d_out: Tensor, pairs: Tensor, counts: Tensor
) -> Tensor:
    made = _map_of(pairs, counts, len(features), len(out))
    return _sparse_pool.maximum_backward(features, out, d_out, made)


FUNCTIONS = {
    **{f"get_indice_pairs_{axes}d_forward": _get_indice_pairs for axes in (2, 3, 4)},
    **{f"get_indice_pairs_{axes}d_backward": _get_indice_pairs_with_grid for axes in (2, 3)},
    **by_name(indice_conv_forward, fused_indice_conv_forward, indice_conv_backward),
    **by_name(indice_maxpool_forward, indice_maxpool_backward),
}
