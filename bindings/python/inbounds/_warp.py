"""Operators that warp images."""

from __future__ import annotations

from typing import Any, Sequence

from . import _native
from ._arguments import choice, flag, real, reals
from ._arrays import Adapter, Array, Descriptor, adapter_for
from ._dispatch import dispatched
from ._error import Error, Status
from ._image import describe_given_out, height_and_width, with_size

_INTERPOLATIONS = {"nearest": _native.NEAREST, "linear": _native.LINEAR, "cubic": _native.CUBIC}
_BORDERS = {
    "constant": _native.BORDER_CONSTANT,
    "replicate": _native.BORDER_REPLICATE,
    "reflect": _native.BORDER_REFLECT,
    "wrap": _native.BORDER_WRAP,
    "reflect_101": _native.BORDER_REFLECT_101,
}
_CONVENTIONS = {"opencv": _native.OPENCV, "opencv_cuda": _native.OPENCV_CUDA}
_NO_MATRIX, _NO_FILL = (0.0,) * 9, (0.0,) * 4


@dispatched
def warp_affine(
    image: Array,
    matrix: Any,
    size: Sequence[int],
    *,
    interpolation: str = "linear",
    border: str = "constant",
    fill: Any = 0,
    inverse: bool = False,
    convention: str = "opencv",
    out: Array | None = None,
) -> Array:
    """Warps an image or a batch, as `cv::warpAffine` does. On a GPU it only queues the work.

    Args:
        image: [H, W], [H, W, C] or [N, H, W, C] of uint8, uint16, int16, int32, float16, bfloat16
            or float32. Pass a channels-first tensor as a permuted view.
        matrix: [2, 3], or [N, 2, 3] for a batch: a list, an array, or a tensor on the host or
            beside the image. It takes the source's x and y to the output's.
        size: The output's height and width.
        interpolation: "nearest", "linear" or "cubic". Integers are pixel centres.
        border: "constant", "replicate", "reflect", "wrap" or "reflect_101".
        fill: The constant border: a number, or one for each channel.
        inverse: Whether the matrix takes the output to the source instead.
        convention: "opencv", or "opencv_cuda" for the nearest and cubic of `cv::cuda`.
        out: Where to write the result, with any strides. It cannot overlap an input.

    Returns:
        `out`, or a new packed array with the dtype of `image`. There is no gradient.
    """
    style = interpolation, border, convention, fill
    return _warp(_native.AFFINE, image, matrix, size, inverse, style, out)


@dispatched
def warp_perspective(
    image: Array,
    matrix: Any,
    size: Sequence[int],
    *,
    interpolation: str = "linear",
    border: str = "constant",
    fill: Any = 0,
    inverse: bool = False,
    convention: str = "opencv",
    out: Array | None = None,
) -> Array:
    """`warp_affine` for a [3, 3] or [N, 3, 3] matrix, as `cv::warpPerspective`."""
    style = interpolation, border, convention, fill
    return _warp(_native.PERSPECTIVE, image, matrix, size, inverse, style, out)


@dispatched
def rotate(
    image: Array,
    degrees: float,
    size: Sequence[int],
    *,
    shift: Sequence[float] = (0, 0),
    interpolation: str = "linear",
    border: str = "constant",
    fill: Any = 0,
    convention: str = "opencv",
    out: Array | None = None,
) -> Array:
    """Turns counter-clockwise about pixel (0, 0), then moves by `shift`, which is x and y.

    This is `warp_affine` with the matrix of `cv::cuda::rotate`. Quarter turns are exact.
    """
    matrix = _native.rotation_matrix(real("degrees", degrees), *reals("shift", shift, 2))
    style = interpolation, border, convention, fill
    return _warp(_native.AFFINE, image, matrix, size, False, style, out)


