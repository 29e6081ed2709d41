"""The CPU path against OpenCV. Devices are held to its bits, so their machines need no OpenCV."""

import numpy as np
import pytest

from harness.library import lib
from harness.operators import name_of
from harness.operators.warp import REMAP, WARP, byte_noise, remap_arguments, turn, warp_arguments
from references import warp as reference

pytestmark = [
    pytest.mark.backends("cpu"),
    pytest.mark.parametrize("interpolation", range(3), ids=["nearest", "linear", "cubic"]),
    pytest.mark.parametrize("kind", ["affine", "perspective", "remap", "relative"]),
    pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32], ids=name_of),
]
FILL = [9, 99, 199, 50]


def ours_and_opencvs(run, image, kind, matrix, size, interpolation, border, inverse):
    import cv2

    cv2.ipp.setUseIPP(False)
    ours, theirs = {"border": border, "fill": FILL}, {"borderMode": border, "borderValue": FILL}
    if kind in ("affine", "perspective"):
        function = cv2.warpAffine if kind == "affine" else cv2.warpPerspective
        flags = interpolation | cv2.WARP_INVERSE_MAP * inverse
        out = run(WARP, warp_arguments(image, matrix, size, interpolation, inverse, **ours))["out"]
        return out, function(image, matrix, size[::-1], flags=flags, **theirs)
    relative = int(kind == "relative")
    x, y = np.float32(reference.points(matrix, size, inverse) - relative * np.indices(size)[::-1])
    out = run(REMAP, remap_arguments(image, x, y, interpolation, relative=relative, **ours))["out"]
    return out, cv2.remap(image, x, y, interpolation | cv2.WARP_RELATIVE_MAP * relative, **theirs)


def assert_agrees(run, image, kind, matrix, size, interpolation, border, inverse=False):
    """The bounds of docs/operators/image/warp.md, for values from 0 to 255."""
    matrix = matrix[:2] if kind == "affine" else matrix
    out, expected = ours_and_opencvs(run, image, kind, matrix, size, interpolation, border, inverse)
    errors = abs(np.float64(out) - expected)
    x, y = reference.points(matrix, size, inverse)
    if interpolation == lib.INB_CUBIC and border >= lib.INB_BORDER_REFLECT:
        # Further out, OpenCV's cubic disagrees with its own result on a padded image.
        errors[(abs(x / image.shape[1] - 0.5) >= 1.5) | (abs(y / image.shape[0] - 0.5) >= 1.5)] = 0
    if interpolation == lib.INB_NEAREST:
        # OpenCV's points for i16 are in steps of 1/1024.
        margin = 2e-3 if image.dtype == np.int16 else 5e-4
        near_a_tie = (abs(x % 1 - 0.5) < margin) | (abs(y % 1 - 0.5) < margin)
        assert not errors[~near_a_tie].any()
        assert kind != "remap" or not errors.any()
    elif image.dtype == np.float32:
        assert errors.max() <= 255 * (1e-6 if kind == "remap" else 2e-4)
    elif image.dtype == np.int16 and interpolation == lib.INB_LINEAR:
        assert errors.max() <= 1 + 255 / 32
    else:
        assert errors.max() <= 1
        assert errors.sum() <= 2 + errors.size / 200


@pytest.mark.parametrize("seed", range(15))
def test_noise(run, dtype, kind, interpolation, seed):
    rng = np.random.default_rng(seed)
    source, size = rng.integers(1, 200, (2, 2)).tolist()
    image = byte_noise((*source, *[(), (3,), (4,)][seed % 3]), dtype, rng)
    matrix = turn(
        rng.uniform(0, 7), rng.uniform(0.6, 2), rng.uniform(0, 60, 2), rng.normal(0, 3e-4, 2)
    )
    assert_agrees(run, image, kind, matrix, size, interpolation, seed % 5, seed % 2 == 1)


@pytest.mark.parametrize("border", [lib.INB_BORDER_CONSTANT, lib.INB_BORDER_REFLECT_101])
def test_a_photograph(run, dtype, kind, interpolation, border):
    from skimage.data import astronaut

    matrix = turn(0.2, 1.13, (-30, 40), (3e-4, 2e-4))
    assert_agrees(run, astronaut().astype(dtype), kind, matrix, (500, 600), interpolation, border)
