"""NPP's resize of packed RGB batches, through ctypes."""

import ctypes
import functools
import os
from ctypes import c_int, c_size_t, c_uint, c_void_p
from pathlib import Path

import torch

_MODES = {"nearest": 1, "linear": 2, "cubic": 4, "area": 8, "lanczos": 16}
_TYPE_NAMES = {torch.uint8: "8u", torch.float32: "32f"}


class _Size(ctypes.Structure):
    _fields_ = [("width", c_int), ("height", c_int)]


class _Rect(ctypes.Structure):
    _fields_ = [("x", c_int), ("y", c_int), ("width", c_int), ("height", c_int)]


class _StreamContext(ctypes.Structure):
    _fields_ = [
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("max_threads_per_multiprocessor", c_int),
        ("max_threads_per_block", c_int),
        ("shared_memory_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    ]


@functools.lru_cache(maxsize=1)
def _library():
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    for path in sorted(toolkit.glob("lib*/libnppig.so*")):
        # Its dependency lies beside it, where the loader may not look.
        ctypes.CDLL(str(path).replace("libnppig", "libnppc"), ctypes.RTLD_GLOBAL)
        return ctypes.CDLL(str(path))
    return ctypes.CDLL("libnppig.so")


def _default_stream_context(device):
    card = torch.cuda.get_device_properties(device)
    return _StreamContext(
        device=device.index,
        multiprocessors=card.multi_processor_count,
        max_threads_per_multiprocessor=card.max_threads_per_multi_processor,
        max_threads_per_block=1024,
        shared_memory_per_block=48 * 1024,
        major=card.major,
        minor=card.minor,
    )


def _region(batch):
    height, width = batch.shape[1:3]
    return _Size(width, height), _Rect(0, 0, width, height)


def _row_bytes(batch):
    return batch.stride(1) * batch.element_size()


def can_resize(images, out, interpolation):
    if interpolation == "area" and out.shape[2] >= images.shape[2]:
        return False
    return images.dtype in _TYPE_NAMES and images.is_contiguous() and interpolation in _MODES


class Resize:
    """NPP's two ways to resize [N, H, W, 3] `images` into `out`, on the default stream."""

    def __init__(self, images, out, interpolation):
        mode = _MODES[interpolation]
        assert images.is_cuda and images.device == out.device and images.dtype == out.dtype
        assert images.is_contiguous() and out.is_contiguous()
        assert images.shape[3] == out.shape[3] == 3 and len(images) == len(out)
        self._tensors = images, out
        self._suffix = f"{_TYPE_NAMES[images.dtype]}_C3R_Ctx"
        context = _default_stream_context(images.device)
        source, target = _region(images), _region(out)
        entries = [
            (image.data_ptr(), _row_bytes(images), result.data_ptr(), _row_bytes(out))
            for image, result in zip(images, out)
        ]
        self._image_arguments = [
            (c_void_p(src), src_step, *source, c_void_p(dst), dst_step, *target, mode, context)
            for src, src_step, dst, dst_step in entries
        ]
        # NppiResizeBatchCXR pads each int step to 8 bytes, and the list lives on the device.
        self._list = torch.tensor(entries, dtype=torch.int64, device=images.device)
        batch = c_void_p(self._list.data_ptr()), c_uint(len(entries))
        self._batch_arguments = (*source, *target, mode, *batch, context)

    def image_by_image(self):
        self._call("nppiResize", self._image_arguments)

    def as_batch(self):
        self._call("nppiResizeBatch", [self._batch_arguments])

    def _call(self, name, argument_lists):
        function = getattr(_library(), f"{name}_{self._suffix}")
        for arguments in argument_lists:
            status = function(*arguments)
            if status != 0:
                raise RuntimeError(f"{name}_{self._suffix} returned {status}")
