"""Ten times the input takes nothing like a hundred times as long."""

import pytest
import torch

from benches import growth

# Far above what noise makes of a ratio of 15, and far below a quadratic one.
MOST_RATIO = 40


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("device", ["cpu", "cuda"][: 1 + torch.cuda.is_available()])
@pytest.mark.parametrize("name", growth.CASES)
def test_growth(name, device):
    size = growth.SIZE if device == "cuda" else growth.SIZE // 4
    limit = MOST_RATIO * growth.seconds(name, size, device)
    # Noise only adds time, so one run within the limit decides.
    assert any(growth.seconds(name, 10 * size, device, 1) < limit for _ in range(5))
