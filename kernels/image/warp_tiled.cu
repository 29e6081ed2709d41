// Warps and remaps of u8 rows with 1, 3 or 4 packed channels or in planes, with the bits of
// warp.cu.
//
// A block takes a tile of the output. It finds the box of source pixels that the tile reads, and
// stages it in shared memory with the border applied, so sampling has no border logic. Each thread
// then walks down one column. A tile whose box does not fit is done in bands of fewer rows, and as
// a last resort by the general sampler.

#define INB_REREAD_THREAD_ID

#include "common/shared_memory.cuh"
#include "image/warp_row_writer.cuh"
#include "image/warp_staged_sampler.cuh"

// The best pool, and the blocks that then fit one multiprocessor of an H100.
FOR_HOST constexpr u32 kPoolBytes = 40 << 10, kResidentBlocks = 4;
constexpr u32 kWarps = kThreads / kLanes;
FOR_HOST constexpr u32 kTileWidth = 64, kTileHeight = 64;
constexpr u32 kWarpsAcross = kTileWidth / kLanes, kRowStep = kWarps / kWarpsAcross;
constexpr u32 kFewestBandRows = 16;
constexpr u32 kMapBandRows = 32;
// The pool holds the box, and then with maps the points of a band.
FOR_HOST constexpr u32 kPointBytes = kMapBandRows * kTileWidth * 2 * sizeof(float);
static_assert(kRowStep % 4 == 0, "RowWriter needs it");

struct TiledWarpParams {
  View<4> image, out;
  Mapping mapping;
  Sampling sampling;
  View<1> warnings;
  Divisor tiles_across, tiles_down;
  Divisor planes;  // That are warped one by one.
  u32 channels;
  u32 has_planes;  // Whether there are three channels, which are planes of the image and the
                   // output.
  u32 rows_are_aligned;
  u32 box_words;  // A multiple of kGroup.

  DEVICE float2* points() const { return dynamic_shared<float2>() + box_words / 2; }
};

enum Route : u32 { kStaged, kAllFill, kGathered, kFewerRows };

// One warp works this out for the block, since it costs as much as sampling a few rows.
struct __align__(16) Plan {
  // Of the image's first pixel and the band's. A stored pointer would lose its address space.
  i64 source_offset, out_offset;
  Route route;
  u32 fill;
  Band band;
  Box box;
  Matrix matrix;
  u32 is_last;
};

struct TileShared {
  Span spans[kWarps];
  Plan plan;
};

DEVICE u32 first_own_row() { return thread_id() / kTileWidth; }
// A thread past the right edge repeats the last column.
DEVICE u32 own_column(const Band& band) { return min(thread_id() % kTileWidth, band.width - 1); }
DEVICE u32 own_x(const Band& band) { return band.left + own_column(band); }

// How far a block has come with its tile.
struct Progress {
  u32 done_rows, band_rows;

  DEVICE Band next_band(const TiledWarpParams& p) const {
    // Hiding the block's index keeps the compiler from holding the tile's place in registers from
    // one band to the next.
    u32 index = opaque(blockIdx.x);
    Band band;
    band.left = p.tiles_across.take_from(index) * kTileWidth;
    band.top = p.tiles_down.take_from(index) * kTileHeight + done_rows;
    band.plane = p.planes.take_from(index);
    band.image = index;
    band.width = min(kTileWidth, static_cast<u32>(p.out.shape[2]) - band.left);
    band.rows = min(band_rows, static_cast<u32>(p.out.shape[1]) - band.top);
    return band;
  }
};

DEVICE Source source_at(const TiledWarpParams& p, const u8* data) {
  const i32 height = p.image.shape[1], width = p.image.shape[2];
  const i64 channel_step = p.has_planes ? p.image.strides[3] : 1;
  const u32 pixel_bytes = p.has_planes ? 1 : p.channels;
  return {data,   p.image.strides[1], channel_step, width,
          height, p.channels,         pixel_bytes,  p.rows_are_aligned != 0};
}

