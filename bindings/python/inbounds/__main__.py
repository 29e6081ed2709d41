"""`python -m inbounds` prints what a bug report needs."""

import platform
from importlib import metadata

from . import report


def _installed_version(distribution: str) -> str:
    # Importing would be slow, and a broken PyTorch is one reason to want this report.
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


if __name__ == "__main__":
    print(report().rstrip())
    print(f"Python: {platform.python_version()} on {platform.platform()}")
    print(f"NumPy: {_installed_version('numpy')}")
    print(f"PyTorch: {_installed_version('torch')}")
