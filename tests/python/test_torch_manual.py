"""Runs the Python examples of the README and the manual, on inputs with the names that they use."""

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
    return "".join(blocks).replace('"cuda"', f'"{DEVICE}"')


PAGES = {page.stem: examples(page) for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def real(*shape, grad=False):
    return torch.rand(*shape, device=DEVICE).requires_grad_(grad)


def whole(end, *shape):
    return torch.randint(end, shape, device=DEVICE)


def boxes(*shape):
    return (real(*shape, 2, 2) * 20).cumsum(-2).flatten(-2)


def photos(*shape):
    return whole(256, *shape, 3).byte()


def inputs(page):
    cloud = dict(xyz=real(900, 3) / 8, labels=whole(2, 900), batch=whole(2, 900))
    detections = dict(boxes=boxes(50), scores=real(50), classes=whole(3, 50))
    return {
        "README": {},
        "python": {},
        "box_iou": dict(
            a=boxes(6),
            b=boxes(4),
            turned_a=real(6, 5),
            turned_b=real(6, 5),
            solid_a=real(6, 7),
            solid_b=real(4, 7),
        ),
        "cluster": cloud,
        "focal_loss": dict(logits=real(9, 4, grad=True), targets=whole(5, 9), grad_loss=real(9, 4)),
        "frameworks": dict(
            coords_=cloud["xyz"],
            pt_offsets_=real(900, 3) / 100,
            semantic_preds=whole(2, 1000) + 2,
            object_idxs=torch.arange(900, device=DEVICE),
            self=SimpleNamespace(point_aggr_radius=0.03),
            batch_idxs_=cloud["batch"].int(),
            using_set_aggr=True,
        ),
        "images": dict(
            frames=photos(2, 30, 40), photos=[photos(9, 7), photos(5, 8)], i=1, boxes=boxes(3)
        ),
        "nms": dict(detections, all_boxes=boxes(2, 9), all_scores=real(2, 9), lengths=whole(9, 2)),
        "roi_align": dict(features=real(1, 3, 9, 9, grad=True), boxes=[boxes(4)]),
        "scatter": dict(coords=whole(3, 40, 3), points=real(40, 4), features=real(40, 8)),
        "soft_nms": detections,
        "voxels": dict(
            points=real(40, 4),
            clouds=[real(40, 4), real(9, 4)],
            voxel_size=[0.25] * 3,
            point_range=[0, 0, 0, 1, 1, 1],
        ),
        "warp": dict(
            images=photos(2, 9, 9),
            matrices=real(2, 2, 3),
            homography=[[1, 0, 2], [0, 1, 3], [0, 1e-3, 1]],
            frame=photos(20, 30),
        ),
    }.get(page, {})


@pytest.mark.parametrize("page", sorted(filter(PAGES.get, PAGES)))
def test_a_pages_examples_run(page):
    torch.manual_seed(0)
    names = {"inbounds": inbounds, "torch": torch, **inputs(page)}
    given = set(names)
    exec(PAGES[page], names)
    made = [value for name, value in names.items() if name not in given]
    tensors = [value for value in made if isinstance(value, torch.Tensor)]
    assert all(tensor.numel() and tensor.isfinite().all() for tensor in tensors)


@pytest.mark.parametrize("page", ["README", "python"])
def test_a_result_in_a_comment_is_right(page):
    names = {"print": lambda value: value}
    exec(PAGES[page], names)
    call, comment = PAGES[page].splitlines()[-1].split("  # ")
    shown = re.search(r"\[[\d, ]+\]", comment)[0]
    assert eval(call, names).tolist() == ast.literal_eval(re.sub(r",? ", ",", shown))
