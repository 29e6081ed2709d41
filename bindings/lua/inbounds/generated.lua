-- The operators, and the words for their options.
-- Generated from the operators' declarations by `make generate`. Do not edit.
-- luacheck: no max line length

local arguments = require("inbounds.arguments")
local Call = require("inbounds.call")
local dtypes = require("inbounds.dtypes")
local tensors = require("inbounds.tensor")

local generated = { operators = {}, modules_by_hand = { "inbounds.boxes", "inbounds.images", "inbounds.points", "inbounds.pyramid", "inbounds.warps" } }

generated.OVERLAP = { iou = 0, iof = 1 }
generated.LABELS = { zero_based = 0, one_based = 1 }
generated.NMS_FORMAT = { corners = 0, pixels = 1, clockwise = 2, counter_clockwise = 3, bev = 4, upright_bev = 5 }
generated.NMS_ORDER = { score = 0, index = 1 }
generated.NMS_ARITHMETIC = { fused = 0, unfused = 1, product = 2 }
generated.ROI_VARIANT = { unaligned = 0, half_pixel = 1, mmdet1 = 2 }
generated.DECAY = { linear = 0, gaussian = 1, naive = 2 }
generated.FIT = { centre = 0, corner = 1, stretch = 2 }
generated.INTERPOLATION = { nearest = 0, linear = 1, cubic = 2, area = 3, lanczos = 4, nearest_exact = 6 }
generated.CONVENTION = { opencv = 0, opencv_cuda = 1, pytorch = 2, pytorch_align_corners = 3, pillow = 4 }
generated.PYRAMID_DIRECTION = { down = 0, up = 1 }
generated.BORDER = { constant = 0, replicate = 1, reflect = 2, wrap = 3, reflect_101 = 4 }
generated.TRANSFORM = { affine = 0, perspective = 1 }
generated.JOINING = { join_and_list = 0, join_only = 1, never = 2 }
generated.PICK_RULE = { exact = 0, mmcv = 1, stacked = 2, pointnet2 = 3 }
generated.QUERY_ORDER = { index = 0, distance = 1, heap = 2 }
generated.REDUCE = { sum = 0, mean = 1, max = 2, min = 3 }
generated.ROI_BINS = { rounded = 0, rounded_open = 1, unrounded = 2, unaligned = 3, half_pixel = 4, rfcn = 5 }
generated.ROI_ROTATION = { upright = 0, counter_clockwise = 1, clockwise = 2 }
generated.ROI_MODE = { max = 0, mean = 1 }

function generated.operators.list_points_in_boxes(points, boxes, count, given)
  given = arguments.options(given, "grid repeats stands_on_z margin quirks")
  if given.grid == nil then given.grid = {1, 1, 1} end
  if given.repeats == nil then given.repeats = false end
  if given.stands_on_z == nil then given.stands_on_z = false end
  if given.margin == nil then given.margin = 0.0 end
  if given.quirks == nil then given.quirks = false end
  local options = arguments.struct("list_points_in_boxes", {})
  options.stands_on_z = arguments.flag("stands_on_z", given.stands_on_z)
  options.margin = arguments.real("margin", given.margin)
  options.quirks = arguments.flag("quirks", given.quirks)
  options.grid = arguments.lengths("grid", given.grid, 3, true)
  options.count = arguments.between("count", count, 0, 1073741824)
  options.repeats = arguments.flag("repeats", given.repeats)
  local call = Call.start("points", points, { 0, 0, 3 })
  points = call.first
  boxes = call:input("boxes", boxes, { 0, 0, 7 }, dtypes.f32)
  local B = points.shape[1]
  local T = boxes.shape[2]
  local indices = call:empty({ B, T, arguments.volume(options.grid), tonumber(options.count) }, dtypes.i32)
  local counts = call:empty({ B, T, arguments.volume(options.grid) }, dtypes.i32)
  call:run("list_points_in_boxes", points, boxes, options, indices, counts)
  return tensors.wrap(Call.copy(indices, 1)), tensors.wrap(counts)
end

function generated.operators.pool_points_in_boxes(points, boxes, features, grid, reduce, given)
  given = arguments.options(given, "max_points stands_on_z margin quirks with_winners")
  if given.stands_on_z == nil then given.stands_on_z = false end
  if given.margin == nil then given.margin = 0.0 end
  if given.quirks == nil then given.quirks = false end
  if given.with_winners == nil then given.with_winners = false end
  local options = arguments.struct("pool_points_in_boxes", {})
  options.stands_on_z = arguments.flag("stands_on_z", given.stands_on_z)
  options.margin = arguments.real("margin", given.margin)
  options.quirks = arguments.flag("quirks", given.quirks)
  options.grid = arguments.lengths("grid", grid, 3, true)
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  options.max_points = arguments.limit("max_points", given.max_points)
  local call = Call.start("points", points, { 0, Call.length_of(features, 2, 0), 3 })
  points = call.first
  boxes = call:input("boxes", boxes, { 0, 0, 7 }, dtypes.f32)
  features = call:input("features", features, { 0, points.shape[2], 0 })
  local B = points.shape[1]
  local T = boxes.shape[2]
  local C = features.shape[3]
  local out = call:empty({ B, T, arguments.volume(options.grid), C }, features.dtype)
  local tallies = call:empty({ B, T, arguments.volume(options.grid), 2 }, dtypes.i32)
  local winners = arguments.flag("with_winners", given.with_winners) == 1 and call:empty({ B, T, arguments.volume(options.grid), C }, dtypes.i32) or nil
  call:run("pool_points_in_boxes", points, boxes, features, options, out, tallies, winners)
  return tensors.wrap(out), tensors.wrap(tallies), winners and tensors.wrap(Call.copy(winners, 1))
end

function generated.operators.pool_points_in_boxes_backward(points, boxes, grad_out, tallies, grid, reduce, given)
  given = arguments.options(given, "stands_on_z margin quirks winners")
  if given.stands_on_z == nil then given.stands_on_z = false end
  if given.margin == nil then given.margin = 0.0 end
  if given.quirks == nil then given.quirks = false end
  local options = arguments.struct("pool_points_in_boxes_backward", {})
  options.stands_on_z = arguments.flag("stands_on_z", given.stands_on_z)
  options.margin = arguments.real("margin", given.margin)
  options.quirks = arguments.flag("quirks", given.quirks)
  options.grid = arguments.lengths("grid", grid, 3, true)
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  local call = Call.start("points", points, { 0, 0, 3 })
  points = call.first
  boxes = call:input("boxes", boxes, { 0, Call.length_of(grad_out, 2, 0), 7 }, dtypes.f32)
  grad_out = call:input("grad_out", grad_out, { 0, boxes.shape[2], arguments.volume(options.grid), 0 })
  tallies = call:input("tallies", tallies, { 0, boxes.shape[2], arguments.volume(options.grid), 2 }, dtypes.i32)
  local winners = Call.copy(call:optional("winners", given.winners, { 0, boxes.shape[2], arguments.volume(options.grid), grad_out.shape[4] }, dtypes.i32), -1)
  local B = points.shape[1]
  local N = points.shape[2]
  local C = grad_out.shape[4]
  local grad_features = call:empty({ B, N, C }, grad_out.dtype)
  call:run("pool_points_in_boxes_backward", points, boxes, grad_out, tallies, winners, options, grad_features)
  return tensors.wrap(grad_features)
end

