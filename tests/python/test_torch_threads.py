"""The CPU path's threads change no bit, follow their settings, and stop for Ctrl-C."""

import multiprocessing
import os
import resource
import signal
import time
from pathlib import Path

import pytest
import torch

import inbounds
import inbounds.nn


def real(*shape):
    return torch.rand(shape)


def pixels(*shape):
    return torch.randint(256, shape, dtype=torch.uint8)


def rois(count, images=2):
    corners = (real(count, 2, 2) * 20).cumsum(1).flatten(1)
    return torch.cat([torch.randint(images, (count, 1)), corners], 1)


def solids(count):
    return torch.cat([real(1, count, 3), real(1, count, 3) / 2, real(1, count, 1) * 6], 2)


def cells(count):
    return torch.nn.functional.pad(torch.randint(30, (count, 3)).unique(dim=0), (1, 0)).int()


def sparse_layers(features, indices, weight):
    tensor = inbounds.nn.SparseTensor(features, indices.clone(), 1, (30, 30, 30))
    layer = inbounds.nn.SubmanifoldConv(16, 16, (3, 3, 3), bias=False)
    convolved = torch.func.functional_call(layer, {"weight": weight.view_as(layer.weight)}, tensor)
    return inbounds.nn.MaxPool((3, 3, 3), 2)(convolved).dense()


def sparse_inputs():
    indices = cells(9000)
    return real(len(indices), 16), indices, real(16 * 16 * 27)


# A function, and a maker of its arguments. Gradients are taken where it has them.
CALLS = {
    "roi_align": (
        lambda maps, boxes: inbounds.roi_align(maps, boxes.detach(), 5),
        lambda: (real(2, 37, 40, 41), rois(200)),
    ),
    "roi_pool": (
        lambda maps, boxes: inbounds.roi_pool(maps, boxes.detach(), 5),
        lambda: (real(2, 70, 40, 41), rois(200)),
    ),
    "box_iou": (
        lambda a, b: inbounds.box_iou(a.detach(), b.detach()),
        lambda: (real(700, 4), real(1100, 4)),
    ),
    "box_iou_3d": (inbounds.box_iou_3d, lambda: (solids(150)[0], solids(190)[0])),
    "focal_loss": (
        inbounds.sigmoid_focal_loss,
        lambda: (real(9000, 80), torch.randint(81, (9000,))),
    ),
    "points_in_boxes": (
        lambda *it: inbounds.points_in_boxes(*map(torch.detach, it), with_flags=True),
        lambda: (real(1, 9000, 3), solids(90)),
    ),
    "pool_points_in_boxes": (
        lambda points, boxes, features: inbounds.pool_points_in_boxes(
            points.detach(), boxes.detach(), features, (3, 3, 3), "mean"
        ),
        lambda: (real(1, 9000, 3), solids(90), real(1, 9000, 4)),
    ),
    "deform_conv": (
        lambda *it: inbounds.deform_conv(*it, padding=1),
        lambda: (
            real(2, 12, 35, 41),
            real(2, 18, 35, 41),
            real(10, 12, 3, 3),
            real(2, 9, 35, 41),
            real(10),
        ),
    ),
    "deform_attention": (
        inbounds.deform_attention,
        lambda: (
            real(2, 500, 3, 16),
            torch.tensor([[20, 20], [10, 10]]),
            torch.tensor([0, 400]),
            real(2, 700, 3, 2, 4, 2),
            real(2, 700, 3, 2, 4),
        ),
    ),
    "carafe": (
        lambda *it: inbounds.carafe(*it, 5),
        lambda: (real(2, 16, 33, 20), real(2, 50, 66, 40)),
    ),
    "weighted_gather": (
        inbounds.weighted_gather,
        lambda: (real(2, 30, 900), torch.randint(900, (2, 5000, 3)), real(2, 5000, 3)),
    ),
    "query_points": (
        lambda *it: inbounds.query_points(*map(torch.detach, it), 8),
        lambda: (real(1, 3000, 3), real(1, 3000, 3)),
    ),
    "furthest_points": (
        lambda it: inbounds.furthest_points(it.detach(), 300),
        lambda: (real(7, 3000, 3),),
    ),
    "scatter": (
        lambda *it: inbounds.scatter(*it, "max"),
        lambda: (real(30000, 40), torch.randint(15, (30000, 3))),
    ),
    "sparse": (sparse_layers, sparse_inputs),
    "resize": (
        lambda it: inbounds.resize(it, (217, 333), interpolation="cubic", antialias=True),
        lambda: (pixels(2, 700, 900, 3),),
    ),
    "halving": (lambda it: inbounds.resize(it, (350, 450)), lambda: (pixels(2, 700, 900, 3),)),
    "warp": (
        lambda it: inbounds.warp_affine(it, [[0.9, 0.2, 3], [-0.2, 0.9, 50]], (300, 400)),
        lambda: (pixels(2, 300, 400, 3),),
    ),
}


@pytest.fixture(autouse=True)
def settings():
    torch.manual_seed(0)
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)
    inbounds.set_threads(1)


def results(function, inputs):
    inputs = [it.clone().requires_grad_(it.is_floating_point()) for it in inputs]
    found = function(*inputs)
    found = [it for it in (found if isinstance(found, tuple) else [found]) if it is not None]
    if found[0].requires_grad:
        found[0].backward(found[0].detach().clone())
    return [*found, *(it.grad for it in inputs if it.grad is not None)]


