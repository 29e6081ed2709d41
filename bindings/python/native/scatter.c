#include "native.h"

static PyObject* scatter(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features, coords, point_to_voxel;
  PyObject* map_at;
  inb_scatter_options options = {.size = sizeof options};
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&iOO&", to_operand, &features, to_operand, &coords,
                        &options.reduce, &map_at, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor* like = &features.tensor;
  const inb_tensor reduced = outline(like, like->dtype, 2, (int64_t[]){0, like->shape[1]});
  const inb_tensor cells =
      outline(like, coords.tensor.dtype, 2, (int64_t[]){0, coords.tensor.shape[1]});
  const inb_tensor counts = outline(like, INB_I64, 1, (int64_t[]){0});
  if (!describe_packed(map_at, like, INB_I64, 1, like->shape, &point_to_voxel)) return NULL;
  int64_t voxels = 0;
  inb_tensor count = host_counts(&voxels, 1);
  BORROW_AND_CALL(loan,
                  inb_scatter_query(features.pointer, coords.pointer, &options, NULL,
                                    &loan.call.workspace_bytes),
                  inb_scatter(features.pointer, coords.pointer, &options, &reduced, &cells,
                              point_to_voxel.pointer, &counts, &count, &loan.call));
  return loan.outputs;
}

static PyObject* scatter_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand upstream, point_to_voxel, counts, winners, out;
  inb_scatter_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&O&iO&O&", to_operand, &upstream, to_operand, &point_to_voxel,
                        to_operand, &counts, to_operand, &winners, &options.reduce, to_operand,
                        &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_scatter_backward(upstream.pointer, point_to_voxel.pointer, counts.pointer,
                                     winners.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* group_points(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand coords, point_to_voxel;
  PyObject* map_at;
  inb_group_points_options options = {.size = sizeof options};
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&OO&", to_operand, &coords, &map_at, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor* like = &coords.tensor;
  const inb_tensor cells = outline(like, like->dtype, 2, (int64_t[]){0, like->shape[1]});
  const inb_tensor counts = outline(like, INB_I64, 1, (int64_t[]){0});
  const inb_tensor members = outline(like, INB_I32, 1, (int64_t[]){0}), offsets = members;
  if (!describe_packed(map_at, like, INB_I64, 1, like->shape, &point_to_voxel)) return NULL;
  int64_t totals[2] = {0, 0};
  inb_tensor count = host_counts(totals, 2);
  BORROW_AND_CALL(
      loan,
      inb_group_points_query(coords.pointer, &options, NULL, NULL, &loan.call.workspace_bytes),
      inb_group_points(coords.pointer, &options, &cells, point_to_voxel.pointer, &counts, &members,
                       &offsets, &count, &loan.call));
  return loan.outputs;
}

static PyObject* segment_reduce(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand values, offsets, members, reduced, winners;
  inb_segment_reduce_options options = {.size = sizeof options};
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&iO&O&O&", to_operand, &values, to_operand, &offsets,
                        to_operand, &members, &options.reduce, to_operand, &reduced, to_operand,
                        &winners, to_loan, &loan)) {
    return NULL;
  }
  if (winners.pointer) {
    BORROW_AND_CALL(loan,
                    inb_segment_select_query(values.pointer, offsets.pointer, members.pointer,
                                             &options, &loan.call.workspace_bytes),
                    inb_segment_select(values.pointer, offsets.pointer, members.pointer, &options,
                                       reduced.pointer, winners.pointer, &loan.call));
  } else {
    BORROW_AND_CALL(loan,
                    inb_segment_reduce_query(values.pointer, offsets.pointer, members.pointer,
                                             &options, &loan.call.workspace_bytes),
                    inb_segment_reduce(values.pointer, offsets.pointer, members.pointer, &options,
                                       reduced.pointer, &loan.call));
  }
  Py_RETURN_NONE;
}

static PyObject* segment_reduce_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand upstream, offsets, winners, out;
  inb_segment_reduce_backward_options options = {.size = sizeof options};
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&iO&O&", to_operand, &upstream, to_operand, &offsets,
                        to_operand, &winners, &options.reduce, to_operand, &out, to_loan, &loan)) {
    return NULL;
  }
  options.rows = out.tensor.shape[0];
  BORROW_AND_CALL(
      loan,
      inb_segment_reduce_backward_query(upstream.pointer, offsets.pointer, winners.pointer,
                                        &options, &loan.call.workspace_bytes),
      inb_segment_reduce_backward(upstream.pointer, offsets.pointer, winners.pointer, &options,
                                  out.pointer, &loan.call));
  Py_RETURN_NONE;
}

PyMethodDef scatter_methods[] = {
    {"scatter", scatter, METH_VARARGS, NULL},
    {"scatter_backward", scatter_backward, METH_VARARGS, NULL},
    {"group_points", group_points, METH_VARARGS, NULL},
    {"segment_reduce", segment_reduce, METH_VARARGS, NULL},
    {"segment_reduce_backward", segment_reduce_backward, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
