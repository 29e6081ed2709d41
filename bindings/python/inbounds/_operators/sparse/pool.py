"""Pooling over a table of links whose reverse is known."""

from __future__ import annotations

from typing import Any

from ..._arrays import Array, adapter_for
from ..._dispatch import dispatched
from ..._generated import calls


@dispatched
def sparse_map_pool(
    features: Array,
    links: Array,
    reverse: Array | None,
    reduce: str,
    with_winners: bool = False,
    with_counts: bool = False,
) -> tuple[Array, Any, Any]:
    """`sparse_pool`, whose gradient then need not build the reversed table."""
    arrays = adapter_for("features", features)
    if arrays.is_tracked(features):
        return arrays.recorded(sparse_map_pool)(
            features=features,
            links=links,
            reverse=reverse,
            reduce=reduce,
            with_winners=with_winners,
            with_counts=with_counts,
        )
    return calls.sparse_pool(features, links, reduce, with_winners, with_counts)
