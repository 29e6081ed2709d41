// The members of GpuMat that need a GPU, for an OpenCV that was built without CUDA.

#include "bridge.hpp"
#include "output.hpp"

// The linker is told to want this, so that these members win over OpenCV's stubs in any order.
extern "C" const char inb_opencv_gpu_mat = 0;

namespace cv::cuda {
namespace {

using inbounds::Call;
using inbounds::View;
using inbounds::opencv::Beside;
using inbounds::opencv::call_on;
using inbounds::opencv::chosen_allocator;
using inbounds::opencv::chosen_allocator_is_the_callers;
using inbounds::opencv::guarded;
using inbounds::opencv::input;
using inbounds::opencv::Output;
using inbounds::opencv::view_of;

// Rows are not padded, so that an upload or a download is one copy.
class PackedAllocator : public GpuMat::Allocator {
 public:
  bool allocate(GpuMat* matrix, int rows, int cols, size_t element_bytes) override {
    auto refcount = std::make_unique<int>();
    const size_t step = element_bytes * cols;
    CV_Assert(step <= SIZE_MAX / rows);
    void* data = nullptr;
    guarded([&] { inbounds::check(inb_allocate(getDevice(), step * rows, &data)); });
    matrix->data = static_cast<uchar*>(data), matrix->step = step;
    matrix->refcount = refcount.release();
    return true;
  }

