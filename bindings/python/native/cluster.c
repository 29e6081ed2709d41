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
  options->size = sizeof *options;
  return PyArg_ParseTuple(fields, "fii", &options->radius, &options->max_neighbors,
                          &options->joining);
}

static PyObject* clusters_and_members(const int64_t* found) {
  return Py_BuildValue("LL", (long long)found[0], (long long)found[1]);
}

static PyObject* neighbors(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, scenes, spans, listed;
  inb_neighbors_options options = {.size = sizeof options};
  long long max_neighbors;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&fLO&O&O&", to_operand, &xyz, to_operand, &scenes,
                        &options.radius, &max_neighbors, to_operand, &spans, to_operand, &listed,
                        to_loan, &loan)) {
    return NULL;
  }
  options.max_neighbors = max_neighbors;
  int64_t total = 0;
  inb_tensor count = host_counts(&total, 1);
  BORROW_AND_CALL(
      loan, inb_neighbors_query(xyz.pointer, scenes.pointer, &options, &loan.call.workspace_bytes),
      inb_neighbors(xyz.pointer, scenes.pointer, &options, spans.pointer, listed.pointer, &count,
                    &loan.call));
  return PyLong_FromLongLong(total);
}

// Takes either points and scenes, or lists.
static PyObject* cluster(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, labels, scenes, spans, listed, members, offsets;
  inb_cluster_options options;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&O&O&", to_operand, &xyz, to_operand, &labels,
                        to_operand, &scenes, to_operand, &spans, to_operand, &listed,
                        to_cluster_options, &options, to_operand, &members, to_operand, &offsets,
                        to_loan, &loan)) {
    return NULL;
  }
  int64_t found[2] = {0, 0};
  inb_tensor count = host_counts(found, 2);
  size_t* bytes = &loan.call.workspace_bytes;
  if (spans.pointer) {
    BORROW_AND_CALL(loan,
                    inb_cluster_lists_query(spans.pointer, listed.pointer, labels.pointer, &options,
                                            NULL, NULL, bytes),
                    inb_cluster_lists(spans.pointer, listed.pointer, labels.pointer, &options,
                                      members.pointer, offsets.pointer, &count, &loan.call));
  } else {
    BORROW_AND_CALL(
        loan,
        inb_cluster_query(xyz.pointer, labels.pointer, scenes.pointer, &options, NULL, NULL, bytes),
        inb_cluster(xyz.pointer, labels.pointer, scenes.pointer, &options, members.pointer,
                    offsets.pointer, &count, &loan.call));
  }
  return clusters_and_members(found);
}

static PyObject* aggregate(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, labels, scenes, spans, listed, sizes, radii, members, offsets;
  PyObject *members_at, *offsets_at;
  inb_aggregate_options options;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&O&OOO&", to_operand, &xyz, to_operand, &labels,
                        to_operand, &scenes, to_operand, &spans, to_operand, &listed, to_operand,
                        &sizes, to_operand, &radii, to_aggregate_options, &options, &members_at,
                        &offsets_at, to_loan, &loan)) {
    return NULL;
  }
  const int64_t most_members = 2 * xyz.tensor.shape[0], most_offsets = xyz.tensor.shape[0] + 1;
  if (!describe_packed(members_at, &xyz.tensor, INB_I64, 1, &most_members, &members) ||
      !describe_packed(offsets_at, &xyz.tensor, INB_I64, 1, &most_offsets, &offsets)) {
    return NULL;
  }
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
                                        members.pointer, offsets.pointer, &count, &loan.call));
  } else {
    BORROW_AND_CALL(
        loan,
        inb_aggregate_query(xyz.pointer, labels.pointer, scenes.pointer, sizes.pointer,
                            radii.pointer, &options, NULL, NULL, bytes),
        inb_aggregate(xyz.pointer, labels.pointer, scenes.pointer, sizes.pointer, radii.pointer,
                      &options, members.pointer, offsets.pointer, &count, &loan.call));
  }
  return clusters_and_members(found);
}

PyMethodDef cluster_methods[] = {
    {"neighbors", neighbors, METH_VARARGS, NULL},
    {"cluster", cluster, METH_VARARGS, NULL},
    {"aggregate", aggregate, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
