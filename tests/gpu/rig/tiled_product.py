"""Runs tiled_product.cu through a real or a simulated driver, and holds it to NumPy."""

import contextlib
import ctypes
import struct
from ctypes import byref, c_size_t, c_void_p

import ml_dtypes
import numpy as np

DTYPES = [np.dtype(dtype) for dtype in (np.float16, ml_dtypes.bfloat16, np.float32)]
# Rows, depth and columns: one whole tile, a single element, and ragged edges all round.
SHAPES = [(16, 16, 16), (1, 1, 1), (37, 75, 21)]
SIDE = PIECE = 16
MOST_SHARED_BYTES, STATIC_SHARED_BYTES, MAX_DYNAMIC_SHARED_BYTES = 97, 1, 8


def call(name, *arguments):
    code = getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments)
    assert code == 0, f"{name} returned {code}"


def result_of(name, *arguments):
    result = c_void_p()
    call(name, byref(result), *arguments)
    return result


def copy(to, source, size):
    call("cuMemcpyAsync", to, source, c_size_t(size), None)
    call("cuStreamSynchronize", None)


def upload(stack, array):
    address = result_of("cuMemAlloc_v2", c_size_t(array.nbytes))
    stack.callback(call, "cuMemFree_v2", address)
    copy(address, c_void_p(array.ctypes.data), array.nbytes)
    return address


def operand(stack, matrix):
    """Rows are padded to whole pieces with NaN, which must not reach the product."""
    rows, columns = matrix.shape
    padded = np.full((rows, columns + -columns % (PIECE // matrix.itemsize)), np.nan, matrix.dtype)
    padded[:, :columns] = matrix
    return struct.pack(
        "P3I4x", upload(stack, padded).value, rows, matrix[0].nbytes, padded[0].nbytes
    )


def product(module, a, b):
    function = result_of("cuModuleGetFunction", module, f"tiled_product_{a.dtype.name}".encode())
    # It needs far less, but asking for all that the device has tests the opt-in too.
    shared_bytes = result_of("cuDeviceGetAttribute", MOST_SHARED_BYTES, 0).value
    shared_bytes -= result_of("cuFuncGetAttribute", STATIC_SHARED_BYTES, function).value or 0
    call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes)
    out = np.full((len(a), b.shape[1]), np.nan, np.float32)
    blocks = -(-out.shape[0] // SIDE) * -(-out.shape[1] // SIDE)
    with contextlib.ExitStack() as stack:
        operands = operand(stack, a) + operand(stack, b if b.itemsize == 2 else b.T)
        address = upload(stack, out)
        fields = ctypes.create_string_buffer(
            operands + struct.pack("PI4x", address.value, b.shape[1])
        )
        arguments = (c_void_p * 1)(ctypes.addressof(fields))
        call(
            "cuLaunchKernel", function, blocks, 1, 1, 32, 1, 1, shared_bytes, None, arguments, None
        )
        copy(c_void_p(out.ctypes.data), address, out.nbytes)
    return out


def check_products(image):
    """`image` holds the kernel's code. Device 0 must be current."""
    module, rng = result_of("cuModuleLoadData", image), np.random.default_rng(0)
    for dtype in DTYPES:
        for rows, depth, columns in SHAPES:
            case, shapes = f"{dtype}, {rows} rows", [(rows, depth), (depth, columns)]
            # Sums of small integers are exact in any order.
            a, b = (rng.integers(-9, 10, shape).astype(np.float32) for shape in shapes)
            exact = product(module, a.astype(dtype), b.astype(dtype))
            np.testing.assert_array_equal(exact, a @ b, err_msg=case)

            a, b = (rng.standard_normal(shape, np.float32).astype(dtype) for shape in shapes)
            wide_a, wide_b = a.astype(np.float64), b.astype(np.float64)
            error = abs(product(module, a, b) - wide_a @ wide_b) / (abs(wide_a) @ abs(wide_b))
            # A single pass of tf32 would be wrong by about 2^-12.
            assert error.max() < 2**-17, (case, error.max())
    call("cuModuleUnload", module)
