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
  options.iou_threshold = static_cast<float>(iou_threshold);
  const at::Tensor keep = at::empty({scores.numel()}, boxes.options().dtype(at::kLong));
  // An `inbounds::Error` reaches Python as a RuntimeError.
  const std::int64_t kept = inbounds::nms(view_of(boxes, INB_F32), view_of(scores, INB_F32), {},
                                          options, view_of(keep, INB_I64), call);
  return keep.narrow(0, 0, kept);
}

TORCH_LIBRARY(example, library) { library.def("nms", nms); }
