// Works out the bins of sampling/roi_bins.cuh, with a warp for each run and a block for each band,
// and then which tiles of the map they crowd.

#include "boxes/rotated.cuh"
#include "common/crowds.cuh"
#include "sampling/roi_bins.cuh"

struct Locating : RoiBins {
  View<2> boxes;
  View<4> offsets, argmax;
  View<1> warnings;
  Alarm bad_images, bad_argmax;
  double scale, offset_scale;
  Divisor width;  // The map's.
  u32 ratio;
  u32 groups[2];
  Rotation rotation;
};

template <typename Real>
DEVICE bool is_near(Real value) {
  return fabs(value) < static_cast<Real>(kFarthest);
}

// These two return whether the box has a place along the axis.
template <typename Real>
DEVICE bool place_window(const Locating& p, u32 axis, Real from, Real to, u32 index,
                         RoiBin<Real>& bin) {
  const Real scale = p.scale, count = p.shape[axis], own = index;
  const bool is_rounded = p.rule != kUnrounded;
  const Real start = is_rounded ? round(from * scale) : from * scale;
  const Real end = is_rounded ? round(to * scale) : (to + 1) * scale;
  if (!is_near(start) || !is_near(end)) return false;
  const Real length = p.rule == kRounded ? end - start + 1 : end - start;
  const Real size = (is_rounded ? max(length, Real{1}) : length) / count;
  const Real first = is_rounded ? floor(own * size) + start : floor(fma(own, size, start));
  const Real last = is_rounded ? ceil((own + 1) * size) + start : ceil(fma(own + 1, size, start));
  const auto clipped = [&](Real at) { return min(max(at, Real{0}), Real(p.map[axis])); };
  bin.on_map.first[axis] = clipped(first);
  bin.on_map.end[axis] = size > 0 ? clipped(last) : 0;
  bin.samples[axis] = bin.on_map.length(axis);
  return true;
}

// A rotated box gives its centre and its length.
template <typename Real>
DEVICE bool place_samples(const Locating& p, u32 axis, Real from, Real to, u32 index, Real offset,
                          RoiBin<Real>& bin) {
  const Real scale = p.scale, shift = p.rule == kUnaligned ? 0 : Real{0.5};
  if (p.rule == kRfcn) from = round(from), to = round(to) + 1;
  Real start = from * scale - shift;
  Real length = p.rotation == kUpright ? (to * scale - shift) - start : to * scale;
  if (!is_near(start) || !is_near(length)) return false;
  if (p.rule != kHalfPixel) length = max(length, p.rule == kRfcn ? Real(0.1) : 1);
  if (p.rotation != kUpright) bin.centre[axis] = start, start = -length * Real{0.5};
  bin.size[axis] = length / static_cast<Real>(p.shape[axis]);
  bin.reach[axis] = static_cast<Real>(p.offset_scale) * length;
  if (p.offsets.present()) start += bin.reach[axis] * offset;
  bin.origin[axis] = start + static_cast<Real>(index) * bin.size[axis];
  const Real adaptive = min(max(ceil(bin.size[axis]), Real{0}), Real{kMostBinSamples});
  bin.samples[axis] = p.ratio != 0 ? p.ratio : static_cast<u32>(adaptive);
  return is_near(bin.origin[axis]);
}

template <typename Real>
DEVICE Real divisor_of(const Locating& p, const RoiBin<Real>& bin) {
  u32 counts[2] = {bin.samples[0], bin.samples[1]};
#pragma unroll
  for (u32 axis = 0; axis < 2; ++axis) {
#pragma unroll 1
    for (u32 i = 0; p.rule == kRfcn && i < bin.samples[axis]; ++i)
      counts[axis] -= !AxisSample<Real>(bin.along(axis, i, p.rule), p.map[axis], p.rule).is_inside;
  }
  return max(counts[0] * counts[1], 1u);
}

