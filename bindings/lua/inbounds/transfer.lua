-- Moves values between views, and between a view and nested Lua tables.

local ffi = require("ffi")
local arguments = require("inbounds.arguments")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local memory = require("inbounds.memory")
local View = require("inbounds.view")

local transfer = {}

-- Between views of one kind and device. `shift` is added to each value, if it is given.
function transfer.convert(source, out, shift)
  local options = arguments.struct("convert", shift and { is_scaled = 1, scale = 1, shift = shift } or {})
  View.invoke("inb_convert", source, nil, options, out, out:call())
  return out
end

local function packed(view)
  return view:is_one_run() and view or transfer.convert(view, view:empty(view.shape))
end

local function copy_bytes(source, out)
  local stream = (source.device and source or out):stream()
  library.check(library.C.inb_copy(out.data, source.data, source:bytes(), stream))
end
-- As for `View.invoke`.
jit.off(copy_bytes)

-- Between any two views of one shape.
function transfer.copy(source, out)
  if not source:has_shape(out.shape) then
    library.fail("a tensor of shape %s cannot take one of %s", out:shape_text(), source:shape_text())
  end
  if source:bytes() == 0 then
    return out
  elseif source.device == out.device and (source.kind == out.kind or not out.device) then
    return transfer.convert(source, out)
  elseif source.device and out.device then
    return transfer.copy(transfer.to_host(source), out)
  elseif source.dtype == out.dtype and out:is_one_run() then
    copy_bytes(packed(source), out)
    return out
  end
  return transfer.convert(transfer.copy(source, out:empty(out.shape, source.dtype)), out)
end

function transfer.to_host(view, dtype)
  return transfer.copy(view, memory.empty(view.shape, dtype or view.dtype))
end

-- An f64 view of a number, or of nested lists of numbers.
function transfer.from_table(name, values, wants_integers)
  local shape, inner = {}, values
  while type(inner) == "table" and #shape < library.C.INB_MAX_RANK do
    shape[#shape + 1], inner = #inner, inner[1]
  end
  local view = memory.empty(shape, dtypes.f64)
  local numbers, count = ffi.cast("double *", view.data), 0
  local function store(item, axis)
    if axis > #shape and type(item) == "number" then
      if wants_integers and item % 1 ~= 0 then
        library.fail("%s holds %s; it must hold integers", name, item)
      end
      numbers[count], count = item, count + 1
    elseif type(item) == "table" and #item == shape[axis] then
      for k = 1, shape[axis] do
        store(item[k], axis + 1)
      end
    else
      library.fail("%s must hold only numbers, in lists of equal length", name)
    end
  end
  store(values, 1)
  return view
end

function transfer.to_table(view)
  local host, count = transfer.to_host(view, dtypes.f64), 0
  local numbers = ffi.cast("double *", host.data)
  local function load(axis)
    if axis > #host.shape then
      count = count + 1
      return numbers[count - 1]
    end
    local list = {}
    for k = 1, host.shape[axis] do
      list[k] = load(axis + 1)
    end
    return list
  end
  return load(1)
end

return transfer
