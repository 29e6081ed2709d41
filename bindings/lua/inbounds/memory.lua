-- Memory that this package allocates, and the collector frees. It is the kind of `inbounds.Tensor`.

local ffi = require("ffi")
local library = require("inbounds.library")
local View = require("inbounds.view")

-- Under names of our own, since other packages declare these with other types.
ffi.cdef([[
void *inb_host_allocate(size_t bytes) __asm__("malloc");
void inb_host_free(void *data) __asm__("free");
]])

local C = library.C
local memory = {}

-- The collector sees only a pointer's few bytes, so it is run after this many have been allocated.
local COLLECT_AFTER_BYTES = 2 ^ 28
local uncollected_bytes = 0

-- A finaliser may run after the state has closed the namespace `C`. The library itself stays loaded.
local inb_free = C.inb_free

-- The default stream runs all work on this memory, so it is freed after that.
local function free_on_device(data)
  inb_free(data, nil)
end

local function try_to_allocate(bytes, device)
  if not device then
    local data = ffi.C.inb_host_allocate(bytes)
    return data ~= nil and ffi.gc(data, ffi.C.inb_host_free)
  end
  local data = ffi.new("void *[1]")
  local status = C.inb_allocate(device, bytes, data)
  if status == C.INB_ERROR_OUT_OF_MEMORY then
    return false
  end
  library.check(status)
  return ffi.gc(data[0], free_on_device)
end

local function allocate(bytes, device)
  local data = uncollected_bytes < COLLECT_AFTER_BYTES and try_to_allocate(bytes, device)
  if not data then
    collectgarbage()
    uncollected_bytes = 0
    data = try_to_allocate(bytes, device)
  end
  uncollected_bytes = uncollected_bytes + (data and bytes or 0)
  return data
end

function memory.empty(shape, dtype, device)
  local bytes = View.elements_of(shape) * dtype.size
  local owner = bytes < 2 ^ 53 and allocate(math.max(bytes, 1), device)
  if not owner then
    library.fail("out of memory for a tensor of %.0f bytes", bytes)
  end
  local data = ffi.cast("char *", owner)
  return View.new({
    data = data,
    storage = data,
    storage_bytes = bytes,
    shape = { unpack(shape) },
    strides = View.packed_strides(shape),
    dtype = dtype,
    device = device,
    owner = owner,
    kind = memory,
  })
end

function memory.stream()
  return nil
end

return memory
