// Between OpenCV's types and those of inbounds. It uses only what a stock OpenCV implements, and
// the members that gpu_mat.cpp and stream.cpp supply.
#pragma once

#include <atomic>
#include <inbounds.hpp>
#include <opencv2/core/cuda.hpp>

// As 40502 for 4.5.2.
#define INBOUNDS_CV_RELEASE \
  (CV_VERSION_MAJOR * 10000 + CV_VERSION_MINOR * 100 + CV_VERSION_REVISION)

#if INBOUNDS_CV_RELEASE < 40300
// There is no `Stream::cudaPtr` yet, and OpenCV's declaration of this needs CUDA's headers.
struct CUstream_st;
namespace cv::cuda {
struct StreamAccessor {
  CV_EXPORTS static CUstream_st* getStream(const Stream& stream);
};
}  // namespace cv::cuda
#endif

namespace inbounds::opencv {

using cv::cuda::GpuMat;

// Each binary has its own copy of the module's code, but the loader gives them one of each of
// these.
#pragma GCC visibility push(default)
inline std::atomic<bool> uses_cpu_pixels{false};
inline std::atomic<GpuMat::Allocator*> chosen_allocator{nullptr};
inline std::atomic<bool> chosen_allocator_is_the_callers{false};
inline thread_local int current_device = 0;
#pragma GCC visibility pop

inline cv::Error::Code code_of(inb_status status) {
  switch (status) {
    case INB_ERROR_DTYPE:
      return cv::Error::StsUnsupportedFormat;
    case INB_ERROR_NO_GPU:
    case INB_ERROR_DRIVER_TOO_OLD:
    case INB_ERROR_UNSUPPORTED_GPU:
      return cv::Error::GpuNotSupported;
    default:
      return status < INB_ERROR_OUT_OF_MEMORY ? cv::Error::StsBadArg : cv::Error::GpuApiCallError;
  }
}

// Turns the errors of `body` into those of the OpenCV function that calls this.
template <typename Body>
auto guarded(Body body, const char* function = __builtin_FUNCTION(),
             const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  try {
    return body();
  } catch (const Error& error) {
    cv::error(code_of(error.status()), error.what(), function, file, line);
  }
}

inline inb_dtype dtype_of_depth(int depth) {
  // From CV_8U on. Those after CV_16F are OpenCV 5's.
  constexpr inb_dtype kDtypes[] = {INB_U8,  INB_I8,   INB_U16,  INB_I16, INB_I32, INB_F32, INB_F64,
                                   INB_F16, INB_BF16, INB_BOOL, INB_U64, INB_I64, INB_U32};
  if (depth >= static_cast<int>(std::size(kDtypes))) {
    throw Error(INB_ERROR_DTYPE, cv::typeToString(depth) + " is not supported");
  }
  return kDtypes[depth];
}

// Row, column and channel.
template <typename Matrix>
View view_of(const Matrix& matrix, inb_memory memory) {
  const std::size_t step = matrix.step, size = matrix.elemSize1();
  CV_Assert(step % size == 0);
  const int channels = matrix.channels();
  return View(matrix.data, dtype_of_depth(matrix.depth()), memory,
              {matrix.rows, matrix.cols, channels})
      .strided({static_cast<std::int64_t>(step / size), channels, 1})
      .within(matrix.datastart, matrix.dataend - matrix.datastart);
}

inline View view_of(const GpuMat& matrix) { return view_of(matrix, INB_DEVICE); }

inline View view_of(const cv::Mat& matrix) {
  CV_Assert(matrix.dims <= 2);
  return view_of(matrix, INB_HOST);
}

// A header of its own, since the caller may give the same object as an output. It holds no
// reference, so that such an output is the last owner, and can free before it allocates.
inline GpuMat borrowed(const GpuMat& matrix) {
  GpuMat header = matrix;
  if (header.refcount) CV_XADD(header.refcount, -1);
  header.refcount = nullptr;
  return header;
}

inline GpuMat input(cv::InputArray array, const char* name) {
  const bool is_gpu_mat = array.kind() == cv::_InputArray::CUDA_GPU_MAT;
  if (!is_gpu_mat && array.kind() != cv::_InputArray::CUDA_HOST_MEM) {
    CV_Error_(cv::Error::StsNotImplemented, ("%s must be a cv::cuda::GpuMat", name));
  }
  const GpuMat matrix =
      borrowed(is_gpu_mat ? *static_cast<GpuMat*>(array.getObj()) : array.getGpuMat());
  if (matrix.size().empty()) CV_Error_(cv::Error::StsBadArg, ("%s is empty", name));
  return matrix;
}

// Makes the device that holds a matrix the one that allocates.
class Beside {
 public:
  explicit Beside(const GpuMat& matrix)
      : own_(device_of(view_of(matrix))), callers_(cv::cuda::getDevice()) {
    if (own_ != callers_) cv::cuda::setDevice(own_);
  }

  ~Beside() {
    try {
      if (own_ != callers_) cv::cuda::setDevice(callers_);
    } catch (const cv::Exception&) {
      // The driver is then broken, which the next call reports.
    }
  }

  Beside(const Beside&) = delete;
  Beside& operator=(const Beside&) = delete;

 private:
  int own_, callers_;
};

inline void* handle_of(const cv::cuda::Stream& stream) {
#if INBOUNDS_CV_RELEASE < 40300
  return cv::cuda::StreamAccessor::getStream(stream);
#else
  return stream.cudaPtr();
#endif
}

inline Call call_on(const cv::cuda::Stream& stream) { return Call(handle_of(stream)); }

}  // namespace inbounds::opencv