@pytest.mark.parametrize("name", CALLS)
def test_any_number_of_threads_gives_the_same_bits(name):
    function, make = CALLS[name]
    inputs, found = make(), []
    for threads in 1, 2, 7:
        torch.set_num_threads(threads)
        found.append(results(function, inputs))
    torch.testing.assert_close(found[1:], [found[0]] * 2, atol=0, rtol=0)


def helpers_share(convert=lambda it: it):
    """Of the processor time of a call in which nothing but the library works."""
    boxes = convert(real(1500, 5))
    # PyTorch's own threads spin for a while after their work.
    time.sleep(0.3)
    process, own = time.process_time(), time.thread_time()
    inbounds.box_iou_rotated(boxes, boxes)
    return 1 - (time.thread_time() - own) / (time.process_time() - process)


def test_tensors_follow_pytorchs_setting_and_arrays_their_own():
    torch.set_num_threads(3)
    assert helpers_share() > 0.2 and helpers_share(torch.Tensor.numpy) < 0.05
    torch.set_num_threads(1)
    inbounds.set_threads(3)
    assert helpers_share() < 0.05 and helpers_share(torch.Tensor.numpy) > 0.2
    with pytest.raises(inbounds.Error, match="count is 0"):
        inbounds.set_threads(0)


class Shares(torch.utils.data.IterableDataset):
    def __iter__(self):
        yield helpers_share(), helpers_share(torch.Tensor.numpy)


def test_a_loaders_worker_stays_on_one_thread():
    torch.set_num_threads(3)
    inbounds.set_threads(3)
    loader = torch.utils.data.DataLoader(
        Shares(), None, num_workers=1, multiprocessing_context="fork"
    )
    assert max(next(iter(loader))) < 0.05


def share_of_three_threads():
    inbounds.set_threads(3)
    return helpers_share(torch.Tensor.numpy)


def test_a_forked_child_has_threads_too():
    assert share_of_three_threads() > 0.2
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(share_of_three_threads).get(60) > 0.2


def exit_status_with(spare_bytes, threads, call):
    """Of a child whose address space may grow by that much: 0 if the call works, 1 if it raises."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] / 256
    try:
        inbounds.set_threads(threads)
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        limit = pages * resource.getpagesize() + spare_bytes
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        call()
        os._exit(0)
    finally:
        os._exit(1)


def test_helpers_do_not_take_the_memory_that_a_call_needs():
    shapes = (1, 256, 60, 60), (1, 18, 60, 60), (64, 256, 3, 3), (1, 64, 60, 60)
    arrays = [expanded(*shape).numpy() for shape in shapes]

    def call():
        inbounds.deform_conv_backward(*arrays, padding=1, with_mask=False)

    for spare in range(32 << 20, 128 << 20, 6 << 20):
        assert exit_status_with(spare, 7, call) == 0, spare


def touching(count):
    """Each box lowers or is tested against every other."""
    return real(count, 4) + torch.tensor([0, 0, 99, 99]), real(count)


def expanded(*shape):
    return torch.tensor(0.5).expand(shape)


# Each would take far longer than the test allows.
LONG_CALLS = {
    "nms": lambda: inbounds.nms(*touching(300_000), 1.0),
    "soft_nms": lambda: inbounds.soft_nms(
        *touching(300_000), 0.5, method="gaussian", sigma=1e9, min_score=0
    ),
    "roi_align": lambda: inbounds.roi_align(
        expanded(1, 8, 4000, 4000), torch.tensor([0, 0, 0, 4e3, 4e3]).expand(4000, 5), 1
    ),
    "points_in_boxes": lambda: inbounds.points_in_boxes(real(1, 500_000, 3) + 9, solids(500_000)),
    "deform_attention": lambda: inbounds.deform_attention(
        real(2, 4, 1, 64),
        torch.tensor([[2, 2]]),
        torch.tensor([0]),
        expanded(2, 20_000, 1, 1, 20_000, 2),
        expanded(2, 20_000, 1, 1, 20_000),
    ),
    "furthest_points": lambda: inbounds.furthest_points_by_matrix(
        expanded(2, 200_000, 200_000), 200_000
    ),
    "building an index": lambda: inbounds.neighbors(expanded(1 << 26, 3), 1.0, max_neighbors=1),
    "many short images": lambda: inbounds.resize(
        expanded(200_000, 60, 2000, 3), (2, 4), interpolation="area"
    ),
    "one segment": lambda: inbounds.segment_reduce(
        expanded(2_000_000, 1 << 17), torch.tensor([0, 2_000_000]), "sum"
    ),
    "one box": lambda: inbounds.roi_pool(
        expanded(1, 1, 64, 64),
        torch.tensor([[0.0, 0, 0, 63, 63]]),
        1000,
        mode="mean",
        bins="half_pixel",
        sampling_ratio=64,
    ),
}


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_ends_a_long_call(name, threads):
    torch.set_num_threads(threads)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.perf_counter()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            LONG_CALLS[name]()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert time.perf_counter() - start < 5
    assert inbounds.box_iou(*[torch.tensor([[0.0, 0, 1, 1]])] * 2).item() == 1
