-- Voxels, and reductions over voxels and segments.

local arguments = require("inbounds.arguments")
local Call = require("inbounds.call")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local tensors = require("inbounds.tensor")

local C = library.C
local i32, i64 = dtypes.i32, dtypes.i64
local operators = {}

local REDUCTIONS = { sum = C.INB_SUM, mean = C.INB_MEAN, max = C.INB_MAX, min = C.INB_MIN }
local FEATURES = { padded = { voxels = true }, mean = { means = true }, both = { voxels = true, means = true } }

local function grid_options(operator, voxel_size, point_range)
  return arguments.struct(operator, {
    voxel_size_f64 = arguments.reals("voxel_size", voxel_size, 3),
    point_range_f64 = arguments.reals("point_range", point_range, 6),
  })
end

local function reduce_options(operator, reduce)
  return arguments.struct(operator, { reduce = arguments.choice("reduce", reduce, REDUCTIONS) })
end

function operators.voxel_coords(points, voxel_size, point_range)
  local call = Call.start("points", points, { 0, 3 })
  points = call.first
  local coords = call:empty({ points.shape[1], 3 }, i32)
  call:run("voxel_coords", points, grid_options("voxel_coords", voxel_size, point_range), coords)
  return Call.index_result(coords)
end

function operators.voxelize(points, voxel_size, point_range, max_points, max_voxels, given)
  given = arguments.options(given, "lengths features return_map padded")
  local wanted = arguments.choice("features", given.features, FEATURES, "padded")
  local options = grid_options("voxelize", voxel_size, point_range)
  options.max_points = arguments.integer("max_points", max_points)
  options.max_voxels = arguments.integer("max_voxels", max_voxels)
  options.padded = arguments.flag("padded", given.padded)
  local call = Call.start("points", points, { 0, 3 })
  points = call.first
  local lengths, channels = call:keys("lengths", given.lengths), points.shape[2]
  local room = Call.capacities("voxelize", 1, points, lengths, options)
  local voxels = wanted.voxels and call:empty({ room, max_points, channels })
  local means = wanted.means and call:empty({ room, channels })
  local coords, counts = call:empty({ room, lengths and 4 or 3 }, i32), call:empty({ room }, i32)
  local map = arguments.flag("return_map", given.return_map) == 1 and call:empty({ points.shape[1] }, i64) or nil
  local found = call:count("voxelize", 1, points, lengths, options, voxels, coords, counts, means, map)

  local results = {}
  results[#results + 1] = voxels and Call.result(voxels, found)
  results[#results + 1] = means and Call.result(means, found)
  results[#results + 1] = Call.index_result(coords, found)
  results[#results + 1] = Call.result(counts, found)
  results[#results + 1] = map and Call.index_result(map)
  return unpack(results)
end

function operators.scatter(features, coords, reduce)
  local options = reduce_options("scatter", reduce)
  local call = Call.start("features", features, { 0, 0 })
  features = call.first
  coords = call:indices("coords", coords, { 0, 3 })
  local room = Call.capacities("scatter", 1, features, coords, options)
  local reduced, cells = call:empty({ room, features.shape[2] }), call:empty({ room, coords.shape[2] }, coords.dtype)
  local map, counts = call:empty({ coords.shape[1] }, i64), call:empty({ room }, i32)
  local found = call:count("scatter", 1, features, coords, options, reduced, cells, map, counts)
  reduced, counts = Call.result(reduced, found), Call.result(counts, found)
  return reduced, Call.index_result(cells, found), Call.index_result(map), counts
end

function operators.scatter_backward(grad_reduced, point_to_voxel, reduce, given)
  given = arguments.options(given, "counts winners")
  local options = reduce_options("scatter", reduce)
  local call = Call.start("grad_reduced", grad_reduced, { 0, 0 })
  grad_reduced = call.first
  local map = call:indices("point_to_voxel", point_to_voxel)
  local counts, winners = call:keys("counts", given.counts), call:optional_indices("winners", given.winners, { 0, 0 })
  local gradient = call:empty({ map.shape[1], grad_reduced.shape[2] })
  call:run("scatter_backward", grad_reduced, map, counts, winners, options, gradient)
  return tensors.wrap(gradient)
end

function operators.group_points(given_coords)
  local call, options = Call.start("coords", given_coords, { 0, 3 }), arguments.struct("group_points", {})
  local coords = call:indices("coords", given_coords, { 0, 3 })
  local room, offsets_room = Call.capacities("group_points", 2, coords, options)
  local cells, counts = call:empty({ room, coords.shape[2] }), call:empty({ room }, i32)
  local map, members = call:empty({ coords.shape[1] }, i64), call:empty({ room }, i64)
  local offsets = call:empty({ offsets_room }, i64)
  local found, listed = call:count("group_points", 2, coords, options, cells, map, counts, members, offsets)
  return {
    coords = Call.index_result(cells, found),
    point_to_voxel = Call.index_result(map),
    counts = Call.result(counts, found),
    members = Call.index_result(members, listed),
    offsets = Call.index_result(offsets, found + 1),
  }
end

-- Returns the call, its output, and its arguments up to that.
local function segment_arguments(values, offsets, reduce, given)
  local options = reduce_options("segment_reduce", reduce)
  local call = Call.start("values", values, { 0, 0 })
  values = call.first
  offsets = call:indices("offsets", offsets)
  local members = call:optional_indices("members", arguments.options(given, "members").members)
  local reduced = call:empty({ math.max(offsets.shape[1] - 1, 0), values.shape[2] })
  return call, reduced, values, offsets, members, options
end

function operators.segment_reduce(...)
  local call, reduced, values, offsets, members, options = segment_arguments(...)
  call:run("segment_reduce", values, offsets, members, options, reduced)
  return tensors.wrap(reduced)
end

function operators.segment_select(...)
  local call, reduced, values, offsets, members, options = segment_arguments(...)
  local winners = call:empty(reduced.shape, i64)
  call:run("segment_select", values, offsets, members, options, reduced, winners)
  return tensors.wrap(reduced), Call.index_result(winners)
end

function operators.segment_reduce_backward(grad_reduced, offsets, reduce, rows, given)
  local options = reduce_options("segment_reduce_backward", reduce)
  options.rows = arguments.between("rows", rows, 0, C.INB_MAX_LENGTH)
  local call = Call.start("grad_reduced", grad_reduced, { 0, 0 })
  grad_reduced = call.first
  local winners = call:optional_indices("winners", arguments.options(given, "winners").winners, { 0, 0 })
  local gradient = call:empty({ rows, grad_reduced.shape[2] })
  call:run("segment_reduce_backward", grad_reduced, call:indices("offsets", offsets), winners, options, gradient)
  return tensors.wrap(gradient)
end

return operators
