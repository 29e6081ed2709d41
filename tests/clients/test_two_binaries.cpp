// A program and its shared library, both built from this file, share the module's settings.

#include <opencv2/cudawarping.hpp>

static_assert(__cplusplus == 201103L, "linking the module leaves the language as it was");

bool library_agrees(int device, cv::cuda::GpuMat::Allocator* allocator);

#ifdef two_binaries_EXPORTS
bool library_agrees(int device, cv::cuda::GpuMat::Allocator* allocator) {
  return cv::cuda::useCpuPixels() && cv::cuda::getDevice() == device &&
         cv::cuda::GpuMat(2, 2, CV_8UC1).allocator == allocator;
}
#else
int main() {
  const int device = cv::cuda::getCudaEnabledDeviceCount() - 1;
  cv::cuda::GpuMat::Allocator* const allocator = cv::cuda::GpuMat::defaultAllocator();
  cv::cuda::setUseCpuPixels(true);
  cv::cuda::setDevice(device);
  cv::cuda::GpuMat::setDefaultAllocator(allocator);
  return library_agrees(device, allocator) ? 0 : 1;
}
#endif
