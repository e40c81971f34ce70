-- gpu.sparse, and the matrices that it makes.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local rows = require "gpulua.sparse.rows"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local matrix, methods, fields = {}, {}, {}
local metatable = { __name = "gpulua.sparse", __metatable = "gpulua.sparse" }

-- A matrix is an empty table. What it holds is here, out of a script's reach.
local patterns = setmetatable({}, { __mode = "k" }) ---@type table<any, gpulua.SparsePattern>
local all_values = setmetatable({}, { __mode = "k" }) ---@type table<any, gpulua.Array>

---@param value any
---@return boolean
function matrix.is(value)
  return patterns[value] ~= nil
end

---@param pattern gpulua.SparsePattern
---@param values gpulua.Array
---@return gpulua.Sparse
local function make(pattern, values)
  local made = setmetatable({}, metatable)
  patterns[made], all_values[made] = pattern, tools.packed(values):eval()
  return made
end

---@param name string
---@param self any
---@return gpulua.SparsePattern, gpulua.Array
local function open(name, self)
  if not patterns[self] then
    core.fail(string.format("calling '%s' on bad self (sparse matrix expected)", name))
  end
  return patterns[self], all_values[self]
end

---@param value gpulua.Sparse|gpulua.Array
---@return string
local function shape_text(value)
  return tools.shape_text(value --[[@as gpulua.Array]])
end

-- Making

local check = checks "sparse"

---@param position integer
---@param shape any
---@return integer height
---@return integer width
local function check_shape(position, shape)
  if type(shape) ~= "table" or rawlen(shape) ~= 2 then
    check:refuse(position, "a shape of two lengths expected")
  end
  local height, width = check:integer(position, shape[1], 0), check:integer(position, shape[2], 0)
  if math.max(height, width) > rows.MOST then
    check:refuse(position, "a sparse matrix has at most %d rows, and as many columns", rows.MOST)
  end
  return height, width
end

---@param position integer
---@param value any
---@return gpulua.Array
local function check_vector(position, value)
  return check:vector(position, type(value) == "table" and gpu.array(value) or value)
end

