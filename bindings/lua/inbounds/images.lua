-- Resizing, pyramids and letterbox. Images are [H, W], [H, W, C] or [N, H, W, C], unless
-- `layout` is "chw".

local ffi = require("ffi")
local arguments = require("inbounds.arguments")
local dtypes = require("inbounds.dtypes")
local generated = require("inbounds.generated")
local library = require("inbounds.library")
local pictures = require("inbounds.pictures")
local tensors = require("inbounds.tensor")

local C = library.C
local flag, choice = arguments.flag, arguments.choice
local operators = {}

local function method_options(operator, given)
  return arguments.struct(operator, {
    interpolation = choice("interpolation", given.interpolation, generated.INTERPOLATION, "linear"),
    convention = choice("convention", given.convention, generated.CONVENTION, "opencv"),
    antialias = flag("antialias", given.antialias),
  })
end

function operators.resize(image, size, given)
  given = arguments.options(given, "interpolation antialias convention scale layout out")
  local options = method_options("resize", given)
  options.scale_y, options.scale_x = unpack(arguments.reals("scale", given.scale or { 0, 0 }, 2))
  local call = pictures.start(image, given.layout)
  local out, result = pictures.output(call, given.out, size)
  call:run("resize", call.first, options, out)
  return result
end

local function pyramid(direction, factor, image, given)
  given = arguments.options(given, "layout out")
  local call = pictures.start(image, given.layout)
  image = call.first
  local _, height, width = pictures.batch_shape(image)
  local out, result = pictures.output(call, given.out, { math.ceil(height * factor), math.ceil(width * factor) })
  call:run("pyramid", image, arguments.struct("pyramid", { direction = direction }), out)
  return result
end

function operators.pyr_down(image, given)
  return pyramid(C.INB_PYRAMID_DOWN, 1 / 2, image, given)
end

function operators.pyr_up(image, given)
  return pyramid(C.INB_PYRAMID_UP, 2, image, given)
end

local function set_channels(field, name, values, default, channels)
  local numbers = type(values) == "table" and arguments.reals(name, values, channels) or {}
  for c = 1, 4 do
    field[c - 1] = numbers[c] or type(values) ~= "table" and arguments.real(name, values, default) or default
  end
end

local function letterbox_options(given, channels)
  local options = method_options("letterbox", given)
  options.fit = choice("fit", given.fit, generated.FIT, "centre")
  options.shrink_only = 1 - flag("enlarge", given.enlarge, true)
  options.swap_red_blue = flag("swap_red_blue", given.swap_red_blue)
  set_channels(options.mean, "mean", given.mean, 0, channels)
  set_channels(options.std, "std", given.std, 1, channels)
  return options
end

function operators.letterbox(images, size, given)
  given = arguments.options(
    given,
    "fit enlarge interpolation antialias convention swap_red_blue fill mean std dtype planar layout out"
  )
  images = type(images) == "table" and not getmetatable(images) and images or { images }
  local call = pictures.start(images[1], given.layout)
  local descriptors, views, count = ffi.new("inb_tensor[?]", table.maxn(images)), {}, 0
  for k = 1, table.maxn(images) do
    views[k] = pictures.in_layout(call:tensor(("images[%d]"):format(k), images[k]), given.layout)
    descriptors[k - 1], count = views[k]:descriptor(), count + pictures.batch_shape(views[k])
  end
  local channels = select(4, pictures.batch_shape(call.first))
  local height, width = unpack(arguments.lengths("size", size, 2))
  local options = letterbox_options(given, channels)
  options.descriptors = #views
  pictures.set_fill(call, options, given.fill)

  local is_planar = flag("planar", given.planar, given.layout ~= "hwc") == 1
  local shape = is_planar and { count, channels, height, width } or { count, height, width, channels }
  local own = call.first.dtype.name
  local dtype = choice("dtype", given.dtype, dtypes, pictures.PIXEL_RANGES[own] and "f32" or own)
  local out, result = call:output(given.out, shape, dtype)
  local placements = call:empty({ count, 4 }, dtypes.f32)
  out = is_planar and pictures.channels_last(out) or out
  -- The descriptors keep nothing alive, so the images and the fill ride on a view that the call holds.
  placements.beside = { views, call.first }
  call:run("letterbox", descriptors, options, out, placements)
  placements.beside = nil
  return result, tensors.wrap(placements)
end

return operators
