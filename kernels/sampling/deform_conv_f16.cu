// The products of deformable convolution in f16. The header gives the algorithm.

#include "sampling/deform_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_75, sm_80, sm_87, sm_90a, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(deform_f16_16, TiledPlaces, 128, 4) { multiply_places<Product::kOutput, f16, 16, 4>(p); }
INB_KERNEL(deform_f16_64, TiledPlaces, 128, 3) { multiply_places<Product::kOutput, f16, 64, 4>(p); }
INB_KERNEL(deform_f16_128_short, TiledPlaces, 128, 2) {
  multiply_places<Product::kOutput, f16, 128, 4>(p);
}
INB_KERNEL(deform_f16_128, TiledPlaces, 256, 1) {
  multiply_places<Product::kOutput, f16, 128, 8>(p);
}

INB_KERNEL(deform_columns_f16_64, TiledPlaces, 128, 4) {
  multiply_places<Product::kColumns, f16, 64, 4>(p);
}
INB_KERNEL(deform_columns_f16_128, TiledPlaces, 256, kIsBuiltForWarpgroups ? 2 : 1) {
  multiply_places<Product::kColumns, f16, 128, 8>(p);
}
