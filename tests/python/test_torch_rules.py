"""A declared derivative along several inputs, through the generator and the one autograd path.

The function here is x * w + b, hidden from autograd as a kernel is.
"""

from __future__ import annotations

from typing import Any

import pytest
import torch

import inbounds
from inbounds._arrays import Array, adapter_for
from inbounds._catalog import DERIVATIVES, FUNCTIONS, Entry
from inbounds._dispatch import dispatched
from tools.generate.catalog import rule
from tools.generate.model import Derivative

pytestmark = pytest.mark.skipif(not hasattr(torch.library, "custom_op"), reason="needs PyTorch 2.4")
computed = []


@dispatched
def affine(x: Array, w: Array, b: Array | None = None, fixed: Array | None = None) -> Array:
    arrays = adapter_for("x", x)
    if any(map(arrays.is_tracked, (x, w, b))):
        return arrays.recorded(affine)(x=x, w=w, b=b, fixed=fixed)
    return torch.from_numpy(
        x.detach().numpy() * w.detach().numpy() + (0 if b is None else b.detach().numpy())
    )


def both_products(grad, x, w, needs_x, needs_w):
    computed.extend("x" * needs_x + "w" * needs_w)
    return affine(grad, w) if needs_x else None, affine(grad, x) if needs_w else None


def unchanged(grad):
    computed.append("b")
    return grad


@pytest.fixture(scope="module", autouse=True)
def declared():
    from inbounds._pytorch.registration import register

    derivative = Derivative(
        gradients={"x, w": "both_products(grad, x, w, needs_x, needs_w)", "b": "unchanged(grad)"},
        tangents={"x": "affine(d_x, w)", "w": "affine(x, d_w)", "b": "d_b"},
        saves="x, w",
    )
    source = "\n".join(rule("affine", affine.__annotations__, derivative))
    exec(source, {**globals(), "Any": Any})
    FUNCTIONS["affine"] = Entry(affine, lambda _, x, **__: torch.empty_like(x))
    register("affine", FUNCTIONS["affine"])
    yield
    del FUNCTIONS["affine"], DERIVATIVES["affine"]


def inputs(needs="xwb"):
    generator = torch.Generator().manual_seed(0)
    return [
        torch.rand(3, dtype=torch.float64, generator=generator).requires_grad_(it in needs)
        for it in "xwb"
    ]


def registered(*arguments):
    return torch.ops.inbounds.affine(*arguments)


@pytest.mark.parametrize("function", [affine, registered])
@pytest.mark.parametrize("needs", ["x", "w", "b", "xb", "xwb"])
def test_only_the_gradients_that_are_needed_are_computed(function, needs):
    (x, w, b), ours = inputs(needs), inputs(needs)
    (x * w + b).square().sum().backward()
    computed.clear()
    function(*ours).square().sum().backward()
    assert "".join(computed) == needs
    torch.testing.assert_close([it.grad for it in ours], [x.grad, w.grad, b.grad])


def test_finite_differences_agree_in_both_modes_and_to_the_second_order():
    assert torch.autograd.gradcheck(affine, inputs(), check_forward_ad=True)
    assert torch.autograd.gradcheck(affine, inputs()[:2], check_forward_ad=True)
    assert torch.autograd.gradgradcheck(affine, inputs(), check_fwd_over_rev=True)
    assert torch.autograd.gradgradcheck(registered, inputs())


@pytest.mark.parametrize("outer", [torch.func.jacfwd, torch.func.jacrev])
@pytest.mark.parametrize("inner", [torch.func.jacfwd, torch.func.jacrev])
def test_nested_transforms_keep_every_term(outer, inner):
    x = inputs("")[0]
    ours = outer(inner(lambda x: affine(x, x.sin(), x.square())))(x)
    torch.testing.assert_close(ours, outer(inner(lambda x: x * x.sin() + x.square()))(x))


def test_a_compiled_call_has_every_gradient():
    ours, (x, w, b) = inputs(), inputs()
    compiled = torch.compile(affine, fullgraph=True, backend="aot_eager")
    actual = torch.autograd.grad(compiled(*ours).square().sum(), ours)
    torch.testing.assert_close(actual, torch.autograd.grad((x * w + b).square().sum(), (x, w, b)))


@pytest.mark.parametrize("function", [affine, registered])
def test_an_input_without_a_formula_is_refused(function):
    with pytest.raises(inbounds.Error, match="fixed requires grad"):
        function(*inputs(), torch.ones(3, requires_grad=True)).sum().backward()
