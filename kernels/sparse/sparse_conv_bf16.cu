// Sparse convolution in bf16. The header gives the algorithm.

#include "sparse/conv_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_80, sm_87, sm_90a, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(sparse_conv_bf16_16, TiledConvolution, 128, kResident<8>) { convolve<bf16, 16, 4>(p); }
INB_KERNEL(sparse_conv_bf16_32, TiledConvolution, 128, kResident<7>) { convolve<bf16, 32, 4>(p); }
INB_KERNEL(sparse_conv_bf16_64, TiledConvolution, 128, kResident<6>) { convolve<bf16, 64, 4>(p); }
INB_KERNEL(sparse_conv_bf16_96, TiledConvolution, 128, kResident<4>) { convolve<bf16, 96, 4>(p); }
INB_KERNEL(sparse_conv_bf16_128, TiledConvolution, 256, kResident<2>) { convolve<bf16, 128, 8>(p); }
