-- torch-opencv's cv.cudawarping, with its calls and the pixels of cv::cuda, on inbounds.

local bit = require("bit")
local cv = require("cv")
local inbounds = require("inbounds")
local arguments = require("inbounds.arguments")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local memory = require("inbounds.memory")
local tensors = require("inbounds.tensor")
local torch7 = require("inbounds.torch7")
local transfer = require("inbounds.transfer")

local fail = library.fail

-- Scripts rely on this module to load cutorch, and torch-opencv's other modules on its `cv.cuda`.
if package.searchpath("cutorch", package.path) then
  require("cutorch")
end
if not cv.cuda then
  cv.cuda = torch7.cutorch() and package.searchpath("cv._env_cuda", package.path) and require("cv._env_cuda") or {}
end

local INTERPOLATIONS = { [0] = "nearest", "linear", "cubic", "area", "lanczos" }
local BORDERS = { [0] = "constant", "replicate", "reflect", "wrap", "reflect_101" }
local RANGES = { u8 = { 0, 255 }, i8 = { -128, 127 }, u16 = { 0, 65535 }, i16 = { -32768, 32767 } }
RANGES.i32 = { -2 ^ 31, 2 ^ 31 - 1 }
-- The least numbers that round to infinity.
local OVERFLOWS = { f16 = 65520 - 2 ^ -9, bf16 = 2 ^ 128 - 2 ^ 119 - 2 ^ 103, f32 = 2 ^ 128 - 2 ^ 103 }
local INTERPOLATION_BITS, INVERSE_MAP, RELATIVE_MAP = 7, 16, 32

-- Defines a function of one table. Each parameter is looked up by name, and then by position.
local function define(name, parameters, body)
  cv.cuda[name] = function(given)
    if type(given) ~= "table" or getmetatable(given) then
      fail("cv.cuda.%s takes one table: call it with braces, not parentheses", name)
    end
    local found, position = {}, 0
    for parameter, star in parameters:gmatch("(%w+)(%*?)") do
      position = position + 1
      found[parameter] = given[parameter]
      if found[parameter] == nil then
        found[parameter] = given[position]
      end
      if found[parameter] == nil and star == "*" then
        fail('argument %d ("%s") of cv.cuda.%s is required', position, parameter, name)
      end
    end
    return body(found)
  end
end

-- Takes what the FFI takes for torch-opencv's struct: that, a table of its fields, or the first alone.
local function fields_of(name, fields, value)
  local is_valid, found = pcall(function()
    local given = type(value) == "number" and { value } or value or {}
    local numbers, is_used = {}, type(given) == "cdata" or next(given) == nil
    for k, field in ipairs(fields) do
      local number = given[field] or type(given) == "table" and given[k]
      numbers[k], is_used = number and number + 0 or 0, is_used or number
    end
    return is_used and numbers
  end)
  return is_valid and found or fail("%s must be a table of %s", name, table.concat(fields, ", "))
end

-- As height and width, or nil for 0 x 0.
local function size_of(dsize)
  local size = fields_of("dsize", { "width", "height" }, dsize)
  local width, height = math.modf(size[1]), (math.modf(size[2]))
  if width == 0 and height == 0 then
    return nil
  elseif not (width > 0 and height > 0) then
    fail("dsize is %s x %s; both must be positive", width, height)
  end
  return { height, width }
end

local function required_size(dsize)
  return size_of(dsize) or fail("dsize is 0 x 0; both must be positive")
end

local function round_half_to_even(number)
  local rounded = math.floor(number + 0.5)
  return rounded - number == 0.5 and rounded - rounded % 2 or rounded
end

-- With one channel, the view has two axes.
local function image_of(name, tensor)
  local view = tensors.view(name, tensor)
  if #view.shape ~= 2 and #view.shape ~= 3 then
    fail("%s has shape %s; it must be H x W or H x W x C", name, view:shape_text())
  end
  return view.shape[3] == 1 and view:select(3, 1) or view
end

