"""An image operator may write one region of an image from another."""

import numpy as np
import pytest

from harness.invocation import Invocation
from harness.library import address_of, check, pointer
from harness.operators import name_of
from harness.operators.image import RESIZE, method, noise
from harness.operators.warp import WARP, transform_of

IDENTITY = method() | transform_of(np.eye(2, 3))


@pytest.mark.parametrize("operator", [RESIZE, WARP], ids=name_of)
@pytest.mark.parametrize("width", [7, 8])
def test_two_regions_of_one_image_do_not_overlap(backend, operator, width):
    image = noise((8, 2 * width, 3), np.uint8)
    arguments = {"image": image, "out_size": (8, width)} | IDENTITY
    with Invocation(backend, operator, arguments) as invocation:
        left, right = invocation.tensors["image"], invocation.mirrors["image"].describe()
        left.shape[1] = right.shape[1] = width
        right.data = pointer(address_of(left.data) + width * 3)
        invocation.tensors["out"] = right
        check(invocation.submit())
        after = invocation.mirrors["image"].collect("image", None)
    np.testing.assert_array_equal(after, np.tile(image[:, :width], (1, 2, 1)))
