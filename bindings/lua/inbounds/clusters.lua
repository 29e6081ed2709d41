-- Neighbour lists, clusters and their aggregation.

local arguments = require("inbounds.arguments")
local Call = require("inbounds.call")
local dtypes = require("inbounds.dtypes")
local library = require("inbounds.library")
local tensors = require("inbounds.tensor")

local C = library.C
local operators = {}

-- Runs an operator that gives members and offsets, on its arguments up to them.
local function clusters(call, operator, ...)
  local members_room, offsets_room = Call.capacities(operator, 2, ...)
  local members, offsets = call:empty({ members_room }, dtypes.i64), call:empty({ offsets_room }, dtypes.i64)
  local all, given = { ... }, select("#", ...)
  all[given + 1], all[given + 2] = members, offsets
  local found, listed = call:count(operator, 2, unpack(all, 1, given + 2))
  return Call.index_result(members, listed), Call.index_result(offsets, found + 1)
end

local function search_options(operator, radius, given)
  return arguments.struct(operator, {
    radius = arguments.real("radius", radius),
    max_neighbors = arguments.limit("max_neighbors", given.max_neighbors),
  })
end

local function lists_of(call, spans, neighbors)
  return Call.shift_first_column(call:input("spans", spans, { 0, 2 }, dtypes.i64), -1),
    call:indices("neighbors", neighbors)
end

function operators.neighbors(xyz, radius, given)
  given = arguments.options(given, "scenes max_neighbors")
  local options = search_options("neighbors", radius, given)
  local call = Call.start("xyz", xyz, { 0, 3 })
  xyz = call.first
  local scenes, spans = call:keys("scenes", given.scenes), call:empty({ xyz.shape[1], 2 }, dtypes.i64)
  -- The first run, with no room, only counts.
  local length = call:count("neighbors", 1, xyz, scenes, options, spans, call:empty({ 0 }, dtypes.i32))
  local neighbors = call:empty({ length }, dtypes.i32)
  call:count("neighbors", 1, xyz, scenes, options, spans, neighbors)
  return tensors.wrap(Call.shift_first_column(spans, 1)), Call.index_result(neighbors)
end

function operators.cluster(xyz, radius, given)
  given = arguments.options(given, "labels scenes min_size max_neighbors")
  local options = search_options("cluster", radius, given)
  options.min_size = arguments.integer("min_size", given.min_size, 1)
  local call = Call.start("xyz", xyz, { 0, 3 })
  xyz = call.first
  return clusters(call, "cluster", xyz, call:keys("labels", given.labels), call:keys("scenes", given.scenes), options)
end

function operators.cluster_lists(given_spans, given_neighbors, given)
  given = arguments.options(given, "labels min_size")
  local options = arguments.struct("cluster", { min_size = arguments.integer("min_size", given.min_size, 1) })
  local call = Call.start("spans", given_spans, { 0, 2 })
  local spans, neighbors = lists_of(call, given_spans, given_neighbors)
  return clusters(call, "cluster_lists", spans, neighbors, call:keys("labels", given.labels), options)
end

local function joining(given)
  local is_disjoint = arguments.flag("disjoint", given.disjoint) == 1
  if arguments.flag("set_aggregation", given.set_aggregation, true) == 0 then
    return C.INB_NO_JOINING
  end
  return is_disjoint and C.INB_JOIN_ONLY or C.INB_JOIN_AND_LIST
end

-- By default, label 0 means none, as it does for every index.
local function with_aggregation(options, given)
  options.joining, options.has_ignore_index = joining(given), 1
  options.ignore_index = arguments.integer("ignore_index", given.ignore_index, 0) - 1
  return options
end

local function class_tables(call, sizes, radii)
  return call:input("class_sizes", sizes, { 0 }, dtypes.f32), call:input("class_radii", radii, { 0 }, dtypes.f32)
end

function operators.aggregate(xyz, labels, radius, class_sizes, class_radii, given)
  given = arguments.options(given, "scenes max_neighbors set_aggregation disjoint ignore_index")
  local options = with_aggregation(search_options("aggregate", radius, given), given)
  local call = Call.start("xyz", xyz, { 0, 3 })
  xyz = call.first
  local scenes, sizes, radii = call:keys("scenes", given.scenes), class_tables(call, class_sizes, class_radii)
  return clusters(call, "aggregate", xyz, call:indices("labels", labels), scenes, sizes, radii, options)
end

function operators.aggregate_lists(xyz, labels, spans, neighbors, class_sizes, class_radii, given)
  given = arguments.options(given, "scenes set_aggregation disjoint ignore_index")
  local options = with_aggregation(arguments.struct("aggregate", {}), given)
  local call = Call.start("xyz", xyz, { 0, 3 })
  xyz = call.first
  labels, spans, neighbors = call:indices("labels", labels), lists_of(call, spans, neighbors)
  local scenes, sizes, radii = call:keys("scenes", given.scenes), class_tables(call, class_sizes, class_radii)
  return clusters(call, "aggregate_lists", xyz, labels, scenes, spans, neighbors, sizes, radii, options)
end

return operators
