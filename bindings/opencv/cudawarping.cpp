// The functions of opencv2/cudawarping.hpp.

#include <opencv2/cudawarping.hpp>

#include "bridge.hpp"

// The linker is told to want this, so that these functions win over OpenCV's in any order.
extern "C" const char inb_opencv_cudawarping = 0;

namespace cv::cuda {
namespace {

using inbounds::Call;
using inbounds::View;
using inbounds::opencv::Beside;
using inbounds::opencv::guarded;
using inbounds::opencv::input;
using inbounds::opencv::Output;
using inbounds::opencv::uses_cpu_pixels;
using inbounds::opencv::view_of;

// WARP_RELATIVE_MAP, which OpenCV has from 4.10 on.
constexpr int kRelativeMap = 32;

inb_convention convention() { return uses_cpu_pixels ? INB_OPENCV : INB_OPENCV_CUDA; }

template <typename Options>
void set_sampling(Options& options, int interpolation, int border, const Scalar& fill) {
  options.interpolation = interpolation, options.border = border;
  options.convention = convention();
  for (int c = 0; c < 4; ++c) options.fill[c] = static_cast<float>(fill[c]);
}

inb_warp_options transform_of(InputArray M, inb_transform transform, bool inverse) {
  const Mat given = M.getMat();
  const int rows = transform == INB_AFFINE ? 2 : 3;
  if (given.rows != rows || given.cols != 3 || given.channels() != 1) {
    CV_Error_(Error::StsAssert,
              ("M is %d x %d; it must be %d x 3, with one channel", given.rows, given.cols, rows));
  }
  inb_warp_options options{};
  options.transform = transform, options.inverse = inverse;
  given.convertTo(Mat(rows, 3, CV_64F, options.matrix), CV_64F);
  return options;
}

void warp(const GpuMat& image, OutputArray dst, Size dsize, const inb_warp_options& options,
          Stream& stream) {
  const Beside device(image);
  Output(dst, dsize, image.type()).write(stream, [&](const View& out, const Call& call) {
    inbounds::warp(view_of(image), {}, {}, options, out, call);
  });
}

inb_warp_options warp_options(InputArray M, inb_transform transform, int flags, int border,
                              const Scalar& fill) {
  inb_warp_options options = transform_of(M, transform, flags & WARP_INVERSE_MAP);
  set_sampling(options, flags & INTER_MAX, border, fill);
  return options;
}

void build_maps(const inb_warp_options& options, Size dsize, OutputArray xmap, OutputArray ymap,
                Stream& stream) {
  CV_Assert(xmap.getObj() != ymap.getObj());
  Output x(xmap, dsize, CV_32FC1), y(ymap, dsize, CV_32FC1);
  inbounds::warp_maps({}, options, view_of(x.matrix()).select(2, 0),
                      view_of(y.matrix()).select(2, 0), inbounds::opencv::call_on(stream));
  x.hand_over(stream);
  y.hand_over(stream);
}

void pyramid(InputArray src, OutputArray dst, inb_pyramid_direction direction, Stream& stream) {
  const GpuMat image = input(src, "src");
  const auto step = [&](int side) {
    return direction == INB_PYRAMID_UP ? saturate_cast<int>(std::int64_t{2} * side)
                                       : side - side / 2;
  };
  inb_pyramid_options options{};
  options.direction = direction;
  const Beside device(image);
  Output output(dst, {step(image.cols), step(image.rows)}, image.type());
  output.write(stream, [&](const View& out, const Call& call) {
    inbounds::pyramid(view_of(image), options, out, call);
  });
}

}  // namespace

void setUseCpuPixels(bool on) { uses_cpu_pixels = on; }
bool useCpuPixels() { return uses_cpu_pixels; }

void resize(InputArray src, OutputArray dst, Size dsize, double fx, double fy, int interpolation,
            Stream& stream) {
  guarded([&] {
    const GpuMat image = input(src, "src");
    inb_resize_options options{};
    options.interpolation = interpolation, options.convention = convention();
    if (dsize == Size()) {
      CV_Assert(fx > 0 && fy > 0 && image.cols * fx < INT_MAX && image.rows * fy < INT_MAX);
      dsize = Size(cvRound(image.cols * fx), cvRound(image.rows * fy));
      options.scale_x = fx, options.scale_y = fy;
    }
    const Beside device(image);
    Output(dst, dsize, image.type()).write(stream, [&](const View& out, const Call& call) {
      inbounds::resize(view_of(image), options, out, call);
    });
  });
}

void remap(InputArray src, OutputArray dst, InputArray xmap, InputArray ymap, int interpolation,
           int borderMode, Scalar borderValue, Stream& stream) {
  guarded([&] {
    const GpuMat image = input(src, "src"), x = input(xmap, "xmap"), y = input(ymap, "ymap");
    CV_Assert(x.type() == CV_32FC1 && y.type() == CV_32FC1 && x.size() == y.size());
    inb_remap_options options{};
    options.relative = (interpolation & kRelativeMap) != 0;
    set_sampling(options, interpolation & ~kRelativeMap, borderMode, borderValue);
    const Beside device(image);
    Output(dst, x.size(), image.type()).write(stream, [&](const View& out, const Call& call) {
      inbounds::remap(view_of(image), view_of(x).select(2, 0), view_of(y).select(2, 0), {}, options,
                      out, call);
    });
  });
}

void warpAffine(InputArray src, OutputArray dst, InputArray M, Size dsize, int flags,
                int borderMode, Scalar borderValue, Stream& stream) {
  guarded([&] {
    const GpuMat image = input(src, "src");
    // As in OpenCV, and for this function alone.
    const bool is_in_place = dst.kind() == _InputArray::CUDA_GPU_MAT &&
                             dst.getGpuMatRef().data == image.data && dsize == image.size();
    CV_Assert(!is_in_place);
    warp(image, dst, dsize, warp_options(M, INB_AFFINE, flags, borderMode, borderValue), stream);
  });
}

void warpPerspective(InputArray src, OutputArray dst, InputArray M, Size dsize, int flags,
                     int borderMode, Scalar borderValue, Stream& stream) {
  guarded([&] {
    const auto options = warp_options(M, INB_PERSPECTIVE, flags, borderMode, borderValue);
    warp(input(src, "src"), dst, dsize, options, stream);
  });
}

void buildWarpAffineMaps(InputArray M, bool inverse, Size dsize, OutputArray xmap, OutputArray ymap,
                         Stream& stream) {
  guarded([&] { build_maps(transform_of(M, INB_AFFINE, inverse), dsize, xmap, ymap, stream); });
}

void buildWarpPerspectiveMaps(InputArray M, bool inverse, Size dsize, OutputArray xmap,
                              OutputArray ymap, Stream& stream) {
  guarded(
      [&] { build_maps(transform_of(M, INB_PERSPECTIVE, inverse), dsize, xmap, ymap, stream); });
}

void rotate(InputArray src, OutputArray dst, Size dsize, double angle, double xShift, double yShift,
            int interpolation, Stream& stream) {
  guarded([&] {
    inb_warp_options options = inbounds::rotation(angle, xShift, yShift);
    set_sampling(options, interpolation, BORDER_CONSTANT, Scalar());
    // OpenCV leaves this function to NPP, whose nearest pixel is rounded, not truncated.
    if (interpolation == INTER_NEAREST) options.convention = INB_OPENCV;
    warp(input(src, "src"), dst, dsize, options, stream);
  });
}

void pyrDown(InputArray src, OutputArray dst, Stream& stream) {
  guarded([&] { pyramid(src, dst, INB_PYRAMID_DOWN, stream); });
}

void pyrUp(InputArray src, OutputArray dst, Stream& stream) {
  guarded([&] { pyramid(src, dst, INB_PYRAMID_UP, stream); });
}

}  // namespace cv::cuda
