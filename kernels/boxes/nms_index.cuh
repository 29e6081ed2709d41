// Finds the boxes of an image that are near a given one: through the spatial hash, or where that
// would be slow, through the tree.
#pragma once

#include "boxes/nms_state.cuh"

static_assert(kCurveWords * sizeof(u64) <= sizeof(Blockers));

class NearBoxes {
 public:
  DEVICE explicit NearBoxes(const Image& image)
      : image_(image), hash_(image.p.scratch.index, image.team, image.p.rule) {}

  DEVICE u32 entries() const { return hash_.entries(); }
  DEVICE Core& core(u32 entry) const { return hash_.core(entry); }
  DEVICE u32& rank(u32 entry) const { return hash_.rank(entry); }

  // Files the ranks from `first` on for which core_of(rank) exists, which at `most` do. Ends with a
  // barrier.
  template <typename CoreOf>
  DEVICE void build(Grid& grid, SortShared& shared, u32 first, u32 most, CoreOf core_of) {
    has_tree_ = may_have_tree() && needs_tree(grid, first, core_of);
    if (has_tree_) return build_tree(grid, shared, first, core_of);
    hash_.build(grid, first, image_.size, most, core_of,
                [&](u32 rank) { return image_.tag(rank); });
  }

  // As `BoxIndex::search`, for the box of this rank and core.
  template <typename Visit>
  DEVICE bool search(u32 own, const Core& own_core, u32 part, u32 parts, Visit visit) const {
    if (!image_.has_tree_code() || !has_tree_)
      return hash_.search(own_core, image_.tag(own), part, parts, visit);
    const BoxBounds bounds = bounds_of(own);
    const float ratio = window::is_thin(own_core) ? 0.f : image_.p.rule.least_ratio;
    return entries() == 0 ||
           image_.p.scratch.tree.walk_in_order(
               {0, entries()},
               [&](const BoxBounds& node) { return bounds.can_pair_with(node, ratio); },
               [&](u32 entry, bool exists) {
                 return entry / kLanes % parts == part &&
                        visit(exists && own_core.overlaps(core(entry)) ? rank(entry) : kNone);
               },
               image_.team);
  }

 private:
  DEVICE bool may_have_tree() const {
    return image_.has_tree_code() && image_.p.scratch.tree.nodes.length != 0;
  }

  // A rotated box in f32, or an upright one's core.
  DEVICE Rotated<float> rectangle(u32 rank) const {
    const NmsScratch& s = image_.p.scratch;
    const auto narrowed = [](const auto& box) -> Rotated<float> {
      // No sum of bounds can overflow, and a box beyond that is near every other.
      if (fabs(box.x) + fabs(box.y) + box.half_w + box.half_h > 0x1p100f)
        return {0, 0, 0x1p110f, 0x1p110f, 1, 0};
      return {float(box.x),      float(box.y),   float(box.half_w),
              float(box.half_h), float(box.cos), float(box.sin)};
    };
    if (image_.calls == kRotatedF64) return narrowed(s.turned_f64[image_.slot(rank)].box);
    if (image_.kind() == kRotated32) return narrowed(s.wide_boxes[image_.slot(rank)].turned.box);
    const Core own = image_.core(rank);
    return {own.x, own.y, own.half_w, own.half_h, 1, 0};
  }

  DEVICE BoxBounds bounds_of(u32 rank) const {
    return BoxBounds::of(rectangle(rank), image_.core(rank), image_.tag(rank));
  }

  template <typename CoreOf>
  DEVICE bool needs_tree(Grid& grid, u32 first, CoreOf core_of) const {
    // No set of cores has these octaves.
    constexpr u32 kAslant = kNone;
    u32 octaves = 0;
    grid.for_each(image_.size - first, [&](u32 i) {
      const Core own = core_of(first + i);
      if (!own.exists()) return;
      octaves =
          __vmaxu4(octaves, lies_aslant(rectangle(first + i)) ? kAslant : window::octaves_of(own));
    });
    octaves = grid.reduce(octaves, MaxOfEachByte{});
    const u32 widest =
        max((octaves & 255) + (octaves >> 16 & 255), (octaves >> 8 & 255) + (octaves >> 24));
    const bool pairs_unlike_sizes = image_.p.rule.least_ratio < 2.f / (1 << kMostHashedOctaves);
    return octaves == kAslant || (pairs_unlike_sizes && widest > 255 + kMostHashedOctaves);
  }

  template <typename CoreOf>
  DEVICE void build_tree(Grid& grid, SortShared& shared, u32 first, CoreOf core_of) {
    const NmsScratch& s = image_.p.scratch;
    // The blockers are listed only later.
    const Curve curve(
        {reinterpret_cast<u64*>(&s.blockers[image_.slot(0)]), u64{kCurveWords} * image_.size});
    const u32 count = grid.scan(
        image_.size - first, [&](u32 i) -> u32 { return core_of(first + i).exists(); },
        [&](u32 i, u32 before, u32 exists) {
          if (!exists) return;
          const u32 own = curve.item(before) = first + i;
          curve.item_class(before) =
              u64{image_.tag(own)} << kClassBits | class_of(rectangle(own), image_.core(own));
        });
    grid.sync();
    curve.order_classes(grid, s.sort.copy(image_.team), shared, count,
                        kClassBits + (image_.p.groups.present() ? 32 : 0), [&](u32 own) {
                          return TreePoint{image_.core(own).x, image_.core(own).y, 0.f, own};
                        });
    s.tree.build(
        grid, count,
        [&](u32 entry) {
          const u32 own = rank(entry) = curve.sorted_item(entry);
          core(entry) = image_.core(own);
          return bounds_of(own);
        },
        image_.team);
    hash_.set_entries(count);
    grid.sync();
  }

  const Image& image_;
  BoxIndex hash_;  // The tree keeps its entries there too.
  bool has_tree_ = false;
};
