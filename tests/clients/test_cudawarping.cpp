// The nine functions of cv::cuda, against OpenCV's CPU functions and the formulas of its GPU ones.

#include <opencv2/cudawarping.hpp>
#include <thread>

#include "opencv_checks.hpp"

namespace {

using cv::Mat;
using cv::Size;
using cv::cuda::GpuMat;

const Size kSize(45, 26);
const cv::Scalar kFill(9, 80, 160, 240);
// OpenCV 4 rounds positions to 1/32 pixel, and these need no rounding.
const cv::Matx23d kAffine(1, 0.25, -3.5, 0, 2, 1);
const cv::Matx33f kPerspective(2, 0.5, -7, 0, 4, 2, 0, 0, 2);
const int kTypes[] = {CV_8UC1, CV_8UC2, CV_8UC3, CV_16UC4, CV_16SC1, CV_32FC2, CV_32FC3};

// `on_gpu` must give `expected`, from a region of an image into a region of another.
template <typename OnGpu>
void check_in_regions(const Mat& image, const Mat& expected, OnGpu on_gpu) {
  const double tolerance = image.depth() == CV_32F ? 0.03 : 1;
  GpuMat fresh;
  on_gpu(GpuMat(image), fresh);
  CHECK(distance(fresh, expected) <= tolerance);

  Framed source(image), target(noise(expected.size(), expected.type()));
  on_gpu(source.inside, target.inside);
  CHECK(distance(target.inside, downloaded(fresh)) == 0);
  CHECK(target.is_frame_intact());
}

void test_the_pixels_of_the_cpu_functions() {
  cv::cuda::setUseCpuPixels(true);
  for (const int type : kTypes) {
    const Mat image = noise({37, 31}, type);
    Mat expected;
    for (const int filter : {cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_AREA,
                             cv::INTER_LANCZOS4}) {
      cv::resize(image, expected, kSize, 0, 0, filter);
      check_in_regions(image, expected, [&](const GpuMat& src, GpuMat& dst) {
        cv::cuda::resize(src, dst, kSize, 0, 0, filter);
      });
    }
    cv::resize(image, expected, {}, 0.5, 1.3);
    check_in_regions(image, expected, [](const GpuMat& src, GpuMat& dst) {
      cv::cuda::resize(src, dst, {}, 0.5, 1.3);
    });
    cv::pyrDown(image, expected);
    check_in_regions(image, expected,
                     [](const GpuMat& src, GpuMat& dst) { cv::cuda::pyrDown(src, dst); });
    cv::pyrUp(image, expected);
    check_in_regions(image, expected,
                     [](const GpuMat& src, GpuMat& dst) { cv::cuda::pyrUp(src, dst); });

    for (int border = cv::BORDER_CONSTANT; border <= cv::BORDER_REFLECT_101; ++border) {
      const int flags = (border % 2 ? cv::INTER_CUBIC | cv::WARP_INVERSE_MAP : cv::INTER_LINEAR);
      cv::warpAffine(image, expected, kAffine, kSize, flags, border, kFill);
      check_in_regions(image, expected, [&](const GpuMat& src, GpuMat& dst) {
        cv::cuda::warpAffine(src, dst, kAffine, kSize, flags, border, kFill);
      });
      cv::warpPerspective(image, expected, kPerspective, kSize, flags, border, kFill);
      check_in_regions(image, expected, [&](const GpuMat& src, GpuMat& dst) {
        cv::cuda::warpPerspective(src, dst, kPerspective, kSize, flags, border, kFill);
      });
    }
  }
  cv::cuda::setUseCpuPixels(false);
}

void test_the_pixels_of_cv_cuda_are_the_default() {
  CHECK(!cv::cuda::useCpuPixels());
  const GpuMat row(Mat(cv::Matx14f(0, 10, 20, 30)));
  GpuMat out;
  cv::cuda::resize(row, out, {2, 1});
  CHECK(distance(out, Mat(cv::Matx12f(0, 20))) == 0);
  cv::cuda::resize(row, out, {}, 2, 1);
  CHECK(distance(out, Mat(cv::Matx<float, 1, 8>(0, 5, 10, 15, 20, 25, 30, 30))) == 0);

  // Nearest truncates, and cubic has a = -0.5, which keeps a ramp straight.
  const cv::Matx23d shift(1, 0, 0.75, 0, 1, 0);
  cv::cuda::warpAffine(row, out, shift, {2, 1}, cv::INTER_NEAREST | cv::WARP_INVERSE_MAP);
  CHECK(distance(out, Mat(cv::Matx12f(0, 10))) == 0);
  cv::cuda::warpAffine(row, out, shift, {2, 1}, cv::INTER_CUBIC | cv::WARP_INVERSE_MAP);
  CHECK(downloaded(out).at<float>(1) == 17.5f);
  cv::cuda::rotate(row, out, {2, 1}, 0, -0.75, 0, cv::INTER_NEAREST);
  CHECK(distance(out, Mat(cv::Matx12f(10, 20))) == 0);
}

void test_maps_and_rotation() {
  const Mat image = noise({37, 31}, CV_8UC3);
  const GpuMat source(image);
  GpuMat x, y, warped, remapped;
  cv::cuda::buildWarpAffineMaps(Mat(kAffine), true, kSize, x, y);
  CHECK(downloaded(x).at<float>(2, 5) == 2 && downloaded(y).at<float>(2, 5) == 5);
  Mat expected;
  cv::remap(image, expected, downloaded(x), downloaded(y), cv::INTER_LINEAR, cv::BORDER_REFLECT);
  check_in_regions(image, expected, [&](const GpuMat& src, GpuMat& dst) {
    cv::cuda::remap(src, dst, x, y, cv::INTER_LINEAR, cv::BORDER_REFLECT);
  });

  const cv::Matx33d tilt(1, 0.1, 2, -0.2, 1, 3, 0.002, 0.001, 1);
  cv::cuda::buildWarpPerspectiveMaps(tilt, false, kSize, x, y);
  cv::cuda::remap(source, remapped, x, y, cv::INTER_CUBIC);
  cv::cuda::warpPerspective(source, warped, Mat(tilt).getUMat(cv::ACCESS_READ), kSize,
                            cv::INTER_CUBIC);
  CHECK(distance(warped, downloaded(remapped)) == 0);

  constexpr int kRelative = 32;
  const GpuMat zeros(image.size(), CV_32FC1, cv::Scalar());
  cv::cuda::remap(source, remapped, zeros, zeros, cv::INTER_LINEAR | kRelative);
  CHECK(distance(remapped, image) == 0);

  cv::rotate(image, expected, cv::ROTATE_90_COUNTERCLOCKWISE);
  check_in_regions(image, expected, [&](const GpuMat& src, GpuMat& dst) {
    cv::cuda::rotate(src, dst, expected.size(), 90, 0, image.cols - 1);
  });
}

void test_one_object_or_one_buffer_on_both_sides() {
  const Mat image = noise(kSize, CV_8UC3);
  GpuMat apart, both(image);
  cv::cuda::resize(GpuMat(image), apart, {20, 10});
  cv::cuda::resize(both, both, {20, 10});
  CHECK(distance(both, downloaded(apart)) == 0);

  both.upload(image);
  cv::cuda::resize(both, both(cv::Rect(0, 0, 20, 10)), {20, 10});
  CHECK(distance(both(cv::Rect(0, 0, 20, 10)), downloaded(apart)) == 0);

  both.upload(image);
  cv::cuda::warpPerspective(GpuMat(image), apart, kPerspective, kSize);
  cv::cuda::warpPerspective(both, both, kPerspective, kSize);
  CHECK(distance(both, downloaded(apart)) == 0);
  CHECK_THROWS(cv::Exception, "in_place", cv::cuda::warpAffine(both, both, kAffine, kSize));
}

template <typename Label>
void check_a_label_of_opencv_5(int depth, Label label, Label fill) {
  Mat image(1, 1, depth);
  image.at<Label>(0) = label;
  GpuMat doubled, shifted;
  cv::cuda::resize(GpuMat(image), doubled, {2, 1}, 0, 0, cv::INTER_NEAREST);
  cv::cuda::warpAffine(doubled, shifted, cv::Matx23d(1, 0, 1, 0, 1, 0), {3, 1}, cv::INTER_NEAREST,
                       cv::BORDER_CONSTANT, fill);
  const Mat out = downloaded(shifted);
  CHECK(out.depth() == depth && out.at<Label>(0) == fill && out.at<Label>(2) == label);
}

void test_nearest_copies_labels() {
  constexpr int kLabel = (1 << 24) + 1;
  const cv::Matx23d shift(1, 0, 2, 0, 1, 1);
  for (const int type : {CV_8SC1, CV_32SC1, CV_32SC(5), CV_64FC3}) {
    Mat image(31, 37, type), expected;
    const double most = image.depth() == CV_8S ? 128 : 1e9;
    cv::randu(image.reshape(1), -most, most);
    GpuMat out;
    cv::cuda::resize(GpuMat(image), out, {74, 62}, 0, 0, cv::INTER_NEAREST);
    cv::resize(image, expected, {74, 62}, 0, 0, cv::INTER_NEAREST);
    CHECK(distance(out, expected) == 0);

    const auto fill = cv::Scalar::all(kLabel);
    cv::cuda::warpAffine(GpuMat(image), out, shift, {39, 32}, cv::INTER_NEAREST,
                         cv::BORDER_CONSTANT, fill);
    cv::copyMakeBorder(image, expected, 1, 0, 2, 0, cv::BORDER_CONSTANT, fill);
    CHECK(distance(out, expected) == 0);
  }
#if CV_VERSION_MAJOR >= 5
  check_a_label_of_opencv_5<bool>(CV_Bool, true, false);
  check_a_label_of_opencv_5<std::uint32_t>(CV_32U, UINT32_MAX, kLabel);
  check_a_label_of_opencv_5<std::int64_t>(CV_64S, INT64_MAX, -kLabel);
  check_a_label_of_opencv_5<std::uint64_t>(CV_64U, UINT64_MAX, kLabel);
#endif
}

void test_opencvs_answers_where_the_library_would_refuse() {
  const Mat image = noise({37, 31}, CV_8UC3);
  const cv::Scalar beyond(-1, 300, 7.5);
  Mat expected;
  GpuMat out;
  for (const cv::Matx23d& matrix : {kAffine, cv::Matx23d(1, 2, 3, 2, 4, 5)}) {
    cv::warpAffine(image, expected, matrix, kSize, cv::INTER_LINEAR, cv::BORDER_CONSTANT, beyond);
    cv::cuda::warpAffine(GpuMat(image), out, matrix, kSize, cv::INTER_LINEAR, cv::BORDER_CONSTANT,
                         beyond);
    CHECK(distance(out, expected) <= 1);
  }
  cv::cuda::warpPerspective(GpuMat(image), out, cv::Matx33d(), kSize, cv::INTER_LINEAR,
                            cv::BORDER_CONSTANT, beyond);
  CHECK(distance(out, Mat(kSize, CV_8UC3, beyond)) == 0);

  Mat whole, reals;
  image.convertTo(whole, CV_32S, 256, -9999);
  whole.convertTo(reals, CV_32F);
  cv::pyrDown(reals, expected);
  expected.convertTo(expected, CV_32S);
  cv::cuda::pyrDown(GpuMat(whole), out);
  CHECK(distance(out, expected) == 0);
  cv::warpAffine(reals, expected, kAffine, kSize, cv::INTER_LINEAR, cv::BORDER_CONSTANT, kFill);
  expected.convertTo(expected, CV_32S);
  cv::cuda::warpAffine(GpuMat(whole), out, kAffine, kSize, cv::INTER_LINEAR, cv::BORDER_CONSTANT,
                       kFill);
  CHECK(distance(out, expected) == 0);
}

// As that of a `BufferPool`: freeing a buffer also gives up everything allocated after it.
class StackAllocator : public GpuMat::Allocator {
 public:
  bool allocate(GpuMat* matrix, int rows, int cols, size_t element_bytes) override {
    matrix->data = top_, matrix->step = element_bytes * cols, matrix->refcount = new int;
    top_ += matrix->step * rows;
    CHECK(top_ <= block_.dataend);
    return true;
  }

