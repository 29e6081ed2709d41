// The products of deformable convolution in f32. The header gives the algorithm.

#include "sampling/deform_tile.cuh"

INB_TARGETS(sm_60, sm_70, sm_80, sm_87, sm_90a, sm_100, sm_120, compute_60, compute_80);

INB_KERNEL(deform_f32_16, TiledPlaces, 128, 3) {
  multiply_places<Product::kOutput, float, 16, 4>(p);
}
INB_KERNEL(deform_f32_64, TiledPlaces, 128, 2) {
  multiply_places<Product::kOutput, float, 64, 4>(p);
}
INB_KERNEL(deform_f32_128_short, TiledPlaces, 128, 2) {
  multiply_places<Product::kOutput, float, 128, 4>(p);
}
INB_KERNEL(deform_f32_128, TiledPlaces, 256, 1) {
  multiply_places<Product::kOutput, float, 128, 8>(p);
}

INB_KERNEL(deform_columns_f32_64, TiledPlaces, 128, 3) {
  multiply_places<Product::kColumns, float, 64, 4>(p);
}
INB_KERNEL(deform_columns_f32_128, TiledPlaces, 256, 1) {
  multiply_places<Product::kColumns, float, 128, 8>(p);
}
