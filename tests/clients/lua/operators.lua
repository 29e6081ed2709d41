-- Every operator, against answers worked out by hand. `new(values, dtype)` makes the tensors.

local check = require("check")
local inbounds = require("inbounds")

local equal, fails = check.equal, check.fails
local tests = { sparse = require("sparse") }

function tests.suppression(new)
  local corners = { { 0, 0, 10, 10 }, { 0, 0, 10, 8 }, { 20, 20, 30, 30 } }
  local boxes, scores = new(corners), new({ 0.8, 0.9, 0.7 })
  equal(inbounds.nms(boxes, scores, 0.5), { 2, 3 })
  equal(inbounds.nms(boxes, scores, 0.5, { groups = new({ 1, 2, 1 }, "i64"), order = "index" }), { 1, 2, 3 })
  equal(inbounds.nms(boxes, scores, 0.5, { groups = { 1, 2, 1 }, limit = 2 }), { 2, 1 })
  equal(inbounds.nms(boxes, scores, 0.81, { offset = 1 }), { 2, 3 })
  equal(inbounds.nms(boxes, scores, 0.5, { score_threshold = 1 }), {})

  local keep, counts = inbounds.nms_batch(new({ corners, corners }), { { 8, 9, 7 }, { 1, 2, 3 } }, 0.5, {
    lengths = { 3, 1 },
  })
  equal(keep, { { 2, 3, 0 }, { 1, 0, 0 } })
  equal(counts, { 2, 1 })

  local picked, decayed = inbounds.soft_nms(boxes, scores)
  equal(picked, { 2, 3, 1 })
  equal(decayed, { 0.9, 0.7, 0.16 })

  local crossed = new({ { 0, 0, 4, 2, 0 }, { 0, 0, 4, 2, math.pi / 2 } })
  equal(inbounds.nms_rotated(crossed, { 1, 2 }, 0.3), { 2 })
  equal(inbounds.box_iou_rotated(crossed, crossed), { { 1, 1 / 3 }, { 1 / 3, 1 } })
  equal(inbounds.box_iou(boxes, { corners[2] }), { { 0.8 }, { 1 }, { 0 } })
  local others = { corners[2], corners[1], corners[1] }
  equal(inbounds.box_iou(boxes, others, { mode = "iof", aligned = true }), { 0.8, 1, 0 })
end

function tests.training(new)
  local maps, box = new({ { { { 0, 0 }, { 0, 0 } } }, { { { 1, 2 }, { 3, 6 } } } }), new({ { 2, 0, 0, 1, 1 } })
  local bins = inbounds.roi_align(maps, box, 1, { sampling_ratio = 1 })
  equal(bins, { { { { 3 } } } })
  equal(box, { { 2, 0, 0, 1, 1 } })
  equal(inbounds.roi_align(maps, box, { 1, 1 }, { aligned = true }), { { { { 1 } } } })
  local gradient = inbounds.roi_align_backward(bins, box, { 2, 1, 2, 2 }, { sampling_ratio = 1 })
  equal(gradient, { { { { 0, 0 }, { 0, 0 } } }, { { { 0.75, 0.75 }, { 0.75, 0.75 } } } })

  local logits, ln2 = new({ { 0, 0 } }), math.log(2)
  equal(inbounds.sigmoid_focal_loss(logits, { 2 }), { { 0.75 * ln2 / 4, 0.25 * ln2 / 4 } })
  equal(inbounds.sigmoid_focal_loss(logits, { 2 }, { gamma = 0, weight = { 1, 4 } }), { { 3 * ln2, ln2 } })
  equal(inbounds.sigmoid_focal_loss_backward(logits, { 1 }, { { 2, 2 } }, { gamma = 0 }), { { -0.25, 0.75 } })
end

function tests.deformable_convolution(new)
  local input, offsets, weight = new({ { { { 2, 6 } } } }), { { { { 0, 0 } }, { { 0.5, 0.5 } } } }, { { { { 2 } } } }
  equal(inbounds.deform_conv(input, offsets, weight, { bias = { 1 }, stride = 1 }), { { { { 9, 7 } } } })
  equal((inbounds.deform_conv_backward(input, offsets, weight, { { { { 1, 1 } } } })), { { { { 1, 2 } } } })
  equal(inbounds.carafe(input, { { { { 3, 2 } } } }, 1), { { { { 6, 12 } } } })
