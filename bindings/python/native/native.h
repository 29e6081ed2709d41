// inbounds._native: one wrapper for each export that the Python package calls.
// _native.pyi gives the signatures, and `inbounds._arrays` the tuple that describes a tensor.
#pragma once

#include <Python.h>

#include "inbounds.h"

#pragma GCC visibility push(hidden)

extern PyMethodDef operator_methods[];

PyObject* raise_error(inb_status status, const char* message);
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

// An "O&" converter from a `Descriptor` or a `Fresh` to an Operand.
int to_operand(PyObject* descriptor, void* out);

// An argument that is an array of tensors, which is freed when its variable goes out of scope.
typedef struct {
  inb_tensor* pointer;
  int32_t count;
} Operands;
#define OPERANDS(name) __attribute__((cleanup(free_operands))) Operands name = {0}
void free_operands(Operands* operands);
// An "O&" converter from a tuple of descriptors.
int to_operands(PyObject* descriptors, void* out);

// Describes an output beside `like` that the library will have allocated. `shape` starts with 0.
inb_tensor outline(const inb_tensor* like, inb_dtype dtype, int rank, const int64_t* shape);
// An "O&" converter from the result of an adapter's `stream` to an inb_call.
int to_call(PyObject* stream, void* out);
inb_tensor host_counts(int64_t* counts, int64_t length);

// A call whose workspace is borrowed from the array library's allocator, if one is given.
typedef struct {
  inb_call call;
  PyObject *stream, *allocate, *release, *block;
  // For outputs whose length depends on the data: a `Maker`, and what it made.
  PyObject *make, *address, *dtypes, *outputs;
  PyObject* failure[3];  // The exception of `make`, until the call is over.
} Loan;

// An "O&" converter from a `Lender` to a Loan.
int to_loan(PyObject* lender, void* out);
// Likewise from a `Maker`. `loan.outputs` is then a new tuple once the call has succeeded.
int to_maker(PyObject* maker, void* out);
// Whether the `Maker` has a dtype for this one of its outputs. For any other, the result has None.
int is_wanted(const Loan* loan, Py_ssize_t index);
int borrow(Loan* loan);
// Returns whether the call succeeded, and otherwise raises.
int repay(Loan* loan, inb_status status);

// CALL_OR_RAISE, for an expression that passes `loan.call`. The query sets its `workspace_bytes`.
#define BORROW_AND_CALL(loan, query, expression)           \
  do {                                                     \
    inb_status status = loan.allocate ? (query) : INB_OK;  \
    if (status != INB_OK) return raise_last_error(status); \
    if (!borrow(&loan)) return NULL;                       \
    PyThreadState* thread = PyEval_SaveThread();           \
    status = (expression);                                 \
    PyEval_RestoreThread(thread);                          \
    if (!repay(&loan, status)) return NULL;                \
  } while (0)

#pragma GCC visibility pop
