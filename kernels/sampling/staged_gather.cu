// A weighted gather of one term or three, whose features have their channels apart.
//
// From global memory, each element would cost a whole sector of the cache. So a block puts a few
// channels of every source in shared memory, four side by side, and takes many rows through them.

#include "common/shared_memory.cuh"
#include "sampling/gather_terms.cuh"

FOR_HOST constexpr u32 kStagingThreads = 512;
FOR_HOST constexpr u32 kQuadChannels = 4;

// The host has checked that every tensor is aligned, and that any weights are f32.
struct StagedGathering : GatherTerms {
  View<3> features, out;
  u32 quads, rows;  // Of one task.
};

using Quad = Vector<float, kQuadChannels>;

template <typename AnyFormat>
class StagedChannels {
 public:
  DEVICE StagedChannels(const StagedGathering& p, u32 item, u32 first)
      : p_(p),
        item_(item),
        first_(first),
        channels_(min(static_cast<u32>(p.out.shape[1]) - first, p.quads * kQuadChannels)) {}

  DEVICE void stage() const {
#pragma unroll 1
    for (u32 channel = 0; channel < channels_; channel += kQuadChannels) {
#pragma unroll 4
      for (u32 source = thread_id(); source < p_.sources; source += kStagingThreads) {
        Quad quad;
#pragma unroll
        for (u32 i = 0; i < kQuadChannels; ++i) {
          const u8* const from =
              p_.features.address(item_, first_ + min(channel + i, channels_ - 1), source);
          quad.values[i] = AnyFormat::widen(AnyFormat::load_read_only(from));
        }
        staged(channel, source) = quad;
      }
    }
  }

  // The next row's terms are loaded while this one's are added.
  template <u32 kTerms>
  DEVICE void gather(u32 begin, u32 end) const {
    const u32 first = begin + thread_id();
    if (first >= end) return;
    RowCursor indices(p_.indices, 1, item_, first), weights(p_.weights, 1, item_, first);
    RowCursor out(p_.out, 2, item_, first);
    Loaded<kTerms> ahead = load<kTerms>(indices, weights);
#pragma unroll 1
    for (u32 row = first; row < end; row += kStagingThreads) {
      const Loaded<kTerms> own = ahead;
      if (row + kStagingThreads < end) ahead = load<kTerms>(indices, weights);
      add(out.at + first_ * static_cast<u64>(p_.out.strides[1]), own);
      out.advance(p_.out.strides[2]);
    }
  }

 private:
  // Where a thread's next row starts.
  struct RowCursor {
    uintptr_t at;

    DEVICE RowCursor(const View<3>& view, u32 axis, u32 item, u32 row)
        : at(reinterpret_cast<uintptr_t>(view.data) + item * static_cast<u64>(view.strides[0]) +
             row * static_cast<u64>(view.strides[axis])) {}

    DEVICE void advance(u64 stride) { at = pinned(at + kStagingThreads * stride); }
  };

  template <u32 kTerms>
  struct Loaded {
    u32 indices[kTerms][2];  // The second word is only that of an i64.
    float weights[kTerms];
  };

  DEVICE Quad& staged(u32 channel, u32 source) const {
    return dynamic_shared<Quad>()[channel / kQuadChannels * p_.sources + source];
  }

  template <u32 kTerms>
  DEVICE Loaded<kTerms> load(RowCursor& indices, RowCursor& weights) const {
    Loaded<kTerms> loaded;
#pragma unroll
    for (u32 k = 0; k < kTerms; ++k) {
      const auto* const index =
          reinterpret_cast<const u32*>(pinned(indices.at + k * p_.indices.strides[2]));
      const auto* const weight =
          reinterpret_cast<const float*>(pinned(weights.at + k * p_.weights.strides[2]));
      loaded.indices[k][0] = __ldg(index);
      loaded.indices[k][1] = p_.indices.item_size == 8 ? __ldg(index + 1) : 0;
      loaded.weights[k] = p_.weights.present() ? __ldg(weight) : 1;
    }
    indices.advance(p_.indices.strides[1]), weights.advance(p_.weights.strides[1]);
    return loaded;
  }

  template <u32 kTerms>
  DEVICE void add(uintptr_t to, const Loaded<kTerms>& loaded) const {
    GatherTerm<float> terms[kTerms];
    // From -0, a sum of one term is that term to the bit.
    float start = -0.f;
    bool are_usual = true;
#pragma unroll
    for (u32 k = 0; k < kTerms; ++k) {
      terms[k] = {loaded.indices[k][0], loaded.weights[k], false};
      are_usual &= terms[k].source < p_.sources && loaded.indices[k][1] == 0;
    }
    if (!are_usual) {
      bool has_term = false, is_lost = false;
#pragma unroll
      for (u32 k = 0; k < kTerms; ++k) {
        const i64 index = p_.indices.item_size == 8
                              ? bit_cast<i64>(make_uint2(terms[k].source, loaded.indices[k][1]))
                              : static_cast<i32>(terms[k].source);
        terms[k] = p_.checked(index, terms[k].weight);
        has_term |= terms[k].source != kNone, is_lost |= terms[k].is_stray;
      }
      start = is_lost ? NAN : has_term ? start : 0;
    }
#pragma unroll 1
    for (u32 channel = 0; channel < channels_; channel += kQuadChannels) {
      Quad sums = Quad::all(start);
#pragma unroll
      for (const GatherTerm<float>& term : terms) {
        if (term.source == kNone) continue;
        const Quad quad = staged(channel, term.source);
#pragma unroll
        for (u32 i = 0; i < kQuadChannels; ++i)
          sums.values[i] = fmaf(term.weight, quad.values[i], sums.values[i]);
      }
#pragma unroll
      for (u32 i = 0; i < kQuadChannels; ++i, to = pinned(to + p_.out.strides[1])) {
        if (channel + i < channels_)
          AnyFormat::store(reinterpret_cast<u8*>(to), AnyFormat::narrow(sums.values[i]));
      }
    }
  }

  const StagedGathering& p_;
  const u32 item_, first_, channels_;
};

INB_KERNEL(staged_gather, StagedGathering, kStagingThreads, 2) {
  const u32 rows = p.out.shape[2], down = ceil_div(rows, p.rows), width = p.quads * kQuadChannels;
  const u32 across = ceil_div(static_cast<u32>(p.out.shape[1]), width);
  with_format(p.out.dtype, [&](auto format) {
#pragma unroll 1
    for (u32 task = blockIdx.x; task < p.out.shape[0] * across * down; task += gridDim.x) {
      const u32 strip = task / down, begin = task % down * p.rows;
      const StagedChannels<decltype(format)> channels(p, strip / across, strip % across * width);
      channels.stage();
      __syncthreads();
      const u32 end = min(begin + p.rows, rows);
      if (p.indices.shape[2] == 1) channels.template gather<1>(begin, end);
      if (p.indices.shape[2] == 3) channels.template gather<3>(begin, end);
      __syncthreads();
    }
  });
}
