// The module, its errors, and the calls that are not operators. module.pyi has their types.

#include "native.h"

static PyObject* error_type;

PyObject* raise_error(inb_status status, const char* message) {
  PyObject* error = PyObject_CallFunction(error_type, "si", message, status);
  if (error) {
    PyErr_SetObject(error_type, error);
    Py_DECREF(error);
  }
  return NULL;
}

PyObject* raise_last_error(inb_status status) {
  // A signal handler has raised already.
  return status == INB_ERROR_STOPPED ? NULL : raise_error(status, inb_last_error());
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

// Reads a DLPack capsule without consuming it. `inb_tensor_from_dlpack` would refuse CuPy's form of
// a negative stride, which is its bytes divided by the item size as an unsigned number.
static PyObject* has_negative_stride(PyObject* Py_UNUSED(module), PyObject* capsule) {
  const struct {
    void* data;
    int32_t device[2], rank;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
  }* tensor = PyCapsule_GetPointer(capsule, "dltensor");
  if (!tensor) return NULL;
  const uint64_t item_bytes = (tensor->bits + 7) / 8;
  for (int axis = 0; tensor->strides && axis < tensor->rank; axis++) {
    if ((int64_t)(tensor->strides[axis] * item_bytes) < 0) Py_RETURN_TRUE;
  }
  // PyTorch must not see an extent that overflows either.
  inb_tensor checked;
  CALL_OR_RAISE(inb_tensor_from_dlpack(tensor, &checked));
  Py_RETURN_FALSE;
}

// In elements. As in PyTorch, an empty axis counts as one.
static PyObject* packed_strides(PyObject* Py_UNUSED(module), PyObject* shape) {
  const Py_ssize_t rank = PyTuple_Size(shape);
  PyObject* strides = rank < 0 ? NULL : PyTuple_New(rank);
  long long stride = 1;
  for (Py_ssize_t axis = rank - 1; strides && axis >= 0; axis--) {
    PyTuple_SetItem(strides, axis, PyLong_FromLongLong(stride));
    const long long length = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    if (axis > 0 && length > 1 && __builtin_mul_overflow(stride, length, &stride)) {
      PyErr_SetString(PyExc_OverflowError, "its size overflows");
    }
    if (PyErr_Occurred()) Py_CLEAR(strides);
  }
  return strides;
}

static PyObject* rotation_matrix(PyObject* Py_UNUSED(module), PyObject* args) {
  double degrees, x_shift, y_shift, m[6];
  if (!PyArg_ParseTuple(args, "ddd", &degrees, &x_shift, &y_shift)) return NULL;
  CALL_OR_RAISE(inb_rotation_matrix(degrees, x_shift, y_shift, m));
  return Py_BuildValue("[[ddd][ddd]]", m[0], m[1], m[2], m[3], m[4], m[5]);
}

static PyMethodDef methods[] = {
    {"version", version, METH_NOARGS, NULL},
    {"report", report, METH_NOARGS, NULL},
    {"preload", preload, METH_VARARGS, NULL},
    {"trim", trim, METH_NOARGS, NULL},
    {"packed_strides", packed_strides, METH_O, NULL},
    {"has_negative_stride", has_negative_stride, METH_O, NULL},
    {"rotation_matrix", rotation_matrix, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

#define CONSTANT(name) {#name, INB_##name}
static const struct {
  const char* name;
  long value;
} constants[] = {
    CONSTANT(HOST), CONSTANT(DEVICE), CONSTANT(MAX_LENGTH), CONSTANT(U8),
    CONSTANT(I8),   CONSTANT(U16),    CONSTANT(I16),        CONSTANT(I32),
    CONSTANT(I64),  CONSTANT(F16),    CONSTANT(BF16),       CONSTANT(F32),
    CONSTANT(F64),  CONSTANT(BOOL),   CONSTANT(U32),        CONSTANT(U64),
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
  if (module && PyModule_AddFunctions(module, operator_methods) < 0) Py_CLEAR(module);
  for (size_t i = 0; module && i < sizeof constants / sizeof *constants; i++) {
    if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0) {
      Py_CLEAR(module);
    }
  }
  return module;
}
