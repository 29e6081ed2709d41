"""Builds nms.cpp against the installed Python package, which holds the library and its headers."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

import inbounds

package = Path(inbounds.__file__).parent
has_cuda = torch.cuda.is_available()
# inbounds.hpp needs C++17, and PyTorch 1 asks for C++14.
standard = ["-std=c++17"] if torch.__version__.startswith("1.") else []
load(
    "inbounds_example",
    [str(Path(__file__).with_name("nms.cpp"))],
    extra_cflags=standard + (["-DWITH_CUDA"] if has_cuda else []),
    extra_include_paths=[str(package)],
    extra_ldflags=[str(package / "libinbounds.so.0"), f"-Wl,-rpath,{package}"],
    with_cuda=has_cuda,
    is_python_module=False,
)

rows = [[0, 0, 10, 10, 0.8], [1, 1, 11, 11, 0.9], [20, 20, 30, 30, 0.7]]
detections = torch.tensor(rows, device="cuda" if has_cuda else "cpu")
print(torch.ops.example.nms(detections[:, :4], detections[:, 4], 0.5).tolist())
