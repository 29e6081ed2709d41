// Memory from the array library's allocator: scratch, which it counts and reuses for arrays, and
// the outputs whose length only the call can tell.

#include "native.h"

#include <pthread.h>
#include <unistd.h>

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
static void explain_refusal(const char* unit, size_t count) {
  if (!PyErr_ExceptionMatches(PyExc_RuntimeError) && !PyErr_ExceptionMatches(PyExc_MemoryError)) {
    return;
  }
  PyObject *type, *cause, *traceback;
  PyErr_Fetch(&type, &cause, &traceback);
  PyErr_NormalizeException(&type, &cause, &traceback);
  PyObject* message = PyUnicode_FromFormat("%zu %s cannot be allocated: %S", count, unit, cause);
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
    explain_refusal("bytes of scratch", bytes);
    return 0;
  }
  PyObject* address = PyNumber_Long(loan->block);
  if (address) loan->call.workspace = PyLong_AsVoidPtr(address);
  Py_XDECREF(address);
  if (!PyErr_Occurred()) return 1;
  Py_CLEAR(loan->block);
  return 0;
}

static PyObject* to_tuple(const int64_t* values, int length) {
  PyObject* tuple = PyTuple_New(length);
  for (int i = 0; tuple && i < length; i++) {
    PyObject* value = PyLong_FromLongLong(values[i]);
    if (!value || PyTuple_SetItem(tuple, i, value) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

int is_wanted(const Loan* loan, Py_ssize_t index) {
  return PyTuple_GetItem(loan->dtypes, index) != Py_None;
}

static int make_output(Loan* loan, int index, inb_tensor* output) {
  PyObject *shape = to_tuple(output->shape, output->rank),
           *strides = shape ? to_tuple(output->strides, output->rank) : NULL,
           *dtype = strides ? PyTuple_GetItem(loan->dtypes, index) : NULL,
           *array =
               dtype ? PyObject_CallFunctionObjArgs(loan->make, shape, strides, dtype, NULL) : NULL;
  Py_XDECREF(shape);
  Py_XDECREF(strides);
  if (!array) {
    explain_refusal("rows of a result", output->shape[0]);
    return 0;
  }
  PyTuple_SetItem(loan->outputs, index, array);
  PyObject* address = PyObject_CallFunctionObjArgs(loan->address, array, NULL);
  if (address) output->data = PyLong_AsVoidPtr(address);
  Py_XDECREF(address);
  return !PyErr_Occurred();
}

static void sleep_forever(void* Py_UNUSED(argument)) {
  for (;;) pause();
}

// The library calls this on the thread that released the GIL.
static inb_status make_outputs(void* context, inb_tensor* outputs, int32_t count) {
  Loan* loan = context;
  int made;
  // At exit, Python ends a daemon thread that asks for the GIL by unwinding it, which the library's
  // frames would turn into an abort. So it sleeps until the process ends, as from Python 3.14.
  pthread_cleanup_push(sleep_forever, NULL);
  const PyGILState_STATE state = PyGILState_Ensure();
  const Py_ssize_t length = PyTuple_Size(loan->dtypes);
  loan->outputs = PyTuple_New(length);
  made = loan->outputs != NULL;
  for (int i = 0, next = 0; made && i < length; i++) {
    if (is_wanted(loan, i) && next < count) {
      made = make_output(loan, i, &outputs[next++]);
    } else {
      Py_INCREF(Py_None);
      PyTuple_SetItem(loan->outputs, i, Py_None);
    }
  }
  if (!made) PyErr_Fetch(&loan->failure[0], &loan->failure[1], &loan->failure[2]);
  PyGILState_Release(state);
  pthread_cleanup_pop(0);
  return made ? INB_OK : INB_ERROR_OUT_OF_MEMORY;
}

int to_maker(PyObject* maker, void* out) {
  Loan* loan = out;
  PyObject *lender, *make, *address, *dtypes;
  if (!PyArg_UnpackTuple(maker, "maker", 4, 4, &lender, &make, &address, &dtypes) ||
      !to_loan(lender, loan)) {
    return 0;
  }
  loan->make = make, loan->address = address, loan->dtypes = dtypes;
  loan->call.allocate_outputs = make_outputs;
  loan->call.allocator_context = loan;
  return 1;
}

// The kernels may still be queued. The allocator reuses the block only behind them on the stream.
int repay(Loan* loan, inb_status status) {
  if (loan->block && loan->release != Py_None) {
    PyObject* result = PyObject_CallFunctionObjArgs(loan->release, loan->block, NULL);
    Py_XDECREF(result);
  }
  Py_CLEAR(loan->block);
  if (loan->failure[0]) {
    PyErr_Restore(loan->failure[0], loan->failure[1], loan->failure[2]);
  } else if (status != INB_OK && !PyErr_Occurred()) {
    raise_last_error(status);
  }
  if (!PyErr_Occurred()) return 1;
  Py_CLEAR(loan->outputs);
  return 0;
}
