// The GpuMat that a function writes, and when its old memory is freed.
#pragma once

#include <algorithm>

#include "bridge.hpp"

namespace inbounds::opencv {

// With the default allocator, a new buffer reaches the caller only once it is written. Any other
// may be a stack, as a `BufferPool`'s is, so there the old buffer is freed before the new one is
// allocated, as in `create`. If an input lies in the old one, the result waits in a temporary.
class Output {
 public:
  Output(cv::OutputArray array, cv::Size size, int type, std::initializer_list<View> inputs = {})
      : array_(array) {
    if (size.empty()) {
      CV_Error_(cv::Error::StsBadSize, ("the output would be %d x %d", size.width, size.height));
    }
    if (array.kind() == cv::_InputArray::CUDA_HOST_MEM) {
      array.create(size, type);
      matrix_ = array.getGpuMat();
      return;
    }
    if (array.kind() != cv::_InputArray::CUDA_GPU_MAT) {
      CV_Error(cv::Error::StsNotImplemented, "an output must be a cv::cuda::GpuMat");
    }
    GpuMat& given = array.getGpuMatRef();
    CV_Assert(!array.fixedSize() || given.size() == size);
    CV_Assert(!array.fixedType() || given.type() == type);
    is_new_ = !given.data || given.size() != size || given.type() != type;
    if (is_new_ && given.refcount && !has_default_allocator(given)) {
      const auto is_inside = [&](const View& view) { return view && holds(given, view); };
      if (std::any_of(inputs.begin(), inputs.end(), is_inside)) {
        const Axes shape = {size.height, size.width, CV_MAT_CN(type)};
        temporary_ = Tensor(dtype_of_depth(CV_MAT_DEPTH(type)), shape, cv::cuda::getDevice());
        matrix_ = GpuMat(size, type, temporary_.data());
        return;
      }
      given.release();
    }
    matrix_ = given;
    matrix_.create(size, type);
  }

  // Frees now what the constructor would. A stack needs several outputs freed last to first.
  static void free_early(cv::OutputArray array, cv::Size size, int type) {
    if (array.kind() != cv::_InputArray::CUDA_GPU_MAT || array.fixedSize() || array.fixedType())
      return;
    GpuMat& given = array.getGpuMatRef();
    const bool fits = given.size() == size && given.type() == type;
    if (!fits && !size.empty() && !has_default_allocator(given)) given.release();
  }

  const GpuMat& matrix() const { return matrix_; }
  bool is_new() const { return is_new_; }

  // Calls `operate` with a view and a `Call`, through a copy if the output overlaps an input.
  template <typename Operate>
  void write(const cv::cuda::Stream& stream, Operate operate) {
    const View view = view_of(matrix_);
    const Call call = call_on(stream);
    try {
      operate(view, call);
    } catch (const Error& error) {
      if (error.status() != INB_ERROR_OVERLAP) throw;
      // A GpuMat's memory outlasts work on any stream that its OpenCV can make.
      const GpuMat apart(matrix_.size(), matrix_.type());
      copy(view, view_of(apart), call);
      operate(view_of(apart), call);
      copy(view_of(apart), view, call);
    }
    hand_over(stream);
  }

  void hand_over(const cv::cuda::Stream& stream) {
    if (temporary_) {
      GpuMat& given = array_.getGpuMatRef();
      // The allocator may reuse the input's memory at once, and for any stream.
      wait_for(stream);
      given.create(matrix_.size(), matrix_.type());
      copy(view_of(matrix_), view_of(given), call_on(stream));
      return wait_for(stream);
    }
    if (!handle_of(stream)) wait_for(stream);
    if (is_new_) array_.getGpuMatRef() = matrix_;
  }

 private:
  // One that `setDefaultAllocator` chose is the caller's too, where the module can tell.
  static bool has_default_allocator(const GpuMat& matrix) {
    return matrix.allocator == GpuMat::defaultAllocator() && !chosen_allocator_is_the_callers;
  }

  static bool holds(const GpuMat& matrix, const View& view) {
    const auto* first = static_cast<const uchar*>(view.data());
    return matrix.datastart <= first && first < matrix.dataend;
  }

  void wait_for(const cv::cuda::Stream& stream) const {
    check(inb_stream_wait(device_of(view_of(matrix_)), handle_of(stream)));
  }

  cv::OutputArray array_;
  Tensor temporary_;
  GpuMat matrix_;
  bool is_new_ = false;
};

}  // namespace inbounds::opencv
