#include "native.h"

// An "O&" converter from a tuple of the fields after `size`.
static int to_options(PyObject* fields, void* out) {
  inb_roi_align_options* options = out;
  *options = (inb_roi_align_options){.size = sizeof *options};
  return PyArg_ParseTuple(fields, "dii", &options->spatial_scale_f64, &options->sampling_ratio,
                          &options->variant);
}

static PyObject* roi_align(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand input, boxes, out;
  inb_roi_align_options options;
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&", to_operand, &input, to_operand, &boxes, to_options,
                        &options, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_roi_align(input.pointer, boxes.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* roi_align_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand upstream, boxes, out;
  inb_roi_align_options options;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&", to_operand, &upstream, to_operand, &boxes, to_options,
                        &options, to_operand, &out, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_roi_align_backward_query(upstream.pointer, boxes.pointer, &options,
                                   &loan.call.workspace_bytes),
      inb_roi_align_backward(upstream.pointer, boxes.pointer, &options, out.pointer, &loan.call));
  Py_RETURN_NONE;
}

PyMethodDef roi_align_methods[] = {
    {"roi_align", roi_align, METH_VARARGS, NULL},
    {"roi_align_backward", roi_align_backward, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