end

function tests.pointnet(new)
  local points = new({ { { 0, 0, 0 }, { 1, 0, 0 }, { 3, 0, 0 } } })
  equal(inbounds.furthest_points(points, 4), { { 1, 3, 2, 0 } })
  local indices = inbounds.query_points(points, { { { 2.5, 0, 0 } } }, 3, { radius = 2 })
  equal(indices, { { { 3, 2, 0 } } })
  local features = new({ { { 5, 6, 7 } } })
  equal(inbounds.weighted_gather(features, indices, { weights = { { { 2, 1, 9 } } } }), { { { 20 } } })
  equal(inbounds.weighted_gather_backward(new({ { { 4 } } }), indices, 3), { { { 0, 4, 4 } } })
  equal(inbounds.weighted_gather_backward_weights(features, indices, { { { 2 } } }), { { { 14, 12, 0 } } })
  local cells, table = { { 1, 1, 1, 2 } }, { { { { 3, 0, 2 } } } }
  local line = new({ { 0, 0, 0 }, { 1, 0, 0 }, { 3, 0, 0 } })
  equal(inbounds.query_voxels(line, { { 2, 0, 0 } }, cells, table, 3, 1, 1), { { 3, 2, 0 } })
end

function tests.boxes_3d(new)
  local points, boxes = new({ { { 0, 0, 0 }, { 1, 0, 0 }, { 3, 0, 0 } } }), { { { 2.5, 0, 0, 4, 1, 1, 0 } } }
  equal((inbounds.points_in_boxes(points, boxes)), { { 0, 1, 1 } })
  equal((inbounds.list_points_in_boxes(points, boxes, 3, { repeats = true })), { { { { 2, 3, 2 } } } })
  local out, tallies = inbounds.pool_points_in_boxes(points, boxes, { { { 9 }, { 2 }, { 4 } } }, 1, "mean")
  equal(out, { { { { 3 } } } })
  equal(inbounds.pool_points_in_boxes_backward(points, boxes, out, tallies, 1, "mean"), { { { 0 }, { 1.5 }, { 1.5 } } })
  local cubes = new({ { 0, 0, 0, 2, 2, 2, 0 }, { 0, 0, 1, 2, 2, 2, 0 } })
  equal(inbounds.box_iou_3d(cubes, cubes, { mode = "iof" }), { { 1, 0.5 }, { 0.5, 1 } })
  equal(inbounds.nms_bev(cubes, { 1, 2 }, 0.9), { 2 })
  local crossed = new({ { 0, 0, 0, 4, 1, 1, 0 }, { 0, 0, 0, 4, 1, 1, 1.5 } })
  equal(inbounds.nms_bev(crossed, { 1, 2 }, 0.5), { 2, 1 })
  equal(inbounds.nms_bev(crossed, { 1, 2 }, 0.5, { rotated = false }), { 2 })
  local raised = { { 0, 0, 0.5, 2, 2, 2, 0 } }
  local of_a = inbounds.box_iou_3d_backward(cubes, raised, { { 1 }, { 0 } }, { undivided = true })
  equal(of_a, { { 0, 0, 4, 1.5, 1.5, 2, 0 }, { 0, 0, 0, 0, 0, 0, 0 } })
end

function tests.roi_pool(new)
  local input, boxes = new({ { { { 2, 6 } }, { { 9, 1 } } } }), { { 1, 0, 0, 1, 0 } }
  local out, argmax = inbounds.roi_pool(input, boxes, 1, 1, { with_argmax = true })
  equal(out, { { { { 6 } }, { { 9 } } } })
  equal(inbounds.roi_pool_backward(out, boxes, { 1, 2, 1, 2 }, { argmax = argmax }), { { { { 0, 6 } }, { { 9, 0 } } } })
  equal((inbounds.roi_pool(input, boxes, 1, 2, { groups = { 1, 2 } })), { { { { 2, 1 } } } })
  equal(inbounds.nms_match(new({ { 0, 0, 2, 2 }, { 0, 0, 2, 3 }, { 5, 5, 6, 6 } }), { 1, 2, 3 }, 0.5), { 2, 2, 3 })
end

