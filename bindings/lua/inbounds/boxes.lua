-- The operators for detection whose arguments are not quite those of the library.

local arguments = require("inbounds.arguments")
local generated = require("inbounds.generated").operators
local library = require("inbounds.library")

local operators = {}

local function is_set(given, name, default)
  local value = given[name]
  given[name] = nil
  return arguments.flag(name, value, default) == 1
end

local function with_format(given, is_rotated)
  local upright = arguments.choice("offset", given.offset, { [0] = "corners", "pixels" }, 0)
  local rotated = is_set(given, "clockwise", true) and "clockwise" or "counter_clockwise"
  given.format, given.offset = is_rotated and rotated or upright, nil
  return given
end

function operators.nms(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "groups score_threshold limit offset order arithmetic")
  return generated.nms(boxes, scores, iou_threshold, with_format(given, false))
end

function operators.nms_rotated(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "groups score_threshold limit clockwise order")
  return generated.nms(boxes, scores, iou_threshold, with_format(given, true))
end

function operators.nms_bev(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "groups score_threshold limit order rotated")
  local is_rotated = given.rotated == nil or arguments.flag("rotated", given.rotated) == 1
  given.format, given.rotated = is_rotated and "bev" or "upright_bev", nil
  return generated.nms(boxes, scores, iou_threshold, given)
end

function operators.nms_batch(boxes, scores, iou_threshold, given)
  given = arguments.options(given, "groups lengths score_threshold limit offset rotated clockwise order arithmetic")
  return generated.nms_batch(boxes, scores, iou_threshold, with_format(given, is_set(given, "rotated")))
end

function operators.soft_nms(boxes, scores, iou_threshold, given)
  return generated.soft_nms(boxes, scores, arguments.real("iou_threshold", iou_threshold, 0.3), given)
end

function operators.box_iou_rotated(a, b, given)
  given = arguments.options(given, "mode aligned clockwise quirks")
  given.counter_clockwise = not is_set(given, "clockwise", true)
  return generated.box_iou_rotated(a, b, given)
end

local function with_variant(given)
  given = arguments.options(given, "spatial_scale sampling_ratio aligned mmdet1")
  local is_aligned, is_mmdet1 = is_set(given, "aligned"), is_set(given, "mmdet1")
  if is_aligned and is_mmdet1 then
    library.fail("aligned and mmdet1 cannot both be true")
  end
  given.variant = is_aligned and "half_pixel" or is_mmdet1 and "mmdet1" or "unaligned"
  return given
end

function operators.roi_align(input, boxes, output_size, given)
  return generated.roi_align(input, boxes, output_size, with_variant(given))
end

function operators.roi_align_backward(grad_out, boxes, input_shape, given)
  return generated.roi_align_backward(grad_out, boxes, input_shape, with_variant(given))
end

-- Classes count from 1, as every index does.
local function one_based(given)
  given = arguments.options(given, "gamma alpha weight ignore_index")
  given.labels = "one_based"
  return given
end

function operators.sigmoid_focal_loss(logits, targets, given)
  return generated.sigmoid_focal_loss(logits, targets, one_based(given))
end

function operators.sigmoid_focal_loss_backward(logits, targets, grad_loss, given)
  return generated.sigmoid_focal_loss_backward(logits, targets, grad_loss, one_based(given))
end

return operators