// Leaves a band's points in shared memory, with the span of each warp's.
DEVICE void read_maps(const TiledWarpParams& p, const Band& band, TileShared& shared) {
  const Mapping& mapping = p.mapping;
  constexpr u32 kOwnRows = kMapBandRows / kRowStep;
  // Past the band's last row, a thread reads that again, which saves a branch for each.
  const u32 first = min(first_own_row(), band.rows - 1), x = own_x(band), y = band.top + first;
  const u32 entry = entry_for(mapping.map_x, band.image);
  const u8 *from_x = mapping.map_x.address(entry, y, x),
           *from_y = mapping.map_y.address(entry, y, x);
  const i64 x_step = opaque(kRowStep * mapping.map_x.strides[1]);
  const i64 y_step = opaque(kRowStep * mapping.map_y.strides[1]);
  float2 points[kOwnRows];
#pragma unroll
  for (u32 k = 0; k < kOwnRows; ++k) {
    if (k > 0 && k * kRowStep < band.rows - first) from_x += x_step, from_y += y_step;
    points[k].x = __ldg(reinterpret_cast<const float*>(from_x));
    points[k].y = __ldg(reinterpret_cast<const float*>(from_y));
  }
  Span span = Span::empty();
  float2* const kept = p.points() + thread_id();
#pragma unroll
  for (u32 k = 0; k < kOwnRows; ++k) {
    const float2 point = mapping.from_maps(points[k], x, static_cast<float>(y) + k * kRowStep);
    kept[k * kThreads] = point;
    span.include(point);
  }
  span = span.of_warp();
  if (lane_id() == 0) shared.spans[warp_id()] = span;
  __syncthreads();
}

DEVICE void make_plan(const TiledWarpParams& p, const Band& band, TileShared& shared) {
  Plan& plan = shared.plan;
  Span span;
  float2 direction;
  if (p.mapping.has_maps()) {
    span = shared.spans[lane_id() % kWarps].of_warp();
    const float2 first = p.points()[0], last = p.points()[kLanes - 1];
    direction = make_float2(last.x - first.x, last.y - first.y);
  } else {
    p.mapping.find_matrix(band.image, plan.matrix);
    span = span_of_corners(p.mapping.kind, plan.matrix, band);
    direction = make_float2(plan.matrix.m[0], plan.matrix.m[3]);
  }
  if (const u32 c = lane_id(); c < 4) {
    reinterpret_cast<u8*>(&plan.fill)[c] =
        c < p.channels ? p.sampling.fill_bits(kU8, band.plane + c) : 0;
  }
  // Other lanes load the matrix in wide words, which overlap fields that lane 0 is about to write.
  __syncwarp();
  if (lane_id() != 0) return;

  const Source source = source_at(p, p.image.address(band.image, 0, 0, band.plane));
  Box box = span.box(p.sampling.taps);
  Route route = band.rows > kFewestBandRows ? kFewerRows : kGathered;
  if (span.is_within_reach()) {
    if (lay_out(box, direction, p.box_words)) route = kStaged;
    if (p.sampling.border == kConstant && source.misses(box)) route = kAllFill;
  }
  const u32 bottom = band.top + band.rows;
  plan.source_offset = source.data - p.image.data;
  plan.out_offset = p.out.address(band.image, band.top, band.left, band.plane) - p.out.data;
  plan.route = route;
  plan.band = band;
  plan.box = box;
  plan.is_last = bottom % kTileHeight == 0 || bottom == p.out.shape[1];
}

// Returns the value from before the step.
template <typename T>
DEVICE T advance(T& value, u32 step) {
  const T before = value;
  value += step;
  return before;
}

// This thread's share of a band, from its first row down.
template <typename Writer>
struct OwnRows {
  Writer writer;
  u32 first, count;

  template <bool kInPairs = false, typename NextPixel>
  DEVICE void write(NextPixel next_pixel) {
#pragma unroll 1
    for (; kInPairs && count > 2; count -= 2) {
      const u32 first_pixel = next_pixel(), second_pixel = next_pixel();
      writer.put(first_pixel);
      writer.put(second_pixel);
    }
#pragma unroll 1
    do writer.put(next_pixel());
    while (--count != 0);
  }
};

template <u32 kChannels, u32 kTaps, typename Rows>
DEVICE void write_samples(const TiledWarpParams& p, TileShared& shared, Rows rows) {
  const Plan& plan = shared.plan;
  StagedWords words(dynamic_shared<uint4>(), plan.box, kTaps);
  const auto sample_at = [&](float2 point) {
    constexpr bool kHasPlanes = std::is_same_v<decltype(rows.writer), PlaneWriter>;
    return sample_staged<kChannels, kTaps, kHasPlanes>(p.sampling, words, point);
  };
  if (p.mapping.has_maps()) {
    const float2* point = p.points() + thread_id();
    return rows.write([&] { return sample_at(*advance(point, kThreads)); });
  }
  const Column column(plan.matrix, own_x(plan.band));
  float next_y = plan.band.top + rows.first;
  if (p.mapping.kind == kAffine) {
    return rows.template write<kTaps == 2>(
        [&] { return sample_at(column.affine_point(advance(next_y, kRowStep))); });
  }
  words.clamp_to_box(kTaps);
  rows.write([&] {
    const float y = advance(next_y, kRowStep);
    return sample_at(column.scaled_point(y, reciprocal_of_normal(column.divisor(y))));
  });
}

