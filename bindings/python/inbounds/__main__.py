"""`python -m inbounds` prints what a bug report needs, and the remedies for known problems."""

import platform

from . import _diagnosis, report

if __name__ == "__main__":
    versions = _diagnosis.installed()
    print(report().rstrip())
    print(f"Python: {platform.python_version()} on {platform.platform()}")
    print(f"NumPy: {versions.get('numpy', 'not installed')}")
    print(f"PyTorch: {versions.get('torch', 'not installed')}")
    print(*_diagnosis.lines(versions), sep="\n")
