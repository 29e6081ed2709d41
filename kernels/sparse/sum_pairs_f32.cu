// The weight gradient of sparse convolution in f32. The header gives the algorithm.

#include "sparse/weight_gradient_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_80, sm_87, sm_90, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(sum_pairs_f32_32, PairSums, kSumThreads, 8) { sum_pairs<float, 32>(p); }
INB_KERNEL(sum_pairs_f32_64, PairSums, kSumThreads, 4) { sum_pairs<float, 64>(p); }
INB_KERNEL(sum_pairs_f32_96, PairSums, kSumThreads, 3) { sum_pairs<float, 96>(p); }
INB_KERNEL(sum_pairs_f32_128, PairSums, kSumThreads, 2) { sum_pairs<float, 128>(p); }
