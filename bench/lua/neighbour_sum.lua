-- The sum of the four neighbours of each inner cell of a grid.
local BEFORE, INNER, AFTER = { 1, -3 }, { 2, -2 }, { 3, -1 }

return function(grid)
  return grid[{ BEFORE, INNER }]
    + grid[{ AFTER, INNER }]
    + grid[{ INNER, BEFORE }]
    + grid[{ INNER, AFTER }]
end