function generated.operators.box_iou(a, b, given)
  given = arguments.options(given, "mode aligned offset")
  if given.mode == nil then given.mode = "iou" end
  if given.aligned == nil then given.aligned = false end
  if given.offset == nil then given.offset = 0 end
  local options = arguments.struct("box_iou", {})
  options.mode = arguments.choice("mode", given.mode, generated.OVERLAP)
  options.aligned = arguments.flag("aligned", given.aligned)
  options.offset = arguments.integer("offset", given.offset)
  local call = Call.start("a", a, { 0, 4 })
  a = call.first
  b = call:input("b", b, { (tonumber(options.aligned) == 1) and 0 or 0, 4 })
  local N = a.shape[1]
  local M = b.shape[1]
  local out = call:empty((tonumber(options.aligned) == 1) and { N } or { N, M }, (a.dtype == dtypes.f64 or b.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32)
  call:run("box_iou", a, b, options, out)
  return tensors.wrap(out)
end

function generated.operators.box_iou_rotated(a, b, given)
  given = arguments.options(given, "mode aligned counter_clockwise quirks")
  if given.mode == nil then given.mode = "iou" end
  if given.aligned == nil then given.aligned = false end
  if given.counter_clockwise == nil then given.counter_clockwise = false end
  if given.quirks == nil then given.quirks = false end
  local options = arguments.struct("box_iou_rotated", {})
  options.mode = arguments.choice("mode", given.mode, generated.OVERLAP)
  options.aligned = arguments.flag("aligned", given.aligned)
  options.counter_clockwise = arguments.flag("counter_clockwise", given.counter_clockwise)
  options.quirks = arguments.flag("quirks", given.quirks)
  local call = Call.start("a", a, { 0, 5 })
  a = call.first
  b = call:input("b", b, { (tonumber(options.aligned) == 1) and 0 or 0, 5 })
  local N = a.shape[1]
  local M = b.shape[1]
  local out = call:empty((tonumber(options.aligned) == 1) and { N } or { N, M }, (a.dtype == dtypes.f64 or b.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32)
  call:run("box_iou_rotated", a, b, options, out)
  return tensors.wrap(out)
end

function generated.operators.box_iou_3d(a, b, given)
  given = arguments.options(given, "mode aligned bev stands_on_z undivided quirks")
  if given.mode == nil then given.mode = "iou" end
  if given.aligned == nil then given.aligned = false end
  if given.bev == nil then given.bev = false end
  if given.stands_on_z == nil then given.stands_on_z = false end
  if given.undivided == nil then given.undivided = false end
  if given.quirks == nil then given.quirks = false end
  local options = arguments.struct("box_iou_3d", {})
  options.mode = arguments.choice("mode", given.mode, generated.OVERLAP)
  options.aligned = arguments.flag("aligned", given.aligned)
  options.bev = arguments.flag("bev", given.bev)
  options.stands_on_z = arguments.flag("stands_on_z", given.stands_on_z)
  options.undivided = arguments.flag("undivided", given.undivided)
  options.quirks = arguments.flag("quirks", given.quirks)
  local call = Call.start("a", a, { 0, 7 })
  a = call.first
  b = call:input("b", b, { (tonumber(options.aligned) == 1) and 0 or 0, 7 })
  local N = a.shape[1]
  local M = b.shape[1]
  local out = call:empty((tonumber(options.aligned) == 1) and { N } or { N, M }, (a.dtype == dtypes.f64 or b.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32)
  call:run("box_iou_3d", a, b, options, out)
  return tensors.wrap(out)
end

function generated.operators.box_iou_rotated_backward(a, b, grad_out, given)
  given = arguments.options(given, "mode aligned counter_clockwise quirks with_a with_b")
  if given.mode == nil then given.mode = "iou" end
  if given.aligned == nil then given.aligned = false end
  if given.counter_clockwise == nil then given.counter_clockwise = false end
  if given.quirks == nil then given.quirks = false end
  if given.with_a == nil then given.with_a = true end
  if given.with_b == nil then given.with_b = true end
  local options = arguments.struct("box_iou_rotated", {})
  options.mode = arguments.choice("mode", given.mode, generated.OVERLAP)
  options.aligned = arguments.flag("aligned", given.aligned)
  options.counter_clockwise = arguments.flag("counter_clockwise", given.counter_clockwise)
  options.quirks = arguments.flag("quirks", given.quirks)
  local call = Call.start("a", a, { 0, 5 })
  a = call.first
  b = call:input("b", b, { (tonumber(options.aligned) == 1) and 0 or 0, 5 })
  grad_out = call:input("grad_out", grad_out, (tonumber(options.aligned) == 1) and { a.shape[1] } or { a.shape[1], b.shape[1] }, (a.dtype == dtypes.f64 or b.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32)
  local N = a.shape[1]
  local M = b.shape[1]
  local grad_a = arguments.flag("with_a", given.with_a) == 1 and call:empty({ N, 5 }, a.dtype) or nil
  local grad_b = arguments.flag("with_b", given.with_b) == 1 and call:empty({ (tonumber(options.aligned) == 1) and N or M, 5 }, b.dtype) or nil
  call:run("box_iou_rotated_backward", a, b, grad_out, options, grad_a, grad_b)
  return grad_a and tensors.wrap(grad_a), grad_b and tensors.wrap(grad_b)
end

function generated.operators.box_iou_3d_backward(a, b, grad_out, given)
  given = arguments.options(given, "mode aligned bev stands_on_z undivided quirks with_a with_b")
  if given.mode == nil then given.mode = "iou" end
  if given.aligned == nil then given.aligned = false end
  if given.bev == nil then given.bev = false end
  if given.stands_on_z == nil then given.stands_on_z = false end
  if given.undivided == nil then given.undivided = false end
  if given.quirks == nil then given.quirks = false end
  if given.with_a == nil then given.with_a = true end
  if given.with_b == nil then given.with_b = true end
  local options = arguments.struct("box_iou_3d", {})
  options.mode = arguments.choice("mode", given.mode, generated.OVERLAP)
  options.aligned = arguments.flag("aligned", given.aligned)
  options.bev = arguments.flag("bev", given.bev)
  options.stands_on_z = arguments.flag("stands_on_z", given.stands_on_z)
  options.undivided = arguments.flag("undivided", given.undivided)
  options.quirks = arguments.flag("quirks", given.quirks)
  local call = Call.start("a", a, { 0, 7 })
  a = call.first
  b = call:input("b", b, { (tonumber(options.aligned) == 1) and 0 or 0, 7 })
  grad_out = call:input("grad_out", grad_out, (tonumber(options.aligned) == 1) and { a.shape[1] } or { a.shape[1], b.shape[1] }, (a.dtype == dtypes.f64 or b.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32)
  local N = a.shape[1]
  local M = b.shape[1]
  local grad_a = arguments.flag("with_a", given.with_a) == 1 and call:empty({ N, 7 }, a.dtype) or nil
  local grad_b = arguments.flag("with_b", given.with_b) == 1 and call:empty({ (tonumber(options.aligned) == 1) and N or M, 7 }, b.dtype) or nil
  call:run("box_iou_3d_backward", a, b, grad_out, options, grad_a, grad_b)
  return grad_a and tensors.wrap(grad_a), grad_b and tensors.wrap(grad_b)
end

function generated.operators.sigmoid_focal_loss(logits, targets, given)
  given = arguments.options(given, "gamma alpha weight labels ignore_index")
  if given.gamma == nil then given.gamma = 2.0 end
  if given.alpha == nil then given.alpha = 0.25 end
  if given.labels == nil then given.labels = "zero_based" end
  local options = arguments.struct("sigmoid_focal_loss", {})
  options.labels = arguments.choice("labels", given.labels, generated.LABELS)
  options.gamma = arguments.real("gamma", given.gamma)
  options.alpha = arguments.real("alpha", given.alpha)
  if given.ignore_index ~= nil then options.has_ignore_index = 1; options.ignore_index = arguments.between("ignore_index", given.ignore_index, -9223372036854775808, 2147483647) end
  local call = Call.start("logits", logits, { 0, 0 })
  logits = call.first
  targets = call:input("targets", targets, { 0 }, dtypes.i64)
  local weight = call:optional("weight", given.weight, { 0 })
  local N = logits.shape[1]
  local C = logits.shape[2]
  local loss = call:empty({ N, C }, logits.dtype)
  call:run("sigmoid_focal_loss", logits, targets, weight, options, loss)
  return tensors.wrap(loss)
end

function generated.operators.sigmoid_focal_loss_backward(logits, targets, grad_loss, given)
  given = arguments.options(given, "gamma alpha weight labels ignore_index")
  if given.gamma == nil then given.gamma = 2.0 end
  if given.alpha == nil then given.alpha = 0.25 end
  if given.labels == nil then given.labels = "zero_based" end
  local options = arguments.struct("sigmoid_focal_loss", {})
  options.labels = arguments.choice("labels", given.labels, generated.LABELS)
  options.gamma = arguments.real("gamma", given.gamma)
  options.alpha = arguments.real("alpha", given.alpha)
  if given.ignore_index ~= nil then options.has_ignore_index = 1; options.ignore_index = arguments.between("ignore_index", given.ignore_index, -9223372036854775808, 2147483647) end
  local call = Call.start("logits", logits, { 0, Call.length_of(grad_loss, 2, 0) })
  logits = call.first
  targets = call:input("targets", targets, { 0 }, dtypes.i64)
  local weight = call:optional("weight", given.weight, { 0 })
  grad_loss = call:input("grad_loss", grad_loss, { 0, logits.shape[2] }, logits.dtype)
  local N = logits.shape[1]
  local C = logits.shape[2]
  local grad_logits = call:empty({ N, C }, logits.dtype)
  call:run("sigmoid_focal_loss_backward", logits, targets, weight, grad_loss, options, grad_logits)
  return tensors.wrap(grad_logits)
end

function generated.operators.nms(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "format groups score_threshold limit order arithmetic")
  if given.format == nil then given.format = "corners" end
  if given.order == nil then given.order = "score" end
  if given.arithmetic == nil then given.arithmetic = "fused" end
  local options = arguments.struct("nms", {})
  options.iou_threshold_f64 = arguments.real("iou_threshold", iou_threshold)
  options.format = arguments.choice("format", given.format, generated.NMS_FORMAT)
  options.order = arguments.choice("order", given.order, generated.NMS_ORDER)
  options.limit = arguments.limit("limit", given.limit)
  if given.score_threshold ~= nil then options.has_score_threshold = 1; options.score_threshold = arguments.real("score_threshold", given.score_threshold) end
  options.arithmetic = arguments.choice("arithmetic", given.arithmetic, generated.NMS_ARITHMETIC)
  local call = Call.start("boxes", boxes, { 0, (tonumber(options.format) >= 4) and 7 or (tonumber(options.format) >= 2) and 5 or 4 })
  boxes = call.first
  scores = call:input("scores", scores, { 0 })
  local groups = call:optional("groups", given.groups, { 0 }, dtypes.i64)
  local capacity = Call.capacities("nms", 1, boxes, scores, groups, options)
  local keep = call:empty({ capacity }, dtypes.i64)
  local K = call:count("nms", 1, boxes, scores, groups, options, keep)
  return tensors.wrap(Call.copy(keep:narrow(1, 1, K), 1))
end

function generated.operators.nms_batch(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "format groups score_threshold limit order arithmetic lengths")
  if given.format == nil then given.format = "corners" end
  if given.order == nil then given.order = "score" end
  if given.arithmetic == nil then given.arithmetic = "fused" end
  local options = arguments.struct("nms", {})
  options.iou_threshold_f64 = arguments.real("iou_threshold", iou_threshold)
  options.format = arguments.choice("format", given.format, generated.NMS_FORMAT)
  options.order = arguments.choice("order", given.order, generated.NMS_ORDER)
  options.limit = arguments.limit("limit", given.limit)
  if given.score_threshold ~= nil then options.has_score_threshold = 1; options.score_threshold = arguments.real("score_threshold", given.score_threshold) end
  options.arithmetic = arguments.choice("arithmetic", given.arithmetic, generated.NMS_ARITHMETIC)
  local call = Call.start("boxes", boxes, { 0, Call.length_of(scores, 2, 0), (tonumber(options.format) >= 4) and 7 or (tonumber(options.format) >= 2) and 5 or 4 })
  boxes = call.first
  scores = call:input("scores", scores, { 0, boxes.shape[2] })
  local groups = call:optional("groups", given.groups, { 0, boxes.shape[2] }, dtypes.i64)
  local lengths = call:optional("lengths", given.lengths, { 0 }, dtypes.i64)
  local B = boxes.shape[1]
  local N = boxes.shape[2]
  local keep = call:empty({ B, (tonumber(options.limit) > 0) and math.min(N, tonumber(options.limit)) or N }, dtypes.i64)
  local counts = call:empty({ B }, dtypes.i64)
  call:run("nms_batch", boxes, scores, groups, lengths, options, keep, counts)
  return tensors.wrap(Call.copy(keep, 1)), tensors.wrap(counts)
end

function generated.operators.nms_match(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "format groups arithmetic")
  if given.format == nil then given.format = "corners" end
  if given.arithmetic == nil then given.arithmetic = "fused" end
  local options = arguments.struct("nms_match", {})
  options.format = arguments.choice("format", given.format, generated.NMS_FORMAT)
  options.iou_threshold = arguments.real("iou_threshold", iou_threshold)
  options.arithmetic = arguments.choice("arithmetic", given.arithmetic, generated.NMS_ARITHMETIC)
  local call = Call.start("boxes", boxes, { 0, (tonumber(options.format) >= 4) and 7 or (tonumber(options.format) >= 2) and 5 or 4 })
  boxes = call.first
  scores = call:input("scores", scores, { 0 })
  local groups = call:optional("groups", given.groups, { 0 }, dtypes.i64)
  local N = boxes.shape[1]
  local leaders = call:empty({ N }, dtypes.i64)
  call:run("nms_match", boxes, scores, groups, options, leaders)
  return tensors.wrap(Call.copy(leaders, 1))
end

function generated.operators.points_in_boxes(points, boxes, given)
  given = arguments.options(given, "stands_on_z margin quirks with_first with_flags")
  if given.stands_on_z == nil then given.stands_on_z = false end
  if given.margin == nil then given.margin = 0.0 end
  if given.quirks == nil then given.quirks = false end
  if given.with_first == nil then given.with_first = true end
  if given.with_flags == nil then given.with_flags = false end
  local options = arguments.struct("points_in_boxes", {})
  options.stands_on_z = arguments.flag("stands_on_z", given.stands_on_z)
  options.margin = arguments.real("margin", given.margin)
  options.quirks = arguments.flag("quirks", given.quirks)
  local call = Call.start("points", points, { 0, 0, 3 })
  points = call.first
  boxes = call:input("boxes", boxes, { 0, 0, 7 }, dtypes.f32)
  local B = points.shape[1]
  local N = points.shape[2]
  local T = boxes.shape[2]
  local first = arguments.flag("with_first", given.with_first) == 1 and call:empty({ B, N }, dtypes.i32) or nil
  local flags = arguments.flag("with_flags", given.with_flags) == 1 and call:empty({ B, N, T }, dtypes.i32) or nil
  call:run("points_in_boxes", points, boxes, options, first, flags)
  return first and tensors.wrap(Call.copy(first, 1)), flags and tensors.wrap(flags)
end

function generated.operators.roi_align(input, boxes, output_size, given)
  given = arguments.options(given, "spatial_scale sampling_ratio variant")
  if given.spatial_scale == nil then given.spatial_scale = 1.0 end
  if given.sampling_ratio == nil then given.sampling_ratio = -1 end
  if given.variant == nil then given.variant = "unaligned" end
  local options = arguments.struct("roi_align", {})
  options.spatial_scale_f64 = arguments.real("spatial_scale", given.spatial_scale)
  options.sampling_ratio = arguments.between("sampling_ratio", given.sampling_ratio, -2147483648, 2147483647)
  options.variant = arguments.choice("variant", given.variant, generated.ROI_VARIANT)
  local PH, PW = unpack(arguments.lengths("output_size", output_size, 2, true))
  local call = Call.start("input", input, { 0, 0, 0, 0 })
  input = call.first
  boxes = Call.shift_first_column(call:input("boxes", boxes, { 0, 5 }), -1)
  local C = input.shape[2]
  local K = boxes.shape[1]
  local out = call:empty({ K, C, PH, PW }, input.dtype)
  call:run("roi_align", input, boxes, options, out)
  return tensors.wrap(out)
end

function generated.operators.roi_align_backward(grad_out, boxes, input_shape, given)
  given = arguments.options(given, "spatial_scale sampling_ratio variant")
  if given.spatial_scale == nil then given.spatial_scale = 1.0 end
  if given.sampling_ratio == nil then given.sampling_ratio = -1 end
  if given.variant == nil then given.variant = "unaligned" end
  local options = arguments.struct("roi_align", {})
  options.spatial_scale_f64 = arguments.real("spatial_scale", given.spatial_scale)
  options.sampling_ratio = arguments.between("sampling_ratio", given.sampling_ratio, -2147483648, 2147483647)
  options.variant = arguments.choice("variant", given.variant, generated.ROI_VARIANT)
  local N, C, H, W = unpack(arguments.lengths("input_shape", input_shape, 4))
  local call = Call.start("grad_out", grad_out, { 0, C, 0, 0 })
  grad_out = call.first
  boxes = Call.shift_first_column(call:input("boxes", boxes, { 0, 5 }), -1)
  local grad_input = call:empty({ N, C, H, W }, grad_out.dtype)
  call:run("roi_align_backward", grad_out, boxes, options, grad_input)
  return tensors.wrap(grad_input)
end

function generated.operators.roi_align_level_backward(grad_out, boxes, chosen, level, input_shape, given)
  given = arguments.options(given, "spatial_scale sampling_ratio variant")
  if given.spatial_scale == nil then given.spatial_scale = 1.0 end
  if given.sampling_ratio == nil then given.sampling_ratio = -1 end
  if given.variant == nil then given.variant = "unaligned" end
  local options = arguments.struct("roi_align_level_backward", {})
  options.level = arguments.between("level", level, 0, 2147483647)
  options.spatial_scale = arguments.real("spatial_scale", given.spatial_scale)
  options.sampling_ratio = arguments.between("sampling_ratio", given.sampling_ratio, -2147483648, 2147483647)
  options.variant = arguments.choice("variant", given.variant, generated.ROI_VARIANT)
  local N, C, H, W = unpack(arguments.lengths("input_shape", input_shape, 4))
  local call = Call.start("grad_out", grad_out, { 0, C, 0, 0 })
  grad_out = call.first
  boxes = Call.shift_first_column(call:input("boxes", boxes, { 0, 5 }), -1)
  chosen = Call.copy(call:input("chosen", chosen, { 0 }, dtypes.i32), -1)
  local grad_input = call:empty({ N, C, H, W }, grad_out.dtype)
  call:run("roi_align_level_backward", grad_out, boxes, chosen, options, grad_input)
  return tensors.wrap(grad_input)
end

function generated.operators.soft_nms(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "method sigma min_score groups offset strict limit")
  if given.method == nil then given.method = "linear" end
  if given.sigma == nil then given.sigma = 0.5 end
  if given.min_score == nil then given.min_score = 0.001 end
  if given.offset == nil then given.offset = 0 end
  if given.strict == nil then given.strict = false end
  local options = arguments.struct("soft_nms", {})
  options.method = arguments.choice("method", given.method, generated.DECAY)
  options.iou_threshold_f64 = arguments.real("iou_threshold", iou_threshold)
  options.sigma_f64 = arguments.real("sigma", given.sigma)
  options.min_score_f64 = arguments.real("min_score", given.min_score)
  options.offset = arguments.integer("offset", given.offset)
  options.strict = arguments.flag("strict", given.strict)
  options.limit = arguments.limit("limit", given.limit)
  local call = Call.start("boxes", boxes, { 0, 4 })
  boxes = call.first
  scores = call:input("scores", scores, { 0 })
  local groups = call:optional("groups", given.groups, { 0 }, dtypes.i64)
  local capacity = Call.capacities("soft_nms", 1, boxes, scores, groups, options)
  local keep = call:empty({ capacity }, dtypes.i64)
  local decayed = call:empty({ capacity }, scores.dtype)
  local K = call:count("soft_nms", 1, boxes, scores, groups, options, keep, decayed)
  return tensors.wrap(Call.copy(keep:narrow(1, 1, K), 1)), tensors.wrap(Call.copy(decayed:narrow(1, 1, K)))
end

function generated.operators.aggregate(xyz, labels, radius, class_sizes, class_radii, given)
  given = arguments.options(given, "scenes joining ignore_index max_neighbors")
  if given.joining == nil then given.joining = "join_and_list" end
  local options = arguments.struct("aggregate", {})
  options.radius = arguments.real("radius", radius)
  options.max_neighbors = arguments.limit("max_neighbors", given.max_neighbors)
  options.joining = arguments.choice("joining", given.joining, generated.JOINING)
  if given.ignore_index ~= nil then options.has_ignore_index = 1; options.ignore_index = arguments.between("ignore_index", given.ignore_index, -9223372036854775808, 2147483647) end
  local call = Call.start("xyz", xyz, { 0, 3 })
  xyz = call.first
  labels = Call.copy(call:input("labels", labels, { 0 }, dtypes.i64), -1)
  local scenes = call:optional("scenes", given.scenes, { 0 }, dtypes.i64)
  class_sizes = call:input("class_sizes", class_sizes, { 0 }, dtypes.f32)
  class_radii = call:input("class_radii", class_radii, { 0 }, dtypes.f32)
  local members_capacity, offsets_capacity = Call.capacities("aggregate", 2, xyz, labels, scenes, class_sizes, class_radii, options)
  local members = call:empty({ members_capacity }, dtypes.i64)
  local offsets = call:empty({ offsets_capacity }, dtypes.i64)
  local P, S = call:count("aggregate", 2, xyz, labels, scenes, class_sizes, class_radii, options, members, offsets)
  return tensors.wrap(Call.copy(members:narrow(1, 1, S), 1)), tensors.wrap(Call.copy(offsets:narrow(1, 1, P + 1), 1))
end

function generated.operators.aggregate_lists(xyz, labels, spans, neighbors, class_sizes, class_radii, given)
  given = arguments.options(given, "scenes joining ignore_index")
  if given.joining == nil then given.joining = "join_and_list" end
  local options = arguments.struct("aggregate", {})
  options.joining = arguments.choice("joining", given.joining, generated.JOINING)
  if given.ignore_index ~= nil then options.has_ignore_index = 1; options.ignore_index = arguments.between("ignore_index", given.ignore_index, -9223372036854775808, 2147483647) end
  local call = Call.start("xyz", xyz, { 0, 3 })
  xyz = call.first
  labels = Call.copy(call:input("labels", labels, { 0 }, dtypes.i64), -1)
  local scenes = call:optional("scenes", given.scenes, { 0 }, dtypes.i64)
  spans = Call.shift_first_column(call:input("spans", spans, { 0, 2 }, dtypes.i64), -1)
  neighbors = Call.copy(call:input("neighbors", neighbors, { 0 }, dtypes.i64), -1)
  class_sizes = call:input("class_sizes", class_sizes, { 0 }, dtypes.f32)
  class_radii = call:input("class_radii", class_radii, { 0 }, dtypes.f32)
  local members_capacity, offsets_capacity = Call.capacities("aggregate_lists", 2, xyz, labels, scenes, spans, neighbors, class_sizes, class_radii, options)
  local members = call:empty({ members_capacity }, dtypes.i64)
  local offsets = call:empty({ offsets_capacity }, dtypes.i64)
  local P, S = call:count("aggregate_lists", 2, xyz, labels, scenes, spans, neighbors, class_sizes, class_radii, options, members, offsets)
  return tensors.wrap(Call.copy(members:narrow(1, 1, S), 1)), tensors.wrap(Call.copy(offsets:narrow(1, 1, P + 1), 1))
end

function generated.operators.cluster(xyz, radius, given)
  given = arguments.options(given, "labels scenes min_size max_neighbors")
  if given.min_size == nil then given.min_size = 1 end
  local options = arguments.struct("cluster", {})
  options.radius = arguments.real("radius", radius)
  options.min_size = arguments.between("min_size", given.min_size, 0, 2147483647)
  options.max_neighbors = arguments.limit("max_neighbors", given.max_neighbors)
  local call = Call.start("xyz", xyz, { 0, 3 })
  xyz = call.first
  local labels = call:optional("labels", given.labels, { 0 }, dtypes.i64)
  local scenes = call:optional("scenes", given.scenes, { 0 }, dtypes.i64)
  local members_capacity, offsets_capacity = Call.capacities("cluster", 2, xyz, labels, scenes, options)
  local members = call:empty({ members_capacity }, dtypes.i64)
  local offsets = call:empty({ offsets_capacity }, dtypes.i64)
  local P, S = call:count("cluster", 2, xyz, labels, scenes, options, members, offsets)
  return tensors.wrap(Call.copy(members:narrow(1, 1, S), 1)), tensors.wrap(Call.copy(offsets:narrow(1, 1, P + 1), 1))
end

function generated.operators.cluster_lists(spans, neighbors, given)
  given = arguments.options(given, "labels min_size")
  if given.min_size == nil then given.min_size = 1 end
  local options = arguments.struct("cluster", {})
  options.min_size = arguments.between("min_size", given.min_size, 0, 2147483647)
  local call = Call.start("spans", spans, { 0, 2 })
  spans = Call.shift_first_column(call.first, -1)
  neighbors = Call.copy(call:input("neighbors", neighbors, { 0 }, dtypes.i64), -1)
  local labels = call:optional("labels", given.labels, { 0 }, dtypes.i64)
  local members_capacity, offsets_capacity = Call.capacities("cluster_lists", 2, spans, neighbors, labels, options)
  local members = call:empty({ members_capacity }, dtypes.i64)
  local offsets = call:empty({ offsets_capacity }, dtypes.i64)
  local P, S = call:count("cluster_lists", 2, spans, neighbors, labels, options, members, offsets)
  return tensors.wrap(Call.copy(members:narrow(1, 1, S), 1)), tensors.wrap(Call.copy(offsets:narrow(1, 1, P + 1), 1))
end

function generated.operators.furthest_points(points, count, given)
  given = arguments.options(given, "lengths counts rule")
  if given.rule == nil then given.rule = "exact" end
  local options = arguments.struct("furthest_points", {})
  options.count = arguments.between("count", count, 0, 1073741824)
  options.rule = arguments.choice("rule", given.rule, generated.PICK_RULE)
  local call = Call.start("points", points, { 0, 0, 3 })
  points = call.first
  local lengths = call:optional("lengths", given.lengths, { 0 }, dtypes.i64)
  local counts = call:optional("counts", given.counts, { 0 }, dtypes.i64)
  local B = points.shape[1]
  local indices = call:empty({ B, tonumber(options.count) }, dtypes.i32)
  call:run("furthest_points", points, lengths, counts, options, indices)
  return tensors.wrap(Call.copy(indices, 1))
end

function generated.operators.furthest_points_by_matrix(distances, count, given)
  given = arguments.options(given, "rule")
  if given.rule == nil then given.rule = "exact" end
  local options = arguments.struct("furthest_points", {})
  options.count = arguments.between("count", count, 0, 1073741824)
  options.rule = arguments.choice("rule", given.rule, generated.PICK_RULE)
  local call = Call.start("distances", distances, { 0, 0, 0 })
  distances = call.first
  local B = distances.shape[1]
  local indices = call:empty({ B, tonumber(options.count) }, dtypes.i32)
  call:run("furthest_points_by_matrix", distances, options, indices)
  return tensors.wrap(Call.copy(indices, 1))
end

function generated.operators.neighbors(xyz, radius, given)
  given = arguments.options(given, "scenes max_neighbors")
  local options = arguments.struct("neighbors", {})
  options.radius = arguments.real("radius", radius)
  options.max_neighbors = arguments.limit("max_neighbors", given.max_neighbors)
  local call = Call.start("xyz", xyz, { 0, 3 })
  xyz = call.first
  local scenes = call:optional("scenes", given.scenes, { 0 }, dtypes.i64)
  local N = xyz.shape[1]
  local spans = call:empty({ N, 2 }, dtypes.i64)
  local neighbors = call:empty({ 0 }, dtypes.i32)
  local E = call:count("neighbors", 1, xyz, scenes, options, spans, neighbors)
  -- That run, with no room, only counted.
  neighbors = call:empty({ E }, dtypes.i32)
  call:count("neighbors", 1, xyz, scenes, options, spans, neighbors)
  return tensors.wrap(Call.shift_first_column(spans, 1)), tensors.wrap(Call.copy(neighbors:narrow(1, 1, E), 1))
end

function generated.operators.query_points(points, queries, count, given)
  given = arguments.options(given, "radius order min_radius repeats_first lengths query_lengths with_distances")
  if given.order == nil then given.order = "distance" end
  if given.min_radius == nil then given.min_radius = 0.0 end
  if given.repeats_first == nil then given.repeats_first = false end
  if given.with_distances == nil then given.with_distances = false end
  local options = arguments.struct("query_points", {})
  options.count = arguments.between("count", count, 0, 16777216)
  if given.radius ~= nil then options.has_radius = 1; options.radius = arguments.real("radius", given.radius) end
  options.order = arguments.choice("order", given.order, generated.QUERY_ORDER)
  options.min_radius = arguments.real("min_radius", given.min_radius)
  options.repeats_first = arguments.flag("repeats_first", given.repeats_first)
  local call = Call.start("points", points, { 0, 0, 3 })
  points = call.first
  queries = call:input("queries", queries, { 0, 0, 3 }, dtypes.f32)
  local lengths = call:optional("lengths", given.lengths, { 0 }, dtypes.i64)
  local query_lengths = call:optional("query_lengths", given.query_lengths, { 0 }, dtypes.i64)
  local B = points.shape[1]
  local M = queries.shape[2]
  local indices = call:empty({ B, M, tonumber(options.count) }, dtypes.i32)
  local distances = arguments.flag("with_distances", given.with_distances) == 1 and call:empty({ B, M, tonumber(options.count) }, dtypes.f32) or nil
  call:run("query_points", points, queries, lengths, query_lengths, options, indices, distances)
  return tensors.wrap(Call.copy(indices, 1)), distances and tensors.wrap(distances)
end

function generated.operators.query_voxels(points, queries, cells, table, count, radius, reach, given)
  given = arguments.options(given, "repeats_first")
  if given.repeats_first == nil then given.repeats_first = false end
  local options = arguments.struct("query_voxels", {})
  options.count = arguments.between("count", count, 0, 16777216)
  options.radius = arguments.real("radius", radius)
  options.reach = arguments.lengths("reach", reach, 3, true)
  options.repeats_first = arguments.flag("repeats_first", given.repeats_first)
  local call = Call.start("points", points, { 0, 3 })
  points = call.first
  queries = call:input("queries", queries, { 0, 3 }, dtypes.f32)
  cells = Call.copy(call:input("cells", cells, { 0, 4 }, dtypes.i64), -1)
  table = Call.copy(call:input("table", table, { 0, 0, 0, 0 }, dtypes.i64), -1)
  local M = queries.shape[1]
  local indices = call:empty({ M, tonumber(options.count) }, dtypes.i32)
  call:run("query_voxels", points, queries, cells, table, options, indices)
  return tensors.wrap(Call.copy(indices, 1))
end

function generated.operators.scatter(features, coords, reduce)
  local options = arguments.struct("scatter", {})
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  local call = Call.start("features", features, { 0, 0 })
  features = call.first
  coords = Call.copy(call:input("coords", coords, { 0, 1 }, dtypes.i64), -1)
  local N = features.shape[1]
  local C = features.shape[2]
  local D = coords.shape[2]
  local capacity = Call.capacities("scatter", 1, features, coords, options)
  local reduced = call:empty({ capacity, C }, features.dtype)
  local voxel_coords = call:empty({ capacity, D }, coords.dtype)
  local point_to_voxel = call:empty({ N }, dtypes.i64)
  local voxel_counts = call:empty({ capacity }, dtypes.i32)
  local M = call:count("scatter", 1, features, coords, options, reduced, voxel_coords, point_to_voxel, voxel_counts)
  return tensors.wrap(Call.copy(reduced:narrow(1, 1, M))), tensors.wrap(Call.copy(voxel_coords:narrow(1, 1, M), 1)), tensors.wrap(Call.copy(point_to_voxel, 1)), tensors.wrap(Call.copy(voxel_counts:narrow(1, 1, M)))
end

function generated.operators.scatter_backward(grad_reduced, point_to_voxel, reduce, given)
  given = arguments.options(given, "counts winners")
  local options = arguments.struct("scatter", {})
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  local call = Call.start("grad_reduced", grad_reduced, { 0, 0 })
  grad_reduced = call.first
  point_to_voxel = Call.copy(call:input("point_to_voxel", point_to_voxel, { 0 }, dtypes.i64), -1)
  local counts = call:optional("counts", given.counts, { 0 }, dtypes.i64)
  local winners = Call.copy(call:optional("winners", given.winners, { 0, grad_reduced.shape[2] }, dtypes.i64), -1)
  local C = grad_reduced.shape[2]
  local N = point_to_voxel.shape[1]
  local grad_features = call:empty({ N, C }, grad_reduced.dtype)
  call:run("scatter_backward", grad_reduced, point_to_voxel, counts, winners, options, grad_features)
  return tensors.wrap(grad_features)
end

function generated.operators.group_points(coords)
  local options = arguments.struct("group_points", {})
  local call = Call.start("coords", coords, { 0, 1 })
  coords = Call.copy(call.first, -1)
  local N = coords.shape[1]
  local D = coords.shape[2]
  local capacity, offsets_capacity = Call.capacities("group_points", 2, coords, options)
  local voxel_coords = call:empty({ capacity, D }, coords.dtype)
  local point_to_voxel = call:empty({ N }, dtypes.i64)
  local voxel_counts = call:empty({ capacity }, dtypes.i32)
  local members = call:empty({ capacity }, dtypes.i64)
  local offsets = call:empty({ offsets_capacity }, dtypes.i64)
  local M, S = call:count("group_points", 2, coords, options, voxel_coords, point_to_voxel, voxel_counts, members, offsets)
  return tensors.wrap(Call.copy(voxel_coords:narrow(1, 1, M), 1)), tensors.wrap(Call.copy(point_to_voxel, 1)), tensors.wrap(Call.copy(voxel_counts:narrow(1, 1, M))), tensors.wrap(Call.copy(members:narrow(1, 1, S), 1)), tensors.wrap(Call.copy(offsets:narrow(1, 1, M + 1), 1))
end

function generated.operators.segment_reduce(values, offsets, reduce, given)
  given = arguments.options(given, "members")
  local options = arguments.struct("segment_reduce", {})
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  local call = Call.start("values", values, { 0, 0 })
  values = call.first
  offsets = Call.copy(call:input("offsets", offsets, { 0 }, dtypes.i64), -1)
  local members = Call.copy(call:optional("members", given.members, { 0 }, dtypes.i64), -1)
  local C = values.shape[2]
  local P = math.max(offsets.shape[1] - 1, 0)
  local reduced = call:empty({ P, C }, values.dtype)
  call:run("segment_reduce", values, offsets, members, options, reduced)
  return tensors.wrap(reduced)
end

function generated.operators.segment_select(values, offsets, reduce, given)
  given = arguments.options(given, "members")
  local options = arguments.struct("segment_reduce", {})
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  local call = Call.start("values", values, { 0, 0 })
  values = call.first
  offsets = Call.copy(call:input("offsets", offsets, { 0 }, dtypes.i64), -1)
  local members = Call.copy(call:optional("members", given.members, { 0 }, dtypes.i64), -1)
  local C = values.shape[2]
  local P = math.max(offsets.shape[1] - 1, 0)
  local reduced = call:empty({ P, C }, values.dtype)
  local winners = call:empty({ P, C }, dtypes.i64)
  call:run("segment_select", values, offsets, members, options, reduced, winners)
  return tensors.wrap(reduced), tensors.wrap(Call.copy(winners, 1))
end

function generated.operators.segment_reduce_backward(grad_reduced, offsets, reduce, rows, given)
  given = arguments.options(given, "winners")
  local options = arguments.struct("segment_reduce_backward", {})
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  options.rows = arguments.between("rows", rows, 0, 1073741824)
  local call = Call.start("grad_reduced", grad_reduced, { 0, 0 })
  grad_reduced = call.first
  offsets = Call.copy(call:input("offsets", offsets, { 0 }, dtypes.i64), -1)
  local winners = Call.copy(call:optional("winners", given.winners, { 0, grad_reduced.shape[2] }, dtypes.i64), -1)
  local C = grad_reduced.shape[2]
  local grad_values = call:empty({ tonumber(options.rows), C }, grad_reduced.dtype)
  call:run("segment_reduce_backward", grad_reduced, offsets, winners, options, grad_values)
  return tensors.wrap(grad_values)
end

function generated.operators.voxel_coords(points, voxel_size, point_range)
  local options = arguments.struct("voxel_coords", {})
  options.voxel_size_f64 = arguments.reals("voxel_size", voxel_size, 3)
  options.point_range_f64 = arguments.reals("point_range", point_range, 6)
  local call = Call.start("points", points, { 0, 3 })
  points = call.first
  local N = points.shape[1]
  local coords = call:empty({ N, 3 }, dtypes.i32)
  call:run("voxel_coords", points, options, coords)
  return tensors.wrap(Call.copy(coords, 1))
end

function generated.operators.voxelize(points, voxel_size, point_range, max_points, max_voxels, given)
  given = arguments.options(given, "lengths padded with_voxels with_means return_map")
  if given.padded == nil then given.padded = false end
  if given.with_voxels == nil then given.with_voxels = true end
  if given.with_means == nil then given.with_means = false end
  if given.return_map == nil then given.return_map = false end
  local options = arguments.struct("voxelize", {})
  options.voxel_size_f64 = arguments.reals("voxel_size", voxel_size, 3)
  options.point_range_f64 = arguments.reals("point_range", point_range, 6)
  options.max_points = arguments.between("max_points", max_points, 1, 1073741824)
  options.max_voxels = arguments.between("max_voxels", max_voxels, 1, 1073741824)
  options.padded = arguments.flag("padded", given.padded)
  local call = Call.start("points", points, { 0, 3 })
  points = call.first
  local lengths = call:optional("lengths", given.lengths, { 0 }, dtypes.i64)
  local N = points.shape[1]
  local C = points.shape[2]
  local capacity = Call.capacities("voxelize", 1, points, lengths, options)
  local voxels = arguments.flag("with_voxels", given.with_voxels) == 1 and call:empty({ capacity, tonumber(options.max_points), C }, points.dtype) or nil
  local coords = call:empty({ capacity, (lengths) and 4 or 3 }, dtypes.i32)
  local voxel_counts = call:empty({ capacity }, dtypes.i32)
  local means = arguments.flag("with_means", given.with_means) == 1 and call:empty({ capacity, C }, points.dtype) or nil
  local point_to_voxel = arguments.flag("return_map", given.return_map) == 1 and call:empty({ N }, dtypes.i64) or nil
  local M = call:count("voxelize", 1, points, lengths, options, voxels, coords, voxel_counts, means, point_to_voxel)
  return voxels and tensors.wrap(Call.copy(voxels:narrow(1, 1, M))), tensors.wrap(Call.copy(coords:narrow(1, 1, M), 1)), tensors.wrap(Call.copy(voxel_counts:narrow(1, 1, M))), means and tensors.wrap(Call.copy(means:narrow(1, 1, M))), point_to_voxel and tensors.wrap(Call.copy(point_to_voxel, 1))
end

function generated.operators.deform_attention(values, shapes, starts, locations, weights, given)
  given = arguments.options(given, "open_border")
  if given.open_border == nil then given.open_border = false end
  local options = arguments.struct("deform_attention", {})
  options.open_border = arguments.flag("open_border", given.open_border)
  local call = Call.start("values", values, { 0, 0, Call.length_of(locations, 3, 0), 0 })
  values = call.first
  shapes = call:input("shapes", shapes, { 0, 2 }, dtypes.i64)
  starts = Call.copy(call:input("starts", starts, { 0 }, dtypes.i64), -1)
  locations = call:input("locations", locations, { 0, Call.length_of(weights, 2, 0), values.shape[3], shapes.shape[1], Call.length_of(weights, 5, 0), 2 })
  weights = call:input("weights", weights, { 0, locations.shape[2], values.shape[3], shapes.shape[1], locations.shape[5] })
  local B = values.shape[1]
  local H = values.shape[3]
  local C = values.shape[4]
  local Q = locations.shape[2]
  local out = call:empty({ B, Q, H, C }, values.dtype)
  call:run("deform_attention", values, shapes, starts, locations, weights, options, out)
  return tensors.wrap(out)
end

function generated.operators.deform_attention_backward(values, shapes, starts, locations, weights, grad_out, given)
  given = arguments.options(given, "open_border with_values with_locations with_weights")
  if given.open_border == nil then given.open_border = false end
  if given.with_values == nil then given.with_values = true end
  if given.with_locations == nil then given.with_locations = true end
  if given.with_weights == nil then given.with_weights = true end
  local options = arguments.struct("deform_attention", {})
  options.open_border = arguments.flag("open_border", given.open_border)
  local call = Call.start("values", values, { 0, 0, Call.length_of(locations, 3, 0), Call.length_of(grad_out, 4, 0) })
  values = call.first
  shapes = call:input("shapes", shapes, { 0, 2 }, dtypes.i64)
  starts = Call.copy(call:input("starts", starts, { 0 }, dtypes.i64), -1)
  locations = call:input("locations", locations, { 0, Call.length_of(weights, 2, 0), values.shape[3], shapes.shape[1], Call.length_of(weights, 5, 0), 2 })
  weights = call:input("weights", weights, { 0, locations.shape[2], values.shape[3], shapes.shape[1], locations.shape[5] })
  grad_out = call:input("grad_out", grad_out, { 0, locations.shape[2], values.shape[3], values.shape[4] }, values.dtype)
  local B = values.shape[1]
  local S = values.shape[2]
  local H = values.shape[3]
  local C = values.shape[4]
  local L = shapes.shape[1]
  local Q = locations.shape[2]
  local P = locations.shape[5]
  local grad_values = arguments.flag("with_values", given.with_values) == 1 and call:empty({ B, S, H, C }, values.dtype) or nil
  local grad_locations = arguments.flag("with_locations", given.with_locations) == 1 and call:empty({ B, Q, H, L, P, 2 }, locations.dtype) or nil
  local grad_weights = arguments.flag("with_weights", given.with_weights) == 1 and call:empty({ B, Q, H, L, P }, weights.dtype) or nil
  call:run("deform_attention_backward", values, shapes, starts, locations, weights, grad_out, options, grad_values, grad_locations, grad_weights)
  return grad_values and tensors.wrap(grad_values), grad_locations and tensors.wrap(grad_locations), grad_weights and tensors.wrap(grad_weights)
end

function generated.operators.carafe(input, masks, kernel_size)
  local options = arguments.struct("carafe", {})
  options.kernel_size = arguments.between("kernel_size", kernel_size, 1, 32768)
  local call = Call.start("input", input, { 0, 0, 0, 0 })
  input = call.first
  masks = call:input("masks", masks, { 0, 0, 0, 0 }, input.dtype)
  local N = input.shape[1]
  local C = input.shape[2]
  local OH = masks.shape[3]
  local OW = masks.shape[4]
  local out = call:empty({ N, C, OH, OW }, input.dtype)
  call:run("carafe", input, masks, options, out)
  return tensors.wrap(out)
end

function generated.operators.carafe_backward(input, masks, grad_out, kernel_size, given)
  given = arguments.options(given, "with_input with_masks")
  if given.with_input == nil then given.with_input = true end
  if given.with_masks == nil then given.with_masks = true end
  local options = arguments.struct("carafe", {})
  options.kernel_size = arguments.between("kernel_size", kernel_size, 1, 32768)
  local call = Call.start("input", input, { 0, Call.length_of(grad_out, 2, 0), 0, 0 })
  input = call.first
  masks = call:input("masks", masks, { 0, 0, Call.length_of(grad_out, 3, 0), Call.length_of(grad_out, 4, 0) }, input.dtype)
  grad_out = call:input("grad_out", grad_out, { 0, input.shape[2], masks.shape[3], masks.shape[4] }, input.dtype)
  local N = input.shape[1]
  local C = input.shape[2]
  local H = input.shape[3]
  local W = input.shape[4]
  local M = masks.shape[2]
  local OH = masks.shape[3]
  local OW = masks.shape[4]
  local grad_input = arguments.flag("with_input", given.with_input) == 1 and call:empty({ N, C, H, W }, input.dtype) or nil
  local grad_masks = arguments.flag("with_masks", given.with_masks) == 1 and call:empty({ N, M, OH, OW }, input.dtype) or nil
  call:run("carafe_backward", input, masks, grad_out, options, grad_input, grad_masks)
  return grad_input and tensors.wrap(grad_input), grad_masks and tensors.wrap(grad_masks)
end

function generated.operators.deform_conv(input, offsets, weight, given)
  given = arguments.options(given, "mask bias stride padding dilation open_border")
  if given.stride == nil then given.stride = {1, 1} end
  if given.padding == nil then given.padding = {0, 0} end
  if given.dilation == nil then given.dilation = {1, 1} end
  if given.open_border == nil then given.open_border = false end
  local options = arguments.struct("deform_conv", {})
  options.stride = arguments.lengths("stride", given.stride, 2, true)
  options.padding = arguments.lengths("padding", given.padding, 2, true)
  options.dilation = arguments.lengths("dilation", given.dilation, 2, true)
  options.open_border = arguments.flag("open_border", given.open_border)
  local call = Call.start("input", input, { 0, 0, 0, 0 })
  input = call.first
  offsets = call:input("offsets", offsets, { 0, 0, 0, 0 })
  weight = call:input("weight", weight, { 0, 0, 1, 1 })
  local mask = call:optional("mask", given.mask, { 0, 0, offsets.shape[3], offsets.shape[4] }, offsets.dtype)
  local bias = call:optional("bias", given.bias, { 0 })
  local N = input.shape[1]
  local OH = offsets.shape[3]
  local OW = offsets.shape[4]
  local O = weight.shape[1]
  local out = call:empty({ N, O, OH, OW }, input.dtype)
  call:run("deform_conv", input, offsets, weight, mask, bias, options, out)
  return tensors.wrap(out)
end

function generated.operators.deform_conv_backward(input, offsets, weight, grad_out, given)
  given = arguments.options(given, "mask stride padding dilation open_border with_input with_offsets with_weight with_mask with_bias")
  if given.stride == nil then given.stride = {1, 1} end
  if given.padding == nil then given.padding = {0, 0} end
  if given.dilation == nil then given.dilation = {1, 1} end
  if given.open_border == nil then given.open_border = false end
  if given.with_input == nil then given.with_input = true end
  if given.with_offsets == nil then given.with_offsets = true end
  if given.with_weight == nil then given.with_weight = true end
  if given.with_mask == nil then given.with_mask = true end
  if given.with_bias == nil then given.with_bias = true end
  local options = arguments.struct("deform_conv", {})
  options.stride = arguments.lengths("stride", given.stride, 2, true)
  options.padding = arguments.lengths("padding", given.padding, 2, true)
  options.dilation = arguments.lengths("dilation", given.dilation, 2, true)
  options.open_border = arguments.flag("open_border", given.open_border)
  local call = Call.start("input", input, { 0, 0, 0, 0 })
  input = call.first
  offsets = call:input("offsets", offsets, { 0, 0, Call.length_of(grad_out, 3, 0), Call.length_of(grad_out, 4, 0) })
  weight = call:input("weight", weight, { 0, 0, 1, 1 })
  grad_out = call:input("grad_out", grad_out, { 0, weight.shape[1], offsets.shape[3], offsets.shape[4] }, input.dtype)
  local mask = call:optional("mask", given.mask, { 0, 0, offsets.shape[3], offsets.shape[4] }, offsets.dtype)
  local N = input.shape[1]
  local C = input.shape[2]
  local H = input.shape[3]
  local W = input.shape[4]
  local D = offsets.shape[2]
  local OH = offsets.shape[3]
  local OW = offsets.shape[4]
  local O = weight.shape[1]
  local I = weight.shape[2]
  local KH = weight.shape[3]
  local KW = weight.shape[4]
  local grad_input = arguments.flag("with_input", given.with_input) == 1 and call:empty({ N, C, H, W }, input.dtype) or nil
  local grad_offsets = arguments.flag("with_offsets", given.with_offsets) == 1 and call:empty({ N, D, OH, OW }, offsets.dtype) or nil
  local grad_weight = arguments.flag("with_weight", given.with_weight) == 1 and call:empty({ O, I, KH, KW }, weight.dtype) or nil
  local grad_mask = arguments.flag("with_mask", given.with_mask) == 1 and call:empty({ N, math.floor(D / 2), OH, OW }, offsets.dtype) or nil
  local grad_bias = arguments.flag("with_bias", given.with_bias) == 1 and call:empty({ O }, (input.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32) or nil
  call:run("deform_conv_backward", input, offsets, weight, grad_out, mask, options, grad_input, grad_offsets, grad_weight, grad_mask, grad_bias)
  return grad_input and tensors.wrap(grad_input), grad_offsets and tensors.wrap(grad_offsets), grad_weight and tensors.wrap(grad_weight), grad_mask and tensors.wrap(grad_mask), grad_bias and tensors.wrap(grad_bias)
end

function generated.operators.weighted_gather(features, indices, given)
  given = arguments.options(given, "weights")
  local options = arguments.struct("weighted_gather", {})
  local call = Call.start("features", features, { 0, 0, 0 })
  features = call.first
  indices = Call.copy(call:input("indices", indices, { 0, 0, 0 }, dtypes.i64), -1)
  local weights = call:optional("weights", given.weights, { 0, indices.shape[2], indices.shape[3] })
  local B = features.shape[1]
  local C = features.shape[2]
  local M = indices.shape[2]
  local out = call:empty({ B, C, M }, features.dtype)
  call:run("weighted_gather", features, indices, weights, options, out)
  return tensors.wrap(out)
end

function generated.operators.weighted_gather_backward(grad_out, indices, points, given)
  given = arguments.options(given, "weights")
  local options = arguments.struct("weighted_gather_backward", {})
  options.points = arguments.between("points", points, 0, 1073741824)
  local call = Call.start("grad_out", grad_out, { 0, 0, Call.length_of(indices, 2, 0) })
  grad_out = call.first
  indices = Call.copy(call:input("indices", indices, { 0, grad_out.shape[3], 0 }, dtypes.i64), -1)
  local weights = call:optional("weights", given.weights, { 0, grad_out.shape[3], indices.shape[3] })
  local B = grad_out.shape[1]
  local C = grad_out.shape[2]
  local grad_features = call:empty({ B, C, tonumber(options.points) }, grad_out.dtype)
  call:run("weighted_gather_backward", grad_out, indices, weights, options, grad_features)
  return tensors.wrap(grad_features)
end

function generated.operators.weighted_gather_backward_weights(features, indices, grad_out)
  local options = arguments.struct("weighted_gather", {})
  local call = Call.start("features", features, { 0, Call.length_of(grad_out, 2, 0), 0 })
  features = call.first
  indices = Call.copy(call:input("indices", indices, { 0, Call.length_of(grad_out, 3, 0), 0 }, dtypes.i64), -1)
  grad_out = call:input("grad_out", grad_out, { 0, features.shape[2], indices.shape[2] }, features.dtype)
  local B = features.shape[1]
  local M = indices.shape[2]
  local K = indices.shape[3]
  local grad_weights = call:empty({ B, M, K }, (features.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32)
  call:run("weighted_gather_backward_weights", features, indices, grad_out, options, grad_weights)
  return tensors.wrap(grad_weights)
end

function generated.operators.roi_pool(input, boxes, pooled_height, pooled_width, given)
  given = arguments.options(given, "spatial_scale mode bins sampling_ratio groups rotation offset_scale quirks offsets with_argmax")
  if given.spatial_scale == nil then given.spatial_scale = 1.0 end
  if given.mode == nil then given.mode = "max" end
  if given.bins == nil then given.bins = "rounded" end
  if given.sampling_ratio == nil then given.sampling_ratio = 0 end
  if given.groups == nil then given.groups = {1, 1} end
  if given.rotation == nil then given.rotation = "upright" end
  if given.offset_scale == nil then given.offset_scale = 0.1 end
  if given.quirks == nil then given.quirks = false end
  if given.with_argmax == nil then given.with_argmax = false end
  local options = arguments.struct("roi_pool", {})
  options.pooled_height = arguments.between("pooled_height", pooled_height, 0, 1073741824)
  options.pooled_width = arguments.between("pooled_width", pooled_width, 0, 1073741824)
  options.mode = arguments.choice("mode", given.mode, generated.ROI_MODE)
  options.spatial_scale = arguments.real("spatial_scale", given.spatial_scale)
  options.bins = arguments.choice("bins", given.bins, generated.ROI_BINS)
  options.sampling_ratio = arguments.between("sampling_ratio", given.sampling_ratio, -2147483648, 2147483647)
  options.groups = arguments.lengths("groups", given.groups, 2, true)
  options.offset_scale = arguments.real("offset_scale", given.offset_scale)
  options.rotation = arguments.choice("rotation", given.rotation, generated.ROI_ROTATION)
  options.quirks = arguments.flag("quirks", given.quirks)
  local call = Call.start("input", input, { 0, 0, 0, 0 })
  input = call.first
  boxes = Call.shift_first_column(call:input("boxes", boxes, { 0, (tonumber(options.rotation) > 0) and 6 or 5 }), -1)
  local offsets = call:optional("offsets", given.offsets, { 0, 2, tonumber(options.pooled_height), tonumber(options.pooled_width) })
  local C = input.shape[2]
  local K = boxes.shape[1]
  local out = call:empty({ K, math.floor(C / arguments.volume(options.groups)), tonumber(options.pooled_height), tonumber(options.pooled_width) }, input.dtype)
  local argmax = arguments.flag("with_argmax", given.with_argmax) == 1 and call:empty({ K, math.floor(C / arguments.volume(options.groups)), tonumber(options.pooled_height), tonumber(options.pooled_width) }, dtypes.i32) or nil
  call:run("roi_pool", input, boxes, offsets, options, out, argmax)
  return tensors.wrap(out), argmax and tensors.wrap(argmax)
end

function generated.operators.roi_pool_backward(grad_out, boxes, input_shape, given)
  given = arguments.options(given, "spatial_scale mode bins sampling_ratio groups rotation offset_scale quirks offsets argmax")
  if given.spatial_scale == nil then given.spatial_scale = 1.0 end
  if given.mode == nil then given.mode = "max" end
  if given.bins == nil then given.bins = "rounded" end
  if given.sampling_ratio == nil then given.sampling_ratio = 0 end
  if given.groups == nil then given.groups = {1, 1} end
  if given.rotation == nil then given.rotation = "upright" end
  if given.offset_scale == nil then given.offset_scale = 0.1 end
  if given.quirks == nil then given.quirks = false end
  local options = arguments.struct("roi_pool", {})
  options.mode = arguments.choice("mode", given.mode, generated.ROI_MODE)
  options.spatial_scale = arguments.real("spatial_scale", given.spatial_scale)
  options.bins = arguments.choice("bins", given.bins, generated.ROI_BINS)
  options.sampling_ratio = arguments.between("sampling_ratio", given.sampling_ratio, -2147483648, 2147483647)
  options.groups = arguments.lengths("groups", given.groups, 2, true)
  options.offset_scale = arguments.real("offset_scale", given.offset_scale)
  options.rotation = arguments.choice("rotation", given.rotation, generated.ROI_ROTATION)
  options.quirks = arguments.flag("quirks", given.quirks)
  local N, C, H, W = unpack(arguments.lengths("input_shape", input_shape, 4))
  local call = Call.start("grad_out", grad_out, { 0, 0, 0, 0 })
  grad_out = call.first
  boxes = Call.shift_first_column(call:input("boxes", boxes, { 0, (tonumber(options.rotation) > 0) and 6 or 5 }), -1)
  local offsets = call:optional("offsets", given.offsets, { 0, 2, grad_out.shape[3], grad_out.shape[4] })
  local argmax = call:optional("argmax", given.argmax, { 0, grad_out.shape[2], grad_out.shape[3], grad_out.shape[4] }, dtypes.i32)
  local grad_input = call:empty({ N, C, H, W }, grad_out.dtype)
  call:run("roi_pool_backward", grad_out, boxes, offsets, argmax, options, grad_input)
  return tensors.wrap(grad_input)
end

function generated.operators.roi_pool_backward_offsets(input, boxes, offsets, grad_out, given)
  given = arguments.options(given, "spatial_scale mode bins sampling_ratio groups rotation offset_scale quirks")
  if given.spatial_scale == nil then given.spatial_scale = 1.0 end
  if given.mode == nil then given.mode = "mean" end
  if given.bins == nil then given.bins = "half_pixel" end
  if given.sampling_ratio == nil then given.sampling_ratio = 0 end
  if given.groups == nil then given.groups = {1, 1} end
  if given.rotation == nil then given.rotation = "upright" end
  if given.offset_scale == nil then given.offset_scale = 0.1 end
  if given.quirks == nil then given.quirks = false end
  local options = arguments.struct("roi_pool", {})
  options.mode = arguments.choice("mode", given.mode, generated.ROI_MODE)
  options.spatial_scale = arguments.real("spatial_scale", given.spatial_scale)
  options.bins = arguments.choice("bins", given.bins, generated.ROI_BINS)
  options.sampling_ratio = arguments.between("sampling_ratio", given.sampling_ratio, -2147483648, 2147483647)
  options.groups = arguments.lengths("groups", given.groups, 2, true)
  options.offset_scale = arguments.real("offset_scale", given.offset_scale)
  options.rotation = arguments.choice("rotation", given.rotation, generated.ROI_ROTATION)
  options.quirks = arguments.flag("quirks", given.quirks)
  local call = Call.start("input", input, { 0, 0, 0, 0 })
  input = call.first
  boxes = Call.shift_first_column(call:input("boxes", boxes, { 0, (tonumber(options.rotation) > 0) and 6 or 5 }), -1)
  offsets = call:input("offsets", offsets, { 0, 2, Call.length_of(grad_out, 3, 0), Call.length_of(grad_out, 4, 0) })
  grad_out = call:input("grad_out", grad_out, { 0, 0, offsets.shape[3], offsets.shape[4] }, input.dtype)
  local K = boxes.shape[1]
  local PH = offsets.shape[3]
  local PW = offsets.shape[4]
  local grad_offsets = call:empty({ K, 2, PH, PW }, offsets.dtype)
  call:run("roi_pool_backward_offsets", input, boxes, offsets, grad_out, options, grad_offsets)
  return tensors.wrap(grad_offsets)
end

function generated.operators.sparse_cells(cells, batch, grid, new_grid, kernel, stride, padding, dilation, given)
  given = arguments.options(given, "transposed")
  if given.transposed == nil then given.transposed = false end
  local options = arguments.struct("sparse_window", {})
  options.batch = arguments.between("batch", batch, 0, 1073741824)
  options.grid = arguments.per_axis("grid", grid, grid)
  options.new_grid = arguments.per_axis("new_grid", new_grid, grid)
  options.kernel = arguments.per_axis("kernel", kernel, grid)
  options.stride = arguments.per_axis("stride", stride, grid)
  options.padding = arguments.per_axis("padding", padding, grid)
  options.dilation = arguments.per_axis("dilation", dilation, grid)
  options.transposed = arguments.flag("transposed", given.transposed)
  local call = Call.start("cells", cells, { 0, #grid + 1 })
  cells = Call.copy(call.first, -1)
  local D = math.max(cells.shape[2] - 1, 0)
  local capacity = Call.capacities("sparse_cells", 1, cells, options)
  local new_cells = call:empty({ capacity, D + 1 }, cells.dtype)
  local M = call:count("sparse_cells", 1, cells, options, new_cells)
  return tensors.wrap(Call.copy(new_cells:narrow(1, 1, M), 1))
end

function generated.operators.sparse_cells_padded(cells, batch, grid, new_grid, kernel, stride, padding, dilation, capacity, given)
  given = arguments.options(given, "transposed")
  if given.transposed == nil then given.transposed = false end
  local options = arguments.struct("sparse_cells_padded", {})
  options.batch = arguments.between("batch", batch, 0, 1073741824)
  options.grid = arguments.per_axis("grid", grid, grid)
  options.new_grid = arguments.per_axis("new_grid", new_grid, grid)
  options.kernel = arguments.per_axis("kernel", kernel, grid)
  options.stride = arguments.per_axis("stride", stride, grid)
  options.padding = arguments.per_axis("padding", padding, grid)
  options.dilation = arguments.per_axis("dilation", dilation, grid)
  options.transposed = arguments.flag("transposed", given.transposed)
  options.capacity = arguments.between("capacity", capacity, 0, 1073741824)
  local call = Call.start("cells", cells, { 0, #grid + 1 })
  cells = Call.copy(call.first, -1)
  local D = math.max(cells.shape[2] - 1, 0)
  local new_cells = call:empty({ tonumber(options.capacity), D + 1 }, cells.dtype)
  local found = call:empty({ 1 }, dtypes.i64)
  call:run("sparse_cells_padded", cells, options, new_cells, found)
  return tensors.wrap(Call.copy(new_cells, 1)), tensors.wrap(found)
end

function generated.operators.sparse_conv(features, weight, links, given)
  given = arguments.options(given, "order scale bias residual relu mirrored")
  if given.relu == nil then given.relu = false end
  if given.mirrored == nil then given.mirrored = false end
  local options = arguments.struct("sparse_conv", {})
  options.mirrored = arguments.flag("mirrored", given.mirrored)
  options.relu = arguments.flag("relu", given.relu)
  local call = Call.start("features", features, { 0, Call.length_of(weight, 3, 0) })
  features = call.first
  weight = call:input("weight", weight, { 0, Call.length_of(links, 2, 1), features.shape[2] })
  links = Call.copy(call:input("links", links, { 0, weight.shape[2] }, dtypes.i32), -1)
  local order = Call.copy(call:optional("order", given.order, { 0, 2 }, dtypes.i32), -1)
  local scale = call:optional("scale", given.scale, { 0 })
  local bias = call:optional("bias", given.bias, { 0 })
  local residual = call:optional("residual", given.residual, { 0, weight.shape[1] }, features.dtype)
  local O = weight.shape[1]
  local M = links.shape[1]
  local out = call:empty({ M, O }, features.dtype)
  call:run("sparse_conv", features, weight, links, order, scale, bias, residual, options, out)
  return tensors.wrap(out)
end

function generated.operators.sparse_conv_batch_norm(features, weight, links, mean, variance, epsilon, given)
  given = arguments.options(given, "order scale bias residual relu")
  if given.relu == nil then given.relu = false end
  local options = arguments.struct("sparse_conv_batch_norm", {})
  options.relu = arguments.flag("relu", given.relu)
  options.epsilon = arguments.real("epsilon", epsilon)
  local call = Call.start("features", features, { 0, Call.length_of(weight, 3, 0) })
  features = call.first
  weight = call:input("weight", weight, { 0, Call.length_of(links, 2, 1), features.shape[2] })
  links = Call.copy(call:input("links", links, { 0, weight.shape[2] }, dtypes.i32), -1)
  local order = Call.copy(call:optional("order", given.order, { 0, 2 }, dtypes.i32), -1)
  mean = call:input("mean", mean, { 0 })
  variance = call:input("variance", variance, { 0 })
  local scale = call:optional("scale", given.scale, { 0 })
  local bias = call:optional("bias", given.bias, { 0 })
  local residual = call:optional("residual", given.residual, { 0, weight.shape[1] }, features.dtype)
  local O = weight.shape[1]
  local M = links.shape[1]
  local out = call:empty({ M, O }, features.dtype)
  call:run("sparse_conv_batch_norm", features, weight, links, order, mean, variance, scale, bias, residual, options, out)
  return tensors.wrap(out)
end

function generated.operators.sparse_conv_backward_weight(features, links, grad_out, given)
  given = arguments.options(given, "mirrored")
  if given.mirrored == nil then given.mirrored = false end
  local options = arguments.struct("sparse_conv_backward_weight", {})
  options.mirrored = arguments.flag("mirrored", given.mirrored)
  local call = Call.start("features", features, { 0, 0 })
  features = call.first
  links = Call.copy(call:input("links", links, { 0, 1 }, dtypes.i32), -1)
  grad_out = call:input("grad_out", grad_out, { 0, 0 }, features.dtype)
  local I = features.shape[2]
  local K = links.shape[2]
  local O = grad_out.shape[2]
  local grad_weight = call:empty({ O, K, I }, (features.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32)
  call:run("sparse_conv_backward_weight", features, links, grad_out, options, grad_weight)
  return tensors.wrap(grad_weight)
end

function generated.operators.sparse_to_dense(features, cells, batch, grid)
  local options = arguments.struct("sparse_dense", {})
  options.batch = arguments.between("batch", batch, 0, 1073741824)
  options.grid = arguments.per_axis("grid", grid, grid)
  local call = Call.start("features", features, { 0, 0 })
  features = call.first
  cells = Call.copy(call:input("cells", cells, { 0, #grid + 1 }, dtypes.i64), -1)
  local C = features.shape[2]
  local dense = call:empty({ tonumber(options.batch), C, arguments.volume(options.grid) }, features.dtype)
  call:run("sparse_to_dense", features, cells, options, dense)
  return tensors.wrap(dense)
end

function generated.operators.sparse_from_dense(dense, cells, batch, grid)
  local options = arguments.struct("sparse_dense", {})
  options.batch = arguments.between("batch", batch, 0, 1073741824)
  options.grid = arguments.per_axis("grid", grid, grid)
  local call = Call.start("dense", dense, { tonumber(options.batch), 0, arguments.volume(options.grid) })
  dense = call.first
  cells = Call.copy(call:input("cells", cells, { 0, #grid + 1 }, dtypes.i64), -1)
  local C = dense.shape[2]
  local N = cells.shape[1]
  local features = call:empty({ N, C }, dense.dtype)
  call:run("sparse_from_dense", dense, cells, options, features)
  return tensors.wrap(features)
end

function generated.operators.sparse_links(cells, new_cells, batch, grid, new_grid, kernel, stride, padding, dilation, given)
  given = arguments.options(given, "transposed with_order")
  if given.transposed == nil then given.transposed = false end
  if given.with_order == nil then given.with_order = true end
  local options = arguments.struct("sparse_window", {})
  options.batch = arguments.between("batch", batch, 0, 1073741824)
  options.grid = arguments.per_axis("grid", grid, grid)
  options.new_grid = arguments.per_axis("new_grid", new_grid, grid)
  options.kernel = arguments.per_axis("kernel", kernel, grid)
  options.stride = arguments.per_axis("stride", stride, grid)
  options.padding = arguments.per_axis("padding", padding, grid)
  options.dilation = arguments.per_axis("dilation", dilation, grid)
  options.transposed = arguments.flag("transposed", given.transposed)
  local call = Call.start("cells", cells, { 0, #grid + 1 })
  cells = Call.copy(call.first, -1)
  new_cells = Call.copy(call:input("new_cells", new_cells, { 0, #grid + 1 }, dtypes.i64), -1)
  local M = new_cells.shape[1]
  local links = call:empty({ M, arguments.volume(options.kernel) }, dtypes.i32)
  local order = arguments.flag("with_order", given.with_order) == 1 and call:empty({ M, 2 }, dtypes.i32) or nil
  call:run("sparse_links", cells, new_cells, options, links, order)
  return tensors.wrap(Call.copy(links, 1)), order and tensors.wrap(Call.copy(order, 1))
end

function generated.operators.submanifold_links(cells, batch, grid, kernel, dilation, given)
  given = arguments.options(given, "with_order")
  if given.with_order == nil then given.with_order = true end
  local options = arguments.struct("submanifold_links", {})
  options.batch = arguments.between("batch", batch, 0, 1073741824)
  options.grid = arguments.per_axis("grid", grid, grid)
  options.kernel = arguments.per_axis("kernel", kernel, grid)
  options.dilation = arguments.per_axis("dilation", dilation, grid)
  local call = Call.start("cells", cells, { 0, #grid + 1 })
  cells = Call.copy(call.first, -1)
  local N = cells.shape[1]
  local links = call:empty({ N, arguments.volume(options.kernel) }, dtypes.i32)
  local order = arguments.flag("with_order", given.with_order) == 1 and call:empty({ N, 2 }, dtypes.i32) or nil
  call:run("submanifold_links", cells, options, links, order)
  return tensors.wrap(Call.copy(links, 1)), order and tensors.wrap(Call.copy(order, 1))
end

function generated.operators.reverse_links(links, rows, given)
  given = arguments.options(given, "with_order")
  if given.with_order == nil then given.with_order = true end
  local options = arguments.struct("reverse_links", {})
  options.rows = arguments.between("rows", rows, 0, 1073741824)
  local call = Call.start("links", links, { 0, 1 })
  links = Call.copy(call.first, -1)
  local K = links.shape[2]
  local reverse = call:empty({ tonumber(options.rows), K }, dtypes.i32)
  local order = arguments.flag("with_order", given.with_order) == 1 and call:empty({ tonumber(options.rows), 2 }, dtypes.i32) or nil
  call:run("reverse_links", links, options, reverse, order)
  return tensors.wrap(Call.copy(reverse, 1)), order and tensors.wrap(Call.copy(order, 1))
end

function generated.operators.sparse_pool(features, links, reduce, given)
  given = arguments.options(given, "with_winners with_counts")
  if given.with_winners == nil then given.with_winners = false end
  if given.with_counts == nil then given.with_counts = false end
  local options = arguments.struct("sparse_pool", {})
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  local call = Call.start("features", features, { 0, 0 })
  features = call.first
  links = Call.copy(call:input("links", links, { 0, 1 }, dtypes.i32), -1)
  local C = features.shape[2]
  local M = links.shape[1]
  local out = call:empty({ M, C }, features.dtype)
  local winners = arguments.flag("with_winners", given.with_winners) == 1 and call:empty({ M, C }, dtypes.i32) or nil
  local counts = arguments.flag("with_counts", given.with_counts) == 1 and call:empty({ M }, dtypes.i32) or nil
  call:run("sparse_pool", features, links, options, out, winners, counts)
  return tensors.wrap(out), winners and tensors.wrap(Call.copy(winners, 1)), counts and tensors.wrap(counts)
end

function generated.operators.sparse_pool_backward(grad_out, reverse, reduce, given)
  given = arguments.options(given, "winners counts")
  local options = arguments.struct("sparse_pool", {})
  options.reduce = arguments.choice("reduce", reduce, generated.REDUCE)
  local call = Call.start("grad_out", grad_out, { 0, 0 })
  grad_out = call.first
  reverse = Call.copy(call:input("reverse", reverse, { 0, 1 }, dtypes.i32), -1)
  local winners = Call.copy(call:optional("winners", given.winners, { 0, grad_out.shape[2] }, dtypes.i32), -1)
  local counts = call:optional("counts", given.counts, { 0 }, dtypes.i32)
  local C = grad_out.shape[2]
  local N = reverse.shape[1]
  local grad_features = call:empty({ N, C }, grad_out.dtype)
  call:run("sparse_pool_backward", grad_out, reverse, winners, counts, options, grad_features)
  return tensors.wrap(grad_features)
end

return generated