// Whether each channel's is -1, or one of the bin's samples.
template <Alignment kAlignment, typename Real>
DEVICE bool is_argmax_sound(const Locating& p, const RoiBin<Real>& bin, const u8* first_channel) {
  constexpr u32 kAtOnce = kAlignment == kAligned ? 32 : 1;
  const u32 channels = p.argmax.shape[1];
  const u32 end = p.are_windows() ? p.map[0] * p.map[1] : bin.samples[0] * bin.samples[1];
  bool is_sound = true;
#pragma unroll 1
  for (u32 first = 0; first < channels; first += kAtOnce) {
    u32 numbers[kAtOnce];
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      const i64 offset = min(first + k, channels - 1) * p.argmax.strides[1];
      numbers[k] = load_element<u32, kAlignment>(first_channel + offset);
    }
#pragma unroll
    for (const u32 number : numbers) {
      u32 y = min(number, end);
      const u32 x = p.width.take_from(y);
      const bool is_in_window =
          (x - bin.on_map.first[0] < bin.samples[0]) & (y - bin.on_map.first[1] < bin.samples[1]);
      is_sound &= (number == kNone) | ((number < end) & (is_in_window | !p.are_windows()));
    }
  }
  return is_sound;
}

// In place of an image's number: the RoI names none that exists, so it may have meant any.
constexpr u32 kAnyImage = kNone - 1;

template <typename Real>
DEVICE RoiBin<Real> locate(const Locating& p, u32 number) {
  const u32 roi = number / p.of_roi();
  const u32 index[2] = {number % p.of_roi() % p.shape[0], number % p.of_roi() / p.shape[0]};
  const auto field = [&](u32 i) { return p.boxes.get_real<Real, kInlineUsual>(roi, i); };
  RoiBin<Real> bin = {};
  bin.cos = bin.divisor = 1, bin.image = kNone;
  const Real image = field(0);
  if (-2 < image && image <= -1) return bin;

  const Real angle = p.rotation == kUpright ? 0 : field(5);
  bool has_place = isfinite(image) && isfinite(angle);
#pragma unroll
  for (u32 axis = 0; axis < 2; ++axis) {
    const Real from = field(1 + axis), to = field(3 + axis);
    const Real offset = p.offsets.present()
                            ? p.offsets.get_real<Real, kInlineUsual>(roi, axis, index[1], index[0])
                            : 0;
    has_place &= p.are_windows() ? place_window(p, axis, from, to, index[axis], bin)
                                 : place_samples(p, axis, from, to, index[axis], offset, bin);
  }
  const bool exists = -1 < image && image < 0x1p31f && static_cast<u32>(fabs(image)) < p.images;
  if (!exists && isfinite(image)) p.bad_images.raise();
  if (!has_place) warn(p.warnings, kNotFinite);
  bin.image = exists ? static_cast<u32>(fabs(image)) : kAnyImage;
  bin.is_lost = !exists || !has_place;
  if (bin.is_lost) return bin;

  if (p.rotation != kUpright) {
    const Direction<Real> turn = direction(p.rotation == kClockwise ? -angle : angle);
    bin.cos = turn.cos, bin.sin = turn.sin;
  }
  if (!p.are_windows()) bin.on_map = bin.samples_near(p.whole_map());
  bin.divisor = divisor_of(p, bin);
  const auto group = [&](u32 axis) { return u64{index[axis]} * p.groups[axis] / p.shape[axis]; };
  bin.group = group(1) * p.groups[0] + group(0);
  if (!p.argmax.present() || p.argmax.shape[1] == 0) return bin;
  const u8* const numbers = p.argmax.address(roi, 0, index[1], index[0]);
  bin.is_lost = is_aligned_for<u32>(numbers) && p.argmax.strides[1] % 4 == 0
                    ? !is_argmax_sound<kAligned>(p, bin, numbers)
                    : !is_argmax_sound<kAnyAlignment>(p, bin, numbers);
  if (bin.is_lost) p.bad_argmax.raise();
  return bin;
}

