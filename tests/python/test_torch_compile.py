"""The registered operators: opcheck, torch.compile, and autocast."""

import subprocess
import sys

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

import every_call
import inbounds

if not hasattr(torch.library, "custom_op"):
    pytest.skip("this PyTorch cannot register operators", allow_module_level=True)

from inbounds._pytorch import registration  # noqa: E402
from inbounds._pytorch.registration import PARAMETERS  # noqa: E402

DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()


def source_of(args):
    return args[0][0] if isinstance(args[0], list) else args[0]


def arguments(name, device):
    args, kwargs = every_call.arguments(name, lambda array: torch.from_numpy(array).to(device))
    if name in every_call.DIFFERENTIABLE:
        source_of(args).requires_grad_()
    return args, kwargs


each_device = pytest.mark.parametrize("device", DEVICES)
each_function = pytest.mark.parametrize("name", every_call.FUNCTIONS)


@pytest.fixture(autouse=True)
def lengths_from_data():
    torch.compiler.reset()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        yield


def with_gradient(results, source):
    results = every_call.arrays_in(results)
    if not results[0].requires_grad:
        return results
    return [*results, *torch.autograd.grad(results[0].square().sum(), source)]


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


@each_device
@each_function
def test_a_full_graph_gives_the_eager_bits(name, device):
    function, (args, kwargs) = getattr(inbounds, name), arguments(name, device)
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    actual, expected = (
        with_gradient(f(*args, **kwargs), source_of(args)) for f in (compiled, function)
    )
    assert_same(actual, expected)


@each_device
@each_function
def test_opcheck(name, device, monkeypatch):
    args, kwargs = arguments(name, device)
    if name not in PARAMETERS:
        # It is written over another function, whose call is the one to check.
        with monkeypatch.context() as patch, FakeTensorMode(allow_non_fake_inputs=True):
            calls = []
            patch.setattr(registration, "traced", lambda *call: calls.append(call) or (None, None))
            getattr(inbounds, name)(*args, **kwargs)
        [(name, args, kwargs)] = calls
    typed = PARAMETERS[name].for_operator({**dict(zip(PARAMETERS[name].names, args)), **kwargs})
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
        (boxes, scores, _), _ = arguments("nms", device)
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
    (features, coords, _), _ = arguments("scatter", device)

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
    function, ((first, *args), kwargs) = getattr(inbounds, name), arguments(name, device)
    half = first.bfloat16()
    call = torch.compile(function, fullgraph=True, backend="aot_eager") if compiles else function
    with torch.autocast(device, torch.bfloat16):
        actual = call(half, *args, **kwargs)
    assert_same(
        with_gradient(actual, half), with_gradient(function(half.float(), *args, **kwargs), half)
    )
