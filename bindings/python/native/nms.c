#include "native.h"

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

PyMethodDef nms_methods[] = {
    {"nms", nms, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