template <u32 kChannels, bool kHasPlanes = false>
DEVICE void write_band(const TiledWarpParams& p, TileShared& shared, Route route) {
  const Plan& plan = shared.plan;
  const Band& band = plan.band;
  const u32 warp = own_warp(), first_column = warp % kWarpsAcross * kLanes,
            first = warp / kWarpsAcross;
  if (first_column >= band.width || first >= band.rows) return;
  const i64 pitch = p.out.strides[1];
  u8* const row = p.out.data + plan.out_offset + first * pitch;
  const u32 lanes = min(band.width - first_column, kLanes);
  const auto writer = [&] {
    if constexpr (kHasPlanes) {
      return PlaneWriter{row + own_column(band), kRowStep * pitch, p.out.strides[3]};
    } else {
      return RowWriter<kChannels>(row + own_column(band) * kChannels, kRowStep * pitch, lanes);
    }
  }();
  OwnRows<std::decay_t<decltype(writer)>> rows{writer, first,
                                               ceil_div(band.rows - first, kRowStep)};
  if (route == kAllFill) return rows.write([fill = plan.fill] { return fill; });
  if (p.sampling.taps == 2) return write_samples<kChannels, 2>(p, shared, rows);
  if (p.sampling.taps == 4) return write_samples<kChannels, 4>(p, shared, rows);
  write_samples<kChannels, 1>(p, shared, rows);
}

DEVICE void gather_band(const TiledWarpParams& p, TileShared& shared) {
  const Band& band = shared.plan.band;
  if (thread_id() % kTileWidth >= band.width) return;
#pragma unroll 1
  for (u32 row = first_own_row(); row < band.rows; row += kRowStep) {
    const u32 x = own_x(band), y = band.top + row;
    const float2 point = p.mapping.has_maps()
                             ? p.points()[row * kTileWidth + own_column(band)]
                             : Column(shared.plan.matrix, x).point(p.mapping.kind, y);
    warn_unless_finite(p.warnings, point);
    const Target target{band.image, y, x, band.plane, band.plane + p.channels, 1};
    sample(p.image, p.out, p.sampling, AlignedPixels<u8, kU8>{}, target, point);
  }
}

// Starts a tile's source on its way while one warp plans. Each row is tried at four points. With
// planes, that costs more than it gains.
DEVICE void prefetch_tile(const TiledWarpParams& p, const Band& band) {
  if (p.has_planes || p.mapping.has_maps() || p.mapping.matrices.present()) return;
  const float2 point =
      Column(p.mapping.matrix, band.left + thread_id() % 4 * ((kTileWidth - 1) / 3))
          .point(p.mapping.kind, band.top + thread_id() / 4);
  const u32 x = __float2int_rd(point.x), y = __float2int_rd(point.y);
  if (x < static_cast<u32>(p.image.shape[2]) && y < static_cast<u32>(p.image.shape[1])) {
    prefetch(p.image.address(band.image, y, x, band.plane));
  }
}

// One block for each tile.
INB_KERNEL(warp_tiled, TiledWarpParams, kThreads, kResidentBlocks) {
  __shared__ TileShared shared;
  const Plan& plan = shared.plan;
  Progress progress{0, p.mapping.has_maps() ? kMapBandRows : kTileHeight};
  prefetch_tile(p, progress.next_band(p));
  while (true) {
    if (p.mapping.has_maps()) read_maps(p, progress.next_band(p), shared);
    if (own_warp() == 0) make_plan(p, progress.next_band(p), shared);
    __syncthreads();

    const Route route = plan.route;
    if (route == kStaged) {
      const Source source = source_at(p, p.image.data + plan.source_offset);
      stage(source, plan.box, p.sampling.border, plan.fill, dynamic_shared<uint4>());
      __syncthreads();
    }
    if (route == kGathered) {
      gather_band(p, shared);
    } else if (route != kFewerRows) {
      if (p.has_planes) {
        write_band<3, true>(p, shared, route);
      } else if (p.channels == 3) {
        write_band<3>(p, shared, route);
      } else if (p.channels == 1) {
        write_band<1>(p, shared, route);
      } else {
        write_band<4>(p, shared, route);
      }
    }

    if (route == kFewerRows) {
      progress.band_rows /= 2;
    } else {
      if (plan.is_last) return;
      progress.done_rows += progress.band_rows;
    }
    __syncthreads();
  }
}