  // The null stream waits for every `Stream`, so queued work keeps its memory.
  void free(GpuMat* matrix) override {
    inb_free(matrix->datastart, nullptr);
    delete matrix->refcount;
  }
};

GpuMat::Allocator* packed_allocator() {
  // Never destroyed, so that static matrices can be released.
  static auto* const allocator = new PackedAllocator;
  return allocator;
}

// With an element for each of the image's. `{}` if there is no mask.
View mask_for(const GpuMat& image, InputArray array) {
  if (array.empty()) return {};
  const GpuMat mask = input(array, "mask");
  CV_Assert(mask.size() == image.size() && mask.depth() == CV_8U);
  CV_Assert(mask.channels() == 1 || mask.channels() == image.channels());
  inb_tensor tensor = *view_of(mask).get();
  tensor.shape[2] = image.channels(), tensor.strides[2] = mask.channels() > 1;
  return tensor;
}

void convert(const GpuMat& image, OutputArray dst, int type, InputArray mask,
             const inb_convert_options& options, Stream& stream) {
  if (image.size().empty()) {
    return dst.kind() == _InputArray::CUDA_GPU_MAT ? dst.getGpuMatRef().release() : dst.release();
  }
  const Beside device(image);
  const View wanted = mask_for(image, mask);
  Output output(dst, image.size(), type, {view_of(image), wanted});
  if (wanted && output.is_new()) GpuMat(output.matrix()).setTo(Scalar(), stream);
  output.write(stream, [&](const View& out, const Call& call) {
    inbounds::convert(view_of(image), wanted, options, out, call);
  });
}

int type_with_depth(const GpuMat& image, int type) {
  return type < 0 ? image.type() : CV_MAKETYPE(CV_MAT_DEPTH(type), image.channels());
}

// Calls `use` with the GpuMat or the Mat.
template <typename Use>
void with_matrix(OutputArray array, Use use) {
  if (array.kind() == _InputArray::CUDA_GPU_MAT) return use(array.getGpuMatRef());
  use(array.getMatRef());
}

}  // namespace

// A stock OpenCV has these two, but with its stub of `create` compiled into them.

void createContinuous(int rows, int cols, int type, OutputArray arr) {
  CV_Assert(rows >= 0 && cols >= 0 && std::int64_t{rows} * cols <= INT_MAX);
  with_matrix(arr, [&](auto& matrix) {
    const bool fits = matrix.isContinuous() && matrix.size().area() == rows * cols;
    if (matrix.empty() || matrix.type() != type || !fits) matrix.create(1, rows * cols, type);
    if (!matrix.empty()) matrix = matrix.reshape(0, rows);
  });
}

void ensureSizeIsEnough(int rows, int cols, int type, OutputArray arr) {
  CV_Assert(rows >= 0 && cols >= 0);
  with_matrix(arr, [&](auto& matrix) {
    Size whole;
    Point offset;
    if (!matrix.empty() && matrix.type() == type) matrix.locateROI(whole, offset);
    if (offset != Point() || whole.empty() || whole.height < rows || whole.width < cols) {
      return matrix.create(rows, cols, type);
    }
    matrix.adjustROI(0, rows - matrix.rows, 0, cols - matrix.cols);
  });
}

GpuMat::Allocator* GpuMat::defaultAllocator() {
  Allocator* const chosen = chosen_allocator;
  return chosen ? chosen : packed_allocator();
}

void GpuMat::setDefaultAllocator(Allocator* allocator) {
  CV_Assert(allocator != nullptr);
  chosen_allocator = allocator;
  chosen_allocator_is_the_callers = allocator != packed_allocator();
}

void GpuMat::create(int new_rows, int new_cols, int new_type) {
  CV_Assert(new_rows >= 0 && new_cols >= 0);
  new_type &= Mat::TYPE_MASK;
  if (data && rows == new_rows && cols == new_cols && type() == new_type) return;
  release();
  if (new_rows == 0 || new_cols == 0) return;

  const size_t element_bytes = CV_ELEM_SIZE(new_type);
  if (!allocator || !allocator->allocate(this, new_rows, new_cols, element_bytes)) {
    allocator = packed_allocator();
    allocator->allocate(this, new_rows, new_cols, element_bytes);
  }
  flags = Mat::MAGIC_VAL + new_type, rows = new_rows, cols = new_cols;
  if (rows == 1) step = element_bytes * cols;
  updateContinuityFlag();
  datastart = data, dataend = data + step * (rows - 1) + element_bytes * cols;
  if (refcount) *refcount = 1;
}

void GpuMat::release() {
  if (refcount && CV_XADD(refcount, -1) == 1) allocator->free(this);
  dataend = data = datastart = nullptr;
  refcount = nullptr;
  step = rows = cols = 0;
}

void GpuMat::upload(InputArray arr) { upload(arr, Stream::Null()); }

void GpuMat::upload(InputArray arr, Stream& stream) {
  guarded([&] {
    const Mat image = arr.getMat();
    if (image.empty()) return release();
    const View source = view_of(image);
    Output(*this, image.size(), image.type()).write(stream, [&](const View& out, const Call& call) {
      inbounds::copy(source, out, call);
    });
  });
}

void GpuMat::download(OutputArray dst) const { download(dst, Stream::Null()); }

void GpuMat::download(OutputArray dst, Stream& stream) const {
  guarded([&] {
    if (size().empty()) return dst.release();
    // Another buffer reaches the caller only once it is written.
    const bool fits =
        dst.isMat() && dst.dims() == 2 && dst.size() == size() && dst.type() == type();
    const Mat out = fits ? dst.getMat() : Mat(size(), type());
    inbounds::copy(view_of(*this), view_of(out), call_on(stream));
    if (fits) return;
    dst.isMat() && !dst.fixedSize() && !dst.fixedType() ? dst.assign(out) : out.copyTo(dst);
  });
}

void GpuMat::copyTo(OutputArray dst) const { copyTo(dst, Stream::Null()); }

void GpuMat::copyTo(OutputArray dst, Stream& stream) const { copyTo(dst, noArray(), stream); }

void GpuMat::copyTo(OutputArray dst, InputArray mask, Stream& stream) const {
  guarded([&] { convert(*this, dst, type(), mask, {}, stream); });
}

void GpuMat::convertTo(OutputArray dst, int rtype, Stream& stream) const {
  guarded([&] { convert(*this, dst, type_with_depth(*this, rtype), noArray(), {}, stream); });
}

void GpuMat::convertTo(OutputArray dst, int rtype, double alpha, double beta,
                       Stream& stream) const {
  const inb_convert_options options = {0, 1, alpha, beta};
  guarded([&] { convert(*this, dst, type_with_depth(*this, rtype), noArray(), options, stream); });
}

GpuMat& GpuMat::setTo(Scalar s, Stream& stream) { return setTo(s, noArray(), stream); }

GpuMat& GpuMat::setTo(Scalar s, InputArray mask, Stream& stream) {
  if (size().empty()) return *this;
  CV_Assert(channels() <= 4 || s == Scalar::all(s[0]));
  guarded([&] {
    const View wanted = mask_for(*this, mask);
    Output(*this, size(), type()).write(stream, [&](const View& out, const Call& call) {
      const auto pixel = inbounds::copy_to(device_of(out), View::on_host(s.val, {4}), call);
      const View everywhere = View(pixel.data(), INB_F64, INB_DEVICE, out.shape())
                                  .strided({0, 0, channels() <= 4})
                                  .within(pixel.data(), pixel.bytes());
      inbounds::convert(everywhere, wanted, {}, out, call);
    });
  });
  return *this;
}

}  // namespace cv::cuda
