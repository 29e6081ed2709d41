import contextlib

import numpy as np
import pytest
from ml_dtypes import bfloat16

from harness import layouts
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import assert_refused, ffi, lib
from harness.mirror import INPUT_POISON
from harness.operators import name_of
from harness.operators.image import (
    FITS,
    LETTERBOX,
    RESIZE,
    as_batch,
    letterbox_arguments,
    method,
    noise,
)


def planar_out(values):
    return layouts.planar(values) if values.ndim == 4 else values


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16, np.uint8], ids=name_of)
@pytest.mark.parametrize("source", [layouts.packed, layouts.planar], ids=name_of)
@pytest.mark.parametrize("target", [layouts.packed, planar_out], ids=name_of)
@pytest.mark.parametrize("antialias", [0, 1])
def test_types_and_layouts(run, dtype, source, target, antialias):
    images = source(noise((2, 60, 200, 3), np.uint8))
    arguments = letterbox_arguments(images, (40, 50), dtype, swap_red_blue=1, antialias=antialias)
    LETTERBOX.compare(run(LETTERBOX, arguments, layout=target), LETTERBOX.reference(arguments))


@pytest.mark.parametrize("shrink_only", [0, 1])
@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("shape", [(9, 20), (70, 21), (1, 900), (5000, 2), (1, 1)], ids=str)
def test_each_fit(run, shape, fit, shrink_only):
    options = {"shrink_only": shrink_only, "antialias": 1}
    arguments = letterbox_arguments(noise((*shape, 4), np.uint8), (31, 40), fit=fit, **options)
    LETTERBOX.compare(run(LETTERBOX, arguments), LETTERBOX.reference(arguments))


def test_an_image_that_is_summed_down_first(run):
    arguments = letterbox_arguments(noise((20_000, 2), np.uint8), (2, 7), antialias=1)
    LETTERBOX.compare(run(LETTERBOX, arguments), LETTERBOX.reference(arguments))


def test_it_is_resize_between_two_bars(run):
    image = noise((108, 192, 3), np.uint8)
    plain = {"mean": [0] * 4, "std": [1] * 4, "fill": [114] * 4}
    result = run(LETTERBOX, letterbox_arguments(image, (65, 65), np.uint8, **plain))
    resized = run_on_cpu(RESIZE, {"image": image, "out_size": (37, 65)} | method())["out"]
    expected = np.pad(resized, ((14, 14), (0, 0), (0, 0)), constant_values=114)
    placement = np.float32([[65 / 192, 37 / 108, 0, 14]])
    assert_same(result, {"out": expected[None], "placements": placement})


@contextlib.contextmanager
def call_on_a_list(backend, images, arguments):
    """Gives the invocation, and the array of descriptors that it will pass."""
    count = sum(len(image) if image.ndim == 4 else 1 for image in images)
    stand_in = np.zeros((count, 1, 1, 3), np.uint8)
    listed = arguments | {"images": stand_in, "descriptors": len(images)}
    with Invocation(backend, LETTERBOX, listed) as invocation:
        for index, image in enumerate(images):
            invocation.place(f"image {index}", image, INPUT_POISON, with_values=True)
        invocation.describe()
        array = ffi.new(
            "inb_tensor[]", [invocation.tensors[f"image {k}"][0] for k in range(len(images))]
        )
        invocation.tensors["images"] = array
        yield invocation, array


def mixed_images():
    """More than one launch takes, of every kind that a kernel is chosen by."""
    rng = np.random.default_rng(0)
    images = [noise((*rng.integers(8, 60, 2), 3), np.uint8, rng) for _ in range(19)]
    images[10:14] = (
        noise((3, 9, 30, 3), np.uint8),
        layouts.flipped(images[11]),
        layouts.planar(images[12]),
        noise((0, 4, 4, 3), np.uint8),
    )
    return [*images, noise((2, 3000, 3), np.uint8), noise((3000, 1, 3), np.uint8)]


@pytest.mark.parametrize("fit", ["centre", "stretch"])
@pytest.mark.parametrize("antialias", [0, 1])
def test_a_list_equals_its_images_one_by_one(backend, antialias, fit):
    images = mixed_images()
    arguments = letterbox_arguments(None, (12, 20), np.float16, fit, antialias=antialias)
    alone = [run_on_cpu(LETTERBOX, arguments | {"images": as_batch(x)}) for x in images if x.size]
    with call_on_a_list(backend, images, arguments) as (invocation, _):
        result = invocation.run()
    names = "out", "placements"
    assert_same(result, {name: np.concatenate([own[name] for own in alone]) for name in names})


@pytest.mark.parametrize(
    ("field", "axis", "value", "status", "message"),
    [
        ("shape", 2, 2, "SHAPE", "at index 5, images has shape.*3 channels"),
        ("shape", 0, 0, "SHAPE", "at index 5, images has shape.*a pixel"),
        ("shape", 0, 1000, "OUT_OF_BOUNDS", "at index 5, images"),
        ("dtype", None, lib.INB_I8, "DTYPE", "at index 5, images"),
        ("data", None, ffi.NULL, "NULL_POINTER", "at index 5, images"),
    ],
)
def test_one_wrong_image_spoils_no_output(backend, field, axis, value, status, message):
    arguments = letterbox_arguments(None, (12, 20))
    with call_on_a_list(backend, mixed_images(), arguments) as (invocation, array):
        if axis is None:
            setattr(array[5], field, value)
        else:
            getattr(array[5], field)[axis] = value
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()