function tests.pyramid(new)
  local maps, boxes = { new({ { { { 3 } } } }), new({ { { { 5 } } } }) }, { { 1, 0, 0, 1, 1 }, { 1, 0, 0, 2, 2 } }
  local out, levels = inbounds.roi_align_pyramid(maps, boxes, 1, { 1, 0.5 }, { least_areas = { 0, 4 } })
  equal(out, { { { { 3 } } }, { { { 5 } } } })
  equal(levels, { 1, 2 })
  local gradient = inbounds.roi_align_level_backward(out, boxes, levels, 2, { 1, 1, 1, 1 }, { spatial_scale = 0.5 })
  equal(gradient, { { { { 5 } } } })
  out = inbounds.roi_align_pyramid(maps, boxes, 1, { 0.5, 0.5 }, { levels = { 2, 0 } })
  equal(out, { { { { 5 } } }, { { { 0 } } } })
end

function tests.attention(new)
  -- The second pixel starts a level of two, and the sample lies halfway between them.
  local values, levels = new({ { { { 9 } }, { { 2 } }, { { 6 } } } }), { { 1, 2 } }
  local locations, weights = { { { { { { 0.5, 0.5 } } } } } }, { { { { { 3 } } } } }
  equal(inbounds.deform_attention(values, levels, { 2 }, locations, weights), { { { { 12 } } } })
  local of_values, _, of_weights =
    inbounds.deform_attention_backward(values, levels, { 2 }, locations, weights, { { { { 1 } } } })
  equal(of_values, { { { { 0 } }, { { 1.5 } }, { { 1.5 } } } })
  equal(of_weights, { { { { { 4 } } } } })
end

function tests.voxels(new)
  local points = new({ { 1.5, 0, 0 }, { 0.5, 0, 0 }, { 1.25, 0, 0 }, { 7, 0, 0 } })
  local size, range = { 1, 1, 1 }, { 0, 0, 0, 2, 1, 1 }
  local coords = inbounds.voxel_coords(points, size, range)
  equal(coords, { { 1, 1, 2 }, { 1, 1, 1 }, { 1, 1, 2 }, { 0, 0, 0 } })

  local voxels, cells, counts = inbounds.voxelize(points, size, range, 2, 9)
  equal(voxels, { { { 1.5, 0, 0 }, { 1.25, 0, 0 } }, { { 0.5, 0, 0 }, { 0, 0, 0 } } })
  equal(cells, { { 1, 1, 2 }, { 1, 1, 1 } })
  equal(counts, { 2, 1 })
  local options = { features = "mean", lengths = { 0, 4 }, return_map = true }
  local all = { inbounds.voxelize(points, size, range, 2, 9, options) }
  equal(all[1], { { 1.375, 0, 0 }, { 0.5, 0, 0 } })
  equal(all[2], { { 2, 1, 1, 2 }, { 2, 1, 1, 1 } })
  equal(all[4], { 1, 2, 1, 0 })

  local x = points:narrow(2, 1, 1)
  local means, places, map, sizes = inbounds.scatter(x, coords, "mean")
  equal(means, { { 0.5 }, { 1.375 } })
  equal(places, { { 1, 1, 1 }, { 1, 1, 2 } })
  equal(map, { 2, 1, 2, 0 })
  local shares = inbounds.scatter_backward(new({ { 2 }, { 6 } }), map, "mean", { counts = sizes })
  equal(shares, { { 3 }, { 2 }, { 3 }, { 0 } })

  local groups = inbounds.group_points(coords)
  equal(groups.members, { 2, 1, 3 })
  equal(groups.offsets, { 1, 2, 4 })
  equal(inbounds.segment_reduce(x, groups.offsets, "sum", { members = groups.members }), { { 0.5 }, { 2.75 } })
  local least, winners = inbounds.segment_select(x, { 1, 3, 3, 5 }, "min")
  equal(least, { { 0.5 }, { math.huge }, { 1.25 } })
  equal(winners, { { 2 }, { 0 }, { 3 } })
  local upstream = new({ { 4 }, { 5 }, { 6 } })
  local gradient = inbounds.segment_reduce_backward(upstream, { 1, 3, 3, 5 }, "min", 4, { winners = winners })
  equal(gradient, { { 0 }, { 4 }, { 6 }, { 0 } })
end

