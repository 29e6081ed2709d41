// Images for the OpenCV clients, and comparisons of them.
#pragma once

#include <opencv2/core/cuda.hpp>

#include "check.hpp"

inline cv::Mat noise(cv::Size size, int type) {
  cv::Mat image(size, type);
  cv::randu(image, 0, 256);
  return image;
}

inline cv::Mat downloaded(const cv::cuda::GpuMat& matrix) {
  cv::Mat image;
  matrix.download(image);
  return image;
}

// The greatest difference of two elements.
inline double distance(const cv::cuda::GpuMat& matrix, const cv::Mat& expected) {
  CHECK(matrix.size() == expected.size() && matrix.type() == expected.type());
  return cv::norm(downloaded(matrix), expected, cv::NORM_INF);
}

// An image as a region of a larger one.
struct Framed {
  explicit Framed(const cv::Mat& image)
      : region(cv::Point(3, 2), image.size()),
        before(noise(image.size() + cv::Size(8, 5), image.type())),
        whole(before),
        inside(whole, region) {
    inside.upload(image);
  }

  bool is_frame_intact() const {
    cv::Mat after = downloaded(whole);
    before(region).copyTo(after(region));
    return inside.datastart == whole.datastart && cv::norm(after, before, cv::NORM_INF) == 0;
  }

  cv::Rect region;
  cv::Mat before;
  cv::cuda::GpuMat whole, inside;
};
