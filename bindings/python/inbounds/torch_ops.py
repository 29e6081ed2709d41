"""Importing this registers every operator as `torch.ops.inbounds.<name>`. It needs PyTorch 2.4.

`torch.compile` and `torch.export` register them unasked; a process that only loads an exported
program must import this first. An operator has the parameters of the function of its name, except
`out`, and only one type for each. One with a `fill` also has `fill_excess`, for what a float drops
from an integer past 2^53.
"""

from ._pytorch import registration  # noqa: F401
