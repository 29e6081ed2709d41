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

PyMethodDef voxels_methods[] = {
    {"voxel_coords", voxel_coords, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
