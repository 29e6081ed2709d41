#include "native.h"

// An "O&" converter from a tuple of the fields after `size`.
static int to_options(PyObject* fields, void* out) {
  inb_nms_options* options = out;
  *options = (inb_nms_options){.size = sizeof *options};
  return PyArg_ParseTuple(fields, "diiipdi", &options->iou_threshold_f64, &options->format,
                          &options->order, &options->limit, &options->has_score_threshold,
                          &options->score_threshold, &options->arithmetic);
}

static PyObject* nms(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes, scores, groups;
  inb_nms_options options;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&", to_operand, &boxes, to_operand, &scores, to_operand,
                        &groups, to_options, &options, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor keep = outline(&boxes.tensor, INB_I64, 1, (int64_t[]){0});
  int64_t kept = 0;
  inb_tensor count = host_counts(&kept, 1);
  BORROW_AND_CALL(
      loan,
      inb_nms_query(boxes.pointer, scores.pointer, groups.pointer, &options, NULL,
                    &loan.call.workspace_bytes),
      inb_nms(boxes.pointer, scores.pointer, groups.pointer, &options, &keep, &count, &loan.call));
  return loan.outputs;
}

static PyObject* nms_batch(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes, scores, groups, lengths, keep, counts;
  inb_nms_options options;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&O&", to_operand, &boxes, to_operand, &scores,
                        to_operand, &groups, to_operand, &lengths, to_options, &options, to_operand,
                        &keep, to_operand, &counts, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_nms_batch_query(boxes.pointer, scores.pointer, groups.pointer,
                                      lengths.pointer, &options, &loan.call.workspace_bytes),
                  inb_nms_batch(boxes.pointer, scores.pointer, groups.pointer, lengths.pointer,
                                &options, keep.pointer, counts.pointer, &loan.call));
  Py_RETURN_NONE;
}

PyMethodDef nms_methods[] = {
    {"nms", nms, METH_VARARGS, NULL},
    {"nms_batch", nms_batch, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
