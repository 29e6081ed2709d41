-- cutorch's tensors, on a double of it, and the slice on which torch-opencv crashes.

local cv = require("cv")
require("cv.cudawarping")
local cutorch, torch = package.loaded.cutorch, package.loaded.torch
local check = require("check")
local inbounds = require("inbounds")

local CLASSES = { u8 = "CudaByteTensor", i32 = "CudaIntTensor", i64 = "CudaLongTensor" }
CLASSES.f32, CLASSES.f64 = "CudaTensor", "CudaDoubleTensor"
local last = inbounds.device_count()

-- The data is on the last device while the first is current, and each has a stream of its own.
local function new(values, dtype)
  return cutorch.withDevice(last, function()
    return torch[CLASSES[dtype or "f32"]](values)
  end)
end

for stream = 0, 1 do
  cutorch.setStream(stream)
  require("operators")(new, function(_, dtype)
    return torch[CLASSES[dtype or "f32"]]()
  end)
  require("cudawarping")(new)
end

local keep = inbounds.nms(new({ { 0, 0, 1, 1 } }), { 1 }, 0.5)
check.equal({ keep:type(), keep:getDevice(), cutorch.getDevice() }, { "torch.CudaLongTensor", last, 1 })
local own = inbounds.zeros({ 1 }, "f32", last)
check.fails("both be cutorch's", inbounds.nms, new({ { 0, 0, 1, 1 } }), own, 0.5)
check.equal(own:copy(new({ 4 })), { 4 })

-- The work follows what cutorch has queued on its current stream, which here has not run yet.
local library = require("inbounds.library")
local image, newer = new({ { 0, 0 } }), new({ { 2, 4 } })
library.check(library.C.inb_copy(image:storage():data(), newer:storage():data(), 8, cutorch.getState()[last - 1]))
check.equal(inbounds.resize(image, { 1, 1 }), { { 3 } })

check.equal(cv.cuda.resize({ newer, { 1, 1 }, torch.CudaTensor() }):getDevice(), last)

local xmap = cv.cuda.buildWarpAffineMaps({ torch.FloatTensor({ { 1, 0, 2 }, { 0, 1, 0 } }), true, { 2, 1 } })
check.equal({ xmap:type(), xmap:getDevice() }, { "torch.CudaTensor", 1 })
check.equal(xmap, { { 2, 3 } })

require("slice_loop")(tonumber(arg[1]))
check.report(("on the double of cutorch, with %d GPUs"):format(last))
