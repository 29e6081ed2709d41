// Sparse convolution in f32. The header gives the algorithm.

#include "sparse/conv_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_80, sm_87, sm_90, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(sparse_conv_f32_16, TiledConvolution, kConvThreads, 4) { convolve<float, 16>(p); }
INB_KERNEL(sparse_conv_f32_32, TiledConvolution, kConvThreads, 4) { convolve<float, 32>(p); }
INB_KERNEL(sparse_conv_f32_64, TiledConvolution, kConvThreads, 3) { convolve<float, 64>(p); }
INB_KERNEL(sparse_conv_f32_96, TiledConvolution, kConvThreads, 2) { convolve<float, 96>(p); }
INB_KERNEL(sparse_conv_f32_128, TiledConvolution, kConvThreads, 2) { convolve<float, 128>(p); }
