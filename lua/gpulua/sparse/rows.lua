-- Compressed rows, and the ways to make them. Nothing here checks its arguments.
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

---Where a matrix has entries. Kernels trust these int32 positions, which count from 0, so they
---never reach a script. Matrices share a pattern, and nothing changes one.
---@class gpulua.SparsePattern
---@field height integer
---@field width integer
---@field starts gpulua.Array Each row's first entry, and then the count of entries.
---@field columns gpulua.Array Rising within each row.
---@field tile_rows gpulua.Array See kernels/sparse_parameters.h.
---@field turned? gpulua.SparsePattern The transpose's, once it has been needed.
---@field turned_order? gpulua.Array Which entry each of the transpose's is.

local rows = {}

rows.MOST = (1 << 31) - 2

---@param sorted gpulua.Array Integers.
---@param count integer
---@param step integer
---@return gpulua.Array # How many are below each of 0, step, ..., count * step.
local function count_below(sorted, count, step)
  local bounds = (tools.positions(sorted, count + 1) - 1) * step
  return (sorted:searchsorted(bounds) - 1):astype("int32"):eval()
end

---@param height integer
---@param width integer
---@param starts gpulua.Array
---@param columns gpulua.Array
---@return gpulua.SparsePattern
function rows.pattern(height, width, starts, columns)
  local ends = starts:slice(2, height + 1) + (tools.positions(starts, height) - 1)
  local tiles = (height + #columns + core.SPARSE_TILE - 1) // core.SPARSE_TILE
  return {
    height = height,
    width = width,
    starts = starts,
    columns = columns:astype("int32"):eval(),
    tile_rows = count_below(ends, tiles, core.SPARSE_TILE),
  }
end

---@param height integer
---@param width integer
---@param keys gpulua.Array Each entry's place in the dense matrix, from 0, rising.
---@return gpulua.SparsePattern
function rows.from_keys(height, width, keys)
  return rows.pattern(height, width, count_below(keys, height, width), keys % math.max(width, 1))
end

---@param starts gpulua.Array From 0.
---@param count integer
---@return gpulua.Array # The row of each of the entries, from 0, as int64.
function rows.of_entries(starts, count)
  return starts:astype("int64"):searchsorted(tools.positions(starts, count)) - 2
end

---@param pattern gpulua.SparsePattern
---@return gpulua.Array
function rows.keys(pattern)
  return rows.of_entries(pattern.starts, #pattern.columns) * pattern.width + pattern.columns
end

---@param pattern gpulua.SparsePattern
---@param values gpulua.Array
---@param dense gpulua.Array
---@return gpulua.Array
function rows.multiply(pattern, values, dense)
  local dtype = core.promote(values.dtype, dense.dtype)
  values, dense = tools.as(values, dtype), tools.as(dense, dtype)
  return core.sparse_product(pattern.starts, pattern.columns, pattern.tile_rows, values, dense)
end

---Sorts entries, and adds up those with one key.
---@param height integer
---@param width integer
---@param keys gpulua.Array
---@param values gpulua.Array
---@return gpulua.SparsePattern, gpulua.Array
function rows.gather(height, width, keys, values)
  local count = #keys
  if count > rows.MOST then
    core.fail(string.format("a sparse matrix is made from at most %d entries", rows.MOST))
  end
  local order = keys:argsort()
  keys, values = keys[order], values:gather(order)
  local is_first = tools.full(keys, { count + 1 }, true, "bool")
  if count > 1 then
    is_first:slice(2, count):assign(keys:slice(2, count):ne(keys:slice(1, count - 1)))
  end
  local starts = gpu.findall(is_first)
  local distinct = #starts - 1
  if distinct < count then
    -- Each key's values are a row of a matrix with one column, whose product with 1 sums them.
    local zeros = tools.full(keys, { count }, 0, "int32")
    local runs = rows.pattern(distinct, 1, (starts - 1):astype("int32"), zeros)
    local function summed(part)
      return rows.multiply(runs, part, tools.full(keys, { 1 }, 1, part.dtype))
    end
    -- A complex product with 1 makes NaN of what stands beside an infinity.
    values = tools.is_complex(values.dtype)
      and gpu.complex(summed(values:real()), summed(values:imag())) --[[@as gpulua.Array]]
      or summed(values)
    keys = keys[starts:slice(1, distinct)]
  end
  return rows.from_keys(height, width, keys), values:eval()
end

---@param pattern gpulua.SparsePattern
---@param values gpulua.Array
---@return gpulua.SparsePattern, gpulua.Array
function rows.transpose(pattern, values)
  local turned, order = pattern.turned, pattern.turned_order
  if not (turned and order) then
    order = pattern.columns:argsort()
    local keys = pattern.columns:astype("int64") * pattern.height +
      rows.of_entries(pattern.starts, #order)
    turned = rows.from_keys(pattern.width, pattern.height, keys[order])
    -- What a capture makes has no values until its graph runs.
    if not core.is_capturing() then
      pattern.turned, pattern.turned_order = turned, order
    end
  end
  return turned, values:gather(order)
end

---Pairs each entry on the left with each in its row on the right, and gathers the products.
---@param left gpulua.SparsePattern
---@param left_values gpulua.Array
---@param right gpulua.SparsePattern
---@param right_values gpulua.Array
---@return gpulua.SparsePattern, gpulua.Array
function rows.multiply_sparse(left, left_values, right, right_values)
  local inner = left.columns:astype("int64") + 1
  local firsts = right.starts[inner]
  local before = tools.full(inner, { #inner + 1 }, 0, "int64")
  before:slice(2, #before):assign((right.starts[inner + 1] - firsts):cumsum())
  local count = before:slice(#before, #before):item()
  local from_left = rows.of_entries(before, count) + 1
  local from_right = tools.positions(inner, count) - before[from_left] + firsts[from_left]
  local keys = rows.of_entries(left.starts, #inner)[from_left] * right.width +
    right.columns[from_right]
  return rows.gather(left.height, right.width, keys,
    left_values[from_left] * right_values[from_right])
end

return rows
