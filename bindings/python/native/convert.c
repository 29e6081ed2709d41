// From Python objects to the arguments of the C ABI.

#include "native.h"

#include <sys/syscall.h>
#include <unistd.h>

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

static uint64_t item_size(inb_dtype dtype) {
  if (dtype == INB_U8 || dtype == INB_I8 || dtype == INB_BOOL) return 1;
  if (dtype == INB_I32 || dtype == INB_U32 || dtype == INB_F32) return 4;
  return dtype == INB_I64 || dtype == INB_U64 || dtype == INB_F64 ? 8 : 2;
}

// The caller has allocated the tensor's shape, so its size cannot overflow unless it is empty.
static void pack(inb_tensor* tensor) {
  uint64_t elements = 1;
  for (int axis = Py_MIN(tensor->rank, (int)INB_MAX_RANK) - 1; axis >= 0; axis--) {
    tensor->strides[axis] = (int64_t)elements;
    elements *= (uint64_t)tensor->shape[axis];
  }
  tensor->storage = tensor->data;
  tensor->storage_bytes = tensor->data ? elements * item_size(tensor->dtype) : 0;
}

int to_operand(PyObject* descriptor, void* out) {
  Operand* operand = out;
  memset(operand, 0, sizeof *operand);
  if (descriptor == Py_None) return 1;

  // Parsing a format costs a tenth of a microsecond more for each tensor.
  enum { DATA, DTYPE, MEMORY, SHAPE, STRIDES, STORAGE, STORAGE_BYTES, OWNER };
  const int is_fresh = PyTuple_Size(descriptor) == SHAPE + 1;
  if (!is_fresh && !PyTuple_GetItem(descriptor, OWNER)) return 0;
  inb_tensor* tensor = &operand->tensor;
  operand->pointer = tensor;
  tensor->data = (void*)(uintptr_t)bits_at(descriptor, DATA);
  tensor->dtype = (inb_dtype)bits_at(descriptor, DTYPE);
  tensor->memory = (inb_memory)bits_at(descriptor, MEMORY);
  PyObject* shape = PyTuple_GetItem(descriptor, SHAPE);
  tensor->rank = (int32_t)PyTuple_Size(shape);
  if (PyErr_Occurred() || !read_axes(shape, tensor->rank, tensor->shape)) return 0;
  if (is_fresh) {
    pack(tensor);
    return 1;
  }
  const uint64_t storage = bits_at(descriptor, STORAGE);
  // A freed PyTorch storage is null, which the library would take to mean that bounds are unknown.
  tensor->storage = storage ? (void*)(uintptr_t)storage : tensor->data;
  tensor->storage_bytes = storage ? bits_at(descriptor, STORAGE_BYTES) : 0;
  return !PyErr_Occurred() &&
         read_axes(PyTuple_GetItem(descriptor, STRIDES), tensor->rank, tensor->strides);
}

void free_operands(Operands* operands) { PyMem_Free(operands->pointer); }

int to_operands(PyObject* descriptors, void* out) {
  Operands* operands = out;
  const Py_ssize_t count = PyTuple_Size(descriptors);
  if (count < 0) return 0;
  operands->pointer = count <= INB_MAX_LENGTH ? PyMem_New(inb_tensor, count) : NULL;
  if (!operands->pointer) return PyErr_NoMemory() != NULL;
  for (operands->count = 0; operands->count < count; operands->count++) {
    Operand each;
    if (!to_operand(PyTuple_GetItem(descriptors, operands->count), &each)) return 0;
    operands->pointer[operands->count] = each.tensor;
  }
  return 1;
}

inb_tensor outline(const inb_tensor* like, inb_dtype dtype, int rank, const int64_t* shape) {
  inb_tensor tensor = {.dtype = dtype, .memory = like->memory, .rank = rank};
  memcpy(tensor.shape, shape, rank * sizeof *shape);
  return tensor;
}

// Runs the signal handlers, which only the main thread may. What one raises stays set.
static int32_t has_a_handler_raised(void* Py_UNUSED(context)) {
  if (syscall(SYS_gettid) != getpid()) return 0;
  const PyGILState_STATE state = PyGILState_Ensure();
  const int has_raised = PyErr_CheckSignals() < 0;
  PyGILState_Release(state);
  return has_raised;
}

int to_call(PyObject* stream, void* out) {
  const intptr_t handle = (intptr_t)PyLong_AsVoidPtr(stream);
  *(inb_call*)out = (inb_call){.size = sizeof(inb_call),
                               .flags = INB_CALL_EARLY_COUNT,
                               .stream = handle < 0 ? NULL : (void*)handle,
                               .threads = handle < 0 ? -(size_t)handle : 1,
                               .should_stop = has_a_handler_raised};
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
