// Streams and the choice of a device, for an OpenCV that was built without CUDA.

#include <optional>

#include "bridge.hpp"

// The linker is told to want this, so that these members win over OpenCV's stubs in any order.
extern "C" const char inb_opencv_stream = 0;

namespace cv::cuda {

using inbounds::opencv::current_device;
using inbounds::opencv::guarded;
using inbounds::opencv::handle_of;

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

  static void* handle(const Ptr<Impl>& impl) {
    if (!impl) CV_Error(Error::StsNullPtr, "the stream was moved from");
    return impl->owned ? impl->owned->handle() : nullptr;
  }
};

Stream::Stream() : impl_(makePtr<Impl>()) {
  guarded([&] { impl_->owned.emplace(current_device); });
}

// There is no pool of buffers to use the allocator.
Stream::Stream(const Ptr<GpuMat::Allocator>&) : Stream() {}

#if INBOUNDS_CV_RELEASE >= 40502
// Even a non-blocking stream keeps order with the null stream, on which a GpuMat frees its memory.
Stream::Stream(const size_t) : Stream() {}
#endif

Stream& Stream::Null() {
  // Never destroyed, so that other static objects can use it to their end.
  static Stream* const null = new Stream(makePtr<Impl>());
  return *null;
}

#if INBOUNDS_CV_RELEASE < 40300
CUstream_st* StreamAccessor::getStream(const Stream& stream) {
  return static_cast<CUstream_st*>(Stream::Impl::handle(stream.impl_));
}
#else
void* Stream::cudaPtr() const { return Impl::handle(impl_); }
#endif

Stream::operator bool_type() const {
  return handle_of(*this) ? &Stream::this_type_does_not_support_comparisons : nullptr;
}

bool Stream::queryIfComplete() const {
  void* const handle = handle_of(*this);
  std::int32_t is_idle = 0;
  guarded([&] { inbounds::check(inb_stream_is_idle(impl_->device(), handle, &is_idle)); });
  return is_idle;
}

void Stream::waitForCompletion() {
  void* const handle = handle_of(*this);
  guarded([&] { inbounds::check(inb_stream_wait(impl_->device(), handle)); });
}

}  // namespace cv::cuda
