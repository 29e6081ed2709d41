"""The generator checks a declared shape in full, or refuses the declaration."""

import pytest

from tools.generate import catalog, exports, limits, lua
from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import F64, Option, Options, limit

NONE = Options("probe", [])


def declared(*shapes, out="[N]", options=NONE, signature="a, b", **more):
    inputs = [Input(name, "real", shape) for name, shape in zip("ab", shapes)]
    outputs = [Output("out", "f32", out)]
    return Operator("probe", "", inputs, options, outputs, signature=signature, **more)


@pytest.mark.parametrize(
    ("operator", "fault"),
    [
        (declared("[N, N]"), "a cannot set N"),
        (declared("[2 * N]"), "a cannot set N"),
        (declared("[N]", out="[M]"), "no input sets M"),
        (declared("[N]", counts="P, Q, R", scratch=True), "at most two counts"),
        (declared("[N]", options=Options("probe", [Option("gain", F64, "")])), "padding"),
    ],
)
def test_what_could_not_be_checked_is_refused(operator, fault):
    assert any(fault in each for each in limits.faults(operator))


def test_a_product_of_lengths_is_checked():
    operator = declared("[N, C]", "[N * C]")
    assert not list(limits.faults(operator))
    assert "Is(length_n * length_c)" in exports._check(operator, operator.inputs[1])
    with pytest.raises(ValueError, match="cannot be translated"):
        exports.RUST("(N + 1) * C")


def test_a_formula_uses_only_the_tensors_that_are_saved():
    with pytest.raises(ValueError, match="neither saved nor noted"):
        list(catalog.rule("probe", {"a": "Array"}, Derivative(gradients={"a": "grad * a"})))


def test_lua_has_every_default():
    options = Options("probe", [Option("most", limit("i32"), "")])
    operator = declared("[N]", options=options, signature="a, most=5")
    assert "  if given.most == nil then given.most = 5 end" in lua._function(operator)