function tests.clusters(new)
  local xyz = new({ { 0, 0, 0 }, { 9, 0, 0 }, { 0.5, 0, 0 } })
  local spans, neighbors = inbounds.neighbors(xyz, 1)
  equal(spans, { { 1, 2 }, { 3, 1 }, { 4, 2 } })
  equal(neighbors, { 1, 3, 2, 1, 3 })
  local members, offsets = inbounds.cluster(xyz, 1)
  equal(members, { 1, 3, 2 })
  equal(offsets, { 1, 3, 4 })
  equal(inbounds.cluster(xyz, 1, { labels = { 1, 1, 2 } }), { 1, 2, 3 })
  equal(inbounds.cluster_lists(spans, neighbors, { min_size = 2 }), { 1, 3 })

  local labels, sizes, radii = new({ 2, 2, 2 }, "i64"), { 900, 5 }, { 0, 20 }
  equal(select(2, inbounds.aggregate(xyz, labels, 1, sizes, radii)), { 1, 2, 5 })
  equal(select(2, inbounds.aggregate(xyz, labels, 1, sizes, radii, { set_aggregation = false })), { 1, 2, 4 })
  equal(select(2, inbounds.aggregate_lists(xyz, labels, spans, neighbors, sizes, radii, { disjoint = true })), { 1, 4 })
end

function tests.doubles_keep_their_precision(new)
  local far = new({ { 448251, 5411932.26, 4.5, 1.8, 0 }, { 448251, 5411932.74, 4.5, 1.8, 0 } }, "f64")
  equal(inbounds.box_iou_rotated(far:narrow(1, 1, 1), far), { { 1, 1.32 / 2.28 } })
  equal(inbounds.nms_rotated(far, { 2, 1 }, 0.7), { 1, 2 })
  equal(inbounds.nms(new({ { 0, 0, 20, 1 }, { 0, 0, 7, 1 } }, "f64"), { 2, 1 }, 0.35), { 1, 2 })
  local points = new({ { 0, 5411900.2, 0 }, { 0, 5411900.3, 0 } }, "f64")
  local range = { 0, 5411900.125, 0, 1, 5411902.125, 1 }
  equal(inbounds.voxel_coords(points, { 1, 0.125, 1 }, range), { { 1, 1, 1 }, { 1, 2, 1 } })
  local steep = new({ { { { 0, 2 ^ 40 } } } }, "f64")
  local options = { sampling_ratio = 1, aligned = true }
  equal(inbounds.roi_align(steep, { { 1, 0.5 + 2 ^ -40, 0, 0.5 + 2 ^ -40, 1 } }, 1, options), { { { { 1 } } } })
end

-- On a device, the error may come from a later call, such as the one that reads the result.
function tests.values_out_of_range(new)
  local function refused(part, operator, ...)
    fails(part, function(...)
      return inbounds.tensor(inbounds[operator](...)):totable()
    end, ...)
  end
  local ones, xyz = new({ { 1 }, { 1 }, { 1 } }), new({ { 0, 0, 0 }, { 9, 0, 0 } })
  refused("segment_reduce: offsets", "segment_reduce", ones, { 1, 3, 2, 4 }, "sum")
  refused("segment_reduce: members", "segment_reduce", ones, { 1, 3 }, "mean", { members = { 1, 0 } })
  local map, logits = new({ { { { 5 } } } }), new({ { 0, 0 } })
  refused("roi_align: boxes", "roi_align", map, { { 2, 0, 0, 1, 1 } }, 1)
  equal(inbounds.roi_align(map, { { 0, 0, 0, 1, 1 } }, 1), { { { { 0 } } } })
  refused("sigmoid_focal_loss: targets", "sigmoid_focal_loss", logits, { 255 })
  equal(inbounds.sigmoid_focal_loss(logits, { 255 }, { ignore_index = 255 }), { { 0, 0 } })
  refused("aggregate: labels", "aggregate", xyz, { 1, 2 }, 1, { 1 }, { 1 })
  equal(inbounds.aggregate(xyz, { 0, 1 }, 1, { 1 }, { 1 }), { 2 })
  equal(inbounds.aggregate(xyz, { 1, 2 }, 1, { 1 }, { 1 }, { ignore_index = 2 }), { 1 })
  local size, range = { 1, 1, 1 }, { 0, 0, 0, 10, 1, 1 }
  refused("voxelize: lengths", "voxelize", xyz, size, range, 1, 9, { lengths = { 1 } })
  equal(inbounds.voxelize(xyz, size, range, 1, 9, { lengths = { 1 }, padded = true }), { { { 0, 0, 0 } } })
