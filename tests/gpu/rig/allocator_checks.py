"""One operator on PyTorch's memory. It needs a fresh process, with the allocator already chosen."""

import torch

from harness.invocation import Invocation, assert_same, run
from harness.layouts import pitched
from harness.operators import OPERATORS

from .cases import cases_of, old_and_new, set_inputs
from .torch_memory import TorchDevice

# An expandable segment is mapped 20 MiB at a time.
SEVERAL_MAPPINGS = 70 << 20


def _spanning_mappings(operator):
    arguments, name = operator.example(), operator.inputs[0]
    values = arguments[name]
    padding = SEVERAL_MAPPINGS // values.itemsize // (len(values) - 1)
    return arguments | {name: pitched(values, 0, padding)}


def _check_replay(device, operator, arguments, scratch):
    with Invocation(device, operator, arguments, scratch=scratch) as invocation:
        graph = device.capture(invocation)
        for values, expected in old_and_new(operator, arguments):
            set_inputs(invocation, values)
            invocation.reset()
            graph.replay()
            assert_same(invocation.result(), expected)


def _allocator_in_use():
    if torch.cuda.get_allocator_backend() != "native":
        return torch.cuda.get_allocator_backend()
    expandable = any(segment["is_expandable"] for segment in torch.cuda.memory_snapshot())
    return "expandable" if expandable else "default"


def check_operator(name, allocator):
    operator = next(operator for operator in OPERATORS if operator.name == name)
    cases = [make() for make in cases_of(operator).values()] + [_spanning_mappings(operator)]
    device = TorchDevice()
    device.allocate(1)
    assert _allocator_in_use() == allocator, _allocator_in_use()
    try:
        # The first of these starts the library: its registry, the module and the pool.
        for arguments in cases:
            _check_replay(device, operator, arguments, scratch=None)
        _check_replay(device, operator, cases[1], scratch=0xFF)
    finally:
        for arguments in cases:
            run(device, operator, arguments, count_on_host=True)
        run(device, operator, cases[1], scratch=0xFF)
        print("calls outside a capture are right")