  void free(GpuMat* matrix) override {
    CHECK(matrix->dataend == top_);
    top_ = matrix->datastart;
    delete matrix->refcount;
  }

 private:
  GpuMat block_{1, 1 << 16, CV_8UC1};
  uchar* top_ = block_.data;
};

// `change` writes a matrix that holds `before`, on top of a stack.
template <typename Change>
void check_on_a_stack(const Mat& before, Change change) {
  GpuMat plain(before);
  change(plain);
  const Mat expected = downloaded(plain);
  for (const bool is_the_default : {false, true}) {
    StackAllocator stack;
    GpuMat::Allocator* const usual = GpuMat::defaultAllocator();
    if (is_the_default) GpuMat::setDefaultAllocator(&stack);
    GpuMat out(&stack), next(&stack);
    out.upload(before);
    change(out);
    next.upload(noise({60, 60}, CV_8UC3));
    GpuMat::setDefaultAllocator(usual);
    CHECK(out.allocator == &stack && distance(out, expected) == 0);
  }
}

void test_an_output_whose_allocator_is_a_stack() {
  const Mat before = noise({20, 20}, CV_8UC3), image = noise({37, 31}, CV_8UC3);
  const GpuMat source(image);
  cv::cuda::Stream stream;
  check_on_a_stack(before, [&](GpuMat& out) { cv::cuda::resize(source, out, kSize); });
  check_on_a_stack(before, [&](GpuMat& out) { cv::cuda::pyrDown(source, out, stream); });
  check_on_a_stack(before, [&](GpuMat& out) { cv::cuda::warpAffine(source, out, kAffine, kSize); });
  check_on_a_stack(before, [&](GpuMat& out) { out.upload(image); });
  check_on_a_stack(before, [&](GpuMat& out) { source.convertTo(out, CV_16U); });
  // Here the source lies in the memory that must be freed first.
  check_on_a_stack(before, [&](GpuMat& both) { cv::cuda::resize(both, both, kSize); });
  check_on_a_stack(before, [&](GpuMat& both) { cv::cuda::pyrUp(both, both, stream); });
  check_on_a_stack(before, [&](GpuMat& both) { both.convertTo(both, CV_16U); });

  StackAllocator stack;
  GpuMat x(2, 2, CV_32FC1, &stack), y(2, 2, CV_32FC1, &stack);
  cv::cuda::buildWarpAffineMaps(kAffine, true, kSize, x, y);
  CHECK(downloaded(x).at<float>(2, 5) == 2 && downloaded(y).at<float>(2, 5) == 5);
}

void test_errors_leave_the_output_as_it_was() {
  const Mat before = noise({3, 2}, CV_8UC1);
  const GpuMat source(noise(kSize, CV_8UC3));
  GpuMat out(before);
  Mat on_host;
  using cv::Exception;
  CHECK_THROWS(Exception, "src is empty", cv::cuda::resize(GpuMat(), out, kSize));
  CHECK_THROWS(Exception, "GpuMat", cv::cuda::resize(before, out, kSize));
  CHECK_THROWS(Exception, "GpuMat", cv::cuda::resize(source, on_host, kSize));
  CHECK_THROWS(Exception, "fx > 0", cv::cuda::resize(source, out, {}));
  CHECK_THROWS(Exception, "-1 x 4", cv::cuda::resize(source, out, {-1, 4}));
  CHECK_THROWS(Exception, "interpolation", cv::cuda::resize(source, out, kSize, 0, 0, 77));
  CHECK_THROWS(Exception, "f64", cv::cuda::pyrUp(GpuMat(4, 4, CV_64FC1), out));
  CHECK_THROWS(Exception, "2 x 3", cv::cuda::warpAffine(source, out, kPerspective, kSize));
  CHECK_THROWS(Exception, "0 x 0", cv::cuda::warpAffine(source, out, kAffine, {}));
  CHECK_THROWS(Exception, "border",
               cv::cuda::warpAffine(source, out, kAffine, kSize, 1, cv::BORDER_TRANSPARENT));
  CHECK_THROWS(Exception, "CV_32FC1", cv::cuda::remap(source, out, source, source, 1));
  CHECK_THROWS(Exception, "fixedSize",
               cv::cuda::resize(source, source(cv::Rect(0, 0, 4, 4)), kSize));
  const GpuMat past_its_memory(2, 4, CV_8UC3, source.data, 1234567890123);
  CHECK_THROWS(Exception, "allocation", cv::cuda::pyrDown(past_its_memory, out));
  CHECK(distance(out, before) == 0);
}

void test_threads_with_their_own_streams() {
  const Mat image = noise(kSize, CV_32FC3);
  GpuMat small, expected;
  cv::cuda::pyrDown(GpuMat(image), small);
  cv::cuda::resize(small, expected, kSize);
  std::vector<Mat> results(8);
  std::vector<std::thread> threads;
  for (Mat& result : results) {
    threads.emplace_back([&] {
      cv::cuda::Stream stream;
      GpuMat both;
      both.upload(image, stream);
      // Each call frees the memory that queued work still reads.
      cv::cuda::pyrDown(both, both, stream);
      cv::cuda::resize(both, both, kSize, 0, 0, cv::INTER_LINEAR, stream);
      both.download(result, stream);
      stream.waitForCompletion();
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Mat& result : results) CHECK(distance(expected, result) == 0);
}

void test_data_on_another_device_than_the_current_one() {
  const Mat image = noise(kSize, CV_8UC1);
  cv::cuda::setDevice(cv::cuda::getCudaEnabledDeviceCount() - 1);
  const GpuMat source(image);
  cv::cuda::setDevice(0);
  GpuMat out;
  cv::cuda::resize(source, out, kSize);
  CHECK(distance(out, image) == 0 && cv::cuda::getDevice() == 0);
}

}  // namespace

int main() {
  test_the_pixels_of_the_cpu_functions();
  test_the_pixels_of_cv_cuda_are_the_default();
  test_maps_and_rotation();
  test_one_object_or_one_buffer_on_both_sides();
  test_nearest_copies_labels();
  test_opencvs_answers_where_the_library_would_refuse();
  test_an_output_whose_allocator_is_a_stack();
  test_errors_leave_the_output_as_it_was();
  test_threads_with_their_own_streams();
  test_data_on_another_device_than_the_current_one();
  std::printf("%d checks passed, with OpenCV %s\n", checks_passed, CV_VERSION);
}
