-- The operators for detection.

local arguments = require("inbounds.arguments")
local Call = require("inbounds.call")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local tensors = require("inbounds.tensor")

local C = library.C
local real, integer, flag, choice = arguments.real, arguments.integer, arguments.flag, arguments.choice
local operators = {}

local ORDERS = { score = C.INB_NMS_BY_SCORE, index = C.INB_NMS_BY_INDEX }
local DECAYS = { linear = C.INB_DECAY_LINEAR, gaussian = C.INB_DECAY_GAUSSIAN, naive = C.INB_DECAY_NAIVE }
local OVERLAPS = { iou = C.INB_IOU, iof = C.INB_IOF }
local ARITHMETICS = { fused = C.INB_NMS_FUSED, unfused = C.INB_NMS_UNFUSED, product = C.INB_NMS_PRODUCT }
local UPRIGHT = { [0] = C.INB_NMS_CORNERS, [1] = C.INB_NMS_PIXELS }
local ROTATED = { [0] = C.INB_NMS_ROTATED_COUNTER_CLOCKWISE, [1] = C.INB_NMS_ROTATED }

local function nms_options(iou_threshold, given, is_rotated)
  local upright = choice("offset", given.offset, UPRIGHT, 0)
  local rotated = ROTATED[flag("clockwise", given.clockwise, true)]
  return arguments.struct("nms", {
    iou_threshold_f64 = real("iou_threshold", iou_threshold),
    arithmetic = choice("arithmetic", given.arithmetic, ARITHMETICS, "fused"),
    format = is_rotated and rotated or upright,
    order = choice("order", given.order, ORDERS, "score"),
    limit = arguments.limit("limit", given.limit),
    has_score_threshold = given.score_threshold ~= nil and 1 or 0,
    score_threshold = real("score_threshold", given.score_threshold, 0),
  })
end

local function nms(fields, boxes, scores, iou_threshold, given)
  local call = Call.start("boxes", boxes, { 0, fields })
  boxes = call.first
  scores = call:input("scores", scores, { 0 })
  local groups, options = call:keys("groups", given.groups), nms_options(iou_threshold, given, fields == 5)
  local keep = call:empty({ (Call.capacities("nms", 1, boxes, scores, groups, options)) }, dtypes.i64)
  return Call.index_result(keep, call:count("nms", 1, boxes, scores, groups, options, keep))
end

function operators.nms(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "groups score_threshold limit offset order arithmetic")
  return nms(4, boxes, scores, iou_threshold, given)
end

function operators.nms_rotated(boxes, scores, iou_threshold, given)
  return nms(5, boxes, scores, iou_threshold, arguments.options(given, "groups score_threshold limit clockwise order"))
end

function operators.nms_batch(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "groups lengths score_threshold limit offset rotated clockwise order arithmetic")
  local is_rotated = flag("rotated", given.rotated) == 1
  local call = Call.start("boxes", boxes, { 0, 0, is_rotated and 5 or 4 })
  boxes = call.first
  scores = call:input("scores", scores, { 0, 0 })
  local groups = call:optional("groups", given.groups, { 0, 0 }, dtypes.i64)
  local options, images, length = nms_options(iou_threshold, given, is_rotated), unpack(boxes.shape)
  local keep = call:empty({ images, math.min(length, given.limit or length) }, dtypes.i64)
  local counts = call:empty({ images }, dtypes.i64)
  call:run("nms_batch", boxes, scores, groups, call:keys("lengths", given.lengths), options, keep, counts)
  return Call.index_result(keep), tensors.wrap(counts)
end

function operators.soft_nms(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "method sigma min_score groups offset strict limit")
  local options = arguments.struct("soft_nms", {
    method = choice("method", given.method, DECAYS, "linear"),
    iou_threshold_f64 = real("iou_threshold", iou_threshold, 0.3),
    sigma_f64 = real("sigma", given.sigma, 0.5),
    min_score_f64 = real("min_score", given.min_score, 0.001),
    offset = integer("offset", given.offset, 0),
    strict = flag("strict", given.strict),
    limit = arguments.limit("limit", given.limit),
  })
  local call = Call.start("boxes", boxes, { 0, 4 })
  boxes = call.first
  scores = call:input("scores", scores, { 0 })
  local groups = call:keys("groups", given.groups)
  local room = { (Call.capacities("soft_nms", 1, boxes, scores, groups, options)) }
  local keep, decayed = call:empty(room, dtypes.i64), call:empty(room, scores.dtype)
  local kept = call:count("soft_nms", 1, boxes, scores, groups, options, keep, decayed)
  return Call.index_result(keep, kept), Call.result(decayed, kept)
