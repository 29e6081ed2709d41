// Scratch from the array library's allocator, which counts it and reuses it for arrays.

#include "native.h"

int to_loan(PyObject* lender, void* out) {
  Loan* loan = out;
  *loan = (Loan){.stream = lender};
  if (PyTuple_Check(lender) &&
      !PyArg_UnpackTuple(lender, "lender", 3, 3, &loan->stream, &loan->allocate, &loan->release)) {
    return 0;
  }
  return to_call(loan->stream, &loan->call);
}

// PyTorch reports a lack of memory as a RuntimeError, and CuPy as a MemoryError.
static void explain_refusal(size_t bytes) {
  if (!PyErr_ExceptionMatches(PyExc_RuntimeError) && !PyErr_ExceptionMatches(PyExc_MemoryError)) {
    return;
  }
  PyObject *type, *cause, *traceback;
  PyErr_Fetch(&type, &cause, &traceback);
  PyErr_NormalizeException(&type, &cause, &traceback);
  PyObject* message =
      PyUnicode_FromFormat("%zu bytes of scratch cannot be allocated: %S", bytes, cause);
  PyObject* encoded = message ? PyUnicode_AsUTF8String(message) : NULL;
  if (encoded) raise_error(INB_ERROR_OUT_OF_MEMORY, PyBytes_AsString(encoded));
  Py_XDECREF(encoded);
  Py_XDECREF(message);
  Py_XDECREF(traceback);
  Py_XDECREF(cause);
  Py_XDECREF(type);
}

int borrow(Loan* loan) {
  const size_t bytes = loan->call.workspace_bytes;
  if (bytes == 0) return 1;
  if (bytes > PY_SSIZE_T_MAX) {
    raise_error(INB_ERROR_OUT_OF_MEMORY, "the call needs more scratch than can be addressed");
    return 0;
  }
  loan->block = PyObject_CallFunction(loan->allocate, "nO", (Py_ssize_t)bytes, loan->stream);
  if (!loan->block) {
    explain_refusal(bytes);
    return 0;
  }
  PyObject* address = PyNumber_Long(loan->block);
  if (address) loan->call.workspace = PyLong_AsVoidPtr(address);
  Py_XDECREF(address);
  if (!PyErr_Occurred()) return 1;
  Py_CLEAR(loan->block);
  return 0;
}

// The kernels may still be queued. The allocator reuses the block only behind them on the stream.
int repay(Loan* loan) {
  if (loan->block && loan->release != Py_None) {
    PyObject* result = PyObject_CallFunctionObjArgs(loan->release, loan->block, NULL);
    Py_XDECREF(result);
  }
  Py_CLEAR(loan->block);
  return !PyErr_Occurred();
}
