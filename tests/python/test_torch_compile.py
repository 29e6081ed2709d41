"""The registered operators: opcheck, torch.compile, and autocast."""

import subprocess
import sys

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

import inbounds

if not hasattr(torch.library, "custom_op"):
    pytest.skip("this PyTorch cannot register operators", allow_module_level=True)

from inbounds import torch_ops  # noqa: E402

DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()
SHIFT = [[1, 0, 0.5], [0, 1, -1], [0, 0.01, 1]]
GRID = [0.25, 0.25, 0.5], [0, 0, 0, 1, 1, 1]


def calls(device):
    """For each function, its arguments and keywords. A tensor that requires grad has one."""
    generator = torch.Generator().manual_seed(0)

    def real(*shape, grad=False):
        return torch.rand(*shape, generator=generator).to(device).requires_grad_(grad)

    def whole(end, *shape):
        return torch.randint(end, shape, generator=generator).to(device)

    boxes = (real(40, 2, 2).cumsum(1) * 8).flatten(1)
    turned, scores, image = real(40, 5) * 4, real(40), real(2, 9, 11, 3)
    xyz, coords, labels = real(40, 3), whole(3, 40, 2) - 1 + whole(2, 40, 2), whole(2, 40)
    rois, offsets = torch.cat([whole(2, 40, 1), boxes], 1), whole(9, 5).cumsum(0)
    lists, groups = inbounds.neighbors(xyz, 0.3), inbounds.group_points(coords)
    tables, voxels = ([3, 30], [0.5, 0.5]), len(groups.counts)
    return {
        "nms": ((boxes, scores, 0.3), {"groups": labels, "limit": 9}),
        "nms_rotated": ((turned, scores, 0.3), {}),
        "nms_batch": ((boxes.view(2, 20, 4), scores.view(2, 20), 0.3), {"limit": 7}),
        "soft_nms": ((boxes, scores), {"method": "gaussian"}),
        "box_iou": ((boxes, boxes[:7].double()), {}),
        "box_iou_rotated": ((turned, turned.flip(0)), {"aligned": True}),
        "roi_align": ((real(2, 3, 9, 9, grad=True), [boxes[:5], boxes[5:]], 2, 0.5), {}),
        "roi_align_backward": ((real(40, 3, 2, 2), rois, (2, 3, 9, 9)), {"channels_last": True}),
        "sigmoid_focal_loss": ((real(40, 2, grad=True), labels), {"weight": real(2)}),
        "sigmoid_focal_loss_backward": ((real(40, 2), labels, real(40, 2), 1.5), {}),
        "voxel_coords": ((xyz, *GRID), {}),
        "voxelize": ((xyz, *GRID, 3, 20), {"features": "both", "return_map": True}),
        "scatter": ((real(40, 3, grad=True), coords, "max"), {}),
        "scatter_backward": ((real(voxels, 3), groups.point_to_voxel, "sum"), {}),
        "group_points": ((coords,), {}),
        "segment_reduce": ((real(40, 3, grad=True), offsets, "min"), {}),
        "segment_select": ((xyz, groups.offsets, "max"), {"members": groups.members}),
        "segment_reduce_backward": ((real(4, 3), offsets, "mean", 40), {}),
        "neighbors": ((xyz, 0.3), {"max_neighbors": 4}),
        "cluster": ((xyz, 0.2), {"labels": labels}),
        "cluster_lists": (lists, {"min_size": 2}),
        "cluster_centres": ((xyz, groups.members, groups.offsets), {}),
        "aggregate": ((xyz, labels, 0.3, *tables), {}),
        "aggregate_lists": ((xyz, labels, *lists, *tables), {"disjoint": True}),
        "resize": ((image, (5, 17)), {"interpolation": "cubic"}),
        "pyr_down": ((image,), {}),
        "pyr_up": ((image[0, ..., 0],), {}),
        "letterbox": (([image, image[0, :4]], (8, 8)), {"mean": (1, 2, 3), "std": 2}),
        "warp_affine": ((image, SHIFT[:2], (6, 7)), {"fill": 3}),
        "warp_perspective": ((image, torch.tensor(SHIFT), (6, 7)), {"fill": [1, 2, 3]}),
        "rotate": ((image, 20, (6, 7)), {"shift": (1, 2)}),
        "remap": ((image, real(4, 5) * 9, real(4, 5) * 9), {"border": "wrap"}),
        "warp_affine_maps": ((torch.tensor([SHIFT[:2]] * 2), (3, 4)), {"like": image}),
        "warp_perspective_maps": ((torch.tensor(SHIFT), (3, 4)), {}),
    }


each_device = pytest.mark.parametrize("device", DEVICES)
each_function = pytest.mark.parametrize("name", calls("cpu"))


