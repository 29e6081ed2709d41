-- `require 'cv'` gives torch-opencv if it is installed, and otherwise what cv.cudawarping needs of it.

if package.searchpath("cv.init", package.path) then
  return require("cv.init")
end

local cv = {
  INTER_NEAREST = 0,
  INTER_LINEAR = 1,
  INTER_CUBIC = 2,
  INTER_AREA = 3,
  INTER_LANCZOS4 = 4,
  INTER_MAX = 7,
  WARP_FILL_OUTLIERS = 8,
  WARP_INVERSE_MAP = 16,
  WARP_RELATIVE_MAP = 32,
  BORDER_CONSTANT = 0,
  BORDER_REPLICATE = 1,
  BORDER_REFLECT = 2,
  BORDER_WRAP = 3,
  BORDER_REFLECT_101 = 4,
  BORDER_REFLECT101 = 4,
  BORDER_DEFAULT = 4,
  BORDER_TRANSPARENT = 5,
  BORDER_ISOLATED = 16,
}

local ffi = require("ffi")

cv.Size = ffi.typeof("struct { int width, height; }")
cv.Scalar = ffi.typeof("struct { double v0, v1, v2, v3; }")

return cv
