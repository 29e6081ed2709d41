"""The annotations of parameters that take several forms.

Each gives its parameter's type in PyTorch's schemas too: see `_pytorch.parameters`.
"""

from typing import Any, Optional, Sequence, Union

from ._arrays import Array, Shaped

# [K, 5] with the image first, or a list with one [L, 4] for each image.
Boxes = Union[Array, Sequence[Array]]
# An image or a batch, or a list of them.
Images = Union[Array, Sequence[Array]]
# Where to write the first result.
Out = Optional[Array]
# An array that gives only the kind and device of the results.
Like = Any
Dtype = Any
# Nested lists, or an array on the host or beside the data.
Matrix = Any
Table = Union[Sequence[float], Shaped]
# A few numbers, which are read on the host.
Reals = Union[Sequence[float], Shaped]
# One number, or one for each channel. Those of a fill keep every digit.
PerChannel = Union[float, Sequence[float]]
Fill = Any
# A height and a width, or one number for both.
Square = Union[int, Sequence[int]]
# Likewise for three axes.
Cube = Union[int, Sequence[int]]
# An output's length, which may be symbolic under PyTorch's compiler.
Length = int
