-- Finds and loads the shared library, and turns its statuses into Lua errors.

local ffi = require("ffi")

-- The FFI keeps declarations for good, even if this module is loaded anew.
if not pcall(ffi.typeof, "inb_tensor") then
  ffi.cdef(require("inbounds.declarations"))
end

local SONAME = "libinbounds.so.0"

local function existing(path)
  local file = io.open(path)
  return file and file:close() and path
end

local function locate()
  local folder = debug.getinfo(1, "S").source:match("^@(.*/)") or "./"
  return os.getenv("INBOUNDS_LIBRARY")
    or package.searchpath("inbounds.library", package.cpath) -- From LuaRocks.
    or existing(folder .. "../../../../lib/" .. SONAME) -- From `make install`.
    or SONAME
end

local is_loaded, C = pcall(ffi.load, locate())
if not is_loaded then
  error("inbounds: " .. C .. "; set INBOUNDS_LIBRARY to the path of " .. SONAME, 0)
end

local library = { C = C, threads = 1 }

function library.fail(format, ...)
  error("inbounds: " .. format:format(...), 0)
end

function library.check(status)
  if status == C.INB_ERROR_OUT_OF_RANGE then
    library.fail("%s (this message counts from 0, and Lua from 1)", ffi.string(C.inb_last_error()))
  elseif status ~= C.INB_OK then
    library.fail("%s", ffi.string(C.inb_last_error()))
  end
end

return library
