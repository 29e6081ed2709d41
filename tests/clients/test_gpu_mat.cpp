// The members of GpuMat and Stream that a stock OpenCV lacks, against those of Mat.

#include "opencv_checks.hpp"

namespace {

using cv::Mat;
using cv::cuda::GpuMat;

const cv::Size kSize(21, 13);

// It outlives `main`, and the library's own static objects.
GpuMat lasting;

void test_creating_and_sharing() {
  GpuMat matrix(kSize, CV_16SC2);
  const uchar* data = matrix.data;
  matrix.create(kSize, CV_16SC2);
  CHECK(matrix.data == data && matrix.isContinuous() && *matrix.refcount == 1);

  const Mat image = noise(kSize, CV_16SC2);
  matrix.upload(image);
  const GpuMat rows = matrix.rowRange(2, 5), copy = rows.clone();
  CHECK(*matrix.refcount == 2 && copy.data != rows.data);
  matrix.release();
  CHECK(matrix.empty() && matrix.rows == 0 && *rows.refcount == 1);
  CHECK(distance(rows, image.rowRange(2, 5)) == 0 && distance(copy, image.rowRange(2, 5)) == 0);
  CHECK(matrix.clone().empty() && downloaded(matrix).empty());
  CHECK_THROWS(cv::Exception, "out of memory", matrix.create(1 << 22, 1 << 22, CV_32FC4));
  CHECK(matrix.empty());

  cv::cuda::ensureSizeIsEnough(4, 5, CV_8UC1, matrix);
  data = matrix.data;
  cv::cuda::ensureSizeIsEnough(2, 3, CV_8UC1, matrix);
  CHECK(matrix.size() == cv::Size(3, 2) && matrix.data == data && !matrix.isContinuous());
  cv::cuda::ensureSizeIsEnough(4, 5, CV_8UC1, matrix);
  CHECK(matrix.size() == cv::Size(5, 4) && matrix.data == data);
  CHECK_THROWS(cv::Exception, "rows >= 0", cv::cuda::ensureSizeIsEnough(-3, 4, CV_8UC1, matrix));
  cv::cuda::createContinuous(6, 7, CV_8UC3, matrix);
  CHECK(matrix.size() == cv::Size(7, 6) && matrix.isContinuous());
  lasting = matrix;
}

void test_regions_on_both_sides_of_a_transfer() {
  for (const int type : {CV_8UC3, CV_8SC1, CV_32SC2, CV_64FC1}) {
    const cv::Rect region(1, 2, 7, 5);
    const Mat image = noise(kSize, type);
    Framed framed(image(region));
    CHECK(framed.is_frame_intact());
    Mat canvas = Mat::zeros(kSize, type), expected = canvas.clone();
    framed.inside.download(canvas(region));
    image(region).copyTo(expected(region));
    CHECK(cv::norm(canvas, expected, cv::NORM_INF) == 0);
  }
  Mat kept = Mat::ones(2, 2, CV_8UC1), on_host(kSize, CV_8UC1);
  CHECK_THROWS(cv::Exception, "no memory", GpuMat(kSize, CV_8UC1, on_host.data).download(kept));
  CHECK(kept.size() == cv::Size(2, 2) && cv::countNonZero(kept) == 4);
  CHECK(GpuMat(kept)(cv::Rect(1, 1, 0, 0)).clone().empty());

  std::vector<float> column;
  GpuMat(Mat(cv::Matx31f(1, 2, 3))).download(column);
  CHECK(column == std::vector<float>{1, 2, 3});
}

void test_copying_filling_and_converting() {
  const Mat image = noise(kSize, CV_8UC3), mask = noise(kSize, CV_8UC1) > 128;
  const GpuMat source(image), wanted(mask);
  Mat expected = noise(kSize, CV_8UC3);
  Framed target(expected);
  source.copyTo(target.inside, wanted);
  image.copyTo(expected, mask);
  CHECK(distance(target.inside, expected) == 0);
  target.inside.setTo(cv::Scalar(1.5, 300, -4), wanted);
  expected.setTo(cv::Scalar(1.5, 300, -4), mask);
  CHECK(distance(target.inside, expected) == 0 && target.is_frame_intact());

  GpuMat fresh;
  Mat masked;
  source.copyTo(fresh, wanted);
  image.copyTo(masked, mask);
  CHECK(distance(fresh, masked) == 0);
  CHECK(distance(GpuMat(kSize, CV_32SC1, cv::Scalar(INT_MAX)), Mat(kSize, CV_32SC1, INT_MAX)) == 0);

  source.convertTo(fresh, CV_32F, 0.5, -3);
  image.convertTo(expected, CV_32F, 0.5, -3);
  CHECK(distance(fresh, expected) == 0);
  fresh.convertTo(fresh, -1, 3.0);
  fresh.convertTo(fresh, CV_8U);
  expected.convertTo(expected, CV_8U, 3.0);
  CHECK(distance(fresh, expected) == 0);
  CHECK_THROWS(cv::Exception, "mask.size()", source.copyTo(fresh, wanted.row(0)));
}

void test_streams_and_devices() {
  cv::cuda::Stream stream;
  CHECK(stream && !cv::cuda::Stream::Null());
#if CV_VERSION_MAJOR > 4 || CV_VERSION_MINOR >= 3
  CHECK(stream.cudaPtr());
#endif
  const Mat image = noise(kSize, CV_8UC1);
  GpuMat copy;
  GpuMat(image).copyTo(copy, stream);
  // As with CUDA's default stream, this download waits for the other stream.
  CHECK(distance(copy, image) == 0);
  stream.waitForCompletion();
  CHECK(stream.queryIfComplete());
  const cv::cuda::Stream taker = std::move(stream);
  CHECK_THROWS(cv::Exception, "moved from", copy.setTo(0, stream));

  const int count = cv::cuda::getCudaEnabledDeviceCount();
  CHECK_THROWS(cv::Exception, "device is", cv::cuda::setDevice(count));
  cv::cuda::setDevice(count - 1);
  CHECK(cv::cuda::getDevice() == count - 1);
  if (count > 1) CHECK_THROWS(cv::Exception, "device 1", GpuMat(image).copyTo(copy));
  cv::cuda::setDevice(0);
}

void test_an_allocator_of_the_callers() {
  struct Counting : GpuMat::Allocator {
    GpuMat::Allocator* inner = GpuMat::defaultAllocator();
    int live = 0;

    bool allocate(GpuMat* matrix, int rows, int cols, size_t element_bytes) override {
      return ++live, inner->allocate(matrix, rows, cols, element_bytes);
    }
    void free(GpuMat* matrix) override { --live, inner->free(matrix); }
  } counting;
  GpuMat::setDefaultAllocator(&counting);
  {
    const GpuMat matrix(noise(kSize, CV_8UC1)), copy = matrix.clone(), shared = copy;
    CHECK(counting.live == 2);
  }
  CHECK(counting.live == 0);
  GpuMat::setDefaultAllocator(counting.inner);
}

}  // namespace

int main() {
  if (cv::cuda::getCudaEnabledDeviceCount() == 0) {
    CHECK_THROWS(cv::Exception, "-216", GpuMat(kSize, CV_8UC1));
    std::printf("without a GPU, creating a GpuMat throws\n");
    return EXIT_SUCCESS;
  }
  test_creating_and_sharing();
  test_regions_on_both_sides_of_a_transfer();
  test_copying_filling_and_converting();
  test_streams_and_devices();
  test_an_allocator_of_the_callers();
  std::printf("%d checks passed, with OpenCV %s\n", checks_passed, CV_VERSION);
}
