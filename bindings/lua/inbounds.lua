-- GPU operators for detection, point clouds and image warping, for LuaJIT and Torch7.

local ffi = require("ffi")
local arguments = require("inbounds.arguments")
local generated = require("inbounds.generated")
local library = require("inbounds.library")
local tensors = require("inbounds.tensor")

local C, check = library.C, library.check
local inbounds = { version = ffi.string(C.inb_version()), tensor = tensors.tensor, zeros = tensors.zeros }

for name, operator in pairs(generated.operators) do
  inbounds[name] = operator
end
for _, module in ipairs(generated.modules_by_hand) do
  for name, operator in pairs(require(module)) do
    inbounds[name] = operator
  end
end

-- 0 if there is no usable GPU. `report` says why.
function inbounds.device_count()
  local count = ffi.new("int32_t[1]")
  C.inb_device_count(count)
  return count[0]
end

function inbounds.report()
  local bytes = ffi.new("size_t[1]")
  check(C.inb_report(nil, 0, bytes))
  local text = ffi.new("char[?]", bytes[0])
  check(C.inb_report(text, bytes[0], nil))
  return ffi.string(text)
end

function inbounds.preload(device)
  check(C.inb_preload(arguments.device(device or 1)))
end

-- Waits for the default stream, on which this package's own tensors are worked on.
function inbounds.synchronize(device)
  check(C.inb_stream_wait(arguments.device(device or 1), nil))
end

-- The most threads that a call on host tensors may use.
function inbounds.set_threads(count)
  if type(count) ~= "number" or not (count >= 1 and count % 1 == 0 and count < 2 ^ 31) then
    library.fail("count is %s; it must be a positive whole number", tostring(count))
  end
  library.threads = count
end

function inbounds.trim()
  check(C.inb_trim())
end

return inbounds
