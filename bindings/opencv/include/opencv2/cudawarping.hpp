// OpenCV's cudawarping module, with its signatures and pixels, on the kernels of inbounds.
//
// Images are GpuMats with any number of channels, or regions of them. Errors throw cv::Exception
// and leave the outputs as they were, except one of another size or type with an allocator of the
// caller's, which is freed first. On the null stream, a call returns when its work is done.
#ifndef OPENCV_CUDAWARPING_HPP
#define OPENCV_CUDAWARPING_HPP

#include <opencv2/core/cuda.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/opencv_modules.hpp>

// The module's link flags come with these two, which say what it was built for.
#if defined(INBOUNDS_OPENCV_VERSION) && \
    INBOUNDS_OPENCV_VERSION != CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR
#error "inbounds was installed for another version of OpenCV"
#endif
#if defined(INBOUNDS_OPENCV_HAS_CUDA) && INBOUNDS_OPENCV_HAS_CUDA != defined(HAVE_OPENCV_CUDEV)
#error "only one of this OpenCV and the one that inbounds was installed for has CUDA"
#endif

namespace cv {
namespace cuda {

// To `dsize`, or if that is zero, by the factors `fx` and `fy`.
CV_EXPORTS void resize(InputArray src, OutputArray dst, Size dsize, double fx = 0, double fy = 0,
                       int interpolation = INTER_LINEAR, Stream& stream = Stream::Null());

// `xmap` and `ymap` are CV_32FC1, and give the size of `dst`.
CV_EXPORTS void remap(InputArray src, OutputArray dst, InputArray xmap, InputArray ymap,
                      int interpolation, int borderMode = BORDER_CONSTANT,
                      Scalar borderValue = Scalar(), Stream& stream = Stream::Null());

// `M` is 2 x 3, on the host. It takes `src` to `dst`, unless `flags` has WARP_INVERSE_MAP.
CV_EXPORTS void warpAffine(InputArray src, OutputArray dst, InputArray M, Size dsize,
                           int flags = INTER_LINEAR, int borderMode = BORDER_CONSTANT,
                           Scalar borderValue = Scalar(), Stream& stream = Stream::Null());

// Likewise, for a 3 x 3 matrix.
CV_EXPORTS void warpPerspective(InputArray src, OutputArray dst, InputArray M, Size dsize,
                                int flags = INTER_LINEAR, int borderMode = BORDER_CONSTANT,
                                Scalar borderValue = Scalar(), Stream& stream = Stream::Null());

// The maps with which `remap` gives the pixels of the warp.
CV_EXPORTS void buildWarpAffineMaps(InputArray M, bool inverse, Size dsize, OutputArray xmap,
                                    OutputArray ymap, Stream& stream = Stream::Null());
CV_EXPORTS void buildWarpPerspectiveMaps(InputArray M, bool inverse, Size dsize, OutputArray xmap,
                                         OutputArray ymap, Stream& stream = Stream::Null());

// Turns by `angle` degrees about (0, 0), and then shifts. Uncovered pixels are 0.
CV_EXPORTS void rotate(InputArray src, OutputArray dst, Size dsize, double angle, double xShift = 0,
                       double yShift = 0, int interpolation = INTER_LINEAR,
                       Stream& stream = Stream::Null());

CV_EXPORTS void pyrDown(InputArray src, OutputArray dst, Stream& stream = Stream::Null());
CV_EXPORTS void pyrUp(InputArray src, OutputArray dst, Stream& stream = Stream::Null());

// Not in OpenCV. With true, the functions above give the pixels of cv::resize, cv::warpAffine and
// the other CPU functions, in every thread. The default is false.
CV_EXPORTS void setUseCpuPixels(bool on);
CV_EXPORTS bool useCpuPixels();

}  // namespace cuda
}  // namespace cv

#endif
