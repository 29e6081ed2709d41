// Sparse convolution in f32. The header gives the algorithm.

#include "sparse/conv_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_80, sm_87, sm_90a, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(sparse_conv_f32_16, TiledConvolution, 128, kResident<5>) { convolve<float, 16, 4>(p); }
INB_KERNEL(sparse_conv_f32_32, TiledConvolution, 128, kResident<5>) { convolve<float, 32, 4>(p); }
INB_KERNEL(sparse_conv_f32_48, TiledConvolution, 128, kResident<4>) { convolve<float, 48, 4>(p); }
INB_KERNEL(sparse_conv_f32_64, TiledConvolution, 128, kResident<4>) { convolve<float, 64, 4>(p); }
