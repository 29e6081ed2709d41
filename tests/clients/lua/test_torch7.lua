-- Torch7's CPU tensors. It runs on whichever `torch` is on the path: the real one, or the double.

local torch = require("torch")
local check = require("check")
local inbounds = require("inbounds")

local CLASSES = { u8 = "ByteTensor", i32 = "IntTensor", i64 = "LongTensor", f32 = "FloatTensor", f64 = "DoubleTensor" }

local function new(values, dtype)
  return torch[CLASSES[dtype or "f32"]](values)
end

require("operators")(new, function(_, dtype)
  return torch[CLASSES[dtype or "f32"]]()
end)
require("cudawarping")(new)

local boxes = new({ { 0, 0, 1, 1 }, { 5, 5, 6, 6 } })
check.equal(inbounds.nms(boxes, new({ 1, 2 }), 0.5):type(), "torch.LongTensor")
check.equal(inbounds.box_iou(boxes, torch.DoubleTensor({ { 0, 0, 1, 1 } })):type(), "torch.DoubleTensor")
check.fails("no tensor of bf16", inbounds.letterbox, boxes, { 2, 2 }, { dtype = "bf16" })

-- Empty features take their number of channels from the weight.
check.equal(inbounds.sparse_conv(torch.FloatTensor(), new({ { { 1, 2 } } }), { { 0 } }, { bias = { 7 } }), { { 7 } })

local dst = torch.FloatTensor()
check.fails("matrix has shape", require("cv").cuda.warpAffine, { boxes, dst, boxes })
check.equal(dst:dim(), 0)
check.fails("type of the result", require("cv").cuda.pyrUp, { boxes, torch.ByteTensor() })
require("cv").cuda.warpAffine({ boxes, dst, torch.DoubleTensor({ { 1, 0, 0 }, { 0, 1, -1 } }), { 2, 1 } })
check.equal(dst, { { 5, 5 } })

-- Shrinking a storage leaves its views dangling.
local second = boxes:narrow(1, 2, 1)
boxes:storage():resize(6)
check.fails("of its storage", inbounds.resize, second, { 1, 1 })
check.fails("of its storage", inbounds.tensor, second, "f32", inbounds.device_count() > 0 and 1 or nil)
boxes:storage():resize(0)
check.fails("empty storage", inbounds.resize, second, { 1, 1 })

check.report(torch.is_double and "on the double of Torch7" or "on Torch7")
