-- Resizes the middle of a 512 x 512 x 3 image again and again. torch-opencv applies the slice's offset
-- four times, and so reads far past the image.

local cv = require("cv")
require("cv.cudawarping")
local check = require("check")
local inbounds = require("inbounds")

return function(rounds, seed)
  local pixels = inbounds.zeros({ 512, 512, 3 })
  local data = pixels:data()
  for k = 0, pixels:nElement() - 1 do
    data[k] = (k + (seed or 0)) % 251
  end
  local image = package.loaded.torch.CudaTensor(512, 512, 3):copy(pixels)
  for round = 1, rounds do
    local first = 128 + round % 3
    local slice = image:narrow(1, first, 256):narrow(2, 128, 256)
    local out = inbounds.tensor(cv.cuda.resize({ slice, { 64, 32 } }))
    -- cv::cuda samples exactly every eighth row and fourth column.
    check.equal(out[32][64], pixels[first + 31 * 8][128 + 63 * 4])
    check.equal(out[1][1], pixels[first][128])
  end
end
