"""Times each function's first call in a new process, beyond creating the CUDA context."""

import subprocess
import sys
import time
from pathlib import Path

import torch

import inbounds

sys.path.append(str(Path(__file__).parents[1] / "tests" / "python"))
import every_call  # noqa: E402

GOAL_MS = 50


def first_call_ms(name):
    args, kwargs = every_call.arguments(name, lambda array: torch.from_numpy(array).cuda())
    torch.cuda.synchronize()
    start = time.perf_counter()
    getattr(inbounds, name)(*args, **kwargs)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000


def main():
    if len(sys.argv) > 1:
        taken = first_call_ms(sys.argv[1])
        print(f"{sys.argv[1]:<28}{taken:6.1f} ms  {'met' if taken <= GOAL_MS else 'missed'}")
        return
    # A function of each family, as each process takes seconds to import PyTorch.
    for name in (
        "nms soft_nms box_iou roi_align_backward sigmoid_focal_loss voxel_coords voxelize scatter "
        "neighbors aggregate resize warp_affine"
    ).split():
        subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)


if __name__ == "__main__":
    main()
