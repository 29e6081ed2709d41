-- RoIAlign over a feature pyramid.

local ffi = require("ffi")
local arguments = require("inbounds.arguments")
local Call = require("inbounds.call")
local dtypes = require("inbounds.dtypes")
local generated = require("inbounds.generated")
local library = require("inbounds.library")
local tensors = require("inbounds.tensor")

local MOST_MAPS = 8
-- In the FPN paper, a box takes the last map on which it is at least this many pixels a side.
local USUAL_SIDE = 14
local operators = {}

local function pyramid_options(scales, count, given)
  local options = arguments.struct("roi_align_pyramid", {})
  options.descriptors = count
  options.sampling_ratio = arguments.integer("sampling_ratio", given.sampling_ratio or -1)
  options.variant = arguments.choice("variant", given.variant, generated.ROI_VARIANT, "unaligned")
  options.counts_last_pixel = arguments.flag("counts_last_pixel", given.counts_last_pixel, false)
  local areas = given.least_areas ~= nil and arguments.reals("least_areas", given.least_areas, count)
  for k, scale in ipairs(arguments.reals("scales", scales, count)) do
    options.scales[k - 1] = scale
    options.least_areas[k - 1] = areas and areas[k] or k == 1 and -math.huge or (USUAL_SIDE / scale) ^ 2
  end
  return options
end

-- Returns the pooled boxes, and each one's level. Levels count from 1, and 0 is none.
function operators.roi_align_pyramid(maps, boxes, output_size, scales, given)
  given = arguments.options(given, "sampling_ratio variant levels least_areas counts_last_pixel")
  local count = type(maps) == "table" and not getmetatable(maps) and table.maxn(maps) or 0
  if count < 1 or count > MOST_MAPS then
    library.fail("maps must be a list of 1 to %d tensors", MOST_MAPS)
  end
  local options = pyramid_options(scales, count, given)
  local call = Call.start("maps[1]", maps[1], { 0, 0, 0, 0 })
  local descriptors, views = ffi.new("inb_tensor[?]", count), {}
  for k = 1, count do
    views[k] = call:tensor(("maps[%d]"):format(k), maps[k], { 0, 0, 0, 0 })
    descriptors[k - 1] = views[k]:descriptor()
  end
  boxes = Call.shift_first_column(call:input("boxes", boxes, { 0, 5 }), -1)
  local levels = Call.copy(call:optional("levels", given.levels, { 0 }, dtypes.i64), -1)
  local rows, columns = unpack(arguments.lengths("output_size", output_size, 2, true))
  local out = call:empty({ boxes.shape[1], call.first.shape[2], rows, columns }, call.first.dtype)
  local chosen = call:empty({ boxes.shape[1] }, dtypes.i32)
  -- The descriptors keep nothing alive, so the maps ride on a view that the call holds.
  chosen.beside = views
  call:run("roi_align_pyramid", descriptors, boxes, levels, options, out, chosen)
  chosen.beside = nil
  return tensors.wrap(out), tensors.wrap(Call.copy(chosen, 1))
end

-- As the generated function, with the level counted from 1.
function operators.roi_align_level_backward(grad_out, boxes, chosen, level, ...)
  level = arguments.between("level", level, 1, MOST_MAPS) - 1
  return generated.operators.roi_align_level_backward(grad_out, boxes, chosen, level, ...)
end

return operators
