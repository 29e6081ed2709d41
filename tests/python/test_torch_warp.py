"""The warps on PyTorch tensors, against grid_sample. On a GPU too, if there is one."""

import pytest
import torch
from torch.nn.functional import grid_sample

import inbounds

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
SIZE = 33, 70
TILT = [[1.0, 0.25, 2.0], [-0.125, 0.75, 1.0], [2.0**-9, 2.0**-8, 1.0]]


@pytest.fixture(params=DEVICES, autouse=True)
def on_each_device(request):
    torch.manual_seed(0)
    if request.param == "cpu":
        yield
    elif not hasattr(torch.device, "__enter__"):
        pytest.skip("PyTorch has no default device before 2.0")
    else:
        with torch.device(request.param):
            yield


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize(
    ("border", "padding"),
    [("constant", "zeros"), ("replicate", "border"), ("reflect_101", "reflection")],
)
def test_a_channels_first_batch_matches_grid_sample(interpolation, border, padding):
    images, grid = torch.rand(2, 5, 17, 33), torch.rand(2, *SIZE, 2) * 3 - 1.5
    points = (grid + 1) * torch.tensor([16, 8])
    options = {"interpolation": interpolation, "border": border}
    out = inbounds.remap(images.permute(0, 2, 3, 1), *points.unbind(-1), **options)
    expected = grid_sample(images, grid, f"bi{interpolation}", padding, align_corners=True)
    torch.testing.assert_close(out.permute(0, 3, 1, 2), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.bfloat16])
def test_every_form_of_a_matrix_gives_the_same_bits(dtype):
    images = torch.randint(256, (2, 30, 50, 3)).to(dtype)
    expected = inbounds.warp_perspective(images.cpu(), TILT, SIZE, fill=(1, 2, 3))
    beside, on_host = torch.tensor(TILT), torch.tensor(TILT, device="cpu")
    for matrix in (
        TILT,
        [TILT, TILT],
        on_host.numpy(),
        on_host,
        beside.double(),
        beside.expand(2, 3, 3),
    ):
        out = inbounds.warp_perspective(images, matrix, SIZE, fill=torch.tensor([1, 2, 3]))
        assert out.device == images.device and torch.equal(out.cpu(), expected)


def test_maps_are_made_beside_the_matrix_or_like():
    image = torch.rand(30, 50)
    for maps in (
        inbounds.warp_perspective_maps(torch.tensor(TILT), SIZE),
        inbounds.warp_perspective_maps(TILT, SIZE, like=image),
    ):
        assert torch.equal(
            inbounds.remap(image, *maps), inbounds.warp_perspective(image, TILT, SIZE)
        )


@pytest.mark.parametrize("name", ["image", "matrix", "fill", "map_x", "map_y"])
def test_a_gradient_is_refused(name):
    tensors = {key: torch.rand(3, 3) for key in ("image", "matrix", "map_x", "map_y")}
    tensors["fill"] = torch.rand(())
    tensors[name].requires_grad_()
    image, matrix, map_x, map_y, fill = tensors.values()

    def call():
        if name == "matrix":
            return inbounds.warp_perspective(image, matrix, SIZE)
        return inbounds.remap(image, map_x, map_y, fill=fill)

    with pytest.raises(inbounds.Error, match=f"{name} requires grad"):
        call()
    with torch.no_grad():
        call()
