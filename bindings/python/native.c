// inbounds._native: one wrapper for each export that the Python package calls.
// _native.pyi gives the signatures, and _arrays.py the tuple that describes a tensor.

#include <Python.h>
#include <string.h>

#include "inbounds.h"

static PyObject* error_type;

static PyObject* raise_error(inb_status status, const char* message) {
  PyObject* error = PyObject_CallFunction(error_type, "si", message, status);
  if (error) {
    PyErr_SetObject(error_type, error);
    Py_DECREF(error);
  }
  return NULL;
}

static PyObject* raise_last_error(inb_status status) {
  return raise_error(status, inb_last_error());
}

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

// An "O&" converter from a descriptor tuple to an Operand.
static int to_operand(PyObject* descriptor, void* out) {
  Operand* operand = out;
  memset(operand, 0, sizeof *operand);
  if (descriptor == Py_None) return 1;

  inb_tensor* tensor = &operand->tensor;
  unsigned long long data, storage, storage_bytes;
  PyObject *shape, *strides, *owner;
  if (!PyArg_ParseTuple(descriptor, "KiiO!O!KKO", &data, &tensor->dtype, &tensor->memory,
                        &PyTuple_Type, &shape, &PyTuple_Type, &strides, &storage, &storage_bytes,
                        &owner)) {
    return 0;
  }
  tensor->data = (void*)(uintptr_t)data;
  // A freed PyTorch storage is null, which the library would take to mean that bounds are unknown.
  tensor->storage = storage ? (void*)(uintptr_t)storage : tensor->data;
  tensor->storage_bytes = storage ? storage_bytes : 0;
  tensor->rank = (int32_t)PyTuple_Size(shape);
  operand->pointer = tensor;
  return read_axes(shape, tensor->rank, tensor->shape) &&
         read_axes(strides, tensor->rank, tensor->strides);
}

// An "O&" converter from a stream handle to an inb_call.
static int to_call(PyObject* stream, void* out) {
  *(inb_call*)out = (inb_call){.size = sizeof(inb_call), .stream = PyLong_AsVoidPtr(stream)};
  return !PyErr_Occurred();
}

static inb_tensor host_counts(int64_t* counts, int64_t length) {
  return (inb_tensor){.data = counts,
                      .dtype = INB_I64,
                      .memory = INB_HOST,
                      .rank = 1,
                      .shape = {length},
                      .strides = {1},
                      .storage = counts,
                      .storage_bytes = length * sizeof *counts};
}

static PyObject* nms(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes, scores, groups, keep;
  inb_nms_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&fO&O&", to_operand, &boxes, to_operand, &scores, to_operand,
                        &groups, &options.iou_threshold, to_operand, &keep, to_call, &call)) {
    return NULL;
  }
  int64_t kept = 0;
  inb_tensor count = host_counts(&kept, 1);
  CALL_OR_RAISE(inb_nms(boxes.pointer, scores.pointer, groups.pointer, &options, keep.pointer,
                        &count, &call));
  return PyLong_FromLongLong(kept);
}

static PyObject* voxel_coords(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points, coords;
  inb_voxel_coords_options options = {.size = sizeof options};
  float *size = options.voxel_size, *range = options.point_range;
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&(fff)(ffffff)O&O&", to_operand, &points, size, size + 1, size + 2,
                        range, range + 1, range + 2, range + 3, range + 4, range + 5, to_operand,
                        &coords, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_voxel_coords(points.pointer, &options, coords.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* scatter(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features, coords, reduced, cells, point_to_voxel, counts;
  inb_scatter_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&iO&O&O&O&O&", to_operand, &features, to_operand, &coords,
                        &options.reduce, to_operand, &reduced, to_operand, &cells, to_operand,
                        &point_to_voxel, to_operand, &counts, to_call, &call)) {
    return NULL;
  }
  int64_t voxels = 0;
  inb_tensor count = host_counts(&voxels, 1);
  CALL_OR_RAISE(inb_scatter(features.pointer, coords.pointer, &options, reduced.pointer,
                            cells.pointer, point_to_voxel.pointer, counts.pointer, &count, &call));
  return PyLong_FromLongLong(voxels);
}

