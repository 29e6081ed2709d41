#include "native.h"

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

PyMethodDef scatter_methods[] = {
    {"scatter", scatter, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
