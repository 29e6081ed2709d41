"""Operators that warp images."""

from __future__ import annotations

import functools
from typing import Any, Sequence, Tuple

from ... import _native
from ..._arguments import choice, flag, real, reals
from ..._arrays import Adapter, Array, Descriptor, adapter_for
from ..._dispatch import dispatched
from ..._error import Error, Status
from ..._generated.calls import BORDER, CONVENTION, INTERPOLATION, TRANSFORM
from ..._types import (
    Fill,
    Like,
    Matrix,
    Out,
)
from .fill import are_pixels, describe_exact, is_short, numbers_of
from .layout import channels_last, is_chw
from .resize import height_and_width, output, with_size

__all__ = [
    "remap",
    "rotate",
    "warp_affine",
    "warp_affine_maps",
    "warp_perspective",
    "warp_perspective_maps",
]

_INTERPOLATIONS = {word: INTERPOLATION[word] for word in ("nearest", "linear", "cubic")}
_CONVENTIONS = {word: CONVENTION[word] for word in ("opencv", "opencv_cuda")}
_AFFINE, _PERSPECTIVE = TRANSFORM["affine"], TRANSFORM["perspective"]
_NO_MATRIX, _NO_FILL = (0.0,) * 9, (0.0,) * 4
# The interpolation, the border, the convention, and four numbers of a fill.
Style = Tuple[int, int, int, Sequence[float]]


@dispatched
def warp_affine(
    image: Array,
    matrix: Matrix,
    size: Sequence[int],
    *,
    interpolation: str = "linear",
    border: str = "constant",
    fill: Fill = 0,
    inverse: bool = False,
    convention: str = "opencv",
    layout: str | None = None,
    out: Out[Array] = None,
) -> Array:
    """Warps an image or a batch, as `cv::warpAffine` does. On a GPU it only queues the work.

    Args:
        image: As for `resize`: "nearest" takes label images of any dtype too.
        matrix: [2, 3], or [N, 2, 3] for a batch: a list, an array, or a tensor on the host or
            beside the image. It takes the source's x and y to the output's. One on the host is
            refused unless it is finite and can be inverted.
        size: The output's height and width.
        interpolation: "nearest", "linear" or "cubic". Integers are pixel centres.
        border: "constant", "replicate", "reflect", "wrap" or "reflect_101".
        fill: The constant border: a number, or one for each channel. It must be within the range
            of the image's dtype, and exact for a label image.
        inverse: Whether the matrix takes the output to the source instead.
        convention: "opencv", or "opencv_cuda" for the nearest and cubic of `cv::cuda`.
        layout: "chw" or "hwc", as for `resize`.
        out: Where to write the result, with any strides. It cannot overlap an input.

    Returns:
        `out`, or a new packed array with the dtype of `image`. There is no gradient.
    """
    style = interpolation, border, convention, fill
    return _warp(_AFFINE, image, matrix, size, inverse, style, layout, out)


@dispatched
def warp_perspective(
    image: Array,
    matrix: Matrix,
    size: Sequence[int],
    *,
    interpolation: str = "linear",
    border: str = "constant",
    fill: Fill = 0,
    inverse: bool = False,
    convention: str = "opencv",
    layout: str | None = None,
    out: Out[Array] = None,
) -> Array:
    """`warp_affine` for a [3, 3] or [N, 3, 3] matrix, as `cv::warpPerspective`."""
    style = interpolation, border, convention, fill
    return _warp(_PERSPECTIVE, image, matrix, size, inverse, style, layout, out)


@dispatched
def rotate(
    image: Array,
    degrees: float,
    size: Sequence[int],
    *,
    shift: Sequence[float] = (0, 0),
    interpolation: str = "linear",
    border: str = "constant",
    fill: Fill = 0,
    convention: str = "opencv",
    layout: str | None = None,
    out: Out[Array] = None,
) -> Array:
    """Turns counter-clockwise about pixel (0, 0), then moves by `shift`, which is x and y.

    This is `warp_affine` with the matrix of `cv::cuda::rotate`. Quarter turns are exact.
    """
    matrix = _native.rotation_matrix(real("degrees", degrees), *reals("shift", shift, 2))
    style = interpolation, border, convention, fill
    return _warp(_AFFINE, image, matrix, size, False, style, layout, out)


