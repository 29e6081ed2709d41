"""A result's storage holds the result and nothing else, so saving it leaks nothing."""

import io
import pickle

import pytest
import torch

import every_call
import inbounds

DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()
each_device = pytest.mark.parametrize("device", DEVICES)


def storage_bytes(tensor):
    return getattr(tensor, "untyped_storage", tensor.storage)().nbytes()


@each_device
@pytest.mark.parametrize("name", every_call.FUNCTIONS)
def test_a_storage_has_the_size_of_its_result(name, device):
    for result in every_call.results(name, lambda array: torch.from_numpy(array).to(device)):
        assert storage_bytes(result) == result.numel() * result.element_size()


@each_device
def test_a_saved_result_holds_no_freed_tensor(device):
    secret = 0x5EC2E75EC2E75EC2
    boxes, scores = (
        torch.ones(20_000, 4, device=device).cumsum(1),
        torch.ones(20_000, device=device),
    )
    torch.full((20_000,), secret, device=device)
    file = io.BytesIO()
    torch.save(inbounds.nms(boxes, scores, 0.5), file)
    assert secret.to_bytes(8, "little") not in file.getvalue()
    assert file.tell() < 3000


@each_device
def test_a_pickle_is_about_the_size_of_the_result(device):
    xyz = torch.rand(20_000, 3, generator=torch.Generator().manual_seed(0)).to(device)
    listed = inbounds.neighbors(xyz, 0.01)[1]
    assert len(pickle.dumps(listed)) < listed.numel() * listed.element_size() + 1000
