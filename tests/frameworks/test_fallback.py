"""Which calls reach a real extension, and what is raised without one."""

import pickle
from types import SimpleNamespace

import mmcv._ext
import pytest
import torch

BOXES, SCORES = torch.tensor([[0.0, 0, 2, 2]]), torch.ones(1)
MAP, ROIS = torch.ones(1, 1, 4, 4), torch.tensor([[0.0, 0, 0, 2, 2]])
# A function, its arguments, and the exception if there is no real extension.
REFUSED = {
    "an unknown signature": ("nms", (BOXES, SCORES, 0.5, 0, "more"), TypeError),
    "too few arguments": ("nms_rotated", (ROIS, SCORES), TypeError),
    "not a tensor": ("nms", ([[0, 0, 2, 2]], SCORES, 0.5, 0), TypeError),
    "a dtype": ("nms", (BOXES.int(), SCORES, 0.5, 0), RuntimeError),
    "a shape": ("nms", (BOXES, SCORES.repeat(2), 0.5, 0), RuntimeError),
    "a value": ("nms", (BOXES, SCORES, 0.5, 2), RuntimeError),
    "a device": ("nms", (BOXES.to("meta"), SCORES.to("meta"), 0.5, 0), RuntimeError),
    "a mode": ("bbox_overlaps", (BOXES, BOXES, SCORES, 2, True, 0), NotImplementedError),
    "another function": ("psamask_forward", (), NotImplementedError),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_call_that_we_cannot_take(case, extension):
    name, arguments, kind = REFUSED[case]
    real = SimpleNamespace(**{name: lambda *given: given})
    passed_on = getattr(extension("mmcv._ext", real=real), name)(*arguments)
    assert list(map(id, passed_on)) == list(map(id, arguments))
    with pytest.raises(kind, match=rf"mmcv\._ext\.{name}") as raised:
        getattr(extension("mmcv._ext"), name)(*arguments)
    assert raised.type is kind


def test_an_index_out_of_range_never_reaches_the_real_extension(extension):
    real = SimpleNamespace(roi_align_forward=lambda *_: pytest.fail("it would read past the map"))
    ours = extension("maskrcnn_benchmark._C", real=real)
    with pytest.raises(RuntimeError, match="roi_align"):
        ours.roi_align_forward(MAP, ROIS + 1, 1.0, 2, 2, 0)


def test_a_function_that_is_not_provided_can_be_pickled():
    assert pickle.loads(pickle.dumps(mmcv._ext.psamask_forward)) is mmcv._ext.psamask_forward