@dispatched
def remap(
    image: Array,
    map_x: Array,
    map_y: Array,
    *,
    interpolation: str = "linear",
    border: str = "constant",
    fill: Fill = 0,
    relative: bool = False,
    convention: str = "opencv",
    layout: str | None = None,
    out: Out[Array] = None,
) -> Array:
    """Samples an image at given points, as `cv::remap` does. The rest is as for `warp_affine`.

    Args:
        map_x, map_y: float32 [H, W], or [N, H, W] for a batch, which gives the output's size.
            For an interleaved map, pass `xy[..., 0]` and `xy[..., 1]`.
        relative: Whether the maps hold offsets from each output pixel's own position.
    """
    arrays = adapter_for("image", image)
    described = _describe(arrays, "image", image)
    x, y = _describe(arrays, "map_x", map_x), _describe(arrays, "map_y", map_y)
    if len(x[3]) not in (2, 3):
        message = f"map_x has shape {list(x[3])}; it must be [H, W] or [N, H, W]"
        raise Error(message, Status.SHAPE)
    chw = is_chw("image", described[3], layout)
    if chw:
        described = channels_last(described)
    style, fills, exact = _style(arrays, image, described, interpolation, border, convention, fill)
    height, width = height_and_width(x[3][-2:])
    out, result = output(arrays, image, with_size(described[3], height, width), chw, out)
    _native.remap(
        described,
        x,
        y,
        fills,
        flag("relative", relative),
        *style,
        exact,
        result,
        arrays.stream(image),
    )
    return out


@dispatched
def warp_affine_maps(
    matrix: Matrix, size: Sequence[int], *, inverse: bool = False, like: Like = None
) -> tuple[Any, Any]:
    """The `map_x` and `map_y` with which `remap` gives the bits of `warp_affine`.

    They are float32 [H, W], or [N, H, W] for N matrices, and have the kind and device of `like`.
    That defaults to `matrix`, or to NumPy if `matrix` is a list.
    """
    return _maps(_AFFINE, matrix, size, inverse, like)


@dispatched
def warp_perspective_maps(
    matrix: Matrix, size: Sequence[int], *, inverse: bool = False, like: Like = None
) -> tuple[Any, Any]:
    """`warp_affine_maps` for `warp_perspective`."""
    return _maps(_PERSPECTIVE, matrix, size, inverse, like)


def _warp(
    kind: int,
    image: Array,
    matrix: Matrix,
    size: Sequence[int],
    inverse: bool,
    style: tuple[str, str, str, Any],
    layout: str | None,
    out: Array | None,
) -> Array:
    arrays = adapter_for("image", image)
    described = _describe(arrays, "image", image)
    chw = is_chw("image", described[3], layout)
    if chw:
        described = channels_last(described)
    inverse = flag("inverse", inverse)
    entries, matrices = _transform(arrays, image, kind, matrix, inverse)
    sampling, fills, exact = _style(arrays, image, described, *style)
    height, width = height_and_width(size)
    out, result = output(arrays, image, with_size(described[3], height, width), chw, out)
    _native.warp(
        described,
        matrices,
        fills,
        kind,
        inverse,
        *sampling,
        entries,
        exact,
        result,
        arrays.stream(image),
    )
    return out


