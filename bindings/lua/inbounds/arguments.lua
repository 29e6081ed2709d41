-- Checks of the arguments that are not tensors. The FFI would convert a wrong one silently.

local ffi = require("ffi")
local library = require("inbounds.library")

local fail = library.fail
local GRID_AXES = 4
local arguments = {}

local function shown(value)
  if type(value) == "table" or type(value) == "userdata" then
    return "a " .. type(value)
  end
  return type(value) == "string" and ("%q"):format(value) or tostring(value)
end

function arguments.real(name, value, default)
  if value == nil then
    value = default
  end
  if type(value) ~= "number" then
    fail("%s is %s; it must be a number", name, shown(value))
  end
  return value
end

function arguments.integer(name, value, default)
  value = arguments.real(name, value, default)
  if value % 1 ~= 0 or math.abs(value) >= 2 ^ 31 then
    fail("%s is %s; it must be an integer of 32 bits", name, value)
  end
  return value
end

function arguments.between(name, value, least, most, default)
  value = arguments.integer(name, value, default)
  if value < least or value > most then
    fail("%s is %d; it must be %d to %d", name, value, least, most)
  end
  return value
end

-- Gives 0, which the library takes as no limit, for nil.
function arguments.limit(name, value)
  return value == nil and 0 or arguments.between(name, value, 1, library.C.INB_MAX_LENGTH)
end

-- Takes a number from 1, and gives the library's, from 0.
function arguments.device(value)
  local count = ffi.new("int32_t[1]")
  library.check(library.C.inb_device_count(count))
  return arguments.between("device", value, 1, count[0]) - 1
end

-- Gives 0 or 1.
function arguments.flag(name, value, default)
  if value == nil then
    value = default or false
  end
  if type(value) ~= "boolean" then
    fail("%s is %s; it must be true or false", name, shown(value))
  end
  return value and 1 or 0
end

function arguments.choice(name, value, codes, default)
  if value == nil then
    value = default
  end
  if codes[value] == nil then
    local names = {}
    for known in pairs(codes) do
      names[#names + 1] = shown(known)
    end
    table.sort(names)
    fail("%s is %s; it must be one of %s", name, shown(value), table.concat(names, ", "))
  end
  return codes[value]
end

function arguments.reals(name, values, count)
  if type(values) ~= "table" or #values ~= count then
    fail("%s must be a table of %d numbers", name, count)
  end
  local checked = {}
  for k = 1, count do
    checked[k] = arguments.real(("%s[%d]"):format(name, k), values[k])
  end
  return checked
end

-- Also takes the LongStorage that Torch7's `size()` gives, and with `one_for_all` a number.
function arguments.lengths(name, values, count, one_for_all)
  if one_for_all and type(values) == "number" then
    local length = values
    values = {}
    for k = 1, count do
      values[k] = length
    end
  end
  values = type(values) == "userdata" and values.totable and values:totable() or values
  local lengths = arguments.reals(name, values, count)
  for k, length in ipairs(lengths) do
    arguments.between(("%s[%d]"):format(name, k), length, 0, library.C.INB_MAX_LENGTH)
  end
  return lengths
end

-- A number for each axis of `grid`, and then zeros, as the library takes them. One number serves all.
function arguments.per_axis(name, values, grid)
  if type(grid) ~= "table" or #grid < 1 or #grid > GRID_AXES then
    fail("grid must be a table of 1 to %d numbers", GRID_AXES)
  end
  local lengths = arguments.lengths(name, values, #grid, true)
  return { lengths[1], lengths[2] or 0, lengths[3] or 0, lengths[4] or 0 }
end

-- The product of an option's C array that `per_axis` has filled.
function arguments.volume(option)
  local product = 1
  for k = 0, ffi.sizeof(option) / ffi.sizeof("int32_t") - 1 do
    product = product * math.max(option[k], 1)
  end
  return product
end

-- A copy of the table of options, which may be nil, and may hold only the keys that `names` lists.
function arguments.options(given, names)
  if given ~= nil and (type(given) ~= "table" or getmetatable(given)) then
    fail("the options are %s; they must be a plain table", shown(given))
  end
  local copy = {}
  for key, value in pairs(given or {}) do
    if not (" " .. names .. " "):find(" " .. tostring(key):gsub(" ", "?") .. " ", 1, true) then
      fail("there is no option %s; there are: %s", shown(key), names)
    end
    copy[key] = value
  end
  return copy
end

-- The C options of an operator, with their size set.
function arguments.struct(operator, fields)
  local struct = ffi.new("inb_" .. operator .. "_options", fields)
  struct.size = ffi.sizeof(struct)
  return struct
end

return arguments
