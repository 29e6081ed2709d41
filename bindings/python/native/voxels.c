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

// Describes a packed output beside `like` from its address, or None. The caller has allocated that
// shape, so its size cannot overflow unless it is empty.
static int describe_packed(PyObject* address, const inb_tensor* like, inb_dtype dtype, int rank,
                           const int64_t* shape, Operand* out) {
  out->pointer = NULL;
  if (address == Py_None) return 1;
  void* data = PyLong_AsVoidPtr(address);
  if (!data && PyErr_Occurred()) return 0;
  inb_tensor* tensor = &out->tensor;
  *tensor = (inb_tensor){
      .data = data, .dtype = dtype, .memory = like->memory, .rank = rank, .storage = data};
  uint64_t elements = 1;
  for (int axis = rank - 1; axis >= 0; axis--) {
    tensor->shape[axis] = shape[axis];
    tensor->strides[axis] = (int64_t)elements;
    elements *= (uint64_t)shape[axis];
  }
  int is_wide = dtype == INB_F64 || dtype == INB_I64,
      is_half = dtype == INB_F16 || dtype == INB_BF16;
  tensor->storage_bytes = elements * (is_wide ? 8 : is_half ? 2 : 4);
  out->pointer = tensor;
  return 1;
}

static PyObject* voxelize(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points, lengths, voxels, coords, counts, means, map;
  PyObject *voxels_at, *coords_at, *counts_at, *means_at, *map_at;
  inb_voxelize_options options = {.size = sizeof options};
  float *size = options.voxel_size, *range = options.point_range;
  long long room;
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&(fff)(ffffff)iiLOOOOOO&", to_operand, &points, to_operand,
                        &lengths, size, size + 1, size + 2, range, range + 1, range + 2, range + 3,
                        range + 4, range + 5, &options.max_points, &options.max_voxels, &room,
                        &voxels_at, &coords_at, &counts_at, &means_at, &map_at, to_call, &call)) {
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
  CALL_OR_RAISE(inb_voxelize(points.pointer, lengths.pointer, &options, voxels.pointer,
                             coords.pointer, counts.pointer, means.pointer, map.pointer, &count,
                             &call));
  return PyLong_FromLongLong(found);
}

PyMethodDef voxels_methods[] = {
    {"voxel_coords", voxel_coords, METH_VARARGS, NULL},
    {"voxelize", voxelize, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
