#include "native.h"

// `out` is a descriptor, or the address of a packed output of that height and width.
static PyObject* resize(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image, out;
  PyObject* given;
  long long height, width;
  inb_resize_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&iii(dd)OLLO&", to_operand, &image, &options.interpolation,
                        &options.convention, &options.antialias, &options.scale_y, &options.scale_x,
                        &given, &height, &width, to_call, &call)) {
    return NULL;
  }
  inb_tensor like = image.tensor;
  like.shape[like.rank == 4] = height;
  like.shape[(like.rank == 4) + 1] = width;
  if (!(PyLong_Check(given) && like.rank <= 4
            ? describe_packed(given, &like, like.dtype, like.rank, like.shape, &out)
            : to_operand(given, &out))) {
    return NULL;
  }
  CALL_OR_RAISE(inb_resize(image.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* pyramid(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image, out;
  inb_pyramid_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O&iO&O&", to_operand, &image, &options.direction, to_operand, &out,
                        to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_pyramid(image.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static int to_four_floats(PyObject* tuple, void* out) {
  float* values = out;
  return PyArg_ParseTuple(tuple, "ffff", values, values + 1, values + 2, values + 3);
}

static PyObject* letterbox_into(PyObject* list, inb_tensor* images,
                                const inb_letterbox_options* options, const Operand* out,
                                const Operand* placements, const inb_call* call) {
  for (int32_t k = 0; k < options->descriptors; k++) {
    Operand image;
    if (!to_operand(PyTuple_GetItem(list, k), &image)) return NULL;
    images[k] = image.tensor;
  }
  CALL_OR_RAISE(inb_letterbox(images, options, out->pointer, placements->pointer, call));
  Py_RETURN_NONE;
}

static PyObject* letterbox(PyObject* Py_UNUSED(module), PyObject* args) {
  PyObject* list;
  Operand exact_fill, out, placements;
  inb_letterbox_options options = {.size = sizeof options};
  inb_call call;
  if (!PyArg_ParseTuple(args, "O!iiiiiiO&O&O&O&O&O&O&", &PyTuple_Type, &list,
                        &options.interpolation, &options.convention, &options.antialias,
                        &options.fit, &options.shrink_only, &options.swap_red_blue, to_four_floats,
                        options.fill, to_operand, &exact_fill, to_four_floats, options.mean,
                        to_four_floats, options.std, to_operand, &out, to_operand, &placements,
                        to_call, &call)) {
    return NULL;
  }
  const Py_ssize_t count = PyTuple_Size(list);
  inb_tensor* images = count <= INB_MAX_LENGTH ? PyMem_New(inb_tensor, count) : NULL;
  if (!images) return PyErr_NoMemory();
  options.descriptors = (int32_t)count;
  options.exact_fill = exact_fill.pointer;
  PyObject* result = letterbox_into(list, images, &options, &out, &placements, &call);
  PyMem_Free(images);
  return result;
}

PyMethodDef image_methods[] = {
    {"resize", resize, METH_VARARGS, NULL},
    {"pyramid", pyramid, METH_VARARGS, NULL},
    {"letterbox", letterbox, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
