#include "native.h"

// The backward pass if `grad_loss` is given.
static PyObject* sigmoid_focal_loss(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand logits, targets, weight, grad_loss, out;
  inb_sigmoid_focal_loss_options options = {.size = sizeof options};
  long long ignore_index;
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&O&idd(pL)O&O&", to_operand, &logits, to_operand, &targets,
                        to_operand, &weight, to_operand, &grad_loss, &options.labels,
                        &options.gamma, &options.alpha, &options.has_ignore_index, &ignore_index,
                        to_operand, &out, to_call, &call)) {
    return NULL;
  }
  options.ignore_index = ignore_index;
  if (grad_loss.pointer) {
    CALL_OR_RAISE(inb_sigmoid_focal_loss_backward(logits.pointer, targets.pointer, weight.pointer,
                                                  grad_loss.pointer, &options, out.pointer, &call));
  } else {
    CALL_OR_RAISE(inb_sigmoid_focal_loss(logits.pointer, targets.pointer, weight.pointer, &options,
                                         out.pointer, &call));
  }
  Py_RETURN_NONE;
}

PyMethodDef focal_loss_methods[] = {
    {"sigmoid_focal_loss", sigmoid_focal_loss, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