-- Returns the view to write, and a function that gives the result once it is written. Torch7's empty
-- tensor then takes on the new memory.
local function output_of(name, given, like, shape, dtype)
  local view = given and tensors.view(name, given)
  if view and (view.kind ~= torch7 or view:bytes() > 0) then
    view = image_of(name, given)
    if not view:has_shape(shape) then
      fail("%s has shape %s; it must be [%s]", name, view:shape_text(), table.concat(shape, ", "))
    end
    return view, function()
      return given
    end
  end
  view = like:empty(shape, dtype)
  if given and (view.kind ~= torch7 or given:type() ~= view.owner:type()) then
    fail("%s is a %s; it must have the type of the result", name, given:type())
  end
  return view, function()
    return given and given:set(view.owner) or tensors.wrap(view)
  end
end

-- Gives `operate` the source and options with an output. Work in place goes through a copy, and so
-- does the blending of i32, which OpenCV does in f32, and not at all in `resize`.
local function produce(found, size_for, options, operate)
  local source = image_of("src", found.src)
  local size = size_for(source.shape[1], source.shape[2])
  local out, result = output_of("dst", found.dst, source, { size[1], size[2], source.shape[3] })
  local blends = operate ~= inbounds.resize and options.interpolation ~= "nearest"
  local as_floats = blends and source.dtype == dtypes.i32 and out.dtype == dtypes.i32
  if as_floats or out.storage == source.storage then
    source = transfer.convert(source, source:empty(source.shape, as_floats and dtypes.f32 or nil))
  end
  local written = as_floats and out:empty(out.shape, dtypes.f32) or out
  options.layout, options.out = "hwc", tensors.of_view(written)
  operate(tensors.of_view(source), size, options)
  if as_floats then
    transfer.convert(written, out)
  end
  return result()
end

-- New maps go beside a given one or a matrix on a device, else on the current GPU if there is one.
local function place_of_maps(found)
  if found.xmap or found.ymap then
    return tensors.view(found.xmap and "xmap" or "ymap", found.xmap or found.ymap)
  end
  local matrix, cutorch = tensors.view_or_table("M", found.M), torch7.cutorch()
  if matrix.device or inbounds.device_count() == 0 then
    return matrix
  end
  return cutorch and torch7.empty({ 0 }, dtypes.f32, cutorch.getDevice() - 1) or memory.empty({ 0 }, dtypes.f32, 0)
end

local function interpolation_of(code)
  return arguments.choice("interpolation", code, INTERPOLATIONS, 1)
end

-- OpenCV saturates a border value that inbounds would refuse.
local function saturated(value, dtype)
  local range = RANGES[dtype.name]
  if range then
    return value ~= value and 0 or round_half_to_even(math.min(math.max(value, range[1]), range[2]))
  end
  return math.abs(value) >= (OVERFLOWS[dtype.name] or math.huge) and value * math.huge or value
end

local function sampling(found, flags)
  local value = fields_of("borderValue", { "v0", "v1", "v2", "v3" }, found.borderValue)
  local source, fill = image_of("src", found.src), {}
  for c = 1, source.shape[3] or 1 do
    fill[c] = saturated(value[(c - 1) % 4 + 1], source.dtype)
  end
  return {
    interpolation = interpolation_of(bit.band(flags, INTERPOLATION_BITS)),
    border = arguments.choice("borderMode", found.borderMode, BORDERS, 0),
    fill = fill,
    convention = "opencv_cuda",
  }
end

define("resize", "src* dsize dst fx fy interpolation", function(found)
  local options = { interpolation = interpolation_of(found.interpolation), convention = "opencv_cuda" }
  local dsize = size_of(found.dsize)
  if not dsize then
    options.scale = { arguments.real("fy", found.fy, 0), arguments.real("fx", found.fx, 0) }
  end
  return produce(found, function(height, width)
    local scale = options.scale
    local size = dsize or { round_half_to_even(height * scale[1]), round_half_to_even(width * scale[2]) }
    return size[1] >= 1 and size[2] >= 1 and size or fail("without dsize, fx and fy must give a positive size")
  end, options, inbounds.resize)
end)

