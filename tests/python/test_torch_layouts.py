"""Channels-first and label images in PyTorch, eager and compiled. On a GPU too, if there is one."""

import pytest
import torch
from torch.nn.functional import interpolate

import every_layout
import inbounds
from every_layout import CALLS, LABELS, SHIFT, first, layout_case

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
each_device = pytest.mark.parametrize("device", DEVICES)


@pytest.fixture(params=["eager", "compiled"])
def prepared(request):
    """Turns a function into the form under test."""
    if request.param == "eager":
        return lambda function: function
    if not hasattr(torch.library, "custom_op"):
        pytest.skip("this PyTorch cannot register operators")
    torch.compiler.reset()
    return lambda function: torch.compile(function, fullgraph=True, backend="aot_eager")


def uploader(device):
    return lambda array: torch.from_numpy(array).to(device)


@each_device
@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("layout", "is_batch"), [("chw", False), ("chw", True), ("hwc", True)])
def test_the_result_has_the_layout_of_the_image(name, layout, is_batch, device, prepared):
    args, kwargs, expected = layout_case(name, layout, is_batch, uploader(device))

    def call(*args):
        result = first(getattr(inbounds, name)(*args, **kwargs))
        # Under the compiler, these come from the shape function.
        return result, tuple(result.shape), result.is_contiguous()

    result, shape, is_contiguous = prepared(call)(*args)
    every_layout.assert_equal([result.cpu().numpy()], [expected])
    assert shape == expected.shape and is_contiguous


@each_device
@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last], ids=str)
def test_batches_of_changing_sizes_match_interpolate(memory_format, device, prepared):
    resize = prepared(lambda x: inbounds.resize(x, (224, 224), convention="pytorch", layout="chw"))
    for shape in [(1, 3, 480, 640), (2, 3, 100, 90), (3, 3, 50, 70)]:
        images = torch.rand(shape, device=device).contiguous(memory_format=memory_format)
        expected = interpolate(images, (224, 224), mode="bilinear")
        torch.testing.assert_close(resize(images), expected, rtol=0, atol=1e-4)


@each_device
def test_channels_first_without_a_layout_is_refused(device, prepared):
    resize = prepared(lambda image: inbounds.resize(image, (224, 224)))
    # The compiler wraps an error that it meets while it traces.
    errors = inbounds.Error, RuntimeError
    with pytest.raises(errors, match='pass layout="chw"'):
        resize(torch.zeros(3, 480, 640, device=device))
    for shape in [(9, 8, 3), (10, 12, 6), (11, 13, 7)]:
        assert resize(torch.zeros(shape, device=device)).shape == (224, 224, shape[2])
    with pytest.raises(errors, match='pass layout="chw"'):
        resize(torch.zeros(3, 48, 64, device=device))


@each_device
@pytest.mark.parametrize("dtype", LABELS)
def test_labels_and_their_fill_are_copied(dtype, device, prepared):
    if not hasattr(torch, dtype):
        pytest.skip(f"this PyTorch has no {dtype}")
    image, calls, expected = every_layout.label_case(dtype)
    results = prepared(calls)(uploader(device)(image))
    every_layout.assert_equal([result.cpu().numpy() for result in results], expected)


@each_device
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("recorder", ["compile", "jit", "export"])
@pytest.mark.parametrize("fill", [114, 2**63 - 1, (-1, 2**60 + 1, 2**60)], ids=str)
def test_each_recorder_keeps_every_digit_of_a_fill(recorder, fill, device):
    if not hasattr(torch.library, "custom_op"):
        pytest.skip("this PyTorch cannot register operators")

    class Model(torch.nn.Module):
        def forward(self, image):
            how = {"interpolation": "nearest", "fill": fill, "layout": "chw"}
            return inbounds.warp_affine(image, SHIFT, (1, 1), **how)

    image = torch.zeros(3, 6, 6, dtype=torch.int64, device=device)
    if recorder == "compile":
        torch.compiler.reset()
        recorded = torch.compile(Model(), fullgraph=True)
    elif recorder == "jit":
        recorded = torch.jit.trace(Model(), image)
    else:
        recorded = torch.export.export(Model(), (image,)).module()
    assert recorded(image).flatten().tolist() == ([fill] * 3 if type(fill) is int else list(fill))


@each_device
def test_a_singular_matrix_on_the_host_is_refused(device, prepared):
    images, singular = torch.zeros(2, 4, 4, 3, device=device), [[1, 2, 0], [2, 4, 0]]
    for matrix in (singular, [SHIFT, singular]):
        with pytest.raises(inbounds.Error, match="gives no points"):
            prepared(inbounds.warp_affine)(images, matrix, (4, 4))
