-- Solves a sparse system by conjugate gradients. A kernel of our own multiplies by the matrix,
-- which it takes as a plain Lua table; the rest is array code.
local gpu = require "gpulua"

local multiply = gpu.kernel [=[
struct Csr {  // compressed sparse rows, counted from 0
  gpu::span<const int> row_starts, columns;
  gpu::span<const double> values;
};

__global__ void multiply(Csr matrix, gpu::span<const double> x, gpu::span<double> y) {
  for (auto row : gpu::grid_stride(y.size())) {
    double sum = 0;
    for (int k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; k++)
      sum += matrix.values[k] * x[matrix.columns[k]];
    y[row] = sum;
  }
}]=]

local function times(matrix, x)
  local y = gpu.empty(#x, "float64")
  multiply:forall(#x, matrix, x, y)
  return y
end

-- The five-point Laplacian of a square grid.
local function laplacian(side)
  local row_starts, columns, values = { 0 }, {}, {}
  local function add(i, j, value)
    if i < 0 or i >= side or j < 0 or j >= side then return end
    table.insert(columns, i * side + j)
    table.insert(values, value)
  end
  for i = 0, side - 1 do
    for j = 0, side - 1 do
      add(i - 1, j, -1)
      add(i, j - 1, -1)
      add(i, j, 4)
      add(i, j + 1, -1)
      add(i + 1, j, -1)
      table.insert(row_starts, #values)
    end
  end
  return {
    row_starts = gpu.array(row_starts, "int32"),
    columns = gpu.array(columns, "int32"),
    values = gpu.array(values, "float64"),
  }
end

local function solve(matrix, b, tolerance)
  local x, residual, direction = gpu.zeros(#b, "float64"), b, b
  local squared = residual:dot(residual)
  local goal = tolerance ^ 2 * squared
  for iteration = 1, #b do
    local pushed = times(matrix, direction)
    local step = squared / direction:dot(pushed)
    x = x + step * direction
    residual = residual - step * pushed

    local previous = squared
    squared = residual:dot(residual)
    if squared <= goal then return x, iteration end
    direction = residual + squared / previous * direction
  end
  error "no convergence"
end

local side = 100
local matrix = laplacian(side)
gpu.seed(1)
local truth = gpu.randn(side * side, "float64")

local x, iterations = solve(matrix, times(matrix, truth), 1e-10)
local worst = (x - truth):abs():max()
print(("%d unknowns, %d iterations, largest error %.1e"):format(#x, iterations, worst))
assert(worst < 1e-6, "the solution is wrong")
