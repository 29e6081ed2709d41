-- What the image operators share.

local arguments = require("inbounds.arguments")
local Call = require("inbounds.call")
local library = require("inbounds.library")

local C = library.C
local pictures = {}

pictures.INTERPOLATIONS = {
  nearest = C.INB_NEAREST,
  nearest_exact = C.INB_NEAREST_EXACT,
  linear = C.INB_LINEAR,
  cubic = C.INB_CUBIC,
  area = C.INB_AREA,
  lanczos = C.INB_LANCZOS,
}

pictures.CONVENTIONS = {
  opencv = C.INB_OPENCV,
  opencv_cuda = C.INB_OPENCV_CUDA,
  pytorch = C.INB_PYTORCH,
  pytorch_align_corners = C.INB_PYTORCH_ALIGN_CORNERS,
  pillow = C.INB_PILLOW,
}

-- Returns N, H, W and C.
function pictures.batch_shape(image)
  local shape = image.shape
  if #shape < 2 or #shape > 4 then
    library.fail("the image has shape %s; it must be [H, W], [H, W, C] or [N, H, W, C]", image:shape_text())
  end
  if #shape == 4 then
    return unpack(shape)
  end
  return 1, shape[1], shape[2], shape[3] or 1
end

function pictures.start(image)
  local call = Call.start("image", image)
  pictures.batch_shape(call.first)
  return call
end

-- The image's shape with another height and width.
function pictures.with_size(image, size)
  local shape, height = { unpack(image.shape) }, #image.shape == 4 and 2 or 1
  shape[height], shape[height + 1] = unpack(arguments.lengths("size", size, 2))
  return shape
end

return pictures
