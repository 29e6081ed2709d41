"""The fixed order in which the library adds."""

import numpy as np

CHUNK = 32


@np.errstate(all="ignore")
def tree_sums(rows, lengths):
    """Sums consecutive runs of rows in their type: chunks in order, then their sums likewise."""
    while True:
        chunks = -(-lengths // CHUNK)
        rank = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        chunk = np.repeat(np.cumsum(chunks) - chunks, lengths) + rank // CHUNK
        sums = np.zeros((chunks.sum(), rows.shape[1]), rows.dtype)
        slots = rank % CHUNK
        for slot in range(CHUNK):
            sums[chunk[slots == slot]] += rows[slots == slot]
        if len(sums) == len(lengths):
            return sums
        rows, lengths = sums, chunks


@np.errstate(all="ignore")
def tree_means(rows, lengths):
    return tree_sums(rows, lengths) / lengths.astype(rows.dtype)[:, None]
