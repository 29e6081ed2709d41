#include "native.h"

static PyObject* soft_nms(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes, scores, groups;
  inb_soft_nms_options options = {.size = sizeof options};
  long long limit;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&idddiiLO&", to_operand, &boxes, to_operand, &scores,
                        to_operand, &groups, &options.method, &options.iou_threshold_f64,
                        &options.sigma_f64, &options.min_score_f64, &options.offset,
                        &options.strict, &limit, to_maker, &loan)) {
    return NULL;
  }
  options.limit = limit;
  const inb_tensor keep = outline(&boxes.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor decayed = outline(&boxes.tensor, scores.tensor.dtype, 1, (int64_t[]){0});
  int64_t kept = 0;
  inb_tensor count = host_counts(&kept, 1);
  BORROW_AND_CALL(loan,
                  inb_soft_nms_query(boxes.pointer, scores.pointer, groups.pointer, &options, NULL,
                                     &loan.call.workspace_bytes),
                  inb_soft_nms(boxes.pointer, scores.pointer, groups.pointer, &options, &keep,
                               &decayed, &count, &loan.call));
  return loan.outputs;
}

PyMethodDef soft_nms_methods[] = {
    {"soft_nms", soft_nms, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
