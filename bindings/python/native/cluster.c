#include "native.h"

// An "O&" converter from a tuple of the fields after `size`.
static int to_cluster_options(PyObject* fields, void* out) {
  float radius;
  long long min_size, max_neighbors;
  if (!PyArg_ParseTuple(fields, "fLL", &radius, &min_size, &max_neighbors)) return 0;
  *(inb_cluster_options*)out =
      (inb_cluster_options){sizeof(inb_cluster_options), radius, min_size, max_neighbors};
  return 1;
}

static int to_aggregate_options(PyObject* fields, void* out) {
  inb_aggregate_options* options = out;
  *options = (inb_aggregate_options){.size = sizeof *options};
  long long ignore_index = 0;
  const int parsed = PyArg_ParseTuple(fields, "fii(pL)", &options->radius, &options->max_neighbors,
                                      &options->joining, &options->has_ignore_index, &ignore_index);
  options->ignore_index = ignore_index;
  return parsed;
}

static PyObject* neighbors(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, scenes, spans;
  inb_neighbors_options options = {.size = sizeof options};
  long long max_neighbors;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&fLO&O&", to_operand, &xyz, to_operand, &scenes, &options.radius,
                        &max_neighbors, to_operand, &spans, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor listed = outline(&xyz.tensor, INB_I32, 1, (int64_t[]){0});
  options.max_neighbors = max_neighbors;
  int64_t total = 0;
  inb_tensor count = host_counts(&total, 1);
  BORROW_AND_CALL(
      loan, inb_neighbors_query(xyz.pointer, scenes.pointer, &options, &loan.call.workspace_bytes),
      inb_neighbors(xyz.pointer, scenes.pointer, &options, spans.pointer, &listed, &count,
                    &loan.call));
  return loan.outputs;
}

// Takes either points and scenes, or lists.
static PyObject* cluster(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, labels, scenes, spans, listed;
  inb_cluster_options options;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&", to_operand, &xyz, to_operand, &labels, to_operand,
                        &scenes, to_operand, &spans, to_operand, &listed, to_cluster_options,
                        &options, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor* like = spans.pointer ? &spans.tensor : &xyz.tensor;
  const inb_tensor members = outline(like, INB_I64, 1, (int64_t[]){0}), offsets = members;
  int64_t found[2] = {0, 0};
  inb_tensor count = host_counts(found, 2);
  size_t* bytes = &loan.call.workspace_bytes;
  if (spans.pointer) {
    BORROW_AND_CALL(loan,
                    inb_cluster_lists_query(spans.pointer, listed.pointer, labels.pointer, &options,
                                            NULL, NULL, bytes),
                    inb_cluster_lists(spans.pointer, listed.pointer, labels.pointer, &options,
                                      &members, &offsets, &count, &loan.call));
  } else {
    BORROW_AND_CALL(
        loan,
        inb_cluster_query(xyz.pointer, labels.pointer, scenes.pointer, &options, NULL, NULL, bytes),
        inb_cluster(xyz.pointer, labels.pointer, scenes.pointer, &options, &members, &offsets,
                    &count, &loan.call));
  }
  return loan.outputs;
}

static PyObject* aggregate(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, labels, scenes, spans, listed, sizes, radii;
  inb_aggregate_options options;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&O&O&", to_operand, &xyz, to_operand, &labels,
                        to_operand, &scenes, to_operand, &spans, to_operand, &listed, to_operand,
                        &sizes, to_operand, &radii, to_aggregate_options, &options, to_maker,
                        &loan)) {
    return NULL;
  }
  const inb_tensor members = outline(&xyz.tensor, INB_I64, 1, (int64_t[]){0}), offsets = members;
  int64_t found[2] = {0, 0};
  inb_tensor count = host_counts(found, 2);
  size_t* bytes = &loan.call.workspace_bytes;
  if (spans.pointer) {
    BORROW_AND_CALL(loan,
                    inb_aggregate_lists_query(xyz.pointer, labels.pointer, scenes.pointer,
                                              spans.pointer, listed.pointer, sizes.pointer,
                                              radii.pointer, &options, NULL, NULL, bytes),
                    inb_aggregate_lists(xyz.pointer, labels.pointer, scenes.pointer, spans.pointer,
                                        listed.pointer, sizes.pointer, radii.pointer, &options,
                                        &members, &offsets, &count, &loan.call));
  } else {
    BORROW_AND_CALL(loan,
                    inb_aggregate_query(xyz.pointer, labels.pointer, scenes.pointer, sizes.pointer,
                                        radii.pointer, &options, NULL, NULL, bytes),
                    inb_aggregate(xyz.pointer, labels.pointer, scenes.pointer, sizes.pointer,
                                  radii.pointer, &options, &members, &offsets, &count, &loan.call));
  }
  return loan.outputs;
}

PyMethodDef cluster_methods[] = {
    {"neighbors", neighbors, METH_VARARGS, NULL},
    {"cluster", cluster, METH_VARARGS, NULL},
    {"aggregate", aggregate, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
