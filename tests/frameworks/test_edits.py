"""A user's edit of a framework's Python is kept, and the framework's own code is replaced."""

import importlib.util
import inspect
import sys

import mmcv.ops
import pytest
import torch
from mmdet.models.roi_heads.roi_extractors import SingleRoIExtractor

from inbounds import compat
from inbounds.compat import _hooks, _wrappers
from inbounds.compat._originals import digest_of


def extract(module):
    maps = [torch.ones(1, 1, side, side) for side in (8, 4)]
    layer = module.SingleRoIExtractor({"type": "RoIAlign", "output_size": 1}, 1, (4, 8))
    return layer(maps, torch.tensor([[0.0, 4, 4, 20, 20]]))


def gather(module):
    return module.gather_points(torch.ones(1, 1, 3), torch.zeros(1, 1, dtype=torch.int32))


def overlap(module):
    return module.boxes_iou3d(*[torch.tensor([[0.0, 0, 0, 1, 1, 1, 0]])] * 2)


# A module, the name under which its replacement counts, a call that gives 1, and the end of a line.
CASES = [
    (SingleRoIExtractor.__module__, "SingleRoIExtractor.forward", extract, "= roi_feats_t"),
    ("mmcv.ops.gather_points", "GatherPoints", gather, "return output"),
    ("mmcv.ops.iou3d", "boxes_iou3d", overlap, "return iou3d"),
]


@pytest.mark.parametrize(
    ("added", "factor"), [("  # Mine.\n", 1), (" * 2", 2)], ids=["comment", "code"]
)
@pytest.mark.parametrize(("place", "name", "call", "end"), CASES, ids=["loop", "class", "function"])
def test_an_edit_is_kept(place, name, call, end, added, factor, tmp_path):
    source = inspect.getsource(sys.modules[place])
    assert f"{end}\n" in source
    path = tmp_path / "fork.py"
    path.write_text(source.replace(f"{end}\n", f"{end}{added}\n").replace("@MODELS", "# "))
    spec = importlib.util.spec_from_file_location(place, path)
    spec.loader.exec_module(fork := importlib.util.module_from_spec(spec))
    _hooks._patch(fork)
    before = compat.calls().get(f"{place}.{name}", 0)
    assert call(fork).item() == pytest.approx(factor)
    assert compat.calls().get(f"{place}.{name}", 0) - before == (factor == 1)


def test_moving_a_line_out_of_a_loop_is_an_edit():
    source = "def total(rows):\n    for row in rows:\n        add(row)\n        halve()\n"
    moved = source.replace("        halve", "    halve")
    assert digest_of(source, "total") != digest_of(moved, "total")


def test_all_of_mmcvs_own_wrappers_are_replaced():
    assert mmcv.ops.batched_nms.is_inbounds_replacement
    for place in (it for it in _wrappers.WRAPPERS if it.startswith("mmcv.")):
        for name in _wrappers.WRAPPERS[place]:
            found = getattr(sys.modules[place], name)
            if isinstance(found, type):
                found = found.forward if issubclass(found, torch.nn.Module) else found.apply
            assert found.is_inbounds_replacement, name
