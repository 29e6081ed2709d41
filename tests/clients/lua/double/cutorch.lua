-- A test double of cutorch: devices that count from 1, and a current stream that only C can look up.
--
-- Stream 1 does not wait for the default stream, so work that is queued on the wrong one gives a wrong
-- answer on the simulated driver.

local ffi = require("ffi")
local inbounds = require("inbounds")
local library = require("inbounds.library")
local torch = require("torch")

local cutorch, current = {}, 1
-- As cutorch loads libTHC. The table keeps it loaded.
cutorch.library = ffi.load(assert(package.searchpath("libTHC", package.cpath)), true)

-- The state is the current stream of each device.
local state, streams, allocations = ffi.new("void *[?]", inbounds.device_count()), {}, {}

function cutorch.getState()
  return state
end

function cutorch.getDevice()
  return current
end

function cutorch.withDevice(device, body)
  local before = current
  current = device
  local succeeded, result = pcall(body)
  current = before
  if not succeeded then
    error(result, 0)
  end
  return result
end

function cutorch.setStream(index)
  for device = 0, inbounds.device_count() - 1 do
    if not streams[device] then
      streams[device] = ffi.new("void *[1]")
      library.check(library.C.inb_stream_create(device, streams[device]))
    end
    library.check(library.C.inb_stream_wait(device, state[device]))
    state[device] = index == 1 and streams[device][0] or nil
  end
end

-- As with `cudaMalloc` and `cudaFree`, no stream sees memory before it is ready or after it is freed.
local function allocated(memory)
  inbounds.synchronize(current)
  allocations[#allocations + 1] = memory
end

for name, dtype in pairs(torch.DTYPES) do
  torch.define(name == "Float" and "CudaTensor" or "Cuda" .. name .. "Tensor", dtype, cutorch.getDevice, allocated)
end

return cutorch
