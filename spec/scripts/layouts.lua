-- Checks fused kernels against plain Lua over the layouts and sizes that change their geometry.
local gpu = require "gpulua"

local function numbers(rows, columns)
  local count = rows * columns
  return (gpu.range(1, count, 1, "int32") * 7919 % 1009):eval():reshape { rows, columns }
end

local function expect(what, expected, actual)
  for i, value in ipairs(expected) do
    assert(value == actual[i], ("%s: entry %d is %s, not %s"):format(what, i, actual[i], value))
  end
  assert(#expected == #actual, what)
end

local function check_reductions(what, matrix)
  local by_row, by_column, best_row, total = {}, {}, {}, 0
  local cells = matrix:totable()
  for i, row in ipairs(cells) do
    for j, value in ipairs(row) do
      by_row[i], by_column[j] = (by_row[i] or 0) + value, (by_column[j] or 0) + value
      if i == 1 or value > cells[best_row[j]][j] then best_row[j] = i end
      total = total + value
    end
  end
  expect(what .. " sum(1)", by_column, matrix:sum(1):totable())
  expect(what .. " sum(2)", by_row, matrix:sum(2):totable())
  expect(what .. " argmax(1)", best_row, matrix:argmax(1):totable())
  expect(what .. " sum()", { total }, { matrix:sum() })
end

local function check_transposed_sum(what, rows, columns)
  local straight, turned = numbers(rows, columns), numbers(columns, rows)
  local left, right = straight:totable(), turned:totable()
  for i, row in ipairs((straight - turned.T):totable()) do
    for j = 1, columns do
      left[i][j] = left[i][j] - right[j][i]
    end
    expect(what .. " row " .. i, left[i], row)
  end
end

-- Points that lie end to end, whether or not they start at a multiple of a vector.
local function check_points(first)
  local all, origins = numbers(16390, 3), numbers(2, 3)
  local points, corners = all:slice(first, first + 16387), origins:totable()
  local found = ((origins:unsqueeze(2) - points) ^ 2):sum(3):totable()
  local sums = all:slice(first):sum(2):totable()
  for j, p in ipairs(points:totable()) do
    assert(sums[j] == p[1] + p[2] + p[3])
    for i, o in ipairs(corners) do
      assert(found[i][j] == (o[1] - p[1]) ^ 2 + (o[2] - p[2]) ^ 2 + (o[3] - p[3]) ^ 2)
    end
  end
end
check_points(1)
check_points(2)

-- Shifts by whole vectors are read otherwise than the rest.
local function check_shift(grid, by)
  local cells, width = grid:totable(), grid.shape[2]
  local rolled = (grid + grid:roll(by, 2)):totable()
  local padded = (grid + (grid * 2):pad(8)[{ { 9, -9 }, { 9 - by, -9 - by } }]):totable()
  for i, row in ipairs(cells) do
    for j = 1, width do
      assert(rolled[i][j] == row[j] + row[(j - by - 1) % width + 1], by)
      assert(padded[i][j] == row[j] + 2 * (row[j - by] or 0), by)
    end
  end
end
for by = -8, 8 do
  check_shift(numbers(5, 64), by)
end

-- Teams of part of a warp, of one warp, and of a number of warps that is no power of two.
for _, width in ipairs { 20, 512, 1001, 1500, 3000 } do
  local matrix = numbers(70, width)
  local found = (matrix - matrix:sum { axis = 2, keepdims = true }):totable()
  for i, row in ipairs(matrix:totable()) do
    local total = 0
    for j = 1, width do
      total = total + row[j]
    end
    assert(found[i][1] == row[1] - total and found[i][width] == row[width] - total, width)
  end
end

local bytes = gpu.range(-128, 127):astype("int8"):tile({ 256 }):eval()
local others = bytes:reshape({ 256, 256 }).T:copy():flatten()
local products = (bytes:astype "int32" * others + bytes):astype "int8"
assert((bytes * others + bytes):tobytes() == products:tobytes())

local checked = 0
for _, shape in ipairs {
  { 1, 1 },
  { 3, 5 },
  { 70, 129 },
  { 64, 256 },
  { 3, 40000 },
  { 40001, 3 },
  { 2100, 36 },
  { 1, 150003 },
} do
  local what = shape[1] .. "x" .. shape[2]
  check_reductions(what, numbers(shape[1], shape[2]))
  check_transposed_sum(what, shape[1], shape[2])
  checked = checked + 1
end
check_reductions("transposed", numbers(300, 200).T)
check_reductions("misaligned", numbers(300, 200)[{ { 2, -1 }, { 2, -1 } }])
return checked + 2
