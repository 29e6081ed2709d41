"""The CPU path against the libraries whose pixels it reproduces. Devices are held to the CPU
path's bits, so their machines need none of these. PyTorch's turn is in tests/python."""

import functools

import numpy as np
import pytest

from harness.invocation import run_on_cpu
from harness.library import lib
from harness.operators import name_of
from harness.operators.image import PYRAMID, RESIZE, method, noise

pytestmark = pytest.mark.backends("cpu")
INTERPOLATIONS = ["nearest", "linear", "cubic", "area", "lanczos"]


@pytest.fixture(scope="module")
def cv2():
    import cv2

    # IPP rounds the positions of nearest pixels in its own way.
    cv2.ipp.setUseIPP(False)
    return cv2


@functools.cache
def photograph():
    from skimage.data import astronaut

    return astronaut()


def cases(dtype, channels):
    """Seeded noise and sizes, and a photograph."""
    rng = np.random.default_rng(0)
    for most in [8] * 30 + [60] * 60 + [400] * 10:
        source, size = rng.integers(1, most, (2, 2)).tolist()
        yield noise((*source, channels), dtype, rng), size
    yield noise((213, 11, channels), dtype, rng), (6, 98)
    for size in (224, 224), (397, 701), (256, 256), (1024, 1024), (768, 341), (7, 5):
        yield photograph()[..., :channels].astype(dtype), size


def resized(image, size, *how, **scale):
    return run_on_cpu(RESIZE, {"image": image, "out_size": size} | method(*how) | scale)["out"]


def assert_within(ours, theirs, bound):
    error = np.abs(ours.astype(np.float64) - np.reshape(theirs, ours.shape)).max()
    assert error <= bound, (error, ours.shape)


def opencv_flag(cv2, interpolation):
    return getattr(cv2, f"INTER_{interpolation.upper().replace('LANCZOS', 'LANCZOS4')}")


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize(
    ("dtype", "bound"), [(np.uint8, 1), (np.uint16, 7), (np.int16, 7), (np.float32, 256e-4)]
)
def test_opencv(cv2, interpolation, dtype, bound):
    for image, size in cases(dtype, 3):
        theirs = cv2.resize(image, size[::-1], interpolation=opencv_flag(cv2, interpolation))
        assert_within(
            resized(image, size, interpolation), theirs, bound * (interpolation != "nearest")
        )


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize(
    "scale",
    [(0.37, 0.61), (1.3, 2.55), (1 / 3, 0.5), (0.7, 1.9), (1.005, 1.005), (1.5, 1.005)],
    ids=str,
)
def test_opencv_by_factors(cv2, interpolation, scale):
    image = noise((47, 61, 3), np.float32)
    theirs = cv2.resize(image, None, None, *scale[::-1], opencv_flag(cv2, interpolation))
    ours = resized(image, theirs.shape[:2], interpolation, scale_y=scale[0], scale_x=scale[1])
    assert_within(ours, theirs, 256e-4)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32], ids=name_of)
def test_opencv_pyramids(cv2, dtype):
    for image, _ in cases(dtype, 3):
        for direction, step in (lib.INB_PYRAMID_DOWN, cv2.pyrDown), (lib.INB_PYRAMID_UP, cv2.pyrUp):
            ours = run_on_cpu(PYRAMID, {"image": image, "direction": direction})["out"]
            assert_within(ours, step(image), 1e-4)


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize(
    ("dtype", "channels", "bound"), [(np.uint8, 3, 1), (np.float32, 1, 256e-6)]
)
def test_pillow(interpolation, dtype, channels, bound):
    from PIL import Image

    names = {"linear": "BILINEAR", "cubic": "BICUBIC", "area": "BOX"}
    flag = getattr(Image.Resampling, names.get(interpolation, interpolation.upper()))
    for image, size in cases(dtype, channels):
        theirs = Image.fromarray(image if channels == 3 else image[..., 0])
        # Two calls make every version go across first, as those before 13 do by themselves.
        theirs = theirs.resize((size[1], theirs.height), flag).resize(size[::-1], flag)
        ours = resized(image, size, interpolation, "pillow")
        assert_within(ours, np.asarray(theirs), bound * (interpolation != "nearest"))
