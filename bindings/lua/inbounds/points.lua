-- The operators for point clouds whose arguments or results are not quite those of the library.

local arguments = require("inbounds.arguments")
local generated = require("inbounds.generated").operators

local operators = {}

-- Whether there are padded voxels, and whether there are means.
local FEATURES = { padded = { true, false }, mean = { false, true }, both = { true, true } }

function operators.voxelize(points, voxel_size, point_range, max_points, max_voxels, given)
  given = arguments.options(given, "lengths features return_map padded")
  given.with_voxels, given.with_means = unpack(arguments.choice("features", given.features, FEATURES, "padded"))
  given.features, given.return_map = nil, arguments.flag("return_map", given.return_map) == 1
  local voxels, coords, counts, means, map =
    generated.voxelize(points, voxel_size, point_range, max_points, max_voxels, given)
  local results = { voxels }
  results[#results + 1] = means
  results[#results + 1] = coords
  results[#results + 1] = counts
  results[#results + 1] = map
  return unpack(results)
end

function operators.group_points(coords)
  local cells, map, counts, members, offsets = generated.group_points(coords)
  return { coords = cells, point_to_voxel = map, counts = counts, members = members, offsets = offsets }
end

-- By default, label 0 means none, as it does for every index.
local function with_joining(given)
  local joining = arguments.flag("disjoint", given.disjoint) == 1 and "join_only" or "join_and_list"
  given.joining = arguments.flag("set_aggregation", given.set_aggregation, true) == 1 and joining or "never"
  given.disjoint, given.set_aggregation = nil, nil
  given.ignore_index = arguments.integer("ignore_index", given.ignore_index, 0) - 1
  return given
end

function operators.aggregate(xyz, labels, radius, class_sizes, class_radii, given)
  given = arguments.options(given, "scenes max_neighbors set_aggregation disjoint ignore_index")
  return generated.aggregate(xyz, labels, radius, class_sizes, class_radii, with_joining(given))
end

function operators.aggregate_lists(xyz, labels, spans, neighbors, class_sizes, class_radii, given)
  given = arguments.options(given, "scenes set_aggregation disjoint ignore_index")
  return generated.aggregate_lists(xyz, labels, spans, neighbors, class_sizes, class_radii, with_joining(given))
end

return operators
