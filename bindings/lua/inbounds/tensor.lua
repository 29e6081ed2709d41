-- A small tensor for LuaJIT without Torch7. Its methods are named after Torch7's, and count from 1.

local ffi = require("ffi")
local arguments = require("inbounds.arguments")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local memory = require("inbounds.memory")
local torch7 = require("inbounds.torch7")
local transfer = require("inbounds.transfer")
local View = require("inbounds.view")

local fail, between = library.fail, arguments.between
local MOST_AXES = 8
local tensors, Tensor, metatable = {}, {}, {}

-- One of our tensors, for a view of any kind.
function tensors.of_view(view)
  return setmetatable({ view = view }, metatable)
end

-- What the caller is given for a view of our own memory, or for a whole one from `View:empty`.
function tensors.wrap(view)
  return view.kind == memory and tensors.of_view(view) or view.owner
end

-- Returns nil for anything but one of our tensors or Torch7's.
function tensors.view_if_any(value, empty_shape)
  return getmetatable(value) == metatable and value.view or torch7.view(value, empty_shape)
end

function tensors.view(name, value, empty_shape)
  return tensors.view_if_any(value, empty_shape) or fail("%s is a %s; it must be a tensor", name, type(value))
end

-- Also takes a number or nested lists, as f64 on the host.
function tensors.view_or_table(name, value, empty_shape, wants_integers)
  local is_plain = type(value) == "number" or (type(value) == "table" and not getmetatable(value))
  if is_plain then
    return transfer.from_table(name, value, wants_integers), true
  end
  return tensors.view(name, value, empty_shape), false
end

local function allocated(shape, dtype, device)
  if type(shape) ~= "table" or #shape > MOST_AXES then
    fail("the shape must be a table of at most %d lengths", MOST_AXES)
  end
  dtype = arguments.choice("dtype", dtype, dtypes, "f32")
  return memory.empty(arguments.lengths("shape", shape, #shape), dtype, device and arguments.device(device))
end

function tensors.zeros(shape, dtype, device)
  return tensors.wrap(allocated(shape, dtype, device)):fill(0)
end

function tensors.tensor(values, dtype, device)
  local source, is_plain = tensors.view_or_table("values", values)
  dtype = dtype or not is_plain and source.dtype.name or nil
  return tensors.wrap(transfer.copy(source, allocated(source.shape, dtype, device)))
end

local function axis_of(tensor, axis)
  return between("the axis", axis, 1, #tensor.view.shape)
end

function Tensor:dim()
  return #self.view.shape
end

function Tensor:size(axis)
  return axis and self.view.shape[axis_of(self, axis)] or { unpack(self.view.shape) }
end

function Tensor:stride(axis)
  return axis and self.view.strides[axis_of(self, axis)] or { unpack(self.view.strides) }
end

function Tensor:nElement()
  return View.elements_of(self.view.shape)
end

function Tensor:dtype()
  return self.view.dtype.name
end

-- nil on the host.
function Tensor:getDevice()
  return self.view.device and self.view.device + 1
end

-- The pointer does not keep the tensor alive.
function Tensor:data()
  return ffi.cast(self.view.dtype.ctype .. " *", self.view.data)
end

function Tensor:narrow(axis, first, length)
  local whole = self:size(axis_of(self, axis))
  between("the length", length, 0, whole - between("the start", first, 1, whole + 1) + 1)
  return tensors.wrap(self.view:narrow(axis, first, length))
end

function Tensor:select(axis, index)
  between("the index", index, 1, self:size(axis_of(self, axis)))
  return tensors.wrap(self.view:select(axis, index))
end

function Tensor:permute(...)
  local axes, seen = arguments.reals("the order", { ... }, self:dim()), {}
  for _, axis in ipairs(axes) do
    if seen[axis_of(self, axis)] then
      fail("the order names axis %d twice", axis)
    end
    seen[axis] = true
  end
  return tensors.wrap(self.view:permute(axes))
end

function Tensor:transpose(axis, other)
  local axes = { unpack({ 1, 2, 3, 4, 5, 6, 7, 8 }, 1, self:dim()) }
  axes[axis_of(self, axis)], axes[axis_of(self, other)] = other, axis
  return self:permute(unpack(axes))
end

function Tensor:expand(...)
  local shape, strides = arguments.lengths("the shape", { ... }, self:dim()), self:stride()
  for axis, length in ipairs(self.view.shape) do
    if length ~= shape[axis] and length ~= 1 then
      fail("axis %d has length %d; only one of length 1 can be expanded", axis, length)
    end
    strides[axis] = length == 1 and 0 or strides[axis]
  end
  return tensors.wrap(self.view:restrided(shape, strides))
end

function Tensor:copy(source)
  transfer.copy(tensors.view_or_table("the source", source), self.view)
  return self
end

function Tensor:fill(value)
  local view = self.view
  local number = transfer.copy(transfer.from_table("value", arguments.real("value", value)), view:empty({}))
  transfer.convert(number:restrided(view.shape, { 0, 0, 0, 0, 0, 0, 0, 0 }), view)
  return self
end

function Tensor:to(dtype)
  return tensors.tensor(self, dtype, self:getDevice())
end

function Tensor:clone()
  return self:to(nil)
end

function Tensor:cuda(device)
  return tensors.tensor(self, nil, device or 1)
end

function Tensor:cpu()
  return tensors.tensor(self)
end

function Tensor:totable()
  return transfer.to_table(self.view)
end

function metatable:__index(key)
  if type(key) ~= "number" then
    return Tensor[key]
  end
  local row = self:select(1, key)
  return row:dim() == 0 and row:totable() or row
end

function metatable.__newindex()
  fail("a tensor is changed by `copy` or `fill`, not by assignment")
end

function metatable:__tostring()
  return ("inbounds tensor of %s %s on %s"):format(self:dtype(), self.view:shape_text(), self.view:place_text())
end

return tensors
