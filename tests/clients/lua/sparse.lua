-- The sparse operators, against a brute-force form in which every index counts from 1.

local check = require("check")
local inbounds = require("inbounds")

local equal, fails = check.equal, check.fails

-- Rows of batch item, y and x, with both ends of each axis. The third is padding.
local CELLS = {
  { 1, 1, 1 },
  { 2, 4, 5 },
  { 0, 0, 0 },
  { 1, 2, 1 },
  { 1, 1, 3 },
  { 2, 3, 5 },
  { 1, 2, 3 },
  { 2, 1, 1 },
}
local BATCH, GRID, INPUTS, OUTPUTS = 2, { 4, 5 }, 2, 3
local CENTRED = { grid = GRID, kernel = { 3, 3 }, stride = { 1, 1 }, padding = { 1, 2 }, dilation = { 1, 2 } }
local STRIDED = { grid = { 2, 3 }, kernel = { 3, 2 }, stride = { 2, 1 }, padding = { 1, 0 }, dilation = { 1, 2 } }
local TRANSPOSED = { grid = { 8, 6 }, kernel = { 2, 2 }, stride = { 2, 1 }, padding = { 0, 0 }, dilation = { 1, 1 } }
TRANSPOSED.transposed = true

local function list(length, item)
  local items = {}
  for k = 1, length do
    items[k] = item(k)
  end
  return items
end

local function matrix(rows, columns, item)
  return list(rows, function(row)
    return list(columns, function(column)
      return item(row, column)
    end)
  end)
end

local function sum(length, term)
  local total = 0
  for k = 1, length do
    total = total + term(k)
  end
  return total
end

-- Small integers, whose sums are exact on every device.
local function numbers(rows, columns, seed)
  return matrix(rows, columns, function(row, column)
    return (row * row * 3 + column * 5 + row * column + seed * 7) % 11 - 5
  end)
end

local function lists(tensor)
  return inbounds.tensor(tensor):totable()
end

-- The row of CELLS that a tap links with a new cell, or 0.
local function link_of(window, new_cell, tap)
  local steps = { math.floor((tap - 1) / window.kernel[2]), (tap - 1) % window.kernel[2] }
  for row, cell in ipairs(CELLS) do
    local fine, coarse = cell, new_cell
    if window.transposed then
      fine, coarse = new_cell, cell
    end
    local is_linked = cell[1] > 0 and cell[1] == new_cell[1]
    for axis = 1, 2 do
      local start = (coarse[axis + 1] - 1) * window.stride[axis] - window.padding[axis] + 1
      is_linked = is_linked and fine[axis + 1] == start + steps[axis] * window.dilation[axis]
    end
    if is_linked then
      return row
    end
  end
  return 0
end

local function links_of(window, new_cells)
  return matrix(#new_cells, window.kernel[1] * window.kernel[2], function(row, tap)
    return link_of(window, new_cells[row], tap)
  end)
end

