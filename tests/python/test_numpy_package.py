"""The package's layout, and the names that saved files hold."""

import ast
import importlib.util
import pickle
from pathlib import Path

import graphlib
import numpy as np
import pytest

import inbounds

ROOT = Path(inbounds.__file__).parent


def module_name(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


def test_no_module_imports_itself_by_any_route():
    paths = {module_name(path): path for path in ROOT.rglob("*.py") if "compat" not in path.parts}
    imports = {name: set() for name in paths}
    for name, path in paths.items():
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imports[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                for full in (f"{base}.{alias.name}" for alias in node.names):
                    imports[name].add(full if full in {*paths, "inbounds._native"} else base)
    assert "inbounds._pytorch.registration" in imports["inbounds._dispatch"]
    graphlib.TopologicalSorter(imports).prepare()


def test_pickles_name_only_the_package():
    for value in (inbounds.nms, inbounds.box_iou, inbounds.Grouping, inbounds.Status.SHAPE):
        saved = pickle.dumps(value, protocol=0)
        assert b"cinbounds\n" in saved
        assert pickle.loads(saved) is value


@pytest.mark.parametrize(
    "path",
    "_box_iou.box_iou _cluster.cluster _focal_loss.sigmoid_focal_loss _image.resize "
    "_letterbox.letterbox _nms.nms _roi_align.roi_align _scatter.Grouping _segments.segment_reduce "
    "_soft_nms.soft_nms _voxels.voxelize _warp.rotate _error.Error _library.report".split(),
)
def test_a_pickle_that_names_a_private_module_opens(path):
    module, name = path.split(".")
    assert pickle.loads(f"cinbounds.{module}\n{name}\n.".encode()) is getattr(inbounds, name)


def test_a_grouping_that_was_saved_from_a_private_module_works():
    groups = inbounds.group_points(np.array([[1], [0], [1]]))
    saved = pickle.dumps(groups, protocol=0).replace(b"cinbounds\n", b"cinbounds._scatter\n")
    assert pickle.loads(saved).reduce(np.float32([[1], [2], [4]]), "sum").tolist() == [[2], [5]]
