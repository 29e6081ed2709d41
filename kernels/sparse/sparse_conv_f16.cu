// Sparse convolution in f16. The header gives the algorithm.

#include "sparse/conv_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_75, sm_80, sm_87, sm_90a, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(sparse_conv_f16_16, TiledConvolution, 128, kResident<8>) { convolve<f16, 16, 4>(p); }
INB_KERNEL(sparse_conv_f16_32, TiledConvolution, 128, kResident<7>) { convolve<f16, 32, 4>(p); }
INB_KERNEL(sparse_conv_f16_64, TiledConvolution, 128, kResident<6>) { convolve<f16, 64, 4>(p); }
INB_KERNEL(sparse_conv_f16_96, TiledConvolution, 128, kResident<4>) { convolve<f16, 96, 4>(p); }
INB_KERNEL(sparse_conv_f16_128, TiledConvolution, 256, kResident<2>) { convolve<f16, 128, 8>(p); }
