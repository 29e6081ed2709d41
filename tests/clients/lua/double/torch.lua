-- A test double of Torch7: the tensor methods that the binding calls, with Torch7's quirks. An empty
-- tensor has no axes and no storage, and offsets count from 1.

local inbounds = require("inbounds")

local torch, Tensor, Storage = { is_double = true }, {}, {}
Tensor.__index, Storage.__index = Tensor, Storage

function Storage:data()
  return self.length > 0 and self.memory:data() or nil
end

function Storage:size()
  return self.length
end

function Storage:resize(length)
  assert(length <= self.length)
  self.length = length
end

-- `inner` is a tensor of the package's own, which does the bookkeeping of views.
function Tensor:like(inner)
  return setmetatable({ name = self.name, held = self.held, inner = inner }, Tensor)
end

for _, method in ipairs({ "narrow", "select", "transpose", "permute", "expand" }) do
  Tensor[method] = function(self, ...)
    return self:like(self.inner[method](self.inner, ...))
  end
end

for _, method in ipairs({ "size", "stride" }) do
  Tensor[method] = function(self, axis)
    return assert(self.inner, "dimension out of range")[method](self.inner, assert(axis))
  end
end

function Tensor:dim()
  return self.inner and self.inner:dim() or 0
end

function Tensor:nElement()
  return self.inner and self.inner:nElement() or 0
end

function Tensor:type()
  return self.name
end

function Tensor:storage()
  return self.held
end

function Tensor:storageOffset()
  return self.inner:data() - self.held.memory:data() + 1
end

function Tensor:getDevice()
  assert(self.name:find("Cuda"), "CPU tensors lack this method")
  return self.inner and self.inner:getDevice() or 0
end

function Tensor:set(other)
  self.held, self.inner = other.held, other.inner
  return self
end

function Tensor:copy(source)
  self.inner:copy(source)
  return self
end

-- Classes take lengths, or nested lists. cutorch adds its own, with `place` and `allocated`.
function torch.define(class, dtype, place, allocated)
  torch[class] = function(...)
    local tensor, values = setmetatable({ name = "torch." .. class }, Tensor), ...
    if values ~= nil then
      local device = place and place()
      tensor.inner = type(values) == "table" and inbounds.tensor(values, dtype, device)
        or inbounds.zeros({ ... }, dtype, device):fill(99)
      assert(tensor.inner:nElement() > 0)
      tensor.held = setmetatable({ memory = tensor.inner, length = tensor.inner:nElement() }, Storage)
      if allocated then
        allocated(tensor.inner)
      end
    end
    return tensor
  end
end

torch.DTYPES = { Byte = "u8", Int = "i32", Long = "i64", Float = "f32", Double = "f64" }
for name, dtype in pairs(torch.DTYPES) do
  torch.define(name .. "Tensor", dtype)
end

function torch.typename(value)
  return getmetatable(value) == Tensor and value.name or nil
end

return torch
