"""Runs the Python examples of the README and the manual."""

import ast
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import inbounds

ROOT = Path(__file__).parents[2]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def examples(page):
    blocks = re.findall(r"^```python\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return "".join(blocks).replace('device="cuda"', f'device="{DEVICE}"')


PAGES = {
    page.relative_to(ROOT).as_posix(): examples(page)
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
OPERATORS = sorted(page for page in PAGES if re.match(r"docs/operators/\w+/", page))
# That of ONNX needs more packages, so tests/frameworks runs it.
OTHERS = sorted(page for page in PAGES if PAGES[page] and page not in [*OPERATORS, "docs/onnx.md"])


def inputs(page):
    """What the lines for HAIS's model find around them."""
    if page != "docs/frameworks.md":
        return {}
    return dict(
        coords_=torch.rand(900, 3, device=DEVICE) / 8,
        pt_offsets_=torch.rand(900, 3, device=DEVICE) / 100,
        semantic_preds=torch.randint(2, 4, (1000,), device=DEVICE),
        object_idxs=torch.arange(900, device=DEVICE),
        self=SimpleNamespace(point_aggr_radius=0.03),
        batch_idxs_=torch.randint(2, (900,), device=DEVICE).int(),
        using_set_aggr=True,
    )


def run(page, **given):
    torch.manual_seed(0)
    names = dict(given)
    exec(PAGES[page], names)
    made = [value for name, value in names.items() if name not in given]
    tensors = [value for value in made if isinstance(value, torch.Tensor)]
    assert all(tensor.numel() and tensor.isfinite().all() for tensor in tensors)


@pytest.mark.parametrize("page", OPERATORS)
def test_an_operators_examples_run_alone_and_print_their_comments(page, capsys):
    shown = re.findall(r"^print\(.*\)  # (.*)$", PAGES[page], re.MULTILINE)
    assert shown, "the page needs an example that prints a result"
    run(page)
    assert capsys.readouterr().out.splitlines() == shown


@pytest.mark.parametrize("page", OTHERS)
def test_a_pages_examples_run(page):
    run(page, inbounds=inbounds, torch=torch, **inputs(page))


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_result_in_a_comment_is_right(page):
    names = {"print": lambda value: value}
    exec(PAGES[page], names)
    call, comment = PAGES[page].splitlines()[-1].split("  # ")
    shown = re.search(r"\[[\d, ]+\]", comment)[0]
    assert eval(call, names).tolist() == ast.literal_eval(re.sub(r",? ", ",", shown))
