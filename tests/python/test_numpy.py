"""The binding on NumPy arrays. The operators' numerical depth is tested through the C ABI."""

import pickle
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_allclose, assert_array_equal

import inbounds
from benches import answers, workloads
from inbounds import Status

BOXES, SCORES, CLASSES = workloads.detections(600, 5)
XYZ, LABELS, SCENES = workloads.shifted_room(3000, 2)
TABLES = workloads.CLASS_SIZES, workloads.CLASS_RADII
SCAN = workloads.lidar(3000)
GRID = workloads.PILLARS[:2]
CELLS = answers.voxel_coords(SCAN, *GRID)
IMAGE = np.random.default_rng(0).integers(0, 256, (37, 53, 3), np.uint8)


def assert_same_indices(ours, expected):
    for actual, wanted in zip(ours, expected):
        assert type(actual) is np.ndarray and actual.dtype == np.int64
        assert_array_equal(actual, wanted)


def record_field(array):
    """The same values, with a row stride that is not a multiple of the item size."""
    records = np.zeros(len(array), [("tag", np.uint8), ("value", array.dtype, array.shape[1:])])
    records["value"] = array
    return records["value"]


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize("groups", [None, CLASSES, CLASSES.astype(np.int32)])
def test_nms(groups):
    kept = inbounds.nms(BOXES, SCORES, 0.5, groups=groups)
    assert_same_indices([kept], [answers.nms(BOXES, SCORES, 0.5, groups)])


@pytest.mark.parametrize("sequence", [tuple, list, np.array])
def test_voxel_coords(sequence):
    coords = inbounds.voxel_coords(SCAN, *map(sequence, GRID))
    assert coords.dtype == np.int32
    assert_array_equal(coords, CELLS)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
def test_scatter(reduce, dtype):
    reduced, coords, point_to_voxel, counts = inbounds.scatter(SCAN, CELLS.astype(dtype), reduce)
    cells, voxel, sizes = np.unique(CELLS, axis=0, return_inverse=True, return_counts=True)
    assert (cells[0] == -1).all()
    assert coords.dtype == dtype
    assert_array_equal(coords, cells[1:])
    assert_same_indices([point_to_voxel, counts], [voxel.ravel() - 1, sizes[1:]])
    expected = [getattr(np, reduce)(SCAN[point_to_voxel == v], axis=0) for v in range(len(coords))]
    assert_allclose(reduced, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"labels": LABELS}, {"scenes": SCENES}, {"min_size": 3}])
def test_cluster(options):
    xyz = XYZ % np.float32(0.5)
    expected = answers.cluster(xyz, 0.03, **options)
    assert_same_indices(inbounds.cluster(xyz, 0.03, **options), expected)


@pytest.mark.parametrize("table", [list, np.float32, np.float64])
def test_aggregate(table):
    tables = [500] * 20, workloads.CLASS_RADII
    ours = inbounds.aggregate(XYZ, LABELS, 0.03, *map(table, tables), scenes=SCENES)
    assert len(ours[1]) > 1
    assert_same_indices(ours, answers.aggregate(XYZ, LABELS, 0.03, *tables, SCENES))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    "interpolation, flag", [("nearest", cv2.INTER_NEAREST), ("linear", cv2.INTER_LINEAR)]
)
def test_resize_at_each_rank(interpolation, flag, dtype):
    image = IMAGE.astype(dtype)
    expected = cv2.resize(image, (31, 64), interpolation=flag).astype(float)
    tolerance = 0 if interpolation == "nearest" else 1 if dtype == np.uint8 else 0.01
    for index in (np.s_[..., 0], np.s_[...], np.s_[None]):
        resized = inbounds.resize(image[index], (64, 31), interpolation=interpolation)
        assert resized.dtype == dtype
        assert_allclose(resized, expected[index], rtol=0, atol=tolerance)


def test_resize_writes_only_to_its_view_of_out():
    canvas, expected = np.full((2, 30, 40, 3), 7, np.uint8)
    out = canvas[25:5:-1, 4:24:2]
    assert inbounds.resize(IMAGE, (20, 10), out=out) is out
    expected[25:5:-1, 4:24:2] = inbounds.resize(IMAGE, (20, 10))
    assert_array_equal(canvas, expected)


