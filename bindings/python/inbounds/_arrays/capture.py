"""Tells one capture of a CUDA graph from another, which neither PyTorch nor CuPy does."""

from __future__ import annotations

import ctypes


def capture_context(stream: int) -> str:
    """The `context` of a stream that is being captured."""
    status, number = ctypes.c_int(), ctypes.c_uint64()
    places = ctypes.byref(status), ctypes.byref(number), None, None, None
    # If this fails, so will the operator that follows, with a message.
    ctypes.CDLL("libcuda.so.1").cuStreamGetCaptureInfo_v2(ctypes.c_void_p(stream), *places)
    return f"capture {number.value} on stream {stream}"
