"""Tells a framework's own Python from a user's edit of it.

People change a model's layers in their copy of a framework. A faster form that took such a layer's
place would silently undo the edit, so it takes only the place of a body that is known.
"""

from __future__ import annotations

import ast
import hashlib
import inspect
import textwrap
from types import ModuleType

from ._fallback import Function, replace_method

# The digests of the releases' bodies, by the function's qualified name.
_KNOWN = {
    # mmcv 1.3.6 on. Earlier ones do not limit the result when they take each class apart.
    "batched_nms": "e375803ca838 ada7c24ccd78 0066112ec56a e3e6f337b772 0aeef7c633ed f1c23a7ef760",
    # mmcv 1.3.16 on.
    "DynamicScatter.forward": "4fbe77d4cb38 4750038668c7",
    # mmdetection 2.14 on.
    "SingleRoIExtractor.forward": "a7d125027dc8 d1d26630c693 637afca8bbbe caf906c9a627",
    # mmdetection3d 1.1 on.
    "StackQueryAndGroup.forward": "1e3f2eb2c0f3",
    # detectron2 0.2.1 on.
    "ROIPooler.forward": "f07e3f52a937 88abfdd05a32 812ea0f2004c 747e4c7a88a7",
    # maskrcnn-benchmark.
    "Pooler.forward": "163d574cfdb5 af656560bc06",
}


def digest_of(function: Function) -> str:
    """Of its body, without the docstring, comments or spacing."""
    source = textwrap.dedent(inspect.getsource(function))
    [tree] = ast.parse(source).body
    assert isinstance(tree, ast.FunctionDef)
    first = tree.body[ast.get_docstring(tree) is not None]
    code = "".join(line.partition("#")[0] for line in source.splitlines()[first.lineno - 1 :])
    return hashlib.sha256("".join(code.split()).encode()).hexdigest()[:12]


def replace_if_original(owner: type | ModuleType, name: str, ours: Function) -> None:
    theirs = getattr(owner, name)
    try:
        is_original = digest_of(theirs) in _KNOWN[theirs.__qualname__].split()
    except Exception:
        # It has no source that can be read, or is another function altogether.
        return
    if is_original:
        replace_method(owner, name, ours)
