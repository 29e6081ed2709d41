#include "native.h"

static PyObject* soft_nms(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes, scores, groups, keep, decayed;
  inb_soft_nms_options options = {.size = sizeof options};
  long long limit;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&ifffiiLO&O&O&", to_operand, &boxes, to_operand, &scores,
                        to_operand, &groups, &options.method, &options.iou_threshold,
                        &options.sigma, &options.min_score, &options.offset, &options.strict,
                        &limit, to_operand, &keep, to_operand, &decayed, to_loan, &loan)) {
    return NULL;
  }
  options.limit = limit;
  int64_t kept = 0;
  inb_tensor count = host_counts(&kept, 1);
  BORROW_AND_CALL(loan,
                  inb_soft_nms_query(boxes.pointer, scores.pointer, groups.pointer, &options, NULL,
                                     &loan.call.workspace_bytes),
                  inb_soft_nms(boxes.pointer, scores.pointer, groups.pointer, &options,
                               keep.pointer, decayed.pointer, &count, &loan.call));
  return PyLong_FromLongLong(kept);
}

PyMethodDef soft_nms_methods[] = {
    {"soft_nms", soft_nms, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
