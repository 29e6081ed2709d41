#include "native.h"

static PyObject* cluster(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, labels, scenes, members, offsets;
  inb_cluster_options options = {.size = sizeof options};
  long long min_size;
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&fLO&O&O&", to_operand, &xyz, to_operand, &labels, to_operand,
                        &scenes, &options.radius, &min_size, to_operand, &members, to_operand,
                        &offsets, to_call, &call)) {
    return NULL;
  }
  options.min_size = min_size;
  int64_t found[2] = {0, 0};
  inb_tensor count = host_counts(found, 2);
  CALL_OR_RAISE(inb_cluster(xyz.pointer, labels.pointer, scenes.pointer, &options, members.pointer,
                            offsets.pointer, &count, &call));
  return Py_BuildValue("LL", (long long)found[0], (long long)found[1]);
}

static PyObject* aggregate(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz, labels, scenes, class_sizes, class_radii, members, offsets;
  inb_aggregate_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&fO&O&O&", to_operand, &xyz, to_operand, &labels,
                        to_operand, &scenes, to_operand, &class_sizes, to_operand, &class_radii,
                        &options.radius, to_operand, &members, to_operand, &offsets, to_call,
                        &call)) {
    return NULL;
  }
  int64_t found[2] = {0, 0};
  inb_tensor count = host_counts(found, 2);
  CALL_OR_RAISE(inb_aggregate(xyz.pointer, labels.pointer, scenes.pointer, class_sizes.pointer,
                              class_radii.pointer, &options, members.pointer, offsets.pointer,
                              &count, &call));
  return Py_BuildValue("LL", (long long)found[0], (long long)found[1]);
}

PyMethodDef cluster_methods[] = {
    {"cluster", cluster, METH_VARARGS, NULL},
    {"aggregate", aggregate, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
