// A PyTorch C++ extension that calls inbounds. It has no kernel of its own, so it needs no nvcc.
// run.py builds and tries it.

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <torch/library.h>

#include <inbounds.hpp>

#ifdef WITH_CUDA
#include <c10/cuda/CUDAStream.h>
#endif

// Any strides will do. The storage's bounds let the library refuse a view that leaves them.
static inbounds::View view_of(const at::Tensor& tensor, inb_dtype dtype) {
  const inb_memory memory = tensor.is_cuda() ? INB_DEVICE : INB_HOST;
  return inbounds::View(tensor.data_ptr(), dtype, memory, tensor.sizes())
      .strided(tensor.strides())
      .within(tensor.storage().data(), tensor.storage().nbytes());
}

// Replaces the empty tensor by one of the result's length. A slice of a longer one would bring the
// rest of its storage into every file that it is saved to.
static inb_status allocate(void* tensor, inb_tensor* outputs, std::int32_t) try {
  at::Tensor& keep = *static_cast<at::Tensor*>(tensor);
  keep = at::empty({outputs[0].shape[0]}, keep.options());
  outputs[0].data = keep.data_ptr();
  return INB_OK;
} catch (const std::exception&) {
  return INB_ERROR_OUT_OF_MEMORY;
}

static at::Tensor nms(const at::Tensor& boxes, const at::Tensor& scores, double iou_threshold) {
  TORCH_CHECK(boxes.scalar_type() == at::kFloat && scores.scalar_type() == at::kFloat,
              "boxes and scores must be float32");
  inbounds::Call call;
#ifdef WITH_CUDA
  if (boxes.is_cuda()) call.stream = c10::cuda::getCurrentCUDAStream(boxes.get_device()).stream();
#else
  TORCH_CHECK(!boxes.is_cuda(), "this extension was built without CUDA");
#endif
  inb_nms_options options{};
  options.iou_threshold_f64 = iou_threshold;
  at::Tensor keep = at::empty({0}, boxes.options().dtype(at::kLong));
  call.allocate_outputs = allocate;
  call.allocator_context = &keep;
  // An `inbounds::Error` reaches Python as a RuntimeError.
  inbounds::nms(view_of(boxes, INB_F32), view_of(scores, INB_F32), {}, options,
                view_of(keep, INB_I64), call);
  return keep;
}

TORCH_LIBRARY(example, library) { library.def("nms", nms); }
