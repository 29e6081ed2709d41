// Streams and the choice of a device, for an OpenCV that was built without CUDA.

#include <optional>

#include "bridge.hpp"

// The linker is told to want this, so that these members win over OpenCV's stubs in any order.
extern "C" const char inb_opencv_stream = 0;

namespace cv::cuda {

using inbounds::opencv::current_device;
using inbounds::opencv::guarded;

int getCudaEnabledDeviceCount() { return inbounds::device_count(); }

int getDevice() { return current_device; }

void setDevice(int device) {
  std::int32_t count = 0;
  guarded([&] { inbounds::check(inb_device_count(&count)); });
  if (device < 0 || device >= count) {
    CV_Error_(Error::GpuApiCallError, ("device is %d; it must be 0 to %d", device, count - 1));
  }
  current_device = device;
}

// The null stream owns nothing, and belongs to whichever device is current.
class Stream::Impl {
 public:
  std::optional<inbounds::Stream> owned;

  int device() const { return owned ? owned->device() : current_device; }
};

Stream::Stream() : impl_(makePtr<Impl>()) {
  guarded([&] { impl_->owned.emplace(current_device); });
}

// There is no pool of buffers to use the allocator.
Stream::Stream(const Ptr<GpuMat::Allocator>&) : Stream() {}

// Even a non-blocking stream keeps order with the null stream, on which a GpuMat frees its memory.
Stream::Stream(const size_t) : Stream() {}

Stream& Stream::Null() {
  // Never destroyed, so that other static objects can use it to their end.
  static Stream* const null = new Stream(makePtr<Impl>());
  return *null;
}

void* Stream::cudaPtr() const {
  if (!impl_) CV_Error(Error::StsNullPtr, "the stream was moved from");
  return impl_->owned ? impl_->owned->handle() : nullptr;
}

Stream::operator bool_type() const {
  return cudaPtr() ? &Stream::this_type_does_not_support_comparisons : nullptr;
}

bool Stream::queryIfComplete() const {
  void* const handle = cudaPtr();
  std::int32_t is_idle = 0;
  guarded([&] { inbounds::check(inb_stream_is_idle(impl_->device(), handle, &is_idle)); });
  return is_idle;
}

void Stream::waitForCompletion() {
  void* const handle = cudaPtr();
  guarded([&] { inbounds::check(inb_stream_wait(impl_->device(), handle)); });
}

}  // namespace cv::cuda
