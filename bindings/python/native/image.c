#include "native.h"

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

PyMethodDef image_methods[] = {
    {"resize", resize, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
