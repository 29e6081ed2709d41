#include "native.h"

static PyObject* box_iou(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand a, b, out;
  inb_box_iou_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&iiiO&O&", to_operand, &a, to_operand, &b, &options.mode,
                        &options.aligned, &options.offset, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_box_iou(a.pointer, b.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* box_iou_rotated(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand a, b, out;
  inb_box_iou_rotated_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&iiiO&O&", to_operand, &a, to_operand, &b, &options.mode,
                        &options.aligned, &options.counter_clockwise, to_operand, &out, to_call,
                        &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_box_iou_rotated(a.pointer, b.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

PyMethodDef box_iou_methods[] = {
    {"box_iou", box_iou, METH_VARARGS, NULL},
    {"box_iou_rotated", box_iou_rotated, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