end

-- Torch7 saves a tensor's whole storage.
function tests.a_storage_holds_only_its_result(new)
  local view_of = require("inbounds.tensor").view
  local boxes, xyz = new({ { 0, 0, 1, 1 } }):expand(50, 4), new({ { 0, 0, 0 } }):expand(50, 3)
  local scores, cells = new({ 1 }):expand(50), new({ { 1 } }, "i64"):expand(50, 1)
  for _, results in ipairs({
    { inbounds.nms(boxes, scores, 0.5) },
    { inbounds.soft_nms(boxes, scores) },
    { inbounds.voxelize(xyz, { 1, 1, 1 }, { 0, 0, 0, 1, 1, 1 }, 2, 99, { features = "both" }) },
    { inbounds.scatter(xyz, cells, "sum") },
    { inbounds.neighbors(xyz, 1, { max_neighbors = 2 }) },
    { inbounds.cluster(xyz, 1) },
  }) do
    for _, result in ipairs(results) do
      equal(view_of("result", result).storage_bytes, view_of("result", result):bytes())
    end
  end
end

function tests.images(new)
  local row = new({ { 0, 10, 20, 30 } })
  equal(inbounds.resize(row, { 1, 2 }), { { 5, 25 } })
  equal(inbounds.resize(row, { 1, 2 }, { convention = "pillow" }), { { 7.142857, 22.857143 } })
  equal(inbounds.resize(new({ { 0, 10, 20, 31 } }, "u8"), { 1, 2 }, { interpolation = "area" }), { { 5, 26 } })
  equal(inbounds.pyr_down(row), { { 7.5, 18.75 } })
  equal(inbounds.pyr_up(new({ { 8 } })), { { 8, 8 }, { 8, 8 } })

  local canvas = new({ { 1, 1, 1 }, { 1, 1, 1 } })
  local region = canvas:narrow(1, 2, 1):narrow(2, 2, 2)
  check.that(rawequal(inbounds.resize(row, { 1, 2 }, { out = region }), region))
  equal(canvas, { { 1, 1, 1 }, { 1, 5, 25 } })

  local options = { fit = "corner", fill = 9, mean = { 1 }, std = 2 }
  local batch, placements = inbounds.letterbox({ row, region }, { 2, 2 }, options)
  equal(batch, { { { { 2, 12 }, { 4, 4 } } }, { { { 2, 12 }, { 4, 4 } } } })
  equal(placements, { { 0.5, 1, 0, 0 }, { 1, 1, 0, 0 } })
end

