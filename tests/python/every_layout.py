"""The image calls by layout and on label images, with OpenCV's answers, for any array library."""

import cv2
import numpy as np

import inbounds

RNG = np.random.default_rng(0)
IMAGES = RNG.integers(0, 256, (2, 12, 20, 3), np.uint8)
SHIFT = [[1, 0, 2], [0, 1, 1]]
MAP_Y, MAP_X = np.float32(np.indices((6, 9))[:, ::-1] * 2)
SIZE = 6, 10


def _shifted(image):
    return cv2.warpAffine(image, np.float64(SHIFT), SIZE[::-1])


def _halved(image):
    return cv2.resize(image, SIZE[::-1])


# The arguments after the image, further keywords, and OpenCV's result for one [H, W, C] image.
CALLS = {
    "resize": ((SIZE,), {}, _halved),
    "pyr_down": ((), {}, cv2.pyrDown),
    "pyr_up": ((), {}, cv2.pyrUp),
    "letterbox": ((SIZE,), {}, lambda image: np.float32(_halved(image))),
    "warp_affine": ((SHIFT, SIZE), {}, _shifted),
    "warp_perspective": (([*SHIFT, [0, 0, 1]], SIZE), {}, _shifted),
    "rotate": ((90, (20, 12)), {"shift": (0, 19)}, np.rot90),
    "remap": ((MAP_X, MAP_Y), {}, lambda image: cv2.remap(image, MAP_X, MAP_Y, cv2.INTER_LINEAR)),
}
# For each dtype that cannot be blended, a label and a fill that float32 would change, if any.
LABELS = {
    "bool": (True, True),
    "int8": (-128, 127),
    "int32": (2**24 + 1, -(2**24) - 1),
    "uint32": (2**32 - 1, 2**24 + 1),
    "int64": (2**53 + 1, -(2**63) + 1),
    "uint64": (2**64 - 1, 2**53 + 1),
    "float64": (2.0**24 + 1, 0.1),
}


def arranged(images, layout):
    return np.ascontiguousarray(np.moveaxis(images, -1, -3) if layout == "chw" else images)


def layout_case(name, layout, is_batch, convert):
    """The arguments and keywords of a call, and its result."""
    args, kwargs, opencv = CALLS[name]
    given = arranged(IMAGES if is_batch else IMAGES[0], layout), *args
    expected = np.stack([opencv(image) for image in IMAGES[: 1 + is_batch]])
    expected = expected if is_batch or name == "letterbox" else expected[0]
    converted = [convert(value) if isinstance(value, np.ndarray) else value for value in given]
    return converted, {**kwargs, "layout": layout}, arranged(expected, layout)


def first(results):
    return results[0] if isinstance(results, tuple) else results


def label_case(dtype):
    """A [4, 6] label image, a function of it, and that function's results."""
    label, fill = LABELS[dtype]
    image = np.zeros((4, 6), dtype)
    image[0, 2:], image[2, 0] = label, label
    shifted, boxed = np.full((2, 5, 8), fill, dtype)
    shifted[1:, 2:], boxed[:4, :6] = image, image

    def calls(image):
        how = {"interpolation": "nearest", "fill": fill}
        return (
            inbounds.resize(image, (8, 3), interpolation="nearest"),
            inbounds.warp_affine(image, SHIFT, (5, 8), **how),
            inbounds.letterbox(image, (5, 8), fit="corner", enlarge=False, **how)[0],
        )

    return image, calls, (image.repeat(2, 0)[:, ::2], shifted, boxed[None, None])


def assert_equal(actual, expected):
    """For lists of NumPy arrays, whose dtypes must be equal too."""
    assert len(actual) == len(expected)
    for ours, theirs in zip(actual, expected):
        np.testing.assert_array_equal(ours, theirs, strict=True)
