// The first phase of NMS: reads the caller's boxes, and files them by rank.
#pragma once

#include "boxes/nms_state.cuh"
#include "boxes/score_key.cuh"

DEVICE u32 length_of(const Image& image) {
  const NmsParams& p = image.p;
  if (image.is_plain() || !p.lengths.present()) return p.boxes.shape[1];
  const i64 given = p.lengths.get_integer(image.index);
  const i64 length = min(max(given, i64{0}), p.boxes.shape[1]);
  if (length != given && thread_id() == 0) p.bad_lengths.raise();
  return length;
}

// Lists the boxes that are above the score threshold, and returns their number.
DEVICE u32 list_candidates(Grid& grid, const Image& image, u32 length) {
  const NmsParams& p = image.p;
  const auto passes = [&](u32 i) -> u32 {
    const double score = p.scores.get_real<double>(image.index, i);
    if (isnan(score)) warn(p.warnings, kNotFinite);
    return score > p.score_threshold;
  };
  const u32 count = grid.scan(length, passes, [&](u32 i, u32 before, u32 passed) {
    if (passed) p.scratch.candidates.copy(image.team)[before] = i;
  });
  grid.sync();
  return count;
}

template <typename T>
DEVICE bool is_finite(const Upright<T>& box) {
  return isfinite(box.x1) && isfinite(box.y1) && isfinite(box.x2) && isfinite(box.y2);
}

// `fields` holds the centre and the sides. Returns whether the box is finite.
template <typename T>
DEVICE bool file_turned(const Image& image, u32 rank, const Upright<T>& fields, T angle,
                        Turned<T>& place) {
  const Rule& rule = image.p.rule;
  const Turned<T> turned =
      Turned<T>::of(rotated_box(fields.x1, fields.y1, fields.x2, fields.y2, angle * rule.turn));
  place = turned;
  image.core(rank) = turned.core(rule);
  return is_finite(fields) && isfinite(angle);
}

// The fields of a 3-D box are its centre and its sides.
template <typename T>
DEVICE Upright<T> corners_of(const Upright<T>& fields, bool is_solid) {
  if (!is_solid) return fields;
  const T half_length = fields.x2 * T{0.5}, half_width = fields.y2 * T{0.5};
  return {fields.x1 - half_length, fields.y1 - half_width, fields.x1 + half_length,
          fields.y1 + half_width};
}

// Returns whether the box is finite.
DEVICE bool file_box(const Image& image, u32 rank, u32 i) {
  const NmsParams& p = image.p;
  const u8* first = p.boxes.address(image.index, i, 0);
  // A 3-D box has z before its sides, and its height before its angle.
  const bool is_solid = p.boxes.shape[2] == 7;
  const auto column = [&](u32 k) { return k + (is_solid ? k / 2 : 0); };
  if (image.calls == kRotatedF64 || image.kind() == kUpright64) {
    const auto side = [&](u32 k) { return p.boxes.get<double>(image.index, i, column(k)); };
    const Upright<double> box = {side(0), side(1), side(2), side(3)};
    if (image.calls == kRotatedF64) {
      return file_turned(image, rank, box, side(4), p.scratch.turned_f64[image.slot(rank)]);
    }
    const auto corners = p.scratch.wide_boxes[image.slot(rank)].upright = corners_of(box, is_solid);
    image.core(rank) = corners.core(p.rule);
    return is_finite(corners);
  }

  const auto field = [&](u32 k) { return p.boxes.get_real<float>(image.index, i, column(k)); };
  const bool packed = !is_solid && p.boxes.dtype == kF32 && p.boxes.strides[2] == sizeof(float) &&
                      reinterpret_cast<uintptr_t>(first) % sizeof(Upright<float>) == 0;
  const Upright<float> box = packed ? load_element<Upright<float>, kAligned>(first)
                                    : Upright<float>{field(0), field(1), field(2), field(3)};
  if (image.kind() == kUpright32) {
    const auto corners = p.scratch.boxes[image.slot(rank)] = corners_of(box, is_solid);
    image.core(rank) = corners.core(p.rule);
    return is_finite(corners);
  }
  return file_turned(image, rank, box, field(4), p.scratch.wide_boxes[image.slot(rank)].turned);
}

// Returns how many boxes have a rank. Ends with a barrier.
DEVICE u32 rank_boxes(Grid& grid, const Image& image, SortShared& shared) {
  const NmsParams& p = image.p;
  const NmsScratch& s = p.scratch;
  const bool filters = s.candidates.length != 0, wide = !image.is_plain() && p.scores.dtype == kF64;
  const u32 count = filters ? list_candidates(grid, image, length_of(image)) : length_of(image);
  const auto index_of = [&](u32 item) {
    return filters ? s.candidates.copy(image.team)[item] : item;
  };
  const auto key = [&](u32 item, u32 word) {
    if (image.is_plain()) return score_key(p.scores.get<float, kAligned>(0, index_of(item)));
    if (!wide) return score_key(p.scores.get_real<float>(image.index, index_of(item)));
    return low_of(score_key(p.scores.get<double>(image.index, index_of(item))) >> 32 * word);
  };
  const auto file = [&](u32 rank, u32 item, u32 own_key) {
    const u32 i = index_of(item);
    const i64 group = p.groups.get_integer(image.index, i);
    if (!file_box(image, rank, i) || own_key == score_key(NAN)) warn(p.warnings, kNotFinite);
    if (p.groups.present()) s.groups[image.slot(rank)] = group;
    image.original(rank) = i;
    image.fate(rank) = kUndecided;
  };
  sort(grid, s.sort.copy(image.team), shared, count, wide ? 64 : 32, key, file);

  if (grid.block() == 0 && thread_id() < -count % kFatesAtOnce)
    image.fate(count + thread_id()) = kDropped;
  if (grid.is_first_thread()) image.filtered() = 0;
  grid.for_each(u32(s.chosen.length), [&](u32 i) { s.chosen.copy(image.team)[i] = false; });
  grid.sync();
  return count;
}
