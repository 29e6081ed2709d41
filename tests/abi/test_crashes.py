"""The reported crashes that the library exists to end."""

import numpy as np
import pytest
import workloads

from harness.backends import per_backend
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import check, lib
from harness.operators.cluster import AGGREGATE
from harness.operators.image import RESIZE
from harness.operators.nms import NMS
from harness.operators.scatter import SCATTER
from harness.threads import race
from references.nms import nms


def test_nms_from_two_threads():
    """maskrcnn-benchmark ran on whichever device was current in the thread."""
    pair = np.float32([[0, 0, 10, 10], [1, 1, 11, 11]]), np.float32([0.9, 0.8])
    cases = []
    for boxes, scores in (pair, workloads.detections(300)[:2]):
        arguments = {"boxes": boxes, "scores": scores, "iou_threshold": 0.5}
        cases.append((arguments, {"keep": nms(**arguments)}))
    assert cases[0][1]["keep"].tolist() == [0]
    race(NMS, cases, repeats=per_backend(cpu=200, sim=5, gpu=200))


@pytest.mark.parametrize("garbage", [0x80, 0x00, 0x01, 0x7F, 0xFF, "random", "pool"])
def test_a_fragment_is_aggregated_over_garbage_scratch(backend, garbage):
    """HAIS counted fragments in memory that it had not zeroed."""
    xyz = np.zeros((305, 3), np.float32)
    xyz[300:, 0] = 0.2
    arguments = {
        "xyz": xyz,
        "labels": np.full(305, 17, np.int32),
        "class_sizes": np.full(20, 945, np.float32),
        "class_radii": np.full(20, 0.3011878752684007, np.float32),
        "radius": 0.03,
    }
    scratch = {"random": 0, "pool": None}.get(garbage, garbage)
    with Invocation(backend, AGGREGATE, arguments, scratch=scratch) as invocation:
        for repeat in range(3):
            if garbage == "random" and (workspace := invocation.mirrors.get("workspace")):
                size = workspace.initial.size
                workspace.initial = np.random.default_rng(repeat).integers(0, 256, size, np.uint8)
            invocation.reset()
            assert_same(invocation.run(), {"members": np.arange(305), "offsets": [0, 305]})


@pytest.mark.parametrize("reduce", [lib.INB_SUM, lib.INB_MEAN, lib.INB_MAX])
@pytest.mark.parametrize("n", [1, 3, 968])
def test_scatter_in_which_no_voxel_has_two_points(run, n, reduce):
    """mmdetection3d sized a buffer by the fullest voxel, and only counted second points."""
    features = np.random.default_rng(0).normal(size=(n, 4)).astype(np.float32)
    coords = np.int32(np.stack(np.unravel_index(np.arange(n), (10, 10, 10)), axis=1))
    result = run(SCATTER, {"features": features, "coords": coords, "reduce": reduce})
    assert_same(result, {"reduced": features, "voxel_coords": coords, "voxel_counts": [1] * n})


def centre_slice(seed, size):
    """torch-opencv applied a slice's offset four times, and shared one stream among threads."""
    view = np.random.default_rng(seed).random((512, 512, 3), np.float32)[128:384, 128:384]
    arguments = {"image": view, "interpolation": lib.INB_LINEAR, "out_size": size}
    return arguments, run_on_cpu(RESIZE, arguments | {"image": view.copy()})


@pytest.mark.long
def test_a_slice_resized_100000_times(backend):
    arguments, expected = centre_slice(0, (224, 224))
    rounds, calls = per_backend(cpu=(10, 10), sim=(2, 2), gpu=(100, 1000))
    with Invocation(backend, RESIZE, arguments) as invocation:
        for _ in range(rounds):
            invocation.reset()
            for _ in range(calls):
                check(invocation.submit())
            assert_same(invocation.result(), expected)


def test_a_slice_resized_from_20_threads():
    cases = [centre_slice(thread, (60 + thread, 90 - thread)) for thread in range(20)]
    race(RESIZE, cases, repeats=per_backend(cpu=10, sim=1, gpu=25))


def test_the_last_corner_of_an_image_is_enlarged(run):
    corner = np.random.default_rng(0).random((8, 8, 3), np.float32)[4:, 4:]
    arguments = {"image": corner, "interpolation": lib.INB_LINEAR, "out_size": (8, 8)}
    expected = run_on_cpu(RESIZE, arguments | {"image": corner.copy()})
    assert_same(run(RESIZE, arguments, guard=0), expected)