end

local function overlap(operator, fields, a, b, given, own_options)
  local options = arguments.struct(operator, own_options)
  options.mode, options.aligned = choice("mode", given.mode, OVERLAPS, "iou"), flag("aligned", given.aligned)
  local call = Call.start("a", a, { 0, fields })
  a = call.first
  b = call:input("b", b, { 0, fields })
  local dtype = (a.dtype == dtypes.f64 or b.dtype == dtypes.f64) and dtypes.f64 or dtypes.f32
  local out = call:empty({ a.shape[1], not given.aligned and b.shape[1] or nil }, dtype)
  call:run(operator, a, b, options, out)
  return tensors.wrap(out)
end

function operators.box_iou(a, b, given)
  given = arguments.options(given, "mode aligned offset")
  return overlap("box_iou", 4, a, b, given, { offset = integer("offset", given.offset, 0) })
end

function operators.box_iou_rotated(a, b, given)
  given = arguments.options(given, "mode aligned clockwise")
  local counter_clockwise = 1 - flag("clockwise", given.clockwise, true)
  return overlap("box_iou_rotated", 5, a, b, given, { counter_clockwise = counter_clockwise })
end

local function roi_options(given)
  given = arguments.options(given, "spatial_scale sampling_ratio aligned mmdet1")
  local is_aligned, is_mmdet1 = flag("aligned", given.aligned) == 1, flag("mmdet1", given.mmdet1) == 1
  if is_aligned and is_mmdet1 then
    library.fail("aligned and mmdet1 cannot both be true")
  end
  return arguments.struct("roi_align", {
    spatial_scale_f64 = real("spatial_scale", given.spatial_scale, 1),
    sampling_ratio = integer("sampling_ratio", given.sampling_ratio, -1),
    variant = is_aligned and C.INB_ROI_ALIGNED or is_mmdet1 and C.INB_ROI_MMDET1 or C.INB_ROI_UNALIGNED,
  })
end

local function roi_boxes(call, boxes)
  return Call.shift_first_column(call:input("boxes", boxes, { 0, 5 }), -1)
end

function operators.roi_align(input, boxes, output_size, given)
  local bins = type(output_size) == "number" and { output_size, output_size } or output_size
  local call = Call.start("input", input, { 0, 0, 0, 0 })
  input = call.first
  boxes = roi_boxes(call, boxes)
  local out = call:empty({ boxes.shape[1], input.shape[2], unpack(arguments.lengths("output_size", bins, 2)) })
  call:run("roi_align", input, boxes, roi_options(given), out)
  return tensors.wrap(out)
end

function operators.roi_align_backward(grad_out, boxes, input_shape, given)
  local shape = arguments.lengths("input_shape", input_shape, 4)
  local call = Call.start("grad_out", grad_out, { 0, shape[2], 1, 1 })
  grad_out = call.first
  local grad_input = call:empty(shape)
  call:run("roi_align_backward", grad_out, roi_boxes(call, boxes), roi_options(given), grad_input)
  return tensors.wrap(grad_input)
end

-- Returns the call, its first three inputs, and its options.
local function focal_inputs(logits, targets, given)
  given = arguments.options(given, "gamma alpha weight ignore_index")
  local options = arguments.struct("sigmoid_focal_loss", {
    labels = C.INB_ONE_BASED,
    gamma = real("gamma", given.gamma, 2),
    alpha = real("alpha", given.alpha, 0.25),
    has_ignore_index = given.ignore_index ~= nil and 1 or 0,
    ignore_index = integer("ignore_index", given.ignore_index, 0),
  })
  local call = Call.start("logits", logits, { 0, 0 })
  logits = call.first
  targets = call:input("targets", targets, { 0 }, dtypes.i64)
  return call, logits, targets, call:optional("weight", given.weight, { 0 }), options
end

function operators.sigmoid_focal_loss(given_logits, given_targets, given)
  local call, logits, targets, weight, options = focal_inputs(given_logits, given_targets, given)
  local loss = call:empty(logits.shape)
  call:run("sigmoid_focal_loss", logits, targets, weight, options, loss)
  return tensors.wrap(loss)
end

function operators.sigmoid_focal_loss_backward(given_logits, given_targets, grad_loss, given)
  local call, logits, targets, weight, options = focal_inputs(given_logits, given_targets, given)
  local gradient = call:empty(logits.shape)
  grad_loss = call:input("grad_loss", grad_loss, { 0, 0 }, logits.dtype)
  call:run("sigmoid_focal_loss_backward", logits, targets, weight, grad_loss, options, gradient)
  return tensors.wrap(gradient)
end

return operators
