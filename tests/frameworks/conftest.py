"""The frameworks, on our operators. These tests patch torchvision, so they run on their own."""

import pytest
import torch

import inbounds.compat

inbounds.compat.install()


@pytest.fixture(params=["cpu"] + ["cuda"] * torch.cuda.is_available())
def device(request):
    torch.manual_seed(0)
    return request.param
