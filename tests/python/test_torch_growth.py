"""Ten times the input takes nothing like a hundred times as long."""

import pytest
import torch

from benches import growth

# Far above what noise makes of a ratio of 15, and far below a quadratic one.
MOST_RATIO = 40


@pytest.mark.parametrize("device", ["cpu", "cuda"][: 1 + torch.cuda.is_available()])
@pytest.mark.parametrize("name", growth.CASES)
def test_growth(name, device):
    size = growth.SIZE if device == "cuda" else growth.SIZE // 4
    small, large = (growth.seconds(name, n, device, 2) for n in (size, 10 * size))
    assert large < MOST_RATIO * small
