"""The binding on CuPy arrays: on a GPU, or on the simulated driver with the CuPy of `double`."""

import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import every_call
import inbounds
from every_call import Producer
from inbounds import Status

DEVICES = range(min(cupy.cuda.runtime.getDeviceCount(), 2))
(BOXES, SCORES, _), _ = every_call.arguments("nms")


def uploader(device):
    def upload(array):
        with cupy.cuda.Device(device):
            return cupy.asarray(array)

    return upload


def downloaded(arrays, device):
    assert all(isinstance(array, cupy.ndarray) and array.device.id == device for array in arrays)
    with cupy.cuda.Device(device):
        return [array.get() for array in arrays]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", every_call.FUNCTIONS)
def test_results_are_on_the_arrays_device(name, device):
    results = every_call.results(name, uploader(device))
    assert cupy.cuda.Device().id == 0
    every_call.assert_numpys_results(name, downloaded(results, device))


@pytest.mark.parametrize("name", every_call.FUNCTIONS)
def test_a_result_has_no_more_memory_than_it_needs(name):
    for result in every_call.results(name, cupy.asarray):
        # The pool rounds up to this.
        assert result.data.mem.size <= result.nbytes + 512


def test_a_capture_refuses_what_needs_a_temporary_array():
    (maps, lists, *_), _ = every_call.arguments("roi_align", cupy.asarray)
    images, matrices = cupy.asarray(np.ones((2, 4, 4, 1), np.float32)), np.ones((2, 2, 3))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        try:
            with pytest.raises(inbounds.Error, match="a list of arrays"):
                inbounds.roi_align(maps, lists, 2)
            with pytest.raises(inbounds.Error, match="an array on the host"):
                inbounds.warp_affine(images, matrices + np.eye(2, 3), (2, 2))
        finally:
            stream.end_capture()


def test_a_later_call_reports_a_value_out_of_range():
    values, offsets = cupy.asarray(np.ones((4, 1), np.float32)), cupy.asarray(np.array([0, 3, 2]))
    boxes = cupy.asarray(np.ones((2, 4), np.float32))
    sums = inbounds.segment_reduce(values, offsets, "sum")
    # The stand-in for CuPy copies with the library, which on this thread would report the error.
    with ThreadPoolExecutor() as other_thread:
        assert np.isnan(other_thread.submit(sums.get).result()).all()
    with pytest.raises(inbounds.Error, match="earlier call of segment_reduce: offsets") as raised:
        inbounds.box_iou(boxes, boxes)
    assert raised.value.status == Status.OUT_OF_RANGE
    every_call.assert_numpys_results("nms", downloaded(every_call.results("nms", cupy.asarray), 0))


@pytest.mark.parametrize("name", every_call.FUNCTIONS)
def test_work_is_on_the_current_stream(name):
    with cupy.cuda.Stream(non_blocking=True):
        every_call.assert_numpys_results(
            name, downloaded(every_call.results(name, cupy.asarray), 0)
        )


@pytest.mark.parametrize("name", ["nms", "soft_nms", "scatter", "neighbors", "cluster", "voxelize"])
def test_no_rows(name):
    def without_rows(upload):
        return every_call.results(name, lambda array: upload(array)[:0])

    for actual, expected in zip(downloaded(without_rows(cupy.asarray), 0), without_rows(np.array)):
        assert_array_equal(actual, expected, strict=True)


def test_views_in_and_out():
    image = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    expected = np.full((12, 12, 3), 7, np.uint8)
    canvas = cupy.asarray(expected)
    out = canvas[9:1:-1, ::2]
    assert inbounds.resize(cupy.asarray(image)[::-1, 3:20], (8, 6), out=out) is out
    expected[9:1:-1, ::2] = inbounds.resize(image[::-1, 3:20], (8, 6))
    assert_array_equal(canvas.get(), expected)


class Block:
    """Something for a weak reference to follow, as long as the binding holds its memory."""

    def __init__(self, memory):
        self.memory = memory

    def __int__(self):
        return int(self.memory)


@pytest.mark.parametrize("is_refused", [False, True])
def test_scratch_is_borrowed_from_cupy_and_given_back(is_refused, monkeypatch):
    allocate, blocks = cupy.cuda.alloc, []

    def recorded(size):
        # The library refuses a workspace that overlaps an input.
        block = Block(boxes.data if is_refused else allocate(size))
        blocks.append(weakref.ref(block))
        return block

    boxes, scores = cupy.asarray(BOXES), cupy.asarray(SCORES)
    monkeypatch.setattr(cupy.cuda, "alloc", recorded)
    if is_refused:
        with pytest.raises(inbounds.Error, match="workspace"):
            inbounds.nms(boxes, scores, 0.3)
    else:
        assert_array_equal(inbounds.nms(boxes, scores, 0.3).get(), inbounds.nms(BOXES, SCORES, 0.3))
    assert [block() for block in blocks] == [None]


def exhausted(*_):
    raise MemoryError("the pool is full")


