-- A strided view of some tensor's memory: the one form in which operators handle tensors.
--
-- data, storage   `char *`, which keep nothing alive
-- storage_bytes
-- shape, strides  Lua lists, in elements
-- dtype           a row of inbounds.dtypes
-- device          counted from 0, or nil on the host
-- owner           what keeps the memory alive
-- kind            the module that made it: inbounds.memory or inbounds.torch7

local ffi = require("ffi")
local library = require("inbounds.library")

local C = library.C
local View = {}
View.__index = View

function View.new(fields)
  return setmetatable(fields, View)
end

function View.packed_strides(shape)
  local strides, step = {}, 1
  for axis = #shape, 1, -1 do
    strides[axis], step = step, step * shape[axis]
  end
  return strides
end

function View.elements_of(shape)
  local count = 1
  for _, length in ipairs(shape) do
    count = count * length
  end
  return count
end

function View:bytes()
  return View.elements_of(self.shape) * self.dtype.size
end

function View:shape_text()
  return "[" .. table.concat(self.shape, ", ") .. "]"
end

function View:place_text()
  return self.device and "device " .. self.device + 1 or "the host"
end

function View:has_shape(shape)
  return table.concat(self.shape, " ") == table.concat(shape, " ")
end

-- Whether its elements are consecutive, and inside its storage.
function View:is_one_run()
  for axis, stride in ipairs(View.packed_strides(self.shape)) do
    if self.shape[axis] > 1 and self.strides[axis] ~= stride then
      return false
    end
  end
  return self.data >= self.storage and self.data + self:bytes() <= self.storage + self.storage_bytes
end

-- The same memory with another shape and strides, which default to its own.
function View:restrided(shape, strides)
  return View.new({
    data = self.data,
    storage = self.storage,
    storage_bytes = self.storage_bytes,
    shape = { unpack(shape or self.shape) },
    strides = { unpack(strides or self.strides) },
    dtype = self.dtype,
    device = self.device,
    owner = self.owner,
    kind = self.kind,
  })
end

function View:narrow(axis, first, length)
  local view = self:restrided()
  view.data = self.data + (first - 1) * self.strides[axis] * self.dtype.size
  view.shape[axis] = length
  return view
end

function View:select(axis, index)
  local view = self:narrow(axis, index, 1)
  table.remove(view.shape, axis)
  table.remove(view.strides, axis)
  return view
end

function View:permute(axes)
  local shape, strides = {}, {}
  for k, axis in ipairs(axes) do
    shape[k], strides[k] = self.shape[axis], self.strides[axis]
  end
  return self:restrided(shape, strides)
end

-- Uninitialised, and of the same kind and device.
function View:empty(shape, dtype)
  return self.kind.empty(shape, dtype or self.dtype, self.device)
end

function View:stream()
  return self.device and self.kind.stream(self.device)
end

function View:descriptor()
  local tensor = ffi.new("inb_tensor")
  tensor.data, tensor.storage, tensor.storage_bytes = self.data, self.storage, self.storage_bytes
  tensor.dtype, tensor.rank = self.dtype.code, #self.shape
  tensor.memory = self.device and C.INB_DEVICE or C.INB_HOST
  -- The library refuses a higher rank.
  for axis = 1, math.min(#self.shape, C.INB_MAX_RANK) do
    tensor.shape[axis - 1], tensor.strides[axis - 1] = self.shape[axis], self.strides[axis]
  end
  return tensor
end

-- Calls a function of the library, with a descriptor in place of each view.
function View.invoke(name, ...)
  local count, converted = select("#", ...), { ... }
  for k = 1, count do
    if getmetatable(converted[k]) == View then
      converted[k] = converted[k]:descriptor()
    end
  end
  library.check(C[name](unpack(converted, 1, count)))
end
-- Compiled code would drop the views once it has read them, and the collector could then free their
-- memory. The interpreter keeps a function's arguments until it returns.
jit.off(View.invoke)

function View:call()
  return ffi.new("inb_call", { size = ffi.sizeof("inb_call"), stream = self:stream(), threads = library.threads })
end

return View
