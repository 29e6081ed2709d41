// The layouts are those of the PTX manual, under "Matrix Fragments for mma.m16n8k16 with floating
// point type", "Matrix Fragments for mma.m16n8k8" and "ldmatrix". A lane's group is the manual's
// groupID, and its member the threadID_in_group.
#include "tensor_cores.h"

#include <cmath>
#include <cstring>

namespace sim {
namespace {

void deal(void* const* lanes, bool transposed) {
  uint16_t tiles[4][8][8];
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    memcpy(tiles[lane / 8][lane % 8], lanes[lane], sizeof tiles[0][0]);
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned i = 0; i < 4; ++i) {
      const auto at = [&](unsigned row, unsigned column) -> uint32_t {
        return transposed ? tiles[i][column][row] : tiles[i][row][column];
      };
      const unsigned row = lane / 4, column = lane % 4 * 2;
      static_cast<uint32_t*>(lanes[lane])[i] = at(row, column) | at(row, column + 1) << 16;
    }
  }
}

// Tensor cores truncate. They also drop the low bits of small terms, each kind of GPU in its own
// way, which is not simulated.
float toward_zero(double sum) {
  const float nearest = sum;
  return std::isfinite(nearest) && fabs(nearest) > fabs(sum) ? nextafterf(nearest, 0) : nearest;
}

// `decode` gives the value of the element in the lowest bits of a word.
template <unsigned kPerWord, class Decode>
void multiply(void* const* lanes, Decode decode) {
  constexpr unsigned kDepth = 8 * kPerWord;
  double a[16][kDepth], b[8][kDepth];
  const auto for_each_element = [&](auto visit) {
    for (unsigned i = 0; i < kWarpSize * kPerWord; ++i) {
      const unsigned lane = i / kPerWord, part = i % kPerWord;
      visit(*static_cast<Fragments*>(lanes[lane]), lane / 4, lane % 4 * kPerWord + part, 16 * part);
    }
  };
  for_each_element([&](const Fragments& own, unsigned group, unsigned k, unsigned shift) {
    for (unsigned i = 0; i < 4; ++i) {
      a[group + i % 2 * 8][k + i / 2 * kDepth / 2] = decode(own.a[i] >> shift);
    }
  });
  for (unsigned octet = 0; octet < static_cast<Fragments*>(lanes[0])->octets; ++octet) {
    for_each_element([&](const Fragments& own, unsigned group, unsigned k, unsigned shift) {
      for (unsigned i = 0; i < 2; ++i) {
        b[group][k + i * kDepth / 2] = decode(own.b[2 * octet + i] >> shift);
      }
    });
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      float* sums = static_cast<Fragments*>(lanes[lane])->sums + 4 * octet;
      for (unsigned i = 0; i < 4; ++i) {
        const unsigned row = lane / 4 + i / 2 * 8, column = lane % 4 * 2 + i % 2;
        double sum = sums[i];
        for (unsigned k = 0; k < kDepth; ++k) sum += a[row][k] * b[column][k];
        sums[i] = toward_zero(sum);
      }
    }
  }
}

}  // namespace

void deal_tiles(void* const* lanes) { deal(lanes, /*transposed=*/false); }

void deal_tiles_transposed(void* const* lanes) { deal(lanes, /*transposed=*/true); }

void multiply_f16(void* const* lanes) {
  multiply<2>(lanes, [](uint16_t bits) { return float(__builtin_bit_cast(_Float16, bits)); });
}

void multiply_bf16(void* const* lanes) {
  multiply<2>(lanes, [](uint32_t bits) { return __builtin_bit_cast(float, bits << 16); });
}

void multiply_tf32(void* const* lanes) {
  multiply<1>(lanes, [](uint32_t bits) { return __builtin_bit_cast(float, bits& kTf32Bits); });
}

}  // namespace sim