@pytest.mark.parametrize(
    "view",
    [
        np.asfortranarray,
        lambda array: array[::-1].copy()[::-1],
        lambda array: np.repeat(array, 3, axis=0)[1::3],
        lambda array: as_strided(array, writeable=False),
        record_field,
        unaligned,
    ],
)
def test_a_view_gives_the_answer_of_a_packed_array(view):
    kept = inbounds.nms(view(BOXES), view(SCORES), 0.5, groups=view(CLASSES))
    assert_array_equal(kept, inbounds.nms(BOXES, SCORES, 0.5, groups=CLASSES))
    image = IMAGE.astype(np.float32)
    assert_array_equal(inbounds.resize(view(image), (9, 70)), inbounds.resize(image, (9, 70)))


def test_broadcast_input():
    boxes, scores = np.broadcast_to(BOXES[0], (50, 4)), np.broadcast_to(SCORES[0], 50)
    assert inbounds.nms(boxes, scores, 0.5).tolist() == [0]


def test_empty_inputs():
    assert inbounds.nms(BOXES[:0], SCORES[:0], 0.5).shape == (0,)
    assert inbounds.voxel_coords(SCAN[:0], *GRID).shape == (0, 3)
    shapes = [array.shape for array in inbounds.scatter(SCAN[:0], CELLS[:0], "max")]
    assert shapes == [(0, 4), (0, 3), (0,), (0,)]
    assert_same_indices(inbounds.cluster(XYZ[:0], 0.03), [[], [0]])
    assert_same_indices(inbounds.aggregate(XYZ[:0], LABELS[:0], 0.03, *TABLES), [[], [0]])
    assert inbounds.resize(IMAGE, (0, 5)).shape == (0, 5, 3)


def test_a_short_result_does_not_pin_its_capacity():
    assert inbounds.nms(BOXES, SCORES, 0.0).base is None


def nms(boxes=BOXES, scores=SCORES, iou_threshold=0.5, **options):
    return lambda: inbounds.nms(boxes, scores, iou_threshold, **options)


def resize(image=IMAGE, size=(4, 4), **options):
    return lambda: inbounds.resize(image, size, **options)


def aggregate(labels=LABELS, sizes=TABLES[0], **options):
    return lambda: inbounds.aggregate(XYZ, labels, 0.03, sizes, TABLES[1], **options)


INVALID = Status.INVALID_ARGUMENT
MISUSES = [
    (nms(boxes=BOXES.tolist()), INVALID, "boxes"),
    (nms(scores=None), INVALID, "scores"),
    (nms(boxes=BOXES.astype(np.int32)), Status.DTYPE, "boxes"),
    (nms(boxes=BOXES.astype(BOXES.dtype.newbyteorder())), Status.DTYPE, "boxes"),
    (nms(groups=CLASSES.astype(object)), Status.DTYPE, "groups"),
    (nms(boxes=BOXES[0]), Status.SHAPE, "boxes"),
    (nms(scores=SCORES[1:]), Status.SHAPE, "scores"),
    (nms(scores=np.zeros((1,) * 9, np.float32)), Status.SHAPE, "scores"),
    (nms(boxes=np.broadcast_to(BOXES[0], (2**40, 4))), Status.TOO_LARGE, "boxes"),
    (nms(scores=as_strided(SCORES, strides=(8,))), Status.OUT_OF_BOUNDS, "scores"),
    (nms(scores=as_strided(SCORES, strides=(-4,))), Status.OUT_OF_BOUNDS, "scores"),
    (nms(scores=as_strided(SCORES, strides=(2**20 + 1,))), Status.OUT_OF_BOUNDS, "scores"),
    (nms(iou_threshold="0.5"), INVALID, "iou_threshold"),
    (nms(iou_threshold=float("nan")), INVALID, "iou_threshold"),
    (lambda: inbounds.voxel_coords(SCAN, 0.2, GRID[1]), INVALID, "voxel_size"),
    (lambda: inbounds.voxel_coords(SCAN, (0, 1, 1), GRID[1]), INVALID, "voxel_size"),
    (lambda: inbounds.voxel_coords(SCAN, GRID[0], (0, 1)), INVALID, "point_range"),
    (lambda: inbounds.scatter(SCAN, CELLS, "median"), INVALID, "reduce"),
    (lambda: inbounds.scatter(SCAN, CELLS, ["max"]), INVALID, "reduce"),
    (lambda: inbounds.scatter(SCAN, SCAN, "max"), Status.DTYPE, "coords"),
    (lambda: inbounds.cluster(XYZ, -1), INVALID, "radius"),
    (lambda: inbounds.cluster(XYZ, 1, min_size=1.5), INVALID, "min_size"),
    (lambda: inbounds.cluster(XYZ, 1, min_size=2**64), INVALID, "min_size"),
    (lambda: inbounds.cluster(XYZ, 1, max_neighbors=0), INVALID, "max_neighbors"),
    (aggregate(max_neighbors=-1), INVALID, "max_neighbors"),
    (aggregate(labels=None), INVALID, "labels"),
    (aggregate(sizes=["many"] * 20), INVALID, "class_sizes"),
    (aggregate(sizes=None), INVALID, "class_sizes"),
    (aggregate(sizes=[1, 2]), Status.SHAPE, "class_radii"),
    (resize(image=IMAGE[0, 0]), Status.SHAPE, "image"),
    (resize(size=4), INVALID, "size"),
    (resize(size=(4, -1)), INVALID, "width"),
    (resize(size=(4.0, 4)), INVALID, "height"),
    (resize(size=(2**30, 2**30)), Status.OUT_OF_MEMORY, "output"),
    (resize(interpolation="bicubic"), INVALID, "interpolation.*'cubic'"),
    (resize(convention="pil"), INVALID, "convention.*'pillow'"),
    (resize(antialias="yes"), INVALID, "antialias"),
    (resize(scale=(0, 0)), INVALID, "scale"),
    (resize(size={3, 4}), INVALID, "size"),
    (resize(scale=0.5), INVALID, "scale"),
    (resize(scale=(9, 9)), INVALID, "scale of the height"),
    (resize(out=np.empty((4, 5, 3), np.uint8)), Status.SHAPE, "out"),
    (resize(out=np.empty((4, 4, 3), np.float32)), Status.DTYPE, "out"),
    (resize(out=np.frombuffer(bytes(48), np.uint8).reshape(4, 4, 3)), INVALID, "read-only"),
    (resize(out=IMAGE[:4, :4]), Status.OVERLAP, "out"),
    (resize(image=BOXES, out=record_field(BOXES[:4])), INVALID, "out has byte strides"),
    (lambda: inbounds.preload("cuda"), INVALID, "device"),
]


