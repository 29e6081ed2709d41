-- One call of an operator. Its outputs have the kind and device of its first tensor.
--
-- Lua counts from 1 and the library from 0, so indices are shifted on their way in and out.

local ffi = require("ffi")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local memory = require("inbounds.memory")
local tensors = require("inbounds.tensor")
local transfer = require("inbounds.transfer")
local View = require("inbounds.view")

local fail = library.fail
local Call = {}
Call.__index = Call

local function check_rank(name, view, shape)
  if shape and #view.shape ~= #shape then
    fail("%s has shape %s; it must have %d axes", name, view:shape_text(), #shape)
  end
  return view
end

-- The view of the tensor is then `call.first`. Here and below, `shape` sets the rank, and stands for the
-- shape of Torch7's empty tensor, which has no axes.
function Call.start(name, tensor, shape)
  return Call.beside(check_rank(name, tensors.view(name, tensor, shape), shape))
end

-- The length of an axis of a tensor or of nested lists, or else `default`. Nothing is checked yet.
function Call.length_of(value, axis, default)
  local view = tensors.view_if_any(value)
  if view then
    return view.shape[axis] or default
  end
  for _ = 2, axis do
    value = type(value) == "table" and value[1]
  end
  return type(value) == "table" and #value or default
end

function Call.beside(view)
  return setmetatable({ first = view }, Call)
end

function Call:empty(shape, dtype)
  return self.first:empty(shape, dtype)
end

-- Nested lists are taken too, as `table_dtype`, or else as f32, or f64 if the first tensor is.
function Call:input(name, value, shape, table_dtype)
  local wants_integers = table_dtype == dtypes.i32 or table_dtype == dtypes.i64
  local view, is_plain = tensors.view_or_table(name, value, shape, wants_integers)
  if is_plain and view:bytes() == 0 and shape then
    view = memory.empty(shape, view.dtype)
  elseif is_plain and #view.shape == 0 then
    fail("%s is a number; it must be a tensor or nested lists", name)
  end
  check_rank(name, view, shape)
  if is_plain then
    local real = self.first.dtype == dtypes.f64 and dtypes.f64 or dtypes.f32
    return transfer.copy(view, self:empty(view.shape, table_dtype or real))
  elseif view:bytes() == 0 then
    return self:empty(view.shape, view.dtype)
  elseif view.device ~= self.first.device then
    fail("%s is on %s, but the first tensor is on %s", name, view:place_text(), self.first:place_text())
  elseif view.device and view.kind ~= self.first.kind then
    -- Each kind frees its memory in the order of its own streams.
    fail("%s and the first tensor must both be cutorch's, or both be this package's", name)
  end
  return view
end

-- Likewise, where nested lists make no sense.
function Call:tensor(name, value, shape)
  tensors.view(name, value)
  return self:input(name, value, shape)
end

function Call:optional(name, value, shape, table_dtype)
  return value ~= nil and self:input(name, value, shape, table_dtype) or nil
end

-- A packed copy with `shift` added, if there is one. Nil stays nil.
function Call.copy(view, shift)
  return view and transfer.convert(view, view:empty(view.shape), shift)
end

-- A copy of a matrix whose first column holds indices.
function Call.shift_first_column(view, shift)
  local copy = Call.copy(view)
  if view:bytes() > 0 then
    transfer.convert(view:select(2, 1), copy:select(2, 1), shift)
  end
  return copy
end

-- The caller's output, or a new one. Returns its view, and what to give back.
function Call:output(given, shape, dtype)
  if given == nil then
    local view = self:empty(shape, dtype)
    return view, tensors.wrap(view)
  end
  local view = self:tensor("out", given, View.elements_of(shape) == 0 and shape or nil)
  if not view:has_shape(shape) then
    fail("out has shape %s; it must be [%s]", view:shape_text(), table.concat(shape, ", "))
  end
  return view, given
end

local function invoke_with(name, last, ...)
  local count, all = select("#", ...), { ... }
  for k, value in ipairs(last) do
    all[count + k] = value
  end
  View.invoke(name, unpack(all, 1, count + #last))
end

-- Takes the C function's arguments, up to its `inb_call`.
function Call:run(operator, ...)
  invoke_with("inb_" .. operator, { self.first:call() }, ...)
end

-- Likewise up to its count, which has `length` entries. Waits for them, and returns them.
function Call:count(operator, length, ...)
  local count = memory.empty({ length }, dtypes.i64)
  invoke_with("inb_" .. operator, { count, self.first:call() }, ...)
  return unpack(transfer.to_table(count))
end

-- Returns the `length` capacities that the operator's query reports.
function Call.capacities(operator, length, ...)
  local first, second, bytes = ffi.new("int64_t[1]"), ffi.new("int64_t[1]"), ffi.new("size_t[1]")
  invoke_with("inb_" .. operator .. "_query", length == 1 and { first, bytes } or { first, second, bytes }, ...)
  return tonumber(first[0]), tonumber(second[0])
end

return Call
