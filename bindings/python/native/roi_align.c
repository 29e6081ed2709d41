#include "native.h"

typedef inb_status Pass(const inb_tensor*, const inb_tensor*, const inb_roi_align_options*,
                        const inb_tensor*, const inb_call*);

static PyObject* run(Pass* pass, PyObject* args) {
  Operand source, boxes, result;
  inb_roi_align_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&(fii)O&O&", to_operand, &source, to_operand, &boxes,
                        &options.spatial_scale, &options.sampling_ratio, &options.variant,
                        to_operand, &result, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(pass(source.pointer, boxes.pointer, &options, result.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* roi_align(PyObject* Py_UNUSED(module), PyObject* args) {
  return run(inb_roi_align, args);
}

static PyObject* roi_align_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  return run(inb_roi_align_backward, args);
}

PyMethodDef roi_align_methods[] = {
    {"roi_align", roi_align, METH_VARARGS, NULL},
    {"roi_align_backward", roi_align_backward, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
