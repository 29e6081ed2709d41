"""What mmcv and mmdetection ask an extension for their reports on the environment."""

import inbounds


def version() -> str:
    return f"inbounds {inbounds.__version__}"


FUNCTIONS = dict.fromkeys(("get_compiler_version", "get_compiling_cuda_version"), version)