def _maps(
    kind: int, matrix: Matrix, size: Sequence[int], inverse: bool, like: Any
) -> tuple[Any, Any]:
    if like is None and (hasattr(matrix, "shape") or hasattr(matrix, "__dlpack__")):
        like = matrix
    elif like is None:
        import numpy as np

        like = np.empty(0)
    arrays = adapter_for("like", like)
    inverse = flag("inverse", inverse)
    entries, matrices = _transform(arrays, like, kind, matrix, inverse)
    shape = (*(matrices[3][:-2] if matrices else ()), *height_and_width(size))
    map_x, map_y = (arrays.empty(like, shape, arrays.float32) for _ in range(2))
    x, y = arrays.describe("map_x", map_x), arrays.describe("map_y", map_y)
    _native.warp_maps(matrices, kind, inverse, entries, x, y, arrays.stream(like))
    return map_x, map_y


def _describe(arrays: Adapter, name: str, array: Any) -> Descriptor:
    described = arrays.describe(name, array)
    arrays.refuse_gradient(name, array)
    return described


def _on_host(name: str, values: Any) -> Any:
    """A number, list, array or tensor as a float64 NumPy array."""
    if hasattr(values, "requires_grad"):
        adapter_for(name, values).refuse_gradient(name, values)
    return _numpy_adapter().float64_array(name, values)


@functools.lru_cache(maxsize=None)
def _numpy_adapter() -> Any:
    """NumPy is imported on first use, and an import statement would slow every later call."""
    from ..._arrays import numpy

    return numpy


def _transform(
    arrays: Adapter, like: Any, kind: int, matrix: Matrix, inverse: bool
) -> tuple[Sequence[float], Descriptor | None]:
    """The entries of one matrix on the host, or else the matrices that take their place."""
    on_device = arrays.is_on_device(matrix) and arrays.is_on_device(like)
    if not on_device:
        matrix = _on_host("matrix", matrix)
    rows = 2 if kind == _AFFINE else 3
    if len(matrix.shape) not in (2, 3) or matrix.shape[-2:] != (rows, 3):
        message = f"matrix has shape {list(matrix.shape)}; it must be [{rows}, 3] or [N, {rows}, 3]"
        raise Error(message, Status.SHAPE)
    if on_device:
        return _NO_MATRIX, _describe(arrays, "matrix", matrix)
    if matrix.ndim == 2:
        return (*matrix.ravel().tolist(), 0.0, 0.0, 1.0)[:9], None
    if arrays.is_on_device(like):
        _check_on_host(kind, inverse, matrix)
    return _NO_MATRIX, arrays.describe("matrix", arrays.beside(like, matrix))


def _check_on_host(kind: int, inverse: bool, matrices: Any) -> None:
    """The library cannot refuse matrices once they are uploaded, so it builds empty maps first."""
    data, shape, host = matrices.ctypes.data, matrices.shape, _native.HOST
    packed = data, _native.F64, host, shape, (3 * shape[1], 3, 1), data, matrices.nbytes, matrices
    no_map = 0, _native.F32, host, (shape[0], 0, 0), (0, 0, 0), 0, 0, None
    _native.warp_maps(packed, kind, inverse, _NO_MATRIX, no_map, no_map, 0)


def _style(
    arrays: Adapter,
    image: Any,
    described: Descriptor,
    interpolation: str,
    border: str,
    convention: str,
    fill: Any,
) -> tuple[Style, Descriptor | None, Descriptor | None]:
    """Also returns the fills on the device, and the exact fill on the host."""
    filter_code = choice("interpolation", interpolation, _INTERPOLATIONS)
    border_code = choice("border", border, BORDER)
    convention_code = choice("convention", convention, _CONVENTIONS)
    dtype, shape = described[1], described[3]
    short: Sequence[float] = _NO_FILL
    fills = exact = None
    if is_short(fill, dtype):
        short = fill, fill, fill, fill
    else:
        numbers = numbers_of(fill, shape[-1] if len(shape) > 2 else 1)
        if not are_pixels(numbers, dtype):
            exact = describe_exact(numbers)
        elif len(numbers) > 4:
            # An exact fill could take a launch for every four channels.
            fills = arrays.describe_table("fill", tuple(numbers), image)
        elif numbers:
            short = (numbers * 4)[:4]
    return (filter_code, border_code, convention_code, short), fills, exact