@dispatched
def remap(
    image: Array,
    map_x: Array,
    map_y: Array,
    *,
    interpolation: str = "linear",
    border: str = "constant",
    fill: Any = 0,
    relative: bool = False,
    convention: str = "opencv",
    out: Array | None = None,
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
    if len(map_x.shape) not in (2, 3):
        message = f"map_x has shape {list(map_x.shape)}; it must be [H, W] or [N, H, W]"
        raise Error(message, Status.SHAPE)
    style = _style(arrays, image, interpolation, border, convention, fill)
    out, result = _output(arrays, out, image, map_x.shape[-2:])
    _native.remap(described, x, y, flag("relative", relative), style, result, arrays.stream(image))
    return out


@dispatched
def warp_affine_maps(
    matrix: Any, size: Sequence[int], *, inverse: bool = False, like: Any = None
) -> tuple[Any, Any]:
    """The `map_x` and `map_y` with which `remap` gives the bits of `warp_affine`.

    They are float32 [H, W], or [N, H, W] for N matrices, and have the kind and device of `like`.
    That defaults to `matrix`, or to NumPy if `matrix` is a list.
    """
    return _maps(_native.AFFINE, matrix, size, inverse, like)


@dispatched
def warp_perspective_maps(
    matrix: Any, size: Sequence[int], *, inverse: bool = False, like: Any = None
) -> tuple[Any, Any]:
    """`warp_affine_maps` for `warp_perspective`."""
    return _maps(_native.PERSPECTIVE, matrix, size, inverse, like)


def _warp(
    kind: int,
    image: Array,
    matrix: Any,
    size: Sequence[int],
    inverse: bool,
    style: tuple[str, str, str, Any],
    out: Array | None,
) -> Array:
    arrays = adapter_for("image", image)
    described = _describe(arrays, "image", image)
    transform, sampling = (
        _transform(arrays, image, kind, matrix, inverse),
        _style(arrays, image, *style),
    )
    out, result = _output(arrays, out, image, size)
    _native.warp(described, transform, sampling, result, arrays.stream(image))
    return out


def _maps(kind: int, matrix: Any, size: Sequence[int], inverse: bool, like: Any) -> tuple[Any, Any]:
    if like is None and (hasattr(matrix, "shape") or hasattr(matrix, "__dlpack__")):
        like = matrix
    elif like is None:
        import numpy as np

        like = np.empty(0)
    arrays = adapter_for("like", like)
    transform = _transform(arrays, like, kind, matrix, inverse)
    matrices = transform[3]
    shape = (*(matrices[3][:-2] if matrices else ()), *height_and_width(size))
    map_x, map_y = (arrays.empty(like, shape, arrays.float32) for _ in range(2))
    x, y = arrays.describe("map_x", map_x), arrays.describe("map_y", map_y)
    _native.warp_maps(transform, x, y, arrays.stream(like))
    return map_x, map_y


def _describe(arrays: Adapter, name: str, array: Any) -> Descriptor:
    described = arrays.describe(name, array)
    arrays.refuse_gradient(name, array)
    return described


def _on_host(name: str, values: Any) -> Any:
    """A number, list, array or tensor as a float64 NumPy array."""
    from ._numpy import float64_array

    if getattr(values, "requires_grad", False):
        adapter_for(name, values).refuse_gradient(name, values)
    return float64_array(name, values)


def _transform(
    arrays: Adapter, like: Any, kind: int, matrix: Any, inverse: bool
) -> _native.Transform:
    inverse = flag("inverse", inverse)
    on_device = arrays.is_on_device(matrix) and arrays.is_on_device(like)
    if not on_device:
        matrix = _on_host("matrix", matrix)
    rows = 2 if kind == _native.AFFINE else 3
    if len(matrix.shape) not in (2, 3) or matrix.shape[-2:] != (rows, 3):
        message = f"matrix has shape {list(matrix.shape)}; it must be [{rows}, 3] or [N, {rows}, 3]"
        raise Error(message, Status.SHAPE)
    if on_device:
        return kind, inverse, _NO_MATRIX, _describe(arrays, "matrix", matrix)
    if matrix.ndim == 2:
        return kind, inverse, (*matrix.ravel().tolist(), 0.0, 0.0, 1.0)[:9], None
    return kind, inverse, _NO_MATRIX, arrays.describe("matrix", arrays.beside(like, matrix))


def _style(
    arrays: Adapter, image: Any, interpolation: str, border: str, convention: str, fill: Any
) -> _native.Style:
    codes = (
        choice("interpolation", interpolation, _INTERPOLATIONS),
        choice("border", border, _BORDERS),
        choice("convention", convention, _CONVENTIONS),
    )
    if type(fill) is float or (type(fill) is int and abs(fill) < 2**63):
        return (*codes, (fill,) * 4, None)
    values = _on_host("fill", fill)
    if values.ndim == 0:
        return (*codes, (float(values),) * 4, None)
    channels = image.shape[-1] if len(image.shape) > 2 else 1
    if values.shape != (channels,):
        message = f"fill has shape {list(values.shape)}; it must be a number, or [{channels}]"
        raise Error(message, Status.SHAPE)
    if channels <= 4:
        return (*codes, (*values.tolist(), *_NO_FILL)[:4], None)
    return (*codes, _NO_FILL, arrays.describe_table("fill", values, image))


def _output(
    arrays: Adapter, out: Array | None, image: Array, size: Sequence[int]
) -> tuple[Array, Descriptor]:
    shape = with_size(image.shape, *height_and_width(size))
    if out is None:
        out = arrays.empty(image, shape, image.dtype)
        return out, arrays.describe("out", out)
    return out, describe_given_out(arrays, out, shape)
