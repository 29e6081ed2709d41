// Prepares the operands of the tiled products. A convolution's weight is always packed. Rows are
// copied only if a product cannot read them in place. In a copy, every row is a whole number of
// aligned pieces, padded with zeros.

#include "sparse/packed_weight.cuh"

FOR_HOST constexpr u32 kRepackThreads = 128;

struct Repacking {
  View<2> source, copy;
  u64 pieces;  // Zero for an operand that needs no copy.
};

struct RepackParams {
  Repacking first, second;
};

struct PackParams : PackedConvolution {
  Repacking rows;
  bool is_weight_aligned;
};

// Calls visit(i) once for each i below count.
template <typename Visit>
DEVICE void for_each_item(u64 count, Visit visit) {
#pragma unroll 1
  for (u64 i = u64{blockIdx.x} * kRepackThreads + thread_id(); i < count;
       i += u64{gridDim.x} * kRepackThreads) {
    visit(i);
  }
}

DEVICE void repack(const Repacking& job) {
  for_each_item(job.pieces, [&](u64 piece) {
    with_format(job.copy.dtype, [&](auto format) {
      using Loose = SizedFormat<decltype(format)::item_size, kAnyAlignment>;
      constexpr u32 kWidth = kPiece / Loose::item_size;
      const u32 pieces_of_row = job.copy.shape[1] / kWidth;
      const u32 row = piece / pieces_of_row, first = piece % pieces_of_row * kWidth;
      BitsVector<Loose, kWidth> bits;
#pragma unroll
      for (u32 i = 0; i < kWidth; ++i) {
        const bool exists = first + i < job.source.shape[1];
        bits.values[i] = exists ? Loose::load(job.source.address(row, first + i)) : 0;
      }
      store_vector(format, job.copy.address(row, first), bits);
    });
  });
}

INB_KERNEL(sparse_repack, RepackParams, kRepackThreads, 1) {
  repack(p.first);
  repack(p.second);
}

// A warp packs an octet, with a lane for each piece of each column.
template <typename T>
DEVICE void pack_weight(const PackParams& p) {
  constexpr u32 kWidth = kPiece / sizeof(T), kOctetPieces = sizeof(Octet<T>) / kPiece;
  const PackedWeight& packed = p.packed;
  for_each_item(packed.pieces.length / kOctetPieces * kLanes, [&](u64 item) {
    const u32 column = lane_id() / kStepPieces, piece = lane_id() % kStepPieces;
    const u32 octet = item / kLanes, step = octet / packed.octets;
    const u32 output = packed.channel_of(octet % packed.octets, column);
    const u32 tap = (step / packed.bundle_steps << packed.bundle_shift) + packed.tap_of(piece);
    const u32 first =
        (step % packed.bundle_steps * kStepPieces + packed.piece_in_tap(piece)) * kWidth;
    const u32 inputs = output < p.weight.shape[0] && tap < p.links.taps() ? p.weight.shape[2] : 0;
    float values[kWidth];
    with_format(p.weight.dtype, p.is_weight_aligned, [&](auto format) {
      typename decltype(format)::Bits bits[kWidth];
#pragma unroll
      for (u32 i = 0; i < kWidth; ++i) {
        bits[i] = first + i < inputs
                      ? format.load(p.weight.address(output, p.weight_tap(tap), first + i))
                      : 0;
      }
#pragma unroll
      for (u32 i = 0; i < kWidth; ++i) values[i] = format.widen(bits[i]);
    });
    const auto words = bit_cast<Vector<u32, 4>>(narrow_vector(Format<T>{}, values));
    reinterpret_cast<Octet<T>&>(packed.pieces[u64{octet} * kOctetPieces])
        .set(column, piece, words.values);
  });
}

// The host adds a last block for the channels, so that their loads wait for no others.
INB_KERNEL(pack_convolution, PackParams, kRepackThreads, 1) {
  if (blockIdx.x == gridDim.x - 1) {
#pragma unroll 1
    for (u32 channel = thread_id(); channel < p.packed.affine.length; channel += kRepackThreads) {
      float2 affine = {};
      if (channel < p.out.shape[1]) p.find_affine(channel, affine.x, affine.y);
      p.packed.affine[channel] = affine;
    }
  }
  if (p.out.dtype == kF32) pack_weight<float>(p);
  if (p.out.dtype == kF16) pack_weight<f16>(p);
  if (p.out.dtype == kBf16) pack_weight<bf16>(p);
  repack(p.rows);
}
