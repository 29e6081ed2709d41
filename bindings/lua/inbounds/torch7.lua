-- Views of Torch7's and cutorch's tensors. Neither package is loaded from here.

local ffi = require("ffi")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local View = require("inbounds.view")

-- cutorch loads its library with global symbols, but does not declare this one.
ffi.cdef([[
void *inb_cutorch_stream(void *state, int device) __asm__("THCState_getCurrentStreamOnDevice");
]])

local torch7 = {}

local function class_name(dtype, is_cuda)
  if not dtype.torch then
    library.fail("Torch7 has no tensor of %s", dtype.name)
  end
  if is_cuda then
    return dtype == dtypes.f32 and "CudaTensor" or "Cuda" .. dtype.torch .. "Tensor"
  end
  return dtype.torch .. "Tensor"
end

local CLASSES = {}
for _, dtype in pairs(dtypes) do
  for _, is_cuda in ipairs(dtype.torch and { false, true } or {}) do
    CLASSES["torch." .. class_name(dtype, is_cuda)] = { dtype = dtype, is_cuda = is_cuda }
  end
end

local function loaded(name)
  return rawget(_G, name) or package.loaded[name]
end

function torch7.cutorch()
  return loaded("cutorch")
end

-- Returns nil for anything but a tensor. An empty one has no axes, and is given `empty_shape`.
function torch7.view(tensor, empty_shape)
  local torch = loaded("torch")
  local class = torch and CLASSES[torch.typename(tensor) or ""]
  if not class then
    return nil
  end
  local view = View.new({ dtype = class.dtype, owner = tensor, kind = torch7 })
  if class.is_cuda then
    -- These count from 1, and a tensor without storage has 0.
    local device = tensor:getDevice()
    view.device = (device > 0 and device or torch7.cutorch().getDevice()) - 1
  end
  if tensor:dim() == 0 then
    view.shape = { unpack(empty_shape or { 0 }) }
    view.strides, view.storage_bytes = View.packed_strides(view.shape), 0
    view.data, view.storage = ffi.cast("char *", nil), ffi.cast("char *", nil)
    return view
  end
  view.shape, view.strides = {}, {}
  for axis = 1, tensor:dim() do
    view.shape[axis], view.strides[axis] = tensor:size(axis), tensor:stride(axis)
  end
  local storage = tensor:storage()
  -- The library would take a null storage as one of unknown bounds.
  if not storage or storage:size() == 0 then
    library.fail("a tensor of shape %s has an empty storage", view:shape_text())
  end
  view.storage, view.storage_bytes = ffi.cast("char *", storage:data()), storage:size() * class.dtype.size
  view.data = view.storage + (tensor:storageOffset() - 1) * class.dtype.size
  return view
end

function torch7.empty(shape, dtype, device)
  local class = loaded("torch")[class_name(dtype, device)]
  local function construct()
    return View.elements_of(shape) == 0 and class() or class(unpack(shape))
  end
  local view = torch7.view(device and torch7.cutorch().withDevice(device + 1, construct) or construct(), shape)
  view.device = device
  return view
end

function torch7.stream(device)
  return ffi.C.inb_cutorch_stream(torch7.cutorch().getState(), device)
end

return torch7