@pytest.mark.parametrize("call, status, message", MISUSES, ids=[m[2] for m in MISUSES])
def test_misuse(call, status, message):
    with pytest.raises(inbounds.Error, match=message) as caught:
        call()
    assert caught.value.status is status


def test_preload_refuses_a_device_that_does_not_exist():
    with pytest.raises(inbounds.Error):
        inbounds.preload(10_000)


def test_calls_work_after_trim():
    before = inbounds.nms(BOXES, SCORES, 0.5)
    inbounds.trim()
    assert_array_equal(inbounds.nms(BOXES, SCORES, 0.5), before)


def test_an_error_is_a_value_error_that_can_leave_a_worker_process():
    error = pickle.loads(pickle.dumps(inbounds.Error("why", Status.SHAPE)))
    assert isinstance(error, ValueError)
    assert (str(error), error.status) == ("why", Status.SHAPE)


def test_statuses_are_those_of_the_header():
    header = (Path(__file__).parents[2] / "include" / "inbounds.h").read_text()
    declared = re.findall(r"#define INB_ERROR_(\w+) (\d+)", header)
    assert {name: int(value) for name, value in declared} == {s.name: s.value for s in Status}


def test_the_package_has_the_version_of_its_library():
    assert inbounds.__version__ == metadata.version("inbounds")


def run_python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True)


def test_report_command():
    output = run_python("-m", "inbounds")
    for part in (
        inbounds.report().splitlines()[0],
        inbounds.__version__,
        np.__version__,
        "PyTorch",
    ):
        assert part in output


def test_numpy_calls_do_not_import_torch():
    call = "inbounds.resize(numpy.ones((2, 2), 'f4'), (3, 3))"
    script = f"import sys, numpy, inbounds; {call}; print('torch' in sys.modules)"
    assert run_python("-c", script) == "False\n"


def test_the_process_may_end_while_a_daemon_thread_is_in_a_call():
    code = """if True:
        import threading, time, numpy as np, inbounds
        boxes = np.random.default_rng(0).random((2000, 2, 2)).cumsum(1).reshape(-1, 4)
        def work():
            while True:
                inbounds.nms(boxes, boxes[:, 0], 0.9)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
        class SlowToEnd:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        last = SlowToEnd()
    """
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
