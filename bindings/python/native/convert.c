// From Python objects to the arguments of the C ABI.

#include "native.h"

static int read_axes(PyObject* tuple, int rank, int64_t* out) {
  // The library refuses a higher rank, and names the argument.
  for (int axis = 0; axis < rank && axis < INB_MAX_RANK; axis++) {
    PyObject* item = PyTuple_GetItem(tuple, axis);
    if (!item) return 0;
    out[axis] = PyLong_AsLongLong(item);
    if (out[axis] == -1 && PyErr_Occurred()) return 0;
  }
  return 1;
}

static uint64_t bits_at(PyObject* tuple, Py_ssize_t index) {
  return PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(tuple, index));
}

int to_operand(PyObject* descriptor, void* out) {
  Operand* operand = out;
  memset(operand, 0, sizeof *operand);
  if (descriptor == Py_None) return 1;

  // Parsing a format costs a tenth of a microsecond more for each tensor.
  enum { DATA, DTYPE, MEMORY, SHAPE, STRIDES, STORAGE, STORAGE_BYTES, OWNER };
  if (!PyTuple_GetItem(descriptor, OWNER)) return 0;
  inb_tensor* tensor = &operand->tensor;
  const uint64_t data = bits_at(descriptor, DATA), storage = bits_at(descriptor, STORAGE);
  const uint64_t storage_bytes = bits_at(descriptor, STORAGE_BYTES);
  tensor->dtype = (inb_dtype)bits_at(descriptor, DTYPE);
  tensor->memory = (inb_memory)bits_at(descriptor, MEMORY);
  PyObject *shape = PyTuple_GetItem(descriptor, SHAPE),
           *strides = PyTuple_GetItem(descriptor, STRIDES);
  tensor->rank = (int32_t)PyTuple_Size(shape);
  if (PyErr_Occurred()) return 0;
  tensor->data = (void*)(uintptr_t)data;
  // A freed PyTorch storage is null, which the library would take to mean that bounds are unknown.
  tensor->storage = storage ? (void*)(uintptr_t)storage : tensor->data;
  tensor->storage_bytes = storage ? storage_bytes : 0;
  operand->pointer = tensor;
  return read_axes(shape, tensor->rank, tensor->shape) &&
         read_axes(strides, tensor->rank, tensor->strides);
}

static uint64_t item_size(inb_dtype dtype) {
  if (dtype == INB_U8 || dtype == INB_I8 || dtype == INB_BOOL) return 1;
  if (dtype == INB_I32 || dtype == INB_U32 || dtype == INB_F32) return 4;
  return dtype == INB_I64 || dtype == INB_U64 || dtype == INB_F64 ? 8 : 2;
}

int describe_packed(PyObject* address, const inb_tensor* like, inb_dtype dtype, int rank,
                    const int64_t* shape, Operand* out) {
  out->pointer = NULL;
  if (address == Py_None) return 1;
  void* data = PyLong_AsVoidPtr(address);
  if (!data && PyErr_Occurred()) return 0;
  inb_tensor* tensor = &out->tensor;
  *tensor = (inb_tensor){
      .data = data, .dtype = dtype, .memory = like->memory, .rank = rank, .storage = data};
  uint64_t elements = 1;
  for (int axis = rank - 1; axis >= 0; axis--) {
    tensor->shape[axis] = shape[axis];
    tensor->strides[axis] = (int64_t)elements;
    elements *= (uint64_t)shape[axis];
  }
  tensor->storage_bytes = elements * item_size(dtype);
  out->pointer = tensor;
  return 1;
}

inb_tensor outline(const inb_tensor* like, inb_dtype dtype, int rank, const int64_t* shape) {
  inb_tensor tensor = {.dtype = dtype, .memory = like->memory, .rank = rank};
  memcpy(tensor.shape, shape, rank * sizeof *shape);
  return tensor;
}

int to_call(PyObject* stream, void* out) {
  *(inb_call*)out = (inb_call){
      .size = sizeof(inb_call), .flags = INB_CALL_EARLY_COUNT, .stream = PyLong_AsVoidPtr(stream)};
  return !PyErr_Occurred();
}

inb_tensor host_counts(int64_t* counts, int64_t length) {
  return (inb_tensor){.data = counts,
                      .dtype = INB_I64,
                      .memory = INB_HOST,
                      .rank = 1,
                      .shape = {length},
                      .strides = {1},
                      .storage = counts,
                      .storage_bytes = length * sizeof *counts};
}
