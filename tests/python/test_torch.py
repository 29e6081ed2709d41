"""The binding on PyTorch tensors: on CUDA if INBOUNDS_TEST_BACKEND is "gpu", else on the CPU."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torchvision
from torch.nn.functional import interpolate

import inbounds
from benches import answers, workloads
from inbounds import Status

ON_GPU = os.environ.get("INBOUNDS_TEST_BACKEND") == "gpu"
DEVICE = torch.device("cuda:0" if ON_GPU else "cpu")
GRID = workloads.PILLARS[:2]
TABLES = [500.0] * 20, workloads.CLASS_RADII


def tensors(*arrays):
    return [torch.as_tensor(array, device=DEVICE) for array in arrays]


def assert_same(ours, expected, **tolerance):
    """Also compares the dtype and the device."""
    expected = torch.as_tensor(expected, device=DEVICE)
    torch.testing.assert_close(ours, expected, **{"rtol": 0, "atol": 0, **tolerance})


def assert_all_same(ours, expected):
    assert len(ours) == len(expected)
    for actual, wanted in zip(ours, expected):
        assert_same(actual, wanted)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
@pytest.mark.parametrize(
    "reduce, torch_reduce", [("sum", "sum"), ("mean", "mean"), ("max", "amax")]
)
def test_voxel_coords_then_scatter(reduce, torch_reduce, dtype):
    scan = workloads.lidar(20_000)
    (points,) = tensors(scan)
    coords = inbounds.voxel_coords(points, *map(torch.tensor, GRID))
    assert_same(coords, answers.voxel_coords(scan, *GRID))

    coords = coords.to(dtype)
    reduced, *indices = inbounds.scatter(points, coords, reduce)
    cells, voxel, counts = torch.unique(coords, dim=0, return_inverse=True, return_counts=True)
    assert (cells[0] == -1).all()
    assert_all_same(indices, [cells[1:], voxel - 1, counts[1:]])
    index = voxel[:, None].expand_as(points)
    expected = points.new_zeros(len(cells), 4)
    expected.scatter_reduce_(0, index, points, torch_reduce, include_self=False)
    assert_same(reduced, expected[1:], rtol=1e-5, atol=1e-5)


def test_cluster():
    room = workloads.shifted_room(4000, 2)
    xyz, labels, scenes = tensors(*room)
    ours = inbounds.cluster(xyz, 0.03, labels=labels, scenes=scenes.long(), min_size=2)
    assert_all_same(ours, answers.cluster(room[0], 0.03, *room[1:], min_size=2))


@pytest.mark.parametrize(
    "table",
    [list, np.array, torch.tensor, lambda values: torch.tensor(values, device=DEVICE).double()],
)
def test_aggregate(table):
    room = workloads.shifted_room(4000, 2)
    xyz, labels, scenes = tensors(*room)
    ours = inbounds.aggregate(xyz, labels, 0.03, *map(table, TABLES), scenes=scenes)
    assert_all_same(ours, answers.aggregate(*room[:2], 0.03, *TABLES, room[2]))


def test_aggregate_sees_a_table_change_in_place():
    xyz, labels = tensors(np.zeros((10, 3), np.float32), np.zeros(10, np.int32))
    sizes = torch.tensor([10.0])
    assert inbounds.aggregate(xyz, labels, 0.03, sizes, [1])[1].tolist() == [0, 10]
    sizes[0] = 1000
    assert inbounds.aggregate(xyz, labels, 0.03, sizes, [1])[1].tolist() == [0]


@pytest.mark.parametrize("dtype, tolerance", [(torch.uint8, 1), (torch.float32, 0.01)])
def test_resize_channels_first_into_out(dtype, tolerance):
    (images,) = tensors(np.random.default_rng(0).integers(0, 256, (2, 3, 45, 61), np.uint8))
    planar = torch.empty(2, 3, 70, 33, dtype=dtype, device=DEVICE)
    out = planar.permute(0, 2, 3, 1)
    assert inbounds.resize(images.to(dtype).permute(0, 2, 3, 1), (70, 33), out=out) is out
    expected = interpolate(images.float(), (70, 33), mode="bilinear")
    assert_same(planar.float(), expected, atol=tolerance)


def every_input(seed):
    rng = np.random.default_rng(seed)
    boxes, scores, _ = workloads.detections(3000, seed=seed)
    xyz, labels, _ = workloads.shifted_room(3000, seed=seed)
    coords, image = rng.integers(0, 9, (3000, 3)), rng.random((64, 48, 3), np.float32)
    return tensors(boxes, scores, xyz, labels, coords, image)


OPERATORS = {
    "nms": lambda boxes, scores, *_: [inbounds.nms(boxes, scores, 0.5)],
    "voxel_coords": lambda *inputs: [inbounds.voxel_coords(inputs[2], *GRID)],
    "scatter": lambda *inputs: inbounds.scatter(inputs[2], inputs[4], "mean"),
    "cluster": lambda *inputs: inbounds.cluster(inputs[2], 0.03),
    "aggregate": lambda *inputs: inbounds.aggregate(*inputs[2:4], 0.03, *TABLES),
    "resize": lambda *inputs: [inbounds.resize(inputs[5], (100, 30))],
}
each_operator = pytest.mark.parametrize("operator", OPERATORS.values(), ids=OPERATORS.keys())


@each_operator
def test_strided_inputs(operator):
    inputs = every_input(0)
    views = [torch.stack([tensor + 1, tensor], dim=-1)[..., 1] for tensor in inputs]
    assert_all_same(operator(*views), operator(*inputs))


@each_operator
def test_two_threads(operator):
    inputs = [every_input(seed) for seed in (1, 2)]
    expected = [operator(*arguments) for arguments in inputs]
    if ON_GPU:
        torch.cuda.synchronize()

    def repeat(arguments, answer):
        with torch.cuda.stream(torch.cuda.Stream()) if ON_GPU else contextlib.nullcontext():
            for _ in range(30):
                assert_all_same(operator(*arguments), answer)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(repeat, inputs, expected))


def test_index_operators_accept_tensors_that_require_grad():
    inputs = every_input(0)
    tracked = [t.clone().requires_grad_(t.is_floating_point()) for t in inputs]
    for name in ("nms", "voxel_coords", "cluster", "aggregate"):
        assert_all_same(OPERATORS[name](*tracked), OPERATORS[name](*inputs))


@pytest.mark.parametrize("name", ["resize"])
def test_a_gradient_is_never_dropped_silently(name):
    inputs = every_input(0)
    tracked = [t.clone().requires_grad_(t.is_floating_point()) for t in inputs]
    with pytest.raises(inbounds.Error, match="requires grad"):
        OPERATORS[name](*tracked)
    with torch.no_grad():
        assert_all_same(OPERATORS[name](*tracked), OPERATORS[name](*inputs))


def test_out_in_inference_mode():
    with torch.inference_mode():
        image, out = torch.ones(3, 3, device=DEVICE), torch.zeros(2, 2, device=DEVICE)
        assert inbounds.resize(image, (2, 2), out=out).tolist() == [[1, 1], [1, 1]]


def with_freed_storage(tensor):
    view = torch.cat([tensor, tensor])[len(tensor) :]
    getattr(view, "untyped_storage", view.storage)().resize_(0)
    return view


@pytest.mark.parametrize(
    "spoil, statuses",
    [
        (lambda scores: scores.cpu().numpy(), [Status.INVALID_ARGUMENT]),
        (lambda scores: scores.long(), [Status.DTYPE]),
        (lambda scores: scores.bool(), [Status.DTYPE]),
        (lambda scores: scores[1:], [Status.SHAPE]),
        (lambda scores: scores.to("meta"), [Status.MEMORY_KIND]),
        (lambda scores: scores.to_sparse(), [Status.INVALID_ARGUMENT]),
        (lambda scores: torch.complex(scores, scores).conj().imag, [Status.INVALID_ARGUMENT]),
        # Which one depends on how this PyTorch answers data_ptr() without storage.
        (with_freed_storage, [Status.OUT_OF_BOUNDS, Status.NULL_POINTER, Status.INVALID_ARGUMENT]),
    ],
)
def test_unusable_tensor(spoil, statuses):
    boxes, scores = tensors(*workloads.scattered(20))
    with pytest.raises(inbounds.Error, match="scores") as caught:
        inbounds.nms(boxes, spoil(scores), 0.5)
    assert caught.value.status in statuses


def test_a_tensor_among_arrays_is_refused():
    boxes, scores = workloads.scattered(20)
    with pytest.raises(inbounds.Error, match="scores is a Tensor"):
        inbounds.nms(boxes, *tensors(scores), 0.5)


def test_unusable_out():
    image = torch.ones(8, 8, device=DEVICE)
    for out in (
        image.new_empty(4, 5),
        image.new_empty(1).expand(4, 4),
        image.new_empty(4, 4).requires_grad_(),
        image[:4, :4],
        np.empty((4, 4), np.float32),
    ):
        with pytest.raises(inbounds.Error, match="out"):
            inbounds.resize(image, (4, 4), out=out)


if ON_GPU:

    @pytest.mark.parametrize("threshold", [0.3, 0.5, 0.7])
    def test_borderline_pairs_round_as_in_torchvision(threshold):
        rng = np.random.default_rng(0)
        for _ in range(200):
            width, height = rng.uniform(5, 200, 2)
            stretch = rng.uniform(1, 1.2)
            # The second box is taller, and shifted so that the exact IoU is the threshold.
            shift = width * (1 - threshold * (1 + stretch) / (1 + threshold))
            pair = [[0, 0, width, height], [shift, 0, shift + width, height * stretch]]
            case = (*tensors(np.float32(pair), rng.random(2, np.float32)), threshold)
            assert_same(inbounds.nms(*case), torchvision.ops.nms(*case))

    @each_operator
    def test_waits_for_a_slow_producer_on_a_side_stream(operator):
        inputs, late = every_input(3), every_input(4)
        expected = operator(*inputs)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            # A stream's first call allocates and uploads, which could hide a missing dependency.
            operator(*late)
            torch.cuda._sleep(100_000_000)
            for target, source in zip(late, inputs):
                target.copy_(source)
            assert_all_same(operator(*late), expected)

    def test_tensors_on_two_devices_are_refused():
        boxes, scores = tensors(*workloads.scattered(20))
        with pytest.raises(inbounds.Error) as caught:
            inbounds.nms(boxes, scores.cpu(), 0.5)
        assert caught.value.status is Status.DEVICE_MISMATCH

    def test_resize_replays_in_a_graph():
        inbounds.preload(0)
        image, graph = torch.zeros(32, 32, device=DEVICE), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            resized = inbounds.resize(image, (50, 20))
        image.copy_(torch.arange(1024.0).view(32, 32))
        graph.replay()
        assert_same(resized, inbounds.resize(image, (50, 20)))


@pytest.mark.parametrize("size", [(3, 5), (1, 1), (0, 4), (4, 0)], ids=str)
def test_an_output_has_the_strides_of_pytorchs_own(size):
    out = inbounds.resize(torch.ones(2, 4, 4, 3), size)
    assert out.stride() == torch.empty(2, *size, 3).stride()


def test_an_output_whose_strides_overflow_is_refused():
    image = torch.ones(1).expand(2, 1, 1, 2**29)
    with pytest.raises(inbounds.Error, match="cannot be allocated") as caught:
        inbounds.resize(image, (2**29, 2**29))
    assert caught.value.status is inbounds.Status.OUT_OF_MEMORY


@pytest.mark.parametrize("dtype", [np.float16, "float16", 3], ids=str)
def test_an_output_dtype_must_be_pytorchs(dtype):
    with pytest.raises(inbounds.Error, match="dtype is") as caught:
        inbounds.letterbox(torch.ones(4, 4, 3), (2, 2), dtype=dtype)
    assert caught.value.status is inbounds.Status.DTYPE


def test_an_output_beside_a_tensor_of_another_backend_is_refused():
    with pytest.raises(inbounds.Error, match="is on meta"):
        inbounds.warp_affine_maps(np.eye(2, 3), (2, 2), like=torch.empty(1, device="meta"))