def test_a_lack_of_scratch_is_an_error(monkeypatch):
    boxes, scores = cupy.asarray(BOXES), cupy.asarray(SCORES)
    monkeypatch.setattr(cupy.cuda, "alloc", exhausted)
    with pytest.raises(inbounds.Error, match=r"\d+ bytes of scratch.*pool is full") as caught:
        inbounds.nms(boxes, scores, 0.3)
    assert caught.value.status is Status.OUT_OF_MEMORY


def test_a_graph_takes_no_scratch_from_cupy(monkeypatch):
    (boxes, scores, _), _ = every_call.arguments("nms_batch")
    expected = inbounds.nms_batch(boxes, scores, 0.3)
    inbounds.preload(0)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        inputs = cupy.asarray(boxes), cupy.asarray(scores)
        # A first call leaves blocks for the outputs in CuPy's pool.
        inbounds.nms_batch(*inputs, 0.3)
        monkeypatch.delattr(cupy.cuda, "alloc")
        stream.begin_capture()
        try:
            results = inbounds.nms_batch(*inputs, 0.3)
        finally:
            graph = stream.end_capture()
        graph.launch()
        for actual, wanted in zip(downloaded(results, 0), expected):
            assert_array_equal(actual, wanted)


def test_a_lack_of_memory_for_a_list_is_an_error(monkeypatch):
    args, _ = every_call.arguments("roi_align", cupy.asarray)
    monkeypatch.setattr(cupy, "concatenate", exhausted)
    with pytest.raises(inbounds.Error, match="pool is full") as caught:
        inbounds.roi_align(*args)
    assert caught.value.status is Status.OUT_OF_MEMORY


def strided(array, stride):
    return cupy.lib.stride_tricks.as_strided(array, strides=(stride, *array.strides[1:]))


@pytest.mark.parametrize(
    "spoil, status",
    [
        (lambda scores: scores.get(), Status.INVALID_ARGUMENT),
        (lambda scores: scores.astype(bool), Status.DTYPE),
        (lambda scores: scores[1:], Status.SHAPE),
        (lambda scores: strided(scores, 2), Status.INVALID_ARGUMENT),
        (lambda scores: strided(scores, 64), Status.OUT_OF_BOUNDS),
        (lambda scores: strided(scores, -4), Status.OUT_OF_BOUNDS),
    ],
)
def test_unusable_array(spoil, status):
    with pytest.raises(inbounds.Error, match="scores") as caught:
        inbounds.nms(cupy.asarray(BOXES), spoil(cupy.asarray(SCORES)), 0.5)
    assert caught.value.status is status


def test_cupy_is_never_asked_to_read_outside_an_array():
    (features, (boxes, _), _, _), _ = every_call.arguments("roi_align", cupy.asarray)
    (xyz, labels, *_), _ = every_call.arguments("aggregate", cupy.asarray)
    sizes = strided(cupy.asarray(np.ones(2)), 4096)
    for call in (
        lambda: inbounds.roi_align(features, [strided(boxes, 4096)], 2),
        lambda: inbounds.aggregate(xyz, labels, 0.3, sizes, [1, 1]),
    ):
        with pytest.raises(inbounds.Error) as caught:
            call()
        assert caught.value.status is Status.OUT_OF_BOUNDS


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", every_call.FUNCTIONS)
def test_another_producer_on_a_device(name, device):
    results = every_call.results(name, lambda array: Producer(uploader(device)(array)))
    every_call.assert_numpys_results(name, downloaded(results, device))


class Owner(Producer):
    """An array of a library that makes its own from DLPack, and can copy them."""

    is_copy = False

    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=Owner)

    def __deepcopy__(self, memo):
        copy = Owner(cupy.asarray(cupy.from_dlpack(self).get()))
        copy.is_copy = True
        return copy


def test_a_producers_library_gets_results_in_its_own_memory():
    (keep,) = every_call.results("nms", lambda array: Owner(cupy.asarray(array)))
    assert keep.is_copy
    every_call.assert_numpys_results("nms", [cupy.from_dlpack(keep).get()])


def test_another_producers_out_is_refused_on_a_device():
    image, out = (Producer(cupy.asarray(np.ones((4, 4), np.float32))) for _ in range(2))
    with pytest.raises(inbounds.Error, match="out must be"):
        inbounds.resize(image, (4, 4), out=out)


def test_producers_on_the_host_and_a_device_are_refused():
    with pytest.raises(inbounds.Error, match="scores is on a device") as caught:
        inbounds.nms(Producer(BOXES), Producer(cupy.asarray(SCORES)), 0.5)
    assert caught.value.status is Status.DEVICE_MISMATCH


@pytest.mark.parametrize("device", DEVICES)
def test_a_sparse_map_gives_numpys_results(device):
    (features, cells, batch, grid), _ = every_call.arguments("sparse_to_dense")
    weight = np.linspace(-1, 1, 81, dtype=np.float32).reshape(3, 3, 3, 3)

    def there_and_back(cells, features, weight):
        links = inbounds.SparseMap.strided(cells, batch, grid, 3, 2)
        assert links.inverse() is links.inverse()
        return links.inverse().conv(links.pool(features, "max"), weight, relu=True)

    actual = there_and_back(*map(uploader(device), (cells, features, weight)))
    expected = there_and_back(cells, features, weight)
    np.testing.assert_allclose(downloaded([actual], device)[0], expected, atol=1e-5)