// A position moves one way with each of a sample's indices, so the outermost samples bound it.
template <typename Real>
DEVICE Footprint footprint_of(const Locating& p, const RoiBin<Real>& bin) {
  if (bin.image == kAnyImage) return {p.whole_map(), 0, kNone};
  if (bin.is_lost) return {p.whole_map(), bin.image, bin.image};
  if (bin.on_map.is_empty()) return Footprint::nothing();
  if (p.are_windows()) return {bin.on_map, bin.image, bin.image};
  Rectangle pixels = Footprint::nothing().pixels;
#pragma unroll 1
  for (u32 corner = 0; corner < kCorners; ++corner) {
    Real position[2];
    bin.find_position(corner % 2 ? bin.on_map.end[0] - 1 : bin.on_map.first[0],
                      corner / 2 ? bin.on_map.end[1] - 1 : bin.on_map.first[1], p.rule, position);
#pragma unroll
    for (u32 axis = 0; axis < 2; ++axis) {
      const u32 pixel = max(min(position[axis], static_cast<Real>(p.map[axis]) - 1), Real{0});
      pixels.first[axis] = min(pixels.first[axis], pixel);
      pixels.end[axis] = max(pixels.end[axis], pixel + 2);
    }
  }
  return {pixels, bin.image, bin.image};
}

DEVICE Footprint union_of_lanes(const Footprint& own) {
  const auto least = [](u32 value) { return ~warp_max(~value); };
  const Rectangle& pixels = own.pixels;
  return {{{least(pixels.first[0]), least(pixels.first[1])},
           {warp_max(pixels.end[0]), warp_max(pixels.end[1])}},
          least(own.first_image),
          warp_max(own.last_image)};
}

template <typename Real>
DEVICE void locate_bins(const Locating& p) {
  __shared__ Footprint of_runs[kBandOfRuns];
  const u32 runs = p.rois * p.runs_of_roi();
  for (u32 band = blockIdx.x; band * kBandOfRuns < runs; band += gridDim.x) {
    const u32 run = band * kBandOfRuns + warp_id(), number = p.in_run(run);
    Footprint footprint = Footprint::nothing();
    if (number != kNone) {
      const RoiBin<Real> bin = p.record<Real>(number) = locate<Real>(p, number);
      if (p.of_bins.length != 0) p.of_bins[number] = footprint = footprint_of(p, bin);
    }
    if (p.of_bins.length == 0) continue;
    footprint = union_of_lanes(footprint);
    if (lane_id() == 0) p.of_runs[run] = of_runs[warp_id()] = footprint;
    __syncthreads();
    footprint = union_of_lanes(of_runs[lane_id()]);
    if (thread_id() == 0) p.of_bands[band] = footprint;
    __syncthreads();
  }
}

INB_KERNEL(locate_bins_f32, Locating, kBandOfRuns* kLanes, 1) { locate_bins<float>(p); }
INB_KERNEL(locate_bins_f64, Locating, kBandOfRuns* kLanes, 1) { locate_bins<double>(p); }

struct Voting {
  GridSpace grid;
  Array<Footprint> of_runs;
  Crowds crowds;
  u32 tile[2], tiles[2];  // The pixels of one, and their number in an image.
};

// For a map of one group. Each run is a patch.
INB_KERNEL(find_crowded_tiles, Voting, kBlockThreads, 1) {
  const Grid grid(p.grid);
  p.crowds.clear(grid);
  grid.sync();
  grid.for_each(p.of_runs.length * kVotesOfPatch, [&](u64 vote) {
    const Footprint run = p.of_runs[vote / kVotesOfPatch];
    if (run.first_image != run.last_image || run.pixels.is_empty()) return;
    const auto along = [&](u32 axis) {
      const u32 pixel = place_of_vote(vote, axis, run.pixels.first[axis], run.pixels.end[axis] - 1);
      return min(pixel / p.tile[axis], p.tiles[axis] - 1);
    };
    p.crowds.vote_for((run.first_image * p.tiles[1] + along(1)) * p.tiles[0] + along(0));
  });
}
