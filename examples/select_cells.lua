-- Finds the hot cells of a matrix and copies them into a vector, all on the device.
local gpu = require "gpulua"

gpu.seed(1)
local rows, columns, threshold = 600, 800, 0.99
local heat = gpu.rand { rows, columns }

local cells = gpu.findall(heat:gt(threshold)) -- a {row, column} for each
local hot = heat:gather(cells)
print(("%d of %d cells are above %g"):format(#hot, heat.size, threshold))

-- The same search in plain Lua, where the float32 threshold has to be spelled out.
local limit = gpu.full(1, threshold)[1]
local found_cells, found_values, count = cells:totable(), hot:totable(), 0
for row, values in ipairs(heat:totable()) do
  for column, value in ipairs(values) do
    if value > limit then
      count = count + 1
      assert(found_cells[count][1] == row and found_cells[count][2] == column, "wrong cell")
      assert(found_values[count] == value, "wrong value")
    end
  end
end
assert(count > 0 and count == #hot, "wrong number of cells")

-- The positions serve for writing as well.
heat:scatter(cells, 0)
assert(heat:max() <= limit, "a hot cell is left")
print(("after cooling them, the hottest is %.6f"):format(heat:max()))