function tests.warps(new)
  local row, shift = new({ { 0, 10, 20, 30 } }), { { 1, 0, 1 }, { 0, 1, 0 } }
  equal(inbounds.warp_affine(row, shift, { 1, 3 }, { fill = 7 }), { { 7, 0, 10 } })
  equal(inbounds.warp_affine(row, new(shift), { 1, 4 }, { inverse = true, border = "wrap" }), { { 10, 20, 30, 0 } })
  equal(inbounds.warp_perspective(row, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 2 } }, { 1, 2 }), { { 0, 20 } })
  equal(inbounds.rotate(row, 180, { 1, 4 }, { shift = { 3, 0 } }), { { 30, 20, 10, 0 } })

  local pair = new({ { { { 1, 2, 3, 4, 5 } } }, { { { 1, 2, 3, 4, 5 } } } })
  local matrices = { shift, { { 1, 0, 0 }, { 0, 1, 0 } } }
  local warped = inbounds.warp_affine(pair, matrices, { 1, 1 }, { fill = { 9, 8, 7, 6, 0 } })
  equal(warped, { { { { 9, 8, 7, 6, 0 } } }, { { { 1, 2, 3, 4, 5 } } } })

  local x, y = inbounds.warp_affine_maps(shift, { 1, 3 }, { like = row })
  equal(x, { { -1, 0, 1 } })
  equal(inbounds.remap(row, x, y, { border = "reflect_101" }), { { 10, 0, 10 } })
  equal(inbounds.warp_perspective_maps({ { 2, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }, { 1, 2 }), { { 0, 0.5 } })
end

function tests.layouts(new)
  local function plane(k)
    local row = { k, k + 2, k + 4, k + 6, k + 8, k + 10 }
    return { row, row, row, row, row }
  end
  local image, batch = new({ plane(0), plane(20) }), new({ { plane(0), plane(20) }, { plane(40), plane(60) } })
  local chw, halves = { layout = "chw" }, { { { 1, 5, 9 } }, { { 21, 25, 29 } } }
  equal(inbounds.resize(image, { 1, 3 }, chw), halves)
  equal(inbounds.resize(batch, { 1, 3 }, chw), { halves, { { { 41, 45, 49 } }, { { 61, 65, 69 } } } })
  equal(inbounds.resize(image:permute(2, 3, 1), { 1, 3 }, { layout = "hwc" }), { { { 1, 21 }, { 5, 25 }, { 9, 29 } } })
  equal(inbounds.resize(new(plane(0)), { 1, 3 }, chw), halves[1])
  equal(inbounds.letterbox({ image, image }, { 1, 3 }, { layout = "chw", fit = "stretch" }), { halves, halves })
  equal(inbounds.letterbox(new({ { { 1, 2 } } }), { 1, 1 }, { layout = "hwc" }), { { { { 1, 2 } } } })
  local rows = new({ { { 0, 10, 20, 30 } }, { { 8, 8, 8, 8 } } })
  equal(inbounds.pyr_down(rows, chw), { { { 7.5, 18.75 } }, { { 8, 8 } } })
  equal(inbounds.pyr_up(new({ { { 1 } }, { { 2 } } }), chw), { { { 1, 1 }, { 1, 1 } }, { { 2, 2 }, { 2, 2 } } })

  local shift, filled = { { 1, 0, 1 }, { 0, 1, 0 } }, { layout = "chw", fill = { 7, 8 } }
  equal(inbounds.warp_affine(image, shift, { 1, 3 }, filled), { { { 7, 0, 2 } }, { { 8, 20, 22 } } })
  equal(inbounds.remap(image, { { -1, 5 } }, { { 0, 4 } }, filled), { { { 7, 10 } }, { { 8, 30 } } })
  equal(inbounds.rotate(image, 180, { 1, 2 }, { layout = "chw", shift = { 5, 0 } }), { { { 10, 8 } }, { { 30, 28 } } })

  local out = new({ { { 0, 0, 0 } }, { { 0, 0, 0 } } })
  check.that(rawequal(inbounds.resize(image, { 1, 3 }, { layout = "chw", out = out }), out))
  equal(out, halves)

  local hint = 'looks channels-first; pass layout = "chw"'
  fails(hint, inbounds.resize, image, { 1, 3 })
  fails(hint, inbounds.pyr_down, batch)
  fails(hint, inbounds.letterbox, { new(plane(0)), image }, { 1, 3 })
  fails(hint, inbounds.warp_affine, image, shift, { 1, 3 })
  fails('"chw", "hwc"', inbounds.resize, image, { 1, 3 }, { layout = "nchw" })
  equal(inbounds.resize(image, { 1, 1 }, { layout = "hwc" }), { { { 10, 12, 14, 16, 18, 20 } } })
end

function tests.labels(new)
  local big, shift = 2 ^ 24 + 1, { { 1, 0, 1 }, { 0, 1, 0 } }
  for _, dtype in ipairs({ "i32", "i64", "f64" }) do
    local row, filled = new({ { big, 1, -big, 2 } }, dtype), { interpolation = "nearest", fill = big + 2 }
    equal(inbounds.resize(row, { 1, 2 }, { interpolation = "nearest" }), { { big, -big } })
    equal(inbounds.warp_affine(row, shift, { 1, 2 }, filled), { { big + 2, big } })
    equal(inbounds.letterbox(row, { 2, 2 }, filled), { { { { big, -big }, { big + 2, big + 2 } } } })
    fails("only nearest", inbounds.warp_affine, row, shift, { 1, 2 })
  end

  local pixel = new({ { { 0, 0 } } }, "i64")
  local function border_of(image, fill)
    return inbounds.warp_affine(image, shift, { 1, 1 }, { interpolation = "nearest", fill = fill })
  end
  local exact = inbounds.tensor(border_of(pixel, { 9007199254740993LL, -1 })):cpu()
  check.that(exact:data()[0] == 9007199254740993LL and exact:data()[1] == -1)
  fails("holds exactly", border_of, pixel, 0.5)
  fails("beside an int64_t", border_of, pixel, { 1LL, 0.5 })
  fails("a table of 2 numbers", border_of, pixel, { 1 })
  fails("range of u8", border_of, new({ { 0 } }, "u8"), -1)
  fails("range of u8", border_of, new({ { { 0, 0, 0, 0, 0 } } }, "u8"), { 0, 0, 0, 0, 256 })
end

function tests.matrices_without_an_inverse(new)
  local shift, singular = { { 1, 0, 1 }, { 0, 1, 0 } }, { { 1, 2, 0 }, { 2, 4, 0 } }
  local batch = new({ { { { 1 } } }, { { { 2 } } } })
  fails("have an inverse", inbounds.warp_affine, batch, singular, { 1, 1 })
  fails("index 1 gives no points", inbounds.warp_affine, batch, { shift, singular }, { 1, 1 })
end

function tests.views(new)
  local wide = new({ { 9, 9, 9, 9, 9 }, { 9, 0, 10, 20, 30 }, { 9, 40, 50, 60, 70 } })
  local slice = wide:narrow(1, 2, 2):narrow(2, 2, 4)
  equal(inbounds.resize(slice, { 1, 2 }), { { 25, 45 } })
  equal(inbounds.resize(slice:transpose(1, 2), { 2, 1 }), { { 25 }, { 45 } })
  equal(inbounds.resize(new({ { { 1, 3 } }, { { 5, 7 } } }):permute(2, 3, 1), { 1, 1 }), { { { 2, 6 } } })
  equal(inbounds.nms(new({ { 0, 0, 1, 1 } }):expand(3, 4), slice:select(1, 1):narrow(1, 1, 3), 0.5), { 3 })
end

-- Torch7's has no axes at all.
function tests.empty_tensors(_, empty)
  equal(inbounds.nms(empty({ 0, 4 }), empty({ 0 }), 0.5), {})
  equal(inbounds.soft_nms(empty({ 0, 4 }), empty({ 0 })), {})
  equal(inbounds.box_iou(empty({ 0, 4 }), { { 0, 0, 1, 1 } }), {})
  equal(inbounds.voxelize(empty({ 0, 3 }), { 1, 1, 1 }, { 0, 0, 0, 1, 1, 1 }, 1, 1), {})
  equal(inbounds.scatter(empty({ 0, 2 }), {}, "max"), {})
  equal(select(2, inbounds.cluster(empty({ 0, 3 }), 1)), { 1 })
  equal(inbounds.neighbors(empty({ 0, 3 }), 1), {})
end

function tests.errors(new)
  local boxes, row = new({ { 0, 0, 1, 1 } }), new({ { 1, 2 } })
  fails("inbounds: scores has shape [2]; it must be [1]", inbounds.nms, boxes, { 1, 2 }, 0.5)
  fails("boxes is a nil; it must be a tensor", inbounds.nms, nil, { 1 }, 0.5)
  fails("it must have 2 axes", inbounds.nms, new({ 1 }), { 1 }, 0.5)
  fails("iou_threshold is nil", inbounds.nms, boxes, { 1 })
  fails('no option "group"', inbounds.nms, boxes, { 1 }, 0.5, { group = { 1 } })
  fails("limit is 1.5", inbounds.nms, boxes, { 1 }, 0.5, { limit = 1.5 })
  fails("lists of equal length", inbounds.box_iou, boxes, { { 0, 0, 1, 1 }, { 0 } })
  fails('"cubic", "lanczos"', inbounds.resize, row, { 1, 1 }, { interpolation = "bilinear" })
  fails("size[2] is -1", inbounds.resize, row, { 1, -1 })
  fails("antialias is 1", inbounds.resize, row, { 1, 1 }, { antialias = 1 })
  fails("out has shape [1, 4]", inbounds.resize, row, { 1, 1 }, { out = boxes })
  fails("groups holds 1.2", inbounds.nms, boxes, { 1 }, 0.5, { groups = { 1.2 } })
  fails("map_x is a number", inbounds.remap, row, 0, 0)
  fails("images[2] is a nil", inbounds.letterbox, { row, nil, row }, { 1, 1 })
  fails("overlaps", inbounds.resize, row, { 1, 2 }, { out = row })
  fails("dtype i64", inbounds.resize, new({ { 1 } }, "i64"), { 1, 1 })
  equal(row, { { 1, 2 } })
end

return function(new, empty)
  for _, test in pairs(tests) do
    test(new, empty)
  end
end
