// The functions of opencv2/cudawarping.hpp.

#include <cmath>
#include <limits>
#include <opencv2/cudawarping.hpp>

#include "bridge.hpp"
#include "output.hpp"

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

template <typename Integer>
double saturated_to(double value) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(value) ? 0 : std::clamp<double>(std::rint(value), Limits::min(), Limits::max());
}

// OpenCV saturates a border value that the library would refuse.
double saturated(double value, int depth) {
  constexpr double kFirstInfiniteHalf = 65520;
  switch (depth) {
    case CV_8U:
      return saturated_to<uchar>(value);
    case CV_8S:
      return saturated_to<schar>(value);
    case CV_16U:
      return saturated_to<ushort>(value);
    case CV_16S:
      return saturated_to<short>(value);
    case CV_32S:
      return saturated_to<int>(value);
    case CV_16F:
      return std::abs(static_cast<float>(value)) < kFirstInfiniteHalf ? value : value * HUGE_VAL;
    case CV_32F:
      return static_cast<float>(value);
    default:
      return value;
  }
}

// Sets how a warp or a remap samples `image`. The options point into this object.
class Sampling {
 public:
  template <typename Options>
  Sampling(Options& options, const GpuMat& image, int interpolation, int border,
           const Scalar& fill) {
    options.interpolation = interpolation, options.border = border;
    options.convention = convention();
    for (int c = 0; c < 4; ++c)
      options.fill[c] = static_cast<float>(saturated(fill[c], image.depth()));
    const bool fits_a_float = image.elemSize1() < sizeof(float) || image.depth() == CV_32F;
    if (fits_a_float) return;
    for (int c = 0; c < image.channels(); ++c)
      fills_.push_back(saturated(fill[c % 4], image.depth()));
    exact_fill_ = View::on_host(fills_.data(), {image.channels()});
    options.exact_fill = exact_fill_.get();
  }

  Sampling(const Sampling&) = delete;
  Sampling& operator=(const Sampling&) = delete;

 private:
  std::vector<double> fills_;
  View exact_fill_;
};

// Calls `operate(source, out, call)`. OpenCV blends CV_32S as floats, which the library leaves to
// its caller, since they keep only 24 bits.
template <typename Operate>
void sample(const GpuMat& image, bool blends, Output&& output, Stream& stream, Operate operate) {
  output.write(stream, [&](const View& out, const Call& call) {
    if (!blends || image.depth() != CV_32S) return operate(view_of(image), out, call);
    const int type = CV_32FC(image.channels());
    const GpuMat source(image.size(), type), result(output.matrix().size(), type);
    inbounds::copy(view_of(image), view_of(source), call);
    operate(view_of(source), view_of(result), call);
    inbounds::copy(view_of(result), out, call);
  });
}

// The library checks a matrix even when it builds maps of no pixels.
bool gives_points(inb_warp_options options) {
  const View no_map(nullptr, INB_F32, INB_HOST, {0, 0});
  options.size = sizeof options;
  return inb_warp_maps(nullptr, &options, no_map.get(), no_map.get(), nullptr) == INB_OK;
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
  if (gives_points(options)) return options;
  // OpenCV inverts a singular matrix to zeros: the first pixel for an affine warp, and no point at
  // all for a perspective one. That is also what a matrix that is not finite gives.
  inb_warp_options zeros{};
  zeros.transform = checkRange(given) && !inverse ? transform : INB_PERSPECTIVE;
  zeros.inverse = 1;
  return zeros;
}

void warp(const GpuMat& image, OutputArray dst, Size dsize, const inb_warp_options& options,
          Stream& stream) {
  const Beside device(image);
  sample(image, options.interpolation != INB_NEAREST,
         Output(dst, dsize, image.type(), {view_of(image)}), stream,
         [&](const View& source, const View& out, const Call& call) {
           inbounds::warp(source, {}, {}, options, out, call);
         });
}

void warp_by(const GpuMat& image, OutputArray dst, InputArray M, inb_transform transform,
             Size dsize, int flags, int border, const Scalar& fill, Stream& stream) {
  inb_warp_options options = transform_of(M, transform, flags & WARP_INVERSE_MAP);
  const Sampling sampling(options, image, flags & INTER_MAX, border, fill);
  warp(image, dst, dsize, options, stream);
}

void build_maps(const inb_warp_options& options, Size dsize, OutputArray xmap, OutputArray ymap,
                Stream& stream) {
  CV_Assert(xmap.getObj() != ymap.getObj());
  Output::free_early(ymap, dsize, CV_32FC1);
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
  Output output(dst, {step(image.cols), step(image.rows)}, image.type(), {view_of(image)});
  sample(image, true, std::move(output), stream,
         [&](const View& source, const View& out, const Call& call) {
           inbounds::pyramid(source, options, out, call);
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
    Output(dst, dsize, image.type(), {view_of(image)})
        .write(stream, [&](const View& out, const Call& call) {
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
    const Sampling sampling(options, image, interpolation & ~kRelativeMap, borderMode, borderValue);
    const Beside device(image);
    Output output(dst, x.size(), image.type(), {view_of(image), view_of(x), view_of(y)});
    sample(image, options.interpolation != INB_NEAREST, std::move(output), stream,
           [&](const View& source, const View& out, const Call& call) {
             inbounds::remap(source, view_of(x).select(2, 0), view_of(y).select(2, 0), {}, options,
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
    warp_by(image, dst, M, INB_AFFINE, dsize, flags, borderMode, borderValue, stream);
  });
}

void warpPerspective(InputArray src, OutputArray dst, InputArray M, Size dsize, int flags,
                     int borderMode, Scalar borderValue, Stream& stream) {
  guarded([&] {
    warp_by(input(src, "src"), dst, M, INB_PERSPECTIVE, dsize, flags, borderMode, borderValue,
            stream);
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
    const GpuMat image = input(src, "src");
    const Sampling sampling(options, image, interpolation, BORDER_CONSTANT, Scalar());
    // OpenCV leaves this function to NPP, whose nearest pixel is rounded, not truncated.
    if (interpolation == INTER_NEAREST) options.convention = INB_OPENCV;
    warp(image, dst, dsize, options, stream);
  });
}

void pyrDown(InputArray src, OutputArray dst, Stream& stream) {
  guarded([&] { pyramid(src, dst, INB_PYRAMID_DOWN, stream); });
}

void pyrUp(InputArray src, OutputArray dst, Stream& stream) {
  guarded([&] { pyramid(src, dst, INB_PYRAMID_UP, stream); });
}

}  // namespace cv::cuda
