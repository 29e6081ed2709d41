-- What the image operators share.

local ffi = require("ffi")
local arguments = require("inbounds.arguments")
local Call = require("inbounds.call")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local memory = require("inbounds.memory")

local pictures = {}

-- The dtypes that can be blended, and bounds within which a fill fits each. An image of any other
-- dtype holds labels, which are only copied.
pictures.PIXEL_RANGES = {
  u8 = { 0, 255 },
  u16 = { 0, 65535 },
  i16 = { -32768, 32767 },
  f16 = { -65504, 65504, is_real = true },
  bf16 = { -3.38e38, 3.38e38, is_real = true },
  f32 = { -3.4e38, 3.4e38, is_real = true },
}
-- From here on, an f32 may be the rounding of another whole number.
local FIRST_AMBIGUOUS_F32 = 2 ^ 24

local IS_CHW = { hwc = false, chw = true }
-- Grey, with or without alpha, and colour, with or without alpha.
local USUAL_CHANNELS = 4
-- An axis this many times shorter than the next two is more likely the channels than a height.
local TELLING_RATIO = 2

-- Returns N, H, W and C.
function pictures.batch_shape(image)
  local shape = image.shape
  if #shape < 2 or #shape > 4 then
    library.fail("the image has shape %s; it must be [H, W], [H, W, C] or [N, H, W, C]", image:shape_text())
  end
  if #shape == 4 then
    return unpack(shape)
  end
  return 1, shape[1], shape[2], shape[3] or 1
end

local function looks_channels_first(shape)
  local first, lesser_side = shape[#shape - 2], math.min(shape[#shape - 1], shape[#shape])
  local is_short = first <= USUAL_CHANNELS or first * TELLING_RATIO <= lesser_side
  return first > 0 and lesser_side > USUAL_CHANNELS and is_short
end

-- Of [C, H, W] or [N, C, H, W].
function pictures.channels_last(view)
  return view:permute(#view.shape == 3 and { 2, 3, 1 } or { 1, 3, 4, 2 })
end

-- Returns the view that the library takes, and whether the given one has its channels first.
function pictures.in_layout(image, layout)
  pictures.batch_shape(image)
  local shape = image.shape
  if layout == nil and #shape > 2 and looks_channels_first(shape) then
    library.fail(
      'the image has shape %s, which looks channels-first; pass layout = "chw", or "hwc" if it has %d channels',
      image:shape_text(),
      shape[#shape]
    )
  end
  local is_chw = arguments.choice("layout", layout, IS_CHW, "hwc") and #shape > 2
  return is_chw and pictures.channels_last(image) or image, is_chw
end

-- `call.first` then has its channels last.
function pictures.start(image, layout)
  local call = Call.start("image", image)
  call.first, call.is_chw = pictures.in_layout(call.first, layout)
  return call
end

-- `Call:output`, for the image with another height and width. The view has its channels last.
function pictures.output(call, given, size)
  local shape = { unpack(call.first.shape) }
  local height = #shape == 4 and 2 or 1
  shape[height], shape[height + 1] = unpack(arguments.lengths("size", size, 2))
  if not call.is_chw then
    return call:output(given, shape)
  end
  table.insert(shape, height, table.remove(shape))
  local out, result = call:output(given, shape)
  return pictures.channels_last(out), result
end

local function is_int64(value)
  return ffi.istype("int64_t", value)
end

-- An `int64_t` such as 5LL keeps digits that a Lua number would lose.
local function set_exact_fill(call, options, numbers, is_list)
  local dtype = dtypes.f64
  for _, number in ipairs(numbers) do
    dtype = is_int64(number) and dtypes.i64 or dtype
  end
  local view = memory.empty({ is_list and #numbers or nil }, dtype)
  local elements = ffi.cast(dtype.ctype .. " *", view.data)
  for k = 1, #numbers do
    local number = is_int64(numbers[k]) and numbers[k] or arguments.real("fill", numbers[k])
    if dtype == dtypes.i64 and not is_int64(number) and not (number % 1 == 0 and math.abs(number) < 2 ^ 63) then
      library.fail("fill holds %s beside an int64_t; it must be an integer of 64 bits", number)
    end
    elements[k - 1] = number
  end
  -- Neither the options nor a descriptor keep anything alive, so both ride on the image's view,
  -- which is an argument of the call.
  local descriptor = view:descriptor()
  call.first = call.first:restrided()
  call.first.beside, options.exact_fill = { view, descriptor }, descriptor
end

-- Whether the image's dtype loses nothing if this travels as f32.
local function is_short(number, dtype)
  if type(number) ~= "number" then
    return false
  end
  local range = pictures.PIXEL_RANGES[dtype.name]
  if range then
    local is_finite = number - number == 0
    return range[1] <= number and number <= range[2] or (range.is_real and not is_finite)
  end
  return number % 1 == 0 and math.abs(number) < FIRST_AMBIGUOUS_F32
end

local function are_short(numbers, dtype)
  for k = 1, #numbers do
    if not is_short(numbers[k], dtype) then
      return false
    end
  end
  return true
end

-- Sets a fill of one number, or of one for each channel. Returns the `fills` tensor of a warp, which
-- only pixels of over four channels need.
function pictures.set_fill(call, options, fill)
  local dtype = call.first.dtype
  if fill == nil then
    return nil
  elseif is_short(fill, dtype) then
    options.fill = { fill, fill, fill, fill }
    return nil
  elseif type(fill) ~= "table" then
    return set_exact_fill(call, options, { fill }, false)
  end
  local channels = select(4, pictures.batch_shape(call.first))
  if #fill ~= channels then
    library.fail("fill must be a table of %d numbers", channels)
  elseif not (pictures.PIXEL_RANGES[dtype.name] and are_short(fill, dtype)) then
    return set_exact_fill(call, options, fill, true)
  elseif channels > 4 then
    return call:input("fill", fill, nil, dtypes.f32)
  end
  options.fill = { fill[1] or 0, fill[2] or 0, fill[3] or 0, fill[4] or 0 }
end

return pictures