---A copy of positions that a script gave, counted from 0.
---@param position integer
---@param name string
---@param given any
---@param values gpulua.Array
---@param count integer
---@param most integer
---@return gpulua.Array
local function check_positions(position, name, given, values, count, most)
  local positions = check_vector(position, given)
  if #positions ~= count then
    check:refuse(position, "%d %s expected, got %d", count, name, #positions)
  elseif count > 0 and not tools.is_integer(positions.dtype) then
    check:refuse(position, "%s must be integers, not %s", name, positions.dtype)
  end
  positions = (tools.beside(values, positions):astype("int64") - 1):eval()
  local outside = gpu.findall(positions:lt(0) | positions:ge(most))
  if #outside > 0 then
    local first = outside:slice(1, 1)
    local format = "%s[%d] is %d, outside 1 to %d"
    check:refuse(position, format, name, first:item(), positions[first]:item() + 1, most)
  end
  return positions
end

---@param parts table
---@return gpulua.Sparse
local function from_compressed(parts)
  parts = check:options(1, parts,
    { starts = "any", columns = "any", values = "any", shape = "table" })
  local height, width = check_shape(1, parts.shape)
  local values = check_vector(1, parts.values)
  local count = #values
  local columns = check_positions(1, "columns", parts.columns, values, count, width)
  local starts = check_positions(1, "starts", parts.starts, values, height + 1, count + 1)
  local falls = height > 0 and starts:slice(2, height + 1):lt(starts:slice(1, height)):any()
  if falls or starts:min() ~= 0 or starts:max() ~= count then
    check:refuse(1, "starts must rise from 1 to %d, one past the last value", count + 1)
  end
  return make(rows.gather(height, width, rows.of_entries(starts, count) * width + columns, values))
end

---@param dense gpulua.Array
---@return gpulua.Sparse
local function from_dense(dense)
  if dense.ndim ~= 2 then check:refuse(1, "a matrix expected, got shape %s", shape_text(dense)) end
  local height, width = check_shape(1, dense.shape)
  local flat = dense:flatten()
  local places = gpu.findall(flat:ne(0))
  if #places > rows.MOST then check:refuse(1, "it has more than %d entries", rows.MOST) end
  return make(rows.from_keys(height, width, places - 1), flat:gather(places))
end

function matrix.sparse(first, columns, values, shape)
  if columns == nil and values == nil and shape == nil then
    if matrix.is(first) then return first:copy() end
    if type(first) ~= "table" then return from_dense(check:array(1, first)) end
    return first[1] == nil and from_compressed(first) or from_dense(gpu.array(first))
  end
  local height, width = check_shape(4, shape)
  values = check_vector(3, values)
  local keys = check_positions(1, "rows", first, values, #values, height) * width
  keys = keys + check_positions(2, "columns", columns, values, #values, width)
  return make(rows.gather(height, width, keys, values))
end

-- Reading

function fields.shape(pattern)
  return { pattern.height, pattern.width }
end

function fields.nnz(pattern)
  return #pattern.columns
end

function fields.device(pattern)
  return pattern.starts.device
end

function fields.dtype(_, values)
  return values.dtype
end

function fields.values(pattern, values)
  return values:reshape { #pattern.columns }
end

function fields.T(pattern, values)
  return make(rows.transpose(pattern, values))
end

function matrix.csr(self)
  local pattern, values = open("csr", self)
  return pattern.starts:astype("int64") + 1, pattern.columns:astype("int64") + 1, values:copy()
end

function matrix.triplets(self)
  local pattern, values = open("triplets", self)
  local row_of = rows.of_entries(pattern.starts, #values) + 1
  return row_of, pattern.columns:astype("int64") + 1, values:copy()
end

function matrix.todense(self)
  local pattern, values = open("todense", self)
  local dense = tools.full(values, fields.shape(pattern), 0, values.dtype)
  if #values > 0 then dense:flatten():scatter(rows.keys(pattern) + 1, values) end
  return dense
end

function matrix.diagonal(self)
  local pattern, values = open("diagonal", self)
  local length = math.min(pattern.height, pattern.width)
  local on_it = rows.of_entries(pattern.starts, #values):eq(pattern.columns)
  -- The other entries go to a spare element, since picking them out would wait.
  local places = gpu.where(on_it, pattern.columns, length) + 1
  local diagonal = tools.full(values, { length + 1 }, 0, values.dtype)
  return diagonal:scatter(places, values):slice(1, length)
end

-- Computing

function matrix.copy(self)
  local pattern, values = open("copy", self)
  return make(pattern, values:copy())
end

function matrix.astype(self, dtype)
  local pattern, values = open("astype", self)
  return make(pattern, values:astype(dtype))
end

function matrix.to(self, id)
  local pattern, values = open("to", self)
  values = values:to(id)
  local starts, columns = pattern.starts:to(id), pattern.columns:to(id)
  return make(rows.pattern(pattern.height, pattern.width, starts, columns), values)
end

function matrix.transpose(self)
  return fields.T(open("transpose", self))
end

---@param a gpulua.Sparse|gpulua.Array
---@param b gpulua.Sparse|gpulua.Array
---@return gpulua.Sparse|gpulua.Array
function metatable.__matmul(a, b, ...)
  local left, right = patterns[a], patterns[b]
  local dense = left and b or a --[[@as gpulua.Array]]
  if ... ~= nil then core.fail("matmul takes no options for a sparse matrix") end
  if not (left and right) and not (gpu.isarray(dense) and (dense.ndim == 1 or dense.ndim == 2)) then
    core.fail("a sparse matrix multiplies a vector, a matrix or another sparse matrix")
  end
  local inner = left and left.width or dense.shape[dense.ndim]
  if inner ~= (right and right.height or #dense) then
    local format = "matmul cannot multiply shapes %s and %s: the inner lengths must be equal"
    core.fail(string.format(format, shape_text(a), shape_text(b)))
  end
  if not right then return rows.multiply(left, all_values[a], dense) end
  if left then return make(rows.multiply_sparse(left, all_values[a], right, all_values[b])) end
  local turned, values = rows.transpose(right, all_values[b])
  return tools.packed(rows.multiply(turned, values, dense.T).T)
end

function matrix.matmul(self, other, ...)
  open("matmul", self)
  return metatable.__matmul(self, other, ...)
end

for name in string.gmatch("csr triplets todense diagonal copy astype to transpose matmul", "%a+") do
  methods[name] = core.defer("gpulua.sparse.matrix", name, true)
end

local KEEPS_ZEROS = {
  negate = true, positive = true, abs = true, conj = true, real = true, imag = true }

---@param value any
---@return boolean
local function is_scalar(value)
  return tools.is_number(value) or gpu.isarray(value) and value.ndim == 0
end

---Only what leaves the missing entries at zero.
function metatable.__elementwise(name, apply, a, b)
  local left, right = patterns[a], patterns[b]
  if KEEPS_ZEROS[name] then return make(left, apply(all_values[a])) end
  if left and is_scalar(b) and (name == "multiply" or name == "divide") then
    return make(left, apply(all_values[a], b))
  elseif right and is_scalar(a) and name == "multiply" then
    return make(right, apply(a, all_values[b]))
  elseif not (left and right and (name == "add" or name == "subtract")) then
    local remedy = "use :matmul, compute on its .values, or convert it with :todense()"
    core.fail(string.format("a sparse matrix cannot take part in this '%s'; %s", name, remedy))
  elseif left.height ~= right.height or left.width ~= right.width then
    core.fail(string.format("cannot %s shapes %s and %s", name, shape_text(a), shape_text(b)))
  end
  if left == right then return make(left, apply(all_values[a], all_values[b])) end
  local second = tools.as(all_values[b], core.promote(a.dtype, b.dtype))
  local values = gpu.concat { all_values[a], name == "add" and second or -second }
  local keys = gpu.concat { rows.keys(left), rows.keys(right) }
  return make(rows.gather(left.height, left.width, keys, values))
end

for _, event in ipairs { "__add", "__sub", "__mul", "__div", "__pow", "__unm" } do
  metatable[event] = core.metatable[event]
end

function metatable:__index(key)
  local field = fields[key]
  if field then return field(patterns[self], all_values[self]) end
  if type(key) == "string" then return methods[key] end
  core.fail("a sparse matrix cannot be indexed; use :triplets() or :todense()")
end

function metatable.__newindex()
  core.fail(
    "a sparse matrix keeps its entries where they are; write to its .values, or make another")
end

function metatable:__len()
  return patterns[self].height
end

function metatable:__tostring()
  return string.format("sparse %s %s with %d entries", self.dtype, shape_text(self), self.nnz)
end

return matrix