local function cells_of(window)
  local cells = {}
  for item = 1, BATCH do
    for y = 1, window.grid[1] do
      for x = 1, window.grid[2] do
        if math.max(unpack(links_of(window, { { item, y, x } })[1])) > 0 then
          cells[#cells + 1] = { item, y, x }
        end
      end
    end
  end
  return cells
end

local function geometry(window, ...)
  return BATCH, GRID, window.grid, window.kernel, window.stride, window.padding, window.dilation, ...
end

local function check_order(order, rows)
  order = lists(order)
  equal(#order, rows)
  for position = 1, rows do
    equal(order[order[position][1]][2], position)
  end
end

local function test_tables(new)
  local cells = new(CELLS, "i32")
  for _, window in ipairs({ STRIDED, TRANSPOSED }) do
    local options, expected = { transposed = window.transposed }, cells_of(window)
    local new_cells = inbounds.sparse_cells(cells, geometry(window, options))
    equal(new_cells, expected)
    local links, order = inbounds.sparse_links(cells, new_cells, geometry(window, options))
    equal(links, links_of(window, expected))
    check_order(order, #expected)
  end

  local expected = cells_of(STRIDED)
  local padded, found = inbounds.sparse_cells_padded(cells, geometry(STRIDED, #expected + 1))
  equal(found, { #expected })
  expected[#expected + 1] = { 0, 0, 0 }
  equal(padded, expected)

  local links, order = inbounds.submanifold_links(cells, BATCH, GRID, 3, CENTRED.dilation, { with_order = false })
  equal(links, links_of(CENTRED, CELLS))
  check.that(order == nil)
  equal(cells, CELLS)
end

local function test_convolution(new)
  local links, features = links_of(STRIDED, cells_of(STRIDED)), numbers(#CELLS, INPUTS, 1)
  local taps, grad = #links[1], numbers(#links, OUTPUTS, 2)
  local weight = list(OUTPUTS, function(output)
    return numbers(taps, INPUTS, output)
  end)
  local function read(row, tap, input)
    return links[row][tap] > 0 and features[links[row][tap]][input] or 0
  end
  local sums = matrix(#links, OUTPUTS, function(row, output)
    return sum(taps, function(tap)
      return sum(INPUTS, function(input)
        return weight[output][tap][input] * read(row, tap, input)
      end)
    end)
  end)

  local backwards = matrix(#links, 2, function(row)
    return #links + 1 - row
  end)
  equal(inbounds.sparse_conv(new(features), weight, links, { order = backwards }), sums)
  local epilogue = { scale = { 1, -1, 2 }, bias = { 3, 0, -1 }, residual = grad, relu = true }
  equal(
    inbounds.sparse_conv(new(features, "f64"), weight, new(links, "i32"), epilogue),
    matrix(#links, OUTPUTS, function(row, output)
      return math.max(sums[row][output] * epilogue.scale[output] + epilogue.bias[output] + grad[row][output], 0)
    end)
  )

  equal(
    inbounds.sparse_conv_backward_weight(new(features), links, grad),
    list(OUTPUTS, function(output)
      return matrix(taps, INPUTS, function(tap, input)
        return sum(#links, function(row)
          return grad[row][output] * read(row, tap, input)
        end)
      end)
    end)
  )

  local reverse, order = inbounds.reverse_links(new(links, "i32"), #CELLS)
  equal(
    inbounds.sparse_conv(new(grad), new(weight):transpose(1, 3), reverse, { order = order }),
    matrix(#CELLS, INPUTS, function(source, input)
      return sum(#links, function(row)
        return sum(taps, function(tap)
          return sum(links[row][tap] == source and OUTPUTS or 0, function(output)
            return grad[row][output] * weight[output][tap][input]
          end)
        end)
      end)
    end)
  )
end

-- A winner is a tap, and so is shifted. A count is not.
local function test_pooling(new)
  local features, links = new({ { -3, 4 }, { -2, 1 } }), new({ { 0, 2, 1 }, { 0, 0, 0 }, { 1, 0, 0 } }, "i32")
  local out, winners, counts = inbounds.sparse_pool(features, links, "max", { with_winners = true, with_counts = true })
  equal(out, { { -2, 4 }, { 0, 0 }, { -3, 4 } })
  equal(winners, { { 2, 3 }, { 0, 0 }, { 1, 1 } })
  equal(counts, { 2, 0, 1 })
  equal(inbounds.sparse_pool(features, links, "mean"), { { -2.5, 2.5 }, { 0, 0 }, { -3, 4 } })

  local reverse, grad = inbounds.reverse_links(links, 2), new({ { 2, 4 }, { 8, 8 }, { 10, 20 } })
  equal(reverse, { { 3, 0, 1 }, { 0, 1, 0 } })
  equal(inbounds.sparse_pool_backward(grad, reverse, "max", { winners = winners }), { { 10, 24 }, { 2, 0 } })
  equal(inbounds.sparse_pool_backward(grad, reverse, "mean", { counts = counts }), { { 11, 22 }, { 1, 2 } })
end

-- The coordinates that `voxelize` gives are cells as they are.
local function test_dense(new)
  local options = { lengths = { 1, 1 }, features = "mean" }
  local points, size, range = new({ { 2.5, 0.5, 0.5 }, { 0.5, 1.5, 0.5 } }), { 1, 1, 1 }, { 0, 0, 0, 3, 2, 1 }
  local means, cells = inbounds.voxelize(points, size, range, 1, 9, options)
  local dense = inbounds.sparse_to_dense(means:narrow(2, 1, 1), cells, 2, { 1, 2, 3 })
  equal(dense, { { { 0, 0, 2.5, 0, 0, 0 } }, { { 0, 0, 0, 0.5, 0, 0 } } })
  local wanted = { { 2, 2, 1 }, { 0, 0, 0 }, { 1, 1, 3 } }
  equal(inbounds.sparse_from_dense(dense, wanted, 2, { 2, 3 }), { { 0.5 }, { 0 }, { 2.5 } })
end

local function test_no_cells(new, empty)
  local cells, features, weight = empty({ 0, 3 }, "i32"), empty({ 0, 1 }), { { { 1 }, { 2 }, { 3 } } }
  equal(inbounds.sparse_cells(cells, geometry(STRIDED)), {})
  equal(inbounds.sparse_cells_padded(cells, geometry(STRIDED, 1)), { { 0, 0, 0 } })
  equal(inbounds.sparse_links(new(CELLS, "i32"), {}, geometry(STRIDED)), {})
  local links, order = inbounds.submanifold_links(cells, BATCH, GRID, { 1, 3 }, 1)
  equal(inbounds.sparse_conv(features, weight, links, { order = order, residual = features }), {})
  equal(inbounds.sparse_conv(features, { { { 1 } } }, { { 0 } }, { bias = { 7 } }), { { 7 } })
  equal(inbounds.sparse_from_dense(new({ { { 1, 2 } } }), {}, 1, { 2 }), {})
end

local function test_errors(new)
  -- On a GPU, such an error comes from the call that reads the result.
  local function refused(part, operator, ...)
    fails(part, function(...)
      lists((operator(...)))
    end, ...)
  end
  local cells, one = new(CELLS, "i32"), new({ { 1 } })
  refused("sparse_cells: cells", inbounds.sparse_cells, new({ { 1, 0, 1 } }, "i32"), geometry(STRIDED))
  refused("submanifold_links: cells", inbounds.submanifold_links, new({ { 1, 5, 1 } }, "i64"), BATCH, GRID, 1, 1)
  refused("sparse_cells_padded: found", inbounds.sparse_cells_padded, cells, geometry(STRIDED, 1))
  refused("sparse_conv: links", inbounds.sparse_conv, one, { { { 1 } } }, { { -1 } })
  refused("sparse_pool: links", inbounds.sparse_pool, one, { { 2 } }, "sum")

  fails("grid must be a table of 1 to 4", inbounds.submanifold_links, cells, BATCH, 4, 3, 1)
  fails("kernel must be a table of 2", inbounds.submanifold_links, cells, BATCH, GRID, { 3, 3, 3 }, 1)
  fails("must be odd", inbounds.submanifold_links, cells, BATCH, GRID, 2, 1)
  fails("the cells have 2 axes", inbounds.submanifold_links, cells, BATCH, { 4 }, 3, 1)
  fails("with_order is 0", inbounds.submanifold_links, cells, BATCH, GRID, 3, 1, { with_order = 0 })
  fails("links holds 0.5", inbounds.sparse_pool, one, { { 0.5 } }, "sum")
end

return function(new, empty)
  for _, test in ipairs({ test_tables, test_convolution, test_pooling, test_dense, test_no_cells, test_errors }) do
    test(new, empty)
  end
end
