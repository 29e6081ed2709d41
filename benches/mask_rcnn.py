"""Times torchvision's Mask R-CNN on its own operators, and then on `inbounds.compat`.

The replacements cannot be switched off, so this is a program of its own.
"""

import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn

import inbounds.compat

from .timing import median_time

SIZE = 800, 1333
# A long run on each side, so that the order does not favour the second.
SECONDS = 2


def main():
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(0)
    model = maskrcnn_resnet50_fpn(weights_backbone=None, box_score_thresh=0).to(device).eval()
    images = [torch.rand(3, *SIZE, device=device)]

    def report(operators):
        with torch.no_grad():
            found = len(model(images)[0]["boxes"])
            time = median_time(lambda: model(images), 1, device, SECONDS)
        print(f"{operators}: {time / 1000:.2f} ms an image on {device}, {found} detections")

    report("torchvision")
    inbounds.compat.install()
    report("inbounds")


if __name__ == "__main__":
    main()