define("remap", "src* map1* map2* interpolation* dst borderMode borderValue", function(found)
  local flags = arguments.integer("interpolation", found.interpolation)
  local x, y, options = image_of("map1", found.map1), image_of("map2", found.map2), sampling(found, flags)
  options.relative = bit.band(flags, RELATIVE_MAP) ~= 0
  return produce(found, function()
    return x.shape
  end, options, function(source)
    inbounds.remap(source, tensors.of_view(x), tensors.of_view(y), options)
  end)
end)

local function is_finite(rows)
  for _, row in ipairs(rows) do
    for _, entry in ipairs(row) do
      if entry - entry ~= 0 then
        return false
      end
    end
  end
  return true
end

-- Calls `operate(kind, M)`, and again if inbounds refuses the matrix. OpenCV inverts a singular
-- one to zeros: the first pixel for an affine warp, and no point at all for a perspective one. That
-- is also what a matrix that is not finite gives.
local function with_matrix(kind, M, options, operate)
  local succeeded, message = pcall(operate, kind, M)
  if succeeded then
    return
  elseif not tostring(message):find("the matrix gives no points", 1, true) then
    error(message, 0)
  end
  local entries = transfer.to_table((tensors.view_or_table("M", M)))
  local is_affine = kind == "affine" and not options.inverse and is_finite(entries)
  local zeros = { 0, 0, 0 }
  options.inverse = true
  operate(is_affine and "affine" or "perspective", { zeros, zeros, not is_affine and zeros or nil })
end

local function define_warp(name)
  define("warp" .. name, "src* dst M* dsize flags borderMode borderValue", function(found)
    local flags = arguments.integer("flags", found.flags, 1)
    local options = sampling(found, flags)
    options.inverse = bit.band(flags, INVERSE_MAP) ~= 0
    return produce(found, function(...)
      return size_of(found.dsize) or { ... }
    end, options, function(source, size)
      with_matrix(name:lower(), found.M, options, function(kind, M)
        inbounds["warp_" .. kind](source, M, size, options)
      end)
    end)
  end)

  define("buildWarp" .. name .. "Maps", "M* inverse* dsize* xmap ymap", function(found)
    local size, like = required_size(found.dsize), place_of_maps(found)
    local x, xmap = output_of("xmap", found.xmap, like, size, dtypes.f32)
    local y, ymap = output_of("ymap", found.ymap, like, size, dtypes.f32)
    local inverse = found.inverse ~= false and found.inverse ~= 0
    local options = { inverse = inverse, map_x = tensors.of_view(x), map_y = tensors.of_view(y) }
    with_matrix(name:lower(), found.M, options, function(kind, M)
      inbounds["warp_" .. kind .. "_maps"](M, size, options)
    end)
    return xmap(), ymap()
  end)
end

define_warp("Affine")
define_warp("Perspective")

define("rotate", "src* dst dsize* angle* xShift yShift interpolation", function(found)
  local options = { interpolation = interpolation_of(found.interpolation) }
  options.shift = { found.xShift or 0, found.yShift or 0 }
  -- OpenCV leaves this function to NPP, whose nearest pixel is rounded, not truncated.
  options.convention = options.interpolation == "nearest" and "opencv" or "opencv_cuda"
  return produce(found, function()
    return required_size(found.dsize)
  end, options, function(source, size)
    inbounds.rotate(source, found.angle, size, options)
  end)
end)

for name, step in pairs({ pyrDown = { inbounds.pyr_down, 1 / 2 }, pyrUp = { inbounds.pyr_up, 2 } }) do
  define(name, "src* dst dstSize borderType", function(found)
    return produce(found, function(height, width)
      return { math.ceil(height * step[2]), math.ceil(width * step[2]) }
    end, {}, function(source, _, options)
      step[1](source, options)
    end)
  end)
end

return cv.cuda
