"""The binding on other DLPack producers: JAX, on its default device, and one with no library."""

import ctypes
import os

# JAX would otherwise take most of a GPU.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import every_call
import inbounds
from every_call import Producer
from inbounds import Status

jax.config.update("jax_enable_x64", True)
(BOXES, SCORES, _), _ = every_call.arguments("nms")
IMAGE = np.arange(48, dtype=np.float32).reshape(4, 4, 3)
each_function = pytest.mark.parametrize("name", every_call.FUNCTIONS)


@each_function
def test_jax_arrays_give_jax_arrays(name):
    results = every_call.results(name, jnp.asarray)
    assert all(result.devices() == {jax.devices()[0]} for result in results)
    every_call.assert_numpys_results(name, list(map(np.asarray, results)))


@each_function
def test_a_producer_without_from_dlpack_gets_numpy_arrays(name):
    every_call.assert_numpys_results(name, every_call.results(name, Producer))


def test_an_empty_result():
    keep = inbounds.nms(jnp.asarray(BOXES[:0]), jnp.asarray(SCORES[:0]), 0.5)
    assert isinstance(keep, jax.Array) and keep.shape == (0,)


def test_a_grouping_reduces_its_own_kind():
    (features, coords, _), _ = every_call.arguments("scatter")
    reduced = inbounds.group_points(jnp.asarray(coords)).reduce(jnp.asarray(features), "max")
    assert isinstance(reduced, jax.Array)
    assert_array_equal(reduced, inbounds.scatter(features, coords, "max")[0])


def test_a_dtype_of_the_producers_library():
    batch, _ = inbounds.letterbox(jnp.asarray(IMAGE), (4, 4), dtype=jnp.float16)
    assert_array_equal(batch, IMAGE.transpose(2, 0, 1)[None].astype(np.float16), strict=True)
    for nonsense in ("wide", "x,,"):
        with pytest.raises(inbounds.Error, match="dtype is") as caught:
            inbounds.letterbox(jnp.asarray(IMAGE), (4, 4), dtype=nonsense)
        assert caught.value.status is Status.DTYPE


def test_out_is_written_only_if_its_library_allows():
    canvas = np.zeros((4, 8, 3), np.float32)
    out = Producer(canvas[:, ::2])
    assert inbounds.resize(Producer(IMAGE), (4, 4), out=out) is out
    assert_array_equal(canvas[:, ::2], IMAGE)

    immutable = jnp.zeros((4, 4, 3), jnp.float32)
    with pytest.raises(inbounds.Error, match="^out"):
        inbounds.resize(jnp.asarray(IMAGE), (4, 4), out=immutable)
    assert not immutable.any()


def test_a_traced_value_is_refused():
    with pytest.raises(inbounds.Error, match="image"):
        jax.jit(lambda image: inbounds.resize(image, (2, 2)))(IMAGE)


def test_a_failed_export_names_the_argument():
    with pytest.raises(inbounds.Error, match="scores cannot be viewed through DLPack"):
        inbounds.nms(Producer(BOXES), Producer(SCORES.astype(">f4")), 0.5)


def test_a_class_in_place_of_an_array_is_refused():
    with pytest.raises(inbounds.Error, match="boxes"):
        inbounds.nms(np.ndarray, SCORES, 0.5)


def test_results_outlast_later_calls_while_jax_still_reads_them():
    side = 256
    slow = jax.jit(lambda image: jnp.linalg.matrix_power(jnp.eye(side), 64) @ image)
    images = [jnp.full((8, 8), value, jnp.float32) for value in range(20)]
    results = [slow(inbounds.resize(image, (side, side))) for image in images]
    assert [set(np.ravel(result)) for result in results] == [{value} for value in range(20)]


def test_another_kind_of_device_is_refused():
    on_rocm = Producer(BOXES)
    on_rocm.__dlpack_device__ = lambda: (10, 0)
    with pytest.raises(inbounds.Error, match="boxes is on a DLPack device of type 10") as caught:
        inbounds.nms(on_rocm, SCORES, 0.5)
    assert caught.value.status is Status.MEMORY_KIND


def capsule_with(bits, stride):
    capsule = np.zeros(8, np.float32)[::2].__dlpack__()
    contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    dl_tensor = contents(capsule, b"dltensor")
    ctypes.c_uint8.from_address(dl_tensor + 21).value = bits
    ctypes.POINTER(ctypes.c_int64).from_address(dl_tensor + 32)[0] = stride
    return capsule


@pytest.mark.parametrize(
    ("bits", "stride", "expected"),
    [(32, 1, False), (32, -1, True), (32, 2**62 - 1, True), (4, -1, True)],
)
def test_a_negative_stride_is_seen_even_as_cupy_exports_it(bits, stride, expected):
    assert inbounds._native.has_negative_stride(capsule_with(bits, stride)) is expected


def test_a_stride_that_overflows_is_refused_before_pytorch_sees_it():
    with pytest.raises(inbounds.Error) as caught:
        inbounds._native.has_negative_stride(capsule_with(32, 2**62))
    assert caught.value.status is Status.TOO_LARGE
