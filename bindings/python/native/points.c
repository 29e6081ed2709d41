#include "native.h"

static PyObject* voxel_coords(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points, coords;
  inb_voxel_coords_options options = {.size = sizeof options};
  float *size = options.voxel_size, *range = options.point_range;
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&(fff)(ffffff)O&O&", to_operand, &points, size, size + 1, size + 2,
                        range, range + 1, range + 2, range + 3, range + 4, range + 5, to_operand,
                        &coords, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_voxel_coords(points.pointer, &options, coords.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* scatter(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features, coords, reduced, cells, point_to_voxel, counts;
  inb_scatter_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&iO&O&O&O&O&", to_operand, &features, to_operand, &coords,
                        &options.reduce, to_operand, &reduced, to_operand, &cells, to_operand,
                        &point_to_voxel, to_operand, &counts, to_call, &call)) {
    return NULL;
  }
  int64_t voxels = 0;
  inb_tensor count = host_counts(&voxels, 1);
  CALL_OR_RAISE(inb_scatter(features.pointer, coords.pointer, &options, reduced.pointer,
                            cells.pointer, point_to_voxel.pointer, counts.pointer, &count, &call));
  return PyLong_FromLongLong(voxels);
}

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

PyMethodDef points_methods[] = {
    {"voxel_coords", voxel_coords, METH_VARARGS, NULL},
    {"scatter", scatter, METH_VARARGS, NULL},
    {"cluster", cluster, METH_VARARGS, NULL},
    {"aggregate", aggregate, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
