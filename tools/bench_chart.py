"""Draws the README's chart, docs/speed.svg, from the tables of docs/benchmarks.md."""

from __future__ import annotations

import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
# A row's work, and its label. Whole models come first.
ROWS = {
    **{
        f"{model}, {step}": f"{model}, {step}"
        for model in ("CenterPoint", "PointRCNN", "PV-RCNN", "SECOND", "Mask R-CNN", "DINO")
        for step in ("inference", "training")
    },
    "`nms ultraface640_img1`": "NMS, 17,640 real detections",
    "Ball query, 8 rooms, 64 within 0.2": "Ball query, 8 rooms",
    "`box_iou 5_000 x 5_000`": "IoU matrix, 5,000 × 5,000",
    "Furthest points, 8 rooms, 40,000 to 2,048": "Furthest points, 8 rooms",
    "SECOND, KITTI, inference, f16": "SECOND's sparse encoder, inference",
    "`scatter max 64 channels nuScenes`": "Scatter max, a nuScenes scan",
    "`resize antialiased cubic 1080p to 224x224`": "Antialiased cubic resize, 1080p to 224²",
    "`roi_align 1_000 boxes`": "RoIAlign, 1,000 boxes",
    "DCNv2, 256×50×84, f32": "Deformable convolution, 256 channels",
    "`warp 32 u8 1080p, linear`": "Affine warp, 1080p",
    "`deform_attention encoder f32`": "Deformable attention, encoder",
    "`resize linear 1080p to 720p`": "Linear resize, 1080p to 720p",
    "`resize linear 1080p to 224x224`": "Linear resize, 1080p to 224²",
    "`resize nearest 1080p to 720p`": "Nearest resize, 1080p to 720p",
    "`roi_align backward 1 channel 28x28`": "RoIAlign gradient, one channel",
    "Attention, decoder, f32, with gradients": "Deformable attention, decoder, training",
}


def peer_and_ratio(page: str, work: str) -> tuple[str, str]:
    [line] = re.finditer(rf"^\| {re.escape(work)} \|.*", page, re.MULTILINE)
    *_, peer, _, ratio, _ = (cell.strip() for cell in line[0].split("|"))
    if not work.startswith("`"):
        # A table with one peer names it in its head.
        peer = re.findall(r"\| ([^|]+) \| Ratio \|", page[: line.start()])[-1]
    return peer.partition(",")[0], ratio


def main() -> None:
    page = (DOCS / "benchmarks.md").read_text()
    measured = [peer_and_ratio(page, work) for work in ROWS]
    ratios = [float(ratio.rstrip("×").replace(",", "")) for _, ratio in measured]

    # These keep the file small, and the same from run to run.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "inbounds"})
    figure = Figure(figsize=(8, 7.6), layout="constrained")
    axes = figure.subplots()
    colours = ["#2a6f97" if ratio >= 1 else "#c8553d" for ratio in ratios]
    axes.barh(list(ROWS.values()), [ratio - 1 for ratio in ratios], left=1, color=colours)
    for row, ((peer, text), ratio) in enumerate(zip(measured, ratios)):
        axes.text(max(ratio, 1) * 1.06, row, f"{text} {peer}", va="center")
    axes.set(
        xscale="log",
        xlim=(0.4, 700),
        xlabel="The peer's time over ours, on an H100. Only Hopper was measured",
    )
    axes.set_xticks([1, 10, 100], ["1×", "10×", "100×"])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
