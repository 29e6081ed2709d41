"""The two constructors of `inb_tensor`."""

import ctypes

import cffi
import numpy as np
import pytest

from harness.library import address_of, assert_refused, check, ffi, lib, pointer

dlpack = cffi.FFI()
dlpack.cdef("""
    typedef struct {
        uintptr_t data;
        int32_t device_type, device_id, ndim;
        uint8_t code, bits;
        uint16_t lanes;
        int64_t *shape, *strides;
        uint64_t byte_offset;
    } DLTensor;
""")
ADDRESS = 0x10000


def filled_with_garbage():
    tensor = ffi.new("inb_tensor *")
    ffi.buffer(tensor)[:] = b"\xa5" * ffi.sizeof("inb_tensor")
    return tensor


def summary(tensor):
    assert (tensor.flags, list(tensor.reserved)) == (0, [0, 0, 0])
    assert (tensor.storage, tensor.storage_bytes) == (ffi.NULL, 0)
    shape, strides = list(tensor.shape)[: tensor.rank], list(tensor.strides)[: tensor.rank]
    return address_of(tensor.data), tensor.dtype, tensor.memory, shape, strides


def from_dlpack(tensor, **changes):
    shape = dlpack.new("int64_t[]", [5, 3])
    fields = {"data": ADDRESS, "device_type": 1, "ndim": 2, "code": 2, "bits": 32, "lanes": 1}
    return lib.inb_tensor_from_dlpack(
        dlpack.new("DLTensor *", {**fields, "shape": shape, **changes}), tensor
    )


@pytest.mark.parametrize(
    ("shape", "strides"), [([], []), ([7], [1]), ([2, 3, 4], [12, 4, 1]), ([1] * 8, [1] * 8)]
)
def test_packed(shape, strides):
    tensor, head = filled_with_garbage(), (lib.INB_F32, lib.INB_DEVICE)
    check(lib.inb_tensor_packed(pointer(ADDRESS), *head, len(shape), shape or ffi.NULL, tensor))
    assert summary(tensor) == (ADDRESS, *head, shape, strides)


@pytest.mark.parametrize(
    ("address", "dtype", "rank", "shape", "status", "message"),
    [
        (0, lib.INB_U8, 1, [1], "NULL_POINTER", "null data"),
        (ADDRESS, lib.INB_U8, 1, ffi.NULL, "NULL_POINTER", "shape is null"),
        (ADDRESS, 99, 1, [1], "DTYPE", "dtype 99"),
        (ADDRESS, lib.INB_U8, 9, [1] * 9, "SHAPE", "rank 9"),
        (ADDRESS, lib.INB_U8, 1, [-1], "SHAPE", "negative"),
        (ADDRESS, lib.INB_U8, 2, [2**32, 2**32], "TOO_LARGE", "overflow"),
    ],
)
def test_packed_refusals(address, dtype, rank, shape, status, message):
    tensor = filled_with_garbage()
    outcome = lib.inb_tensor_packed(pointer(address), dtype, lib.INB_HOST, rank, shape, tensor)
    assert_refused(outcome, status, message)
    assert ffi.buffer(tensor) == ffi.buffer(filled_with_garbage())


@pytest.mark.parametrize(
    ("dtype", "code"),
    [
        (np.uint8, lib.INB_U8),
        (np.int8, lib.INB_I8),
        (np.uint16, lib.INB_U16),
        (np.int16, lib.INB_I16),
        (np.int32, lib.INB_I32),
        (np.int64, lib.INB_I64),
        (np.float16, lib.INB_F16),
        (np.float32, lib.INB_F32),
        (np.float64, lib.INB_F64),
        (np.bool_, lib.INB_BOOL),
        (np.uint32, lib.INB_U32),
        (np.uint64, lib.INB_U64),
    ],
)
def test_dlpack_from_numpy(dtype, code):
    view = np.zeros((6, 8), dtype)[::-2, 1::3]
    capsule, tensor = view.__dlpack__(), filled_with_garbage()
    unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    check(lib.inb_tensor_from_dlpack(pointer(unwrap(capsule, b"dltensor")), tensor))
    assert summary(tensor) == (view.ctypes.data, code, lib.INB_HOST, [3, 3], [-16, 3])


@pytest.mark.parametrize(
    ("device_type", "memory"),
    [(1, lib.INB_HOST), (2, lib.INB_DEVICE), (3, lib.INB_HOST), (13, lib.INB_DEVICE)],
)
def test_dlpack_with_an_offset_and_no_strides(device_type, memory):
    tensor = filled_with_garbage()
    check(from_dlpack(tensor, device_type=device_type, byte_offset=6, code=4, bits=16))
    assert summary(tensor) == (ADDRESS + 6, lib.INB_BF16, memory, [5, 3], [3, 1])


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"device_type": 10}, "MEMORY_KIND", "device type 10"),
        ({"lanes": 4}, "DTYPE", "4 lanes"),
        ({"code": 5}, "DTYPE", "type code 5"),
        ({"ndim": 9}, "SHAPE", "rank 9"),
        ({"byte_offset": 2**64 - 1}, "TOO_LARGE", "byte_offset"),
    ],
)
def test_dlpack_refusals(changes, status, message):
    tensor = filled_with_garbage()
    assert_refused(from_dlpack(tensor, **changes), status, message)
    assert ffi.buffer(tensor) == ffi.buffer(filled_with_garbage())


def test_null_pointers():
    assert_refused(from_dlpack(ffi.NULL), "NULL_POINTER", "out_tensor")
    status = lib.inb_tensor_from_dlpack(ffi.NULL, filled_with_garbage())
    assert_refused(status, "NULL_POINTER", "dl_tensor")
    status = lib.inb_tensor_packed(pointer(ADDRESS), lib.INB_U8, lib.INB_HOST, 1, [1], ffi.NULL)
    assert_refused(status, "NULL_POINTER", "out_tensor")
