// Sparse convolution in f16. The header gives the algorithm.

#include "sparse/conv_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_75, sm_80, sm_87, sm_90, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(sparse_conv_f16_16, TiledConvolution, kConvThreads, 4) { convolve<f16, 16>(p); }
INB_KERNEL(sparse_conv_f16_32, TiledConvolution, kConvThreads, 4) { convolve<f16, 32>(p); }
INB_KERNEL(sparse_conv_f16_64, TiledConvolution, kConvThreads, 3) { convolve<f16, 64>(p); }
INB_KERNEL(sparse_conv_f16_96, TiledConvolution, kConvThreads, 2) { convolve<f16, 96>(p); }
INB_KERNEL(sparse_conv_f16_128, TiledConvolution, kConvThreads, 2) { convolve<f16, 128>(p); }
