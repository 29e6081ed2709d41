"""The matrix instructions and asynchronous copies do on a GPU what they do on the simulator."""

from pathlib import Path

import pytest
import torch

from rig import tiled_product


@pytest.mark.parametrize("arch", [60, 75, 80, 90])
def test_a_tiled_product_in_the_code_for_each_architecture(device, arch):
    """tools/pack.sh builds the images. The driver compiles the PTX of an older architecture."""
    if divmod(arch, 10) > torch.cuda.get_device_capability():
        pytest.skip("this GPU is older")
    image = Path(tiled_product.__file__).with_name(f"tiled_product_{arch}.fatbin")
    tiled_product.check_products(image.read_bytes())
