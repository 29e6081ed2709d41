#include "native.h"

// The formats and fields of the tuples `Transform` and `Style` in _native.pyi.
#define TRANSFORM "(ii(ddddddddd)O&)"
#define TRANSFORM_FIELDS(o, matrices)                                                         \
  &o.transform, &o.inverse, o.matrix, o.matrix + 1, o.matrix + 2, o.matrix + 3, o.matrix + 4, \
      o.matrix + 5, o.matrix + 6, o.matrix + 7, o.matrix + 8, to_operand, &matrices
#define STYLE "(iii(ffff)O&O&)"
#define STYLE_FIELDS(o, fills, exact_fill)                                                \
  &o.interpolation, &o.border, &o.convention, o.fill, o.fill + 1, o.fill + 2, o.fill + 3, \
      to_operand, &fills, to_operand, &exact_fill

static PyObject* warp(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image, matrices, fills, exact_fill, out;
  inb_warp_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&" TRANSFORM STYLE "O&O&", to_operand, &image,
                        TRANSFORM_FIELDS(options, matrices),
                        STYLE_FIELDS(options, fills, exact_fill), to_operand, &out, to_call,
                        &call)) {
    return NULL;
  }
  options.exact_fill = exact_fill.pointer;
  CALL_OR_RAISE(
      inb_warp(image.pointer, matrices.pointer, fills.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* remap(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image, map_x, map_y, fills, exact_fill, out;
  inb_remap_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&O&O&i" STYLE "O&O&", to_operand, &image, to_operand, &map_x,
                        to_operand, &map_y, &options.relative,
                        STYLE_FIELDS(options, fills, exact_fill), to_operand, &out, to_call,
                        &call)) {
    return NULL;
  }
  options.exact_fill = exact_fill.pointer;
  CALL_OR_RAISE(inb_remap(image.pointer, map_x.pointer, map_y.pointer, fills.pointer, &options,
                          out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* warp_maps(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand matrices, map_x, map_y;
  inb_warp_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, TRANSFORM "O&O&O&", TRANSFORM_FIELDS(options, matrices), to_operand,
                        &map_x, to_operand, &map_y, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_warp_maps(matrices.pointer, &options, map_x.pointer, map_y.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* rotation_matrix(PyObject* Py_UNUSED(module), PyObject* args) {
  double degrees, x_shift, y_shift, m[6];
  if (!PyArg_ParseTuple(args, "ddd", &degrees, &x_shift, &y_shift)) return NULL;
  CALL_OR_RAISE(inb_rotation_matrix(degrees, x_shift, y_shift, m));
  return Py_BuildValue("[[ddd][ddd]]", m[0], m[1], m[2], m[3], m[4], m[5]);
}

PyMethodDef warp_methods[] = {
    {"warp", warp, METH_VARARGS, NULL},
    {"remap", remap, METH_VARARGS, NULL},
    {"warp_maps", warp_maps, METH_VARARGS, NULL},
    {"rotation_matrix", rotation_matrix, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
