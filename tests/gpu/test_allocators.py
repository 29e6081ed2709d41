"""PyTorch's three allocators, whose memory the driver describes in three ways."""

import pytest

from harness.operators import OPERATORS, name_of
from harness.process import run_python

SETTINGS = {
    "default": "backend:native",
    "expandable": "expandable_segments:True",
    "cudaMallocAsync": "backend:cudaMallocAsync",
}


@pytest.mark.parametrize("operator", OPERATORS, ids=name_of)
@pytest.mark.parametrize("allocator", SETTINGS)
def test_a_first_call_in_a_capture_and_later_ones_are_right(operator, allocator):
    code = "from rig.allocator_checks import check_operator\n"
    code += f"check_operator({operator.name!r}, {allocator!r})"
    process = run_python(code, PYTORCH_CUDA_ALLOC_CONF=SETTINGS[allocator], OMP_NUM_THREADS="1")
    assert process.returncode == 0, process.stdout + process.stderr
