"""What the harness must know of an operator."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .invocation import assert_same

# A warp, a block, the most keys that three blocks sort by counting, and two and eight blocks.
GRID_EDGES = (32, 1024, 1536, 2048, 8192)
# Enough for a block on each multiprocessor.
LARGE = 20_000
# Above the most keys that any device sorts by counting.
SORTED_BY_RADIX = 40_000


@dataclass(frozen=True)
class Output:
    name: str
    # From the arguments and the queried capacities.
    shape: Callable
    # The input whose dtype it has, or None for an index.
    dtype_of: str | None = None
    # From the counts, or None if every row is written.
    rows: Callable | None = None
    # A dtype that cannot be chosen, or a function of the arguments that gives one.
    dtype: type | Callable | None = None

    def dtype_for(self, arguments, index):
        if self.dtype_of:
            return arguments[self.dtype_of].dtype
        if self.dtype is None:
            return index
        return self.dtype if isinstance(self.dtype, type) else self.dtype(arguments)


@dataclass(frozen=True, eq=False)
class Operator:
    """Arguments are in the order of the C signature: inputs, options, outputs, count."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[Output, ...]
    # Small, valid arguments that include every optional input.
    example: Callable
    # Random valid arguments, from a size and a NumPy generator.
    generate: Callable
    # Plants NaN, infinities, and huge or out-of-range values in arguments, given a generator.
    spoil: Callable
    # The documented outputs and warnings for arguments, computed without the library.
    reference: Callable
    # The sizes at which a tile ends, or either path turns to another algorithm.
    edges: tuple[int, ...]
    # Each tensor and axis of the example that INB_MAX_LENGTH limits.
    limited: tuple[tuple[str, int], ...]
    # Holds a result to the reference's.
    compare: Callable = assert_same
    optional: tuple[str, ...] = ()
    # The tensors for which no dtype is wrong.
    of_any_dtype: tuple[str, ...] = ()
    # The length of `count`, which is also the number of capacities that the query reports.
    counts: int = 0
    # Whether the count may exceed its output's length, so that the query reports no capacity.
    unbounded: bool = False
    # Whether it has a query although it has no count.
    takes_workspace: bool = False
    # The operator whose options struct it shares, if it has none of its own.
    options_of: str | None = None
    # Makers of large arguments, by name, that between them take a GPU down every route.
    routes: dict[str, Callable] = field(default_factory=dict)
    # The input whose rows are the items, if that is not the first.
    items_in: str | None = None
    # The items of its large example on a GPU. Whole images should be fewer.
    repeats: int = LARGE

    @property
    def items(self):
        return self.items_in or self.inputs[0]

    @property
    def capacities(self):
        return 0 if self.unbounded else self.counts

    @property
    def has_query(self):
        return self.takes_workspace or self.counts > 0


def of_capacity(which):
    return lambda _, capacities: [capacities[which]]


def first_count(counts):
    return counts[0]
