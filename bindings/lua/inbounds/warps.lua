-- Warps, remap and the maps of a warp. Pixel coordinates are OpenCV's, and so start at 0.

local arguments = require("inbounds.arguments")
local Call = require("inbounds.call")
local dtypes = require("inbounds.dtypes")
local generated = require("inbounds.generated")
local library = require("inbounds.library")
local memory = require("inbounds.memory")
local pictures = require("inbounds.pictures")
local tensors = require("inbounds.tensor")
local transfer = require("inbounds.transfer")

local C = library.C
local choice = arguments.choice
local operators = {}

local SAMPLING = "interpolation border fill convention layout out"

-- Returns the `fills` tensor, which only over four channels need.
local function set_sampling(call, options, given)
  options.interpolation = choice("interpolation", given.interpolation, generated.INTERPOLATION, "linear")
  options.border = choice("border", given.border, generated.BORDER, "constant")
  options.convention = choice("convention", given.convention, generated.CONVENTION, "opencv")
  return pictures.set_fill(call, options, given.fill)
end

-- Returns the options, and the `matrices` tensor unless one matrix on the host will do.
local function transform(call, kind, given_matrix, inverse)
  local options = arguments.struct("warp", { transform = kind, inverse = arguments.flag("inverse", inverse) })
  local matrix, rows = tensors.view_or_table("matrix", given_matrix), kind == C.INB_AFFINE and 2 or 3
  if not (matrix:has_shape({ rows, 3 }) or matrix:has_shape({ matrix.shape[1] or 0, rows, 3 })) then
    library.fail("matrix has shape %s; it must be [%d, 3] or [N, %d, 3]", matrix:shape_text(), rows, rows)
  end
  if matrix.device and call.first.device then
    return options, call:input("matrix", given_matrix)
  elseif #matrix.shape == 3 then
    -- The library cannot refuse matrices once they are uploaded, so it builds empty maps first.
    local no_map = memory.empty({ matrix.shape[1], 0, 0 }, dtypes.f32)
    Call.beside(no_map):run("warp_maps", transfer.to_host(matrix, dtypes.f64), options, no_map, no_map)
    return options, transfer.copy(matrix, call:empty(matrix.shape, dtypes.f64))
  end
  for row, entries in ipairs(transfer.to_table(matrix)) do
    for column, entry in ipairs(entries) do
      options.matrix[3 * row + column - 4] = entry
    end
  end
  return options, nil
end

local function warp(call, options, matrices, size, given)
  local fills = set_sampling(call, options, given)
  local out, result = pictures.output(call, given.out, size)
  call:run("warp", call.first, matrices, fills, options, out)
  return result
end

local function warp_by(kind)
  return function(image, matrix, size, given)
    given = arguments.options(given, SAMPLING .. " inverse")
    local call = pictures.start(image, given.layout)
    local options, matrices = transform(call, kind, matrix, given.inverse)
    return warp(call, options, matrices, size, given)
  end
end

local function maps_of(kind)
  return function(matrix, size, given)
    given = arguments.options(given, "inverse like map_x map_y")
    local call = Call.beside((tensors.view_or_table("like", given.map_x or given.map_y or given.like or matrix)))
    local options, matrices = transform(call, kind, matrix, given.inverse)
    local shape = arguments.lengths("size", size, 2)
    if matrices and #matrices.shape == 3 then
      table.insert(shape, 1, matrices.shape[1])
    end
    local x, map_x = call:output(given.map_x, shape, dtypes.f32)
    local y, map_y = call:output(given.map_y, shape, dtypes.f32)
    call:run("warp_maps", matrices, options, x, y)
    return map_x, map_y
  end
end

operators.warp_affine, operators.warp_perspective = warp_by(C.INB_AFFINE), warp_by(C.INB_PERSPECTIVE)
operators.warp_affine_maps, operators.warp_perspective_maps = maps_of(C.INB_AFFINE), maps_of(C.INB_PERSPECTIVE)

function operators.rotate(image, degrees, size, given)
  given = arguments.options(given, SAMPLING .. " shift")
  local options, shift = arguments.struct("warp", {}), arguments.reals("shift", given.shift or { 0, 0 }, 2)
  library.check(C.inb_rotation_matrix(arguments.real("degrees", degrees), shift[1], shift[2], options.matrix))
  return warp(pictures.start(image, given.layout), options, nil, size, given)
end

function operators.remap(image, map_x, map_y, given)
  given = arguments.options(given, SAMPLING .. " relative")
  local options = arguments.struct("remap", { relative = arguments.flag("relative", given.relative) })
  local call = pictures.start(image, given.layout)
  map_x, map_y = call:input("map_x", map_x, nil, dtypes.f32), call:input("map_y", map_y, nil, dtypes.f32)
  local rank = #map_x.shape
  if rank < 2 then
    library.fail("map_x has shape %s; it must be [H, W] or [N, H, W]", map_x:shape_text())
  end
  local fills = set_sampling(call, options, given)
  local out, result = pictures.output(call, given.out, { unpack(map_x.shape, rank - 1) })
  call:run("remap", call.first, map_x, map_y, fills, options, out)
  return result
end

return operators
