// inbounds._native: one wrapper for each export that the Python package calls.
// _native.pyi gives the signatures, and _arrays.py the tuple that describes a tensor.
#pragma once

#include <Python.h>

#include "inbounds.h"

#pragma GCC visibility push(hidden)

PyObject* raise_last_error(inb_status status);

// Runs a library call without the GIL, and returns from the wrapper if it fails.
#define CALL_OR_RAISE(expression)                          \
  do {                                                     \
    PyThreadState* thread = PyEval_SaveThread();           \
    inb_status status = (expression);                      \
    PyEval_RestoreThread(thread);                          \
    if (status != INB_OK) return raise_last_error(status); \
  } while (0)

// A tensor argument, or None, for which `pointer` is null.
typedef struct {
  const inb_tensor* pointer;
  inb_tensor tensor;
} Operand;

// An "O&" converter from a descriptor tuple to an Operand.
int to_operand(PyObject* descriptor, void* out);
// Describes a packed output beside `like` from its address, or None. The caller has allocated that
// shape, so its size cannot overflow unless it is empty.
int describe_packed(PyObject* address, const inb_tensor* like, inb_dtype dtype, int rank,
                    const int64_t* shape, Operand* out);
// An "O&" converter from a stream handle to an inb_call.
int to_call(PyObject* stream, void* out);
inb_tensor host_counts(int64_t* counts, int64_t length);

#pragma GCC visibility pop
