// The weight gradient of sparse convolution in f16. The header gives the algorithm.

#include "sparse/weight_gradient_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_75, sm_80, sm_87, sm_90, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(sum_pairs_f16_32, PairSums, kSumThreads, 8) { sum_pairs<f16, 32>(p); }
INB_KERNEL(sum_pairs_f16_64, PairSums, kSumThreads, 4) { sum_pairs<f16, 64>(p); }
INB_KERNEL(sum_pairs_f16_96, PairSums, kSumThreads, 3) { sum_pairs<f16, 96>(p); }
INB_KERNEL(sum_pairs_f16_128, PairSums, kSumThreads, 2) { sum_pairs<f16, 128>(p); }
