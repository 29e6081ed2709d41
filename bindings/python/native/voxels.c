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

static PyObject* voxelize(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points, lengths, voxels, coords, counts, means, map;
  PyObject *voxels_at, *coords_at, *counts_at, *means_at, *map_at;
  inb_voxelize_options options = {.size = sizeof options};
  float *size = options.voxel_size, *range = options.point_range;
  long long room;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&(fff)(ffffff)iiLOOOOOO&", to_operand, &points, to_operand,
                        &lengths, size, size + 1, size + 2, range, range + 1, range + 2, range + 3,
                        range + 4, range + 5, &options.max_points, &options.max_voxels, &room,
                        &voxels_at, &coords_at, &counts_at, &means_at, &map_at, to_loan, &loan)) {
    return NULL;
  }
  const inb_tensor* like = &points.tensor;
  const int64_t padded[] = {room, options.max_points, like->shape[1]};
  const int64_t rows[] = {room, like->shape[1]}, cells[] = {room, lengths.pointer ? 4 : 3};
  if (!describe_packed(voxels_at, like, like->dtype, 3, padded, &voxels) ||
      !describe_packed(coords_at, like, INB_I32, 2, cells, &coords) ||
      !describe_packed(counts_at, like, INB_I32, 1, cells, &counts) ||
      !describe_packed(means_at, like, like->dtype, 2, rows, &means) ||
      !describe_packed(map_at, like, INB_I64, 1, like->shape, &map)) {
    return NULL;
  }
  int64_t found = 0;
  inb_tensor count = host_counts(&found, 1);
  BORROW_AND_CALL(
      loan,
      inb_voxelize_query(points.pointer, lengths.pointer, &options, NULL,
                         &loan.call.workspace_bytes),
      inb_voxelize(points.pointer, lengths.pointer, &options, voxels.pointer, coords.pointer,
                   counts.pointer, means.pointer, map.pointer, &count, &loan.call));
  return PyLong_FromLongLong(found);
}

PyMethodDef voxels_methods[] = {
    {"voxel_coords", voxel_coords, METH_VARARGS, NULL},
    {"voxelize", voxelize, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