static PyObject* cluster(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, labels, scenes, members, offsets;
  inb_cluster_options options = {.size = sizeof options};
  long long min_size;
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&fLO&O&O&", to_operand, &xyz, to_operand, &labels, to_operand,
                        &scenes, &options.radius, &min_size, to_operand, &members, to_operand,
                        &offsets, to_call, &call)) {
    return NULL;
  }
  options.min_size = min_size;
  int64_t found[2] = {0, 0};
  inb_tensor count = host_counts(found, 2);
  CALL_OR_RAISE(inb_cluster(xyz.pointer, labels.pointer, scenes.pointer, &options, members.pointer,
                            offsets.pointer, &count, &call));
  return Py_BuildValue("LL", (long long)found[0], (long long)found[1]);
}

static PyObject* aggregate(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, labels, scenes, class_sizes, class_radii, members, offsets;
  inb_aggregate_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&fO&O&O&", to_operand, &xyz, to_operand, &labels,
                        to_operand, &scenes, to_operand, &class_sizes, to_operand, &class_radii,
                        &options.radius, to_operand, &members, to_operand, &offsets, to_call,
                        &call)) {
    return NULL;
  }
  int64_t found[2] = {0, 0};
  inb_tensor count = host_counts(found, 2);
  CALL_OR_RAISE(inb_aggregate(xyz.pointer, labels.pointer, scenes.pointer, class_sizes.pointer,
                              class_radii.pointer, &options, members.pointer, offsets.pointer,
                              &count, &call));
  return Py_BuildValue("LL", (long long)found[0], (long long)found[1]);
}

static PyObject* resize(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image, out;
  inb_resize_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&iO&O&", to_operand, &image, &options.interpolation, to_operand,
                        &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_resize(image.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* version(PyObject* Py_UNUSED(module), PyObject* Py_UNUSED(args)) {
  return PyUnicode_FromString(inb_version());
}

static PyObject* report(PyObject* Py_UNUSED(module), PyObject* Py_UNUSED(args)) {
  size_t bytes = 0;
  CALL_OR_RAISE(inb_report(NULL, 0, &bytes));
  char* buffer = PyMem_Malloc(bytes);
  if (!buffer) return PyErr_NoMemory();
  inb_status status = inb_report(buffer, bytes, NULL);
  PyObject* text = status == INB_OK ? PyUnicode_FromString(buffer) : raise_last_error(status);
  PyMem_Free(buffer);
  return text;
}

static PyObject* preload(PyObject* Py_UNUSED(module), PyObject* args) {
  int device;
  if (!PyArg_ParseTuple(args, "i", &device)) return NULL;
  CALL_OR_RAISE(inb_preload(device));
  Py_RETURN_NONE;
}

static PyObject* trim(PyObject* Py_UNUSED(module), PyObject* Py_UNUSED(args)) {
  CALL_OR_RAISE(inb_trim());
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"nms", nms, METH_VARARGS, NULL},
    {"voxel_coords", voxel_coords, METH_VARARGS, NULL},
    {"scatter", scatter, METH_VARARGS, NULL},
    {"cluster", cluster, METH_VARARGS, NULL},
    {"aggregate", aggregate, METH_VARARGS, NULL},
    {"resize", resize, METH_VARARGS, NULL},
    {"version", version, METH_NOARGS, NULL},
    {"report", report, METH_NOARGS, NULL},
    {"preload", preload, METH_VARARGS, NULL},
    {"trim", trim, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

#define CONSTANT(name) {#name, INB_##name}
static const struct {
  const char* name;
  long value;
} constants[] = {
    CONSTANT(HOST), CONSTANT(DEVICE),  CONSTANT(MAX_LENGTH), CONSTANT(U8),  CONSTANT(I8),
    CONSTANT(U16),  CONSTANT(I16),     CONSTANT(I32),        CONSTANT(I64), CONSTANT(F16),
    CONSTANT(BF16), CONSTANT(F32),     CONSTANT(F64),        CONSTANT(SUM), CONSTANT(MEAN),
    CONSTANT(MAX),  CONSTANT(NEAREST), CONSTANT(LINEAR),
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "inbounds._native",
                                        .m_size = -1, .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void) {
  PyObject* errors = PyImport_ImportModule("inbounds._error");
  if (!errors) return NULL;
  error_type = PyObject_GetAttrString(errors, "Error");
  Py_DECREF(errors);
  if (!error_type) return NULL;

  PyObject* module = PyModule_Create(&definition);
  for (size_t i = 0; module && i < sizeof constants / sizeof *constants; i++) {
    if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0) {
      Py_CLEAR(module);
    }
  }
  return module;
}
