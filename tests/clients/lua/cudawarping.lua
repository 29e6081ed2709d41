-- The nine functions of cv.cudawarping. `new(values)` makes the tensors.

local check = require("check")
local cv = require("cv")

local equal, fails = check.equal, check.fails
check.that(require("cv.cudawarping") == cv.cuda)

return function(new)
  local row = new({ { 0, 10, 20, 30 } })
  for _, dsize in ipairs({ { 2, 1 }, { width = 2, height = 1 }, cv.Size(2, 1), { 2.9, 1.5 } }) do
    equal(cv.cuda.resize({ row, dsize, unknown = true }), { { 0, 20 } })
  end
  equal(cv.cuda.resize({ src = row, fx = 2, fy = 1 }), { { 0, 5, 10, 15, 20, 25, 30, 30 } })
  equal(cv.cuda.resize({ row, nil, false, 0.625, 1, cv.INTER_NEAREST }), { { 0, 10 } })
  equal(cv.cuda.resize({ new({ { { 1 }, { 3 } } }), { 1, 1 }, interpolation = cv.INTER_NEAREST }), { { 1 } })

  local canvas = new({ { 1, 1, 1 }, { 1, 1, 1 } })
  local region = canvas:narrow(1, 2, 1):narrow(2, 2, 2)
  check.that(rawequal(cv.cuda.resize({ row, { 2, 1 }, dst = region }), region))
  equal(canvas, { { 1, 1, 1 }, { 1, 0, 20 } })

  local shift, pixels = { { 1, 0, 1 }, { 0, 1, 0 } }, new({ { { 1, 2 }, { 3, 4 } } })
  equal(cv.cuda.warpAffine({ pixels, M = shift, dsize = { 2, 1 }, borderValue = 7 }), { { { 7, 0 }, { 1, 2 } } })
  equal(cv.cuda.warpAffine({ pixels, M = shift, borderValue = cv.Scalar(7, 8) }), { { { 7, 8 }, { 1, 2 } } })
  local inverse = cv.INTER_NEAREST + cv.WARP_INVERSE_MAP
  local quarters = { { 1, 0, 0.75 }, { 0, 1, 0 }, { 0, 0, 1 } }
  equal(cv.cuda.warpPerspective({ row, nil, quarters, { 2, 1 }, inverse }), { { 0, 10 } })
  cv.cuda.warpAffine({ pixels, pixels, shift, { 2, 1 }, borderMode = cv.BORDER_WRAP })
  equal(pixels, { { { 3, 4 }, { 1, 2 } } })

  local x, y = cv.cuda.buildWarpAffineMaps({ shift, false, { 3, 1 }, xmap = new({ { 0, 0, 0 } }) })
  equal(x, { { -1, 0, 1 } })
  equal(cv.cuda.remap({ row, x, y, cv.INTER_LINEAR, borderMode = cv.BORDER_REFLECT_101 }), { { 10, 0, 10 } })
  cv.cuda.buildWarpPerspectiveMaps({ M = quarters, inverse = true, dsize = { 3, 1 }, xmap = x, ymap = y })
  equal(x, { { 0.75, 1.75, 2.75 } })

  equal(cv.cuda.buildWarpAffineMaps({ new(shift), true, { 2, 1 } }), { { 1, 2 } })

  equal(cv.cuda.rotate({ row, dsize = { 1, 4 }, angle = 90, yShift = 3 }), { { 30 }, { 20 }, { 10 }, { 0 } })
  equal(cv.cuda.pyrDown({ row, dstSize = { 9, 9 } }), { { 7.5, 18.75 } })
  equal(cv.cuda.pyrUp({ new({ { 8 } }) }), { { 8, 8 }, { 8, 8 } })

  -- These keep OpenCV's answers, where inbounds' own functions refuse.
  local function plain(values, dtype)
    return require("inbounds").tensor(values, dtype)
  end
  local singular, half = { { 1, 2, 0 }, { 2, 4, 0 }, { 0, 0, 1 } }, { { 1, 0, 0.5 }, { 0, 1, 0 } }
  local wide = new({ { 5, 6 } })
  equal(cv.cuda.warpAffine({ wide, M = { singular[1], singular[2] }, borderValue = 7 }), { { 5, 5 } })
  equal(cv.cuda.warpPerspective({ wide, M = singular, borderValue = 7 }), { { 7, 7 } })
  equal(cv.cuda.warpAffine({ plain({ { 5, 6 } }, "u8"), M = shift, borderValue = 300 }), { { 255, 5 } })
  equal(cv.cuda.warpAffine({ plain({ { 10, 30 } }, "i32"), M = half }), { { 5, 20 } })
  equal(cv.cuda.pyrUp({ plain({ { -8 } }, "i32") }), { { -8, -8 }, { -8, -8 } })
  local five = { 1, 2, 3, 4, 5 }
  equal(cv.cuda.resize({ new({ { five, five, five, five, five } }), { 1, 1 } }), { { five } })
  local label = plain({ { 2 ^ 24 + 1 } }, "i32")
  equal(cv.cuda.resize({ label, { 2, 1 }, interpolation = cv.INTER_NEAREST }), { { 2 ^ 24 + 1, 2 ^ 24 + 1 } })
  fails("only nearest", cv.cuda.resize, { label, { 2, 1 } })

  fails("braces", cv.cuda.resize, row)
  fails('argument 3 ("M")', cv.cuda.warpAffine, { row })
  fails("fx and fy", cv.cuda.resize, { row })
  fails("dsize is 3 x 0", cv.cuda.resize, { row, 3 })
  fails("dsize must be a table", cv.cuda.resize, { row, "large" })
  fails("dsize must be a table", cv.cuda.warpAffine, { row, M = shift, dsize = { w = 2, h = 2 } })
  fails("dst has shape [2, 3]; it must be [1, 2]", cv.cuda.resize, { row, { 2, 1 }, canvas })
  fails("borderMode is 5", cv.cuda.warpAffine, { row, M = shift, borderMode = cv.BORDER_TRANSPARENT })
  equal(canvas, { { 1, 1, 1 }, { 1, 0, 20 } })
end