@pytest.fixture(autouse=True)
def lengths_from_data():
    torch.compiler.reset()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        yield


def tensors_in(results):
    if isinstance(results, inbounds.Grouping):
        return list(vars(results).values())
    return list(results) if isinstance(results, tuple) else [results]


def with_gradient(results, source):
    results = tensors_in(results)
    if not results[0].requires_grad:
        return results
    return [*results, *torch.autograd.grad(results[0].square().sum(), source)]


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def test_every_function_is_covered():
    functions = {name for name in inbounds.__all__ if name.islower()}
    assert functions - {"preload", "report", "trim"} == calls("cpu").keys()


@each_device
@each_function
def test_a_full_graph_gives_the_eager_bits(name, device):
    function, (args, kwargs) = getattr(inbounds, name), calls(device)[name]
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    actual, expected = (with_gradient(f(*args, **kwargs), args[0]) for f in (compiled, function))
    assert_same(actual, expected)


@each_device
@each_function
def test_opcheck(name, device):
    args, kwargs = calls(device)[name]
    given = {**dict(zip(torch_ops._PARAMETERS[name], args)), **kwargs}
    typed = {key: torch_ops._for_operator(key, value) for key, value in given.items()}
    torch.library.opcheck(getattr(torch.ops.inbounds, name).default, (), typed)


@each_device
def test_inductor_with_changing_sizes(device):
    def step(features, boxes, scores, coords, out):
        keep = inbounds.nms(boxes, scores, 0.4)
        pooled = inbounds.roi_align(features * 2, [boxes[keep]], (2, 3))
        means = inbounds.group_points(coords).reduce(features[0].flatten(1), "mean")
        inbounds.resize(features.detach()[0, 0], out.shape, out=out)
        return pooled.sum() + means.square().sum()

    compiled = torch.compile(step, fullgraph=True, dynamic=True)
    for size in (20, 31):
        (boxes, scores, _), _ = calls(device)["nms"]
        features = torch.rand(1, size, 9, 8, device=device, requires_grad=True)
        inputs = features, boxes[:size], scores[:size], (scores[:size, None] * 5).long()
        outs = [torch.zeros(size, 4, device=device) for _ in range(2)]
        actual, expected = (
            with_gradient(f(*inputs, out), features) for f, out in zip((compiled, step), outs)
        )
        torch.testing.assert_close(actual, expected)
        assert_same(*outs)


@each_device
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("recorder", ["make_fx", "jit", "export", "draft_export"])
def test_other_recorders_replay_on_new_data(recorder, device):
    class Model(torch.nn.Module):
        def forward(self, features, coords):
            overlaps = inbounds.box_iou(features, features.flip(0))
            return inbounds.group_points(coords).reduce(overlaps, "max")

    def inputs():
        features = torch.rand(9, 2, 2, device=device).cumsum(1).flatten(1)
        return features, torch.randint(3, (9, 1), device=device)

    if recorder == "make_fx":
        recorded = make_fx(Model())(*inputs())
    elif recorder == "jit":
        recorded = torch.jit.trace(Model(), inputs(), check_trace=False)
    elif hasattr(torch.export, recorder):
        recorded = getattr(torch.export, recorder)(Model(), inputs()).module()
    else:
        pytest.skip(f"this PyTorch has no {recorder}")
    new = inputs()
    assert_same(recorded(*new), Model()(*new))


@each_device
def test_the_gradient_of_a_groupings_maximum(device):
    (features, coords, _), _ = calls(device)["scatter"]

    def step(features):
        greatest = inbounds.group_points(coords).reduce(features, "max")
        return greatest + inbounds.segment_select(features, coords.new_tensor([0, 9]), "min")[0]

    compiled = torch.compile(step, fullgraph=True, backend="aot_eager")
    assert_same(*(with_gradient(f(features), features) for f in (compiled, step)))


def test_the_first_use_may_be_inside_the_compiler():
    script = """
import sys, inbounds
assert "torch" not in sys.modules
import torch
halve = torch.compile(lambda x: inbounds.resize(x, (1, 1)) + 1, fullgraph=True, backend="eager")
assert halve(torch.tensor([[2.0, 4.0]])).item() == 4
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@each_device
@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize("name", ["sigmoid_focal_loss", "voxel_coords", "cluster", "aggregate"])
def test_autocast_widens_losses_and_positions(name, compiles, device):
    function, ((first, *args), kwargs) = getattr(inbounds, name), calls(device)[name]
    half = first.bfloat16()
    call = torch.compile(function, fullgraph=True, backend="aot_eager") if compiles else function
    with torch.autocast(device, torch.bfloat16):
        actual = call(half, *args, **kwargs)
    assert_same(
        with_gradient(actual, half), with_gradient(function(half.float(), *args, **kwargs), half)
    )
