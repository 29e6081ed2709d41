// Pixels of every type are computed as f32. src/ops/image/pixel.rs is the CPU's.
#pragma once

#include "common/view.cuh"

using i16 = short;

DEVICE bool is_integer(Dtype dtype) { return dtype <= kI32; }

// What a pixel's weighted sum starts from. Integers are floored on the way out, so they round half
// up at no cost. Adding to -0 changes no float.
DEVICE float sum_start(Dtype dtype) { return is_integer(dtype) ? 0.5f : -0.f; }

// A zero weight passes nothing on, not even a NaN.
DEVICE float add_weighted(float sum, float weight, float value) {
  return weight == 0.f ? sum : fmaf(weight, value, sum);
}

// Floors and saturates. NaN gives 0.
DEVICE i32 to_integer(Dtype dtype, float sum) {
  const i32 whole = __float2int_rd(sum);
  if (dtype == kI32) return whole;
  return min(max(whole, dtype == kI16 ? -32768 : 0),
             dtype == kU8 ? 255 : (dtype == kU16 ? 65535 : 32767));
}

// `to_integer` for u8, in one instruction.
DEVICE u32 to_byte(float sum) { return ptx::to_u8(sum); }

// Four sums as bytes, in two instructions on recent GPUs.
DEVICE u32 to_bytes(float a, float b, float c, float d) {
  if (!arch_at_least(80)) return to_byte(a) | to_byte(b) << 8 | to_byte(c) << 16 | to_byte(d) << 24;
  const u32 high = ptx::to_u8_pair(__float2int_rz(c), __float2int_rz(d), 0);
  return ptx::to_u8_pair(__float2int_rz(a), __float2int_rz(b), high);
}

// The bits of the pixel that a finished sum becomes.
DEVICE u32 encode(Dtype dtype, float sum) {
  if (is_integer(dtype)) return to_integer(dtype, sum);
  return SmallFormat{dtype}.narrow(sum);
}

DEVICE float decode(Dtype dtype, u32 bits) {
  if (is_integer(dtype)) return dtype == kI16 ? static_cast<i16>(bits) : static_cast<i32>(bits);
  return SmallFormat{dtype}.widen(bits);
}

DEVICE u32 load_bits(u32 item_size, const u8* address) {
  if (item_size == 1) return *address;
  return item_size == 2 ? load_element<u16>(address) : load_element<u32>(address);
}

template <Alignment kAlignment = kAnyAlignment>
DEVICE void store_bits(u32 item_size, u8* address, u32 bits) {
  if (item_size == 1) *address = bits;
  if (item_size == 2) store_element<u16, kAlignment>(address, bits);
  if (item_size == 4) store_element<u32, kAlignment>(address, bits);
}

// A byte's own bits are the subnormal float byte * 2^-149, so tuned paths skip the conversion. With
// weights times kByteGain, a sum has the usual digits and is too small by kByteLoss.
constexpr float kByteGain = 0x1p110f, kByteLoss = 0x1p39f;

DEVICE float tiny_byte(u32 word, u32 byte) {
  // Another unit than the permutations' does this, so the two work side by side.
  if (arch_at_least(80) && byte == 1) return __uint_as_float(__dp4a(word, 1u << 8, 0u));
  return __uint_as_float(__byte_perm(word, 0, 0x4440 + byte));
}
