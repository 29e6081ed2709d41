// Where in the source each output pixel lies. src/ops/image/warp/mapping.rs is the CPU's.
#pragma once

#include "common/view.cuh"
#include "image/shortcuts.cuh"

struct Matrix {
  float m[9];
};

enum MappingKind : u32 { kAffine, kPerspective, kMaps, kRelativeMaps };

// A matrix applied to one column of the output.
struct Column {
  float start[3], slope[3];

  DEVICE Column(const Matrix& matrix, float x) {
#pragma unroll
    for (u32 i = 0; i < 3; ++i) {
      start[i] = fmaf(matrix.m[3 * i], x, matrix.m[3 * i + 2]);
      slope[i] = matrix.m[3 * i + 1];
    }
  }

  DEVICE float divisor(float y) const { return fmaf(slope[2], y, start[2]); }

  DEVICE float2 affine_point(float y) const {
    return make_float2(fmaf(slope[0], y, start[0]), fmaf(slope[1], y, start[1]));
  }

  DEVICE float2 scaled_point(float y, float scale) const {
    return make_float2(affine_point(y).x * scale, affine_point(y).y * scale);
  }

  DEVICE float2 point(MappingKind kind, float y) const {
    return kind == kAffine ? affine_point(y) : scaled_point(y, 1.f / divisor(y));
  }
};

// All NaN if there is no inverse.
DEVICE Matrix inverted(const double (&m)[9]) {
  double adjugate[9];
#pragma unroll
  for (u32 i = 0; i < 9; ++i) {
    const auto at = [&](u32 down, u32 across) {
      return m[(i + down) % 3 * 3 + (i / 3 + across) % 3];
    };
    adjugate[i] = at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  }
  const double determinant = m[0] * adjugate[0] + m[1] * adjugate[3] + m[2] * adjugate[6];
  const double scale = determinant != 0 && isfinite(determinant) ? 1 / determinant : NAN;
  Matrix inverse;
#pragma unroll
  for (u32 i = 0; i < 9; ++i) inverse.m[i] = static_cast<float>(adjugate[i] * scale);
  return inverse;
}

// A tensor with one entry serves every image.
DEVICE u32 entry_for(const View<3>& tensor, u32 image) { return tensor.shape[0] == 1 ? 0 : image; }

struct Mapping {
  View<3> matrices, map_x, map_y;
  Matrix matrix;  // From output to source, unless `matrices` is present.
  MappingKind kind;
  u32 matrices_are_inverse;

  DEVICE bool has_maps() const { return kind >= kMaps; }

  // Sets a block's copy of an image's matrix, from output to source. Its first warp calls this.
  DEVICE void find_matrix(u32 image, Matrix& shared) const {
    __shared__ double given[9];
    const u32 i = lane_id();
    if (!matrices.present()) {
      if (i == 0) shared = matrix;
    } else {
      if (i < 9) {
        const bool is_stored = i < 6 || kind == kPerspective;
        given[i] = is_stored ? matrices.get_real<double>(entry_for(matrices, image), i / 3, i % 3)
                             : i == 8;
        shared.m[i] = static_cast<float>(given[i]);
      }
      __syncwarp();
      if (i == 0 && !matrices_are_inverse) shared = inverted(given);
    }
    __syncwarp();
  }

  DEVICE float2 from_maps(float2 stored, float x, float y) const {
    return kind == kRelativeMaps ? make_float2(stored.x + x, stored.y + y) : stored;
  }

  DEVICE float2 point(const Matrix& own, u32 image, u32 x, u32 y) const {
    if (!has_maps()) return Column(own, x).point(kind, y);
    const u32 entry = entry_for(map_x, image);
    return from_maps(make_float2(map_x.get<float>(entry, y, x), map_y.get<float>(entry, y, x)), x,
                     y);
  }
};

DEVICE void warn_unless_finite(const View<1>& warnings, float2 point) {
  if (!isfinite(point.x) || !isfinite(point.y)) warn(warnings, kNotFinite);
}
