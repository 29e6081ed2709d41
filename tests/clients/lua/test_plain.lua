-- LuaJIT without Torch7: the package's own tensor, on the CPU and on each GPU.

local check = require("check")
local inbounds = require("inbounds")

local equal, fails = check.equal, check.fails

local function test_the_tensor(device)
  local matrix = inbounds.tensor({ { 1, 2, 3 }, { 4, 5, 6 } }, "i16", device)
  equal({ matrix:dim(), matrix:size(), matrix:stride(1), matrix:nElement() }, { 2, { 2, 3 }, 3, 6 })
  equal(matrix:dtype(), "i16")
  check.that(matrix:getDevice() == device and matrix[2][3] == 6 and tostring(matrix):find("i16 [2, 3]", 1, true))
  local copy = matrix:clone()
  matrix:select(2, 1):fill(9)
  matrix:narrow(2, 3, 1):copy({ { 70000 }, { -1.5 } })
  equal(matrix, { { 9, 2, 32767 }, { 9, 5, -2 } })
  equal(copy:transpose(1, 2):to("f16"):cpu(), { { 1, 4 }, { 2, 5 }, { 3, 6 } })
  check.that(copy:cpu():data()[4] == 5)
  equal(inbounds.nms(inbounds.tensor({ { 0, 0, 1, 1 } }, "f16", device):expand(2, 4), { 0.9002, 0.9003 }, 0.5), { 2 })
  equal(inbounds.zeros({ 2 }, "u8", device), { 0, 0 })
  if device then
    equal(matrix:copy(copy:cuda(1)), copy)
    fails("it must be 1 to " .. inbounds.device_count(), copy.cuda, copy, 99)
    local boxes = inbounds.zeros({ 1, 4 }, "f32", device)
    fails("the first tensor is on device " .. device, inbounds.nms, boxes, inbounds.zeros({ 1 }), 0.5)
  end

  fails("the length is 2", matrix.narrow, matrix, 2, 3, 2)
  fails("the index is 3", matrix.select, matrix, 1, 3)
  fails("axis 1 twice", matrix.permute, matrix, 1, 1)
  fails("length 2", matrix.expand, matrix, 4, 3)
  fails("cannot take", matrix.copy, matrix, { 1 })
  fails("out of memory", inbounds.zeros, { 2 ^ 23, 2 ^ 23 }, "f64", device)
end

-- The collector runs each time that a descriptor, which keeps nothing alive, has been made.
local function test_nothing_is_freed_while_in_use(device)
  local View = require("inbounds.view")
  local describe = View.descriptor
  function View:descriptor()
    local descriptor = describe(self)
    collectgarbage()
    return descriptor
  end
  local function temporary(k)
    return inbounds.tensor({ { k, k + 2 } }, "f32", device):narrow(1, 1, 1)
  end
  -- Enough rounds for the loop to be compiled.
  for k = 1, 70 do
    local shrunk = inbounds.letterbox({ temporary(k), temporary(0) }, { 1, 1 })
    check.that(shrunk[1][1][1][1] == k + 1 and inbounds.resize(temporary(k), { 1, 1 })[1][1] == k + 1)
  end
  View.descriptor = describe
end

local function test_large_tensors_make_the_collector_run()
  local alive, memory = setmetatable({}, { __mode = "k" }), require("inbounds.memory")
  collectgarbage("stop")
  for _ = 1, 20 do
    alive[memory.empty({ 2 ^ 26 }, require("inbounds.dtypes").u8)] = true
  end
  collectgarbage("restart")
  local count = 0
  for _ in pairs(alive) do
    count = count + 1
  end
  check.that(count <= 5, count .. " tensors of 64 MiB were left")
end

check.that(not pcall(inbounds.set_threads, 0))
inbounds.set_threads(2)
for place = 0, inbounds.device_count() do
  local device = place > 0 and place or nil
  local function new(values, dtype)
    return inbounds.tensor(values, dtype, device)
  end
  require("operators")(new, function(shape, dtype)
    return inbounds.zeros(shape, dtype, device)
  end)
  require("cudawarping")(new)
  test_the_tensor(device)
  test_nothing_is_freed_while_in_use(device)
  if device then
    inbounds.preload(device)
    inbounds.synchronize(device)
  end
end
test_large_tensors_make_the_collector_run()
inbounds.trim()
check.that(inbounds.report():find(inbounds.version, 1, true))
check.report(("with %d GPUs"):format(inbounds.device_count()))
