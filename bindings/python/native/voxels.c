#include "native.h"

static PyObject* voxel_coords(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points, coords;
  inb_voxel_coords_options options = {.size = sizeof options};
  double *size = options.voxel_size_f64, *range = options.point_range_f64;
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&(ddd)(dddddd)O&O&", to_operand, &points, size, size + 1, size + 2,
                        range, range + 1, range + 2, range + 3, range + 4, range + 5, to_operand,
                        &coords, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_voxel_coords(points.pointer, &options, coords.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* voxelize(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points, lengths, map;
  PyObject* map_at;
  inb_voxelize_options options = {.size = sizeof options};
  double *size = options.voxel_size_f64, *range = options.point_range_f64;
  int wants_voxels, wants_means;
  Loan loan;
  if (!PyArg_ParseTuple(args, "O&O&(ddd)(dddddd)iipppOO&", to_operand, &points, to_operand,
                        &lengths, size, size + 1, size + 2, range, range + 1, range + 2, range + 3,
                        range + 4, range + 5, &options.max_points, &options.max_voxels,
                        &options.padded, &wants_voxels, &wants_means, &map_at, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor* like = &points.tensor;
  const int64_t columns = like->shape[1];
  const inb_tensor voxels =
      outline(like, like->dtype, 3, (int64_t[]){0, options.max_points, columns});
  const inb_tensor coords = outline(like, INB_I32, 2, (int64_t[]){0, lengths.pointer ? 4 : 3});
  const inb_tensor counts = outline(like, INB_I32, 1, (int64_t[]){0});
  const inb_tensor means = outline(like, like->dtype, 2, (int64_t[]){0, columns});
  if (!describe_packed(map_at, like, INB_I64, 1, like->shape, &map)) return NULL;
  int64_t found = 0;
  inb_tensor count = host_counts(&found, 1);
  BORROW_AND_CALL(
      loan,
      inb_voxelize_query(points.pointer, lengths.pointer, &options, NULL,
                         &loan.call.workspace_bytes),
      inb_voxelize(points.pointer, lengths.pointer, &options, wants_voxels ? &voxels : NULL,
                   &coords, &counts, wants_means ? &means : NULL, map.pointer, &count, &loan.call));
  return loan.outputs;
}

PyMethodDef voxels_methods[] = {
    {"voxel_coords", voxel_coords, METH_VARARGS, NULL},
    {"voxelize", voxelize, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
