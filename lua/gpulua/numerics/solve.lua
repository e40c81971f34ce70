-- gpu.linalg's functions on square systems, and what else comes of an LU factorisation.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local matrices = require "gpulua.numerics.matrices"
local tools = require "gpulua.functions.tools"

local gpu, LAST = core.gpu, matrices.LAST

local linalg = {}

---@alias gpulua.Solver fun(a: gpulua.Array, b: gpulua.Array): gpulua.Array

---@param a gpulua.Array
---@param allows_singular boolean
---@return {a: gpulua.Array, pivots: gpulua.Array}
local function factor_lu(a, allows_singular)
  local _, rows, columns = matrices.sizes(a)
  local job = { a = matrices.to_columns(a), allows_singular = allows_singular }
  job.pivots = matrices.room(a, { math.min(rows, columns) }, "int32")
  core.factor("lu", job)
  return job
end

---@type gpulua.Solver
local function solve_square(a, b)
  if core.solve_is_small(a) and b.size > 0 then
    local _, n, count = matrices.sizes(b)
    return core.solve_small(a:reshape { -1, n, n }, b:reshape { -1, n, count }):reshape(b.shape)
  end
  local job = factor_lu(a, false)
  local columns = matrices.to_columns(b)
  core.factor("lu_solve", { a = job.a, pivots = job.pivots, b = columns })
  return matrices.from_columns(columns)
end

---Gives `solver` matrices of one dtype with the same batch axes.
---@param check gpulua.Checks
---@param a gpulua.Array
---@param b gpulua.Array
---@param solver gpulua.Solver
---@return gpulua.Array
local function solve_with(check, a, b, solver)
  local a_batch, n = matrices.check_square(check, a)
  local is_vector = check:axes_at_least(2, b, 1).ndim == 1
  local dtype = matrices.dtype(a.dtype, b.dtype)
  local sides = tools.as(is_vector and b:unsqueeze(2) or b, dtype)
  local batch, rows, count = matrices.sizes(sides)
  if rows ~= n then
    local remedy = "a batch of vectors needs :unsqueeze(-1)"
    check:refuse(2, "%d rows expected, got shape %s; %s", n, tools.shape_text(b), remedy)
  end
  batch = tools.extended(batch, #a_batch)
  for axis, length in ipairs(tools.extended(a_batch, #batch)) do
    if batch[axis] == 1 then batch[axis] = length end
    if length ~= 1 and length ~= batch[axis] then
      local format = "shapes %s and %s differ before their last two axes"
      check:refuse(2, format, tools.shape_text(a), tools.shape_text(b))
    end
  end
  local shape = tools.joined(batch, { n, count })
  local x
  a, sides = tools.as(a, dtype), sides:broadcast(shape)
  if a.size == n * n and sides.size > n * count then
    -- One matrix is factored once, and all the right-hand sides are its columns.
    local wide = tools.moved(sides, #shape - 1, 1)
    x = solver(a:reshape { n, n }, wide:reshape { n, -1 }):reshape(wide.shape)
    x = tools.packed(tools.moved(x, 1, #shape - 1))
  else
    x = solver(a:broadcast(tools.joined(batch, { n, n })), sides)
  end
  core.report_faults(x)
  return is_vector and x:squeeze(x.ndim) or x
end

function linalg.solve(a, b)
  local check = checks "solve"
  return solve_with(check, a, b, solve_square)
end

function linalg.solvetriangular(a, b, options)
  local check = checks "solvetriangular"
  options = check:options(3, options, { lower = "boolean", unitdiagonal = "boolean" })
  return solve_with(check, a, b, function(triangles, sides)
    local job = { a = matrices.to_columns(triangles), b = matrices.to_columns(sides) }
    job.upper, job.unit = not options.lower, options.unitdiagonal
    core.factor("triangular", job)
    return matrices.from_columns(job.b)
  end)
end

---@param check gpulua.Checks
---@param a gpulua.Array
---@return gpulua.Array
local function invert(check, a)
  local _, n = matrices.check_square(check, a)
  return solve_with(check, a, matrices.identity(a, n, n), solve_square)
end

function linalg.inv(a)
  local check = checks "inv"
  return invert(check, a)
end

function linalg.matrixpower(a, power)
  local check = checks "matrixpower"
  local _, n = matrices.check_square(check, a)
  power = check:integer(2, power)
  if power == 0 then return matrices.identity(a, n, n):broadcast(a.shape):copy() end
  if power == 1 then return a:copy() end
  if power < 0 then
    a, power = invert(check, a), -power
  end
  local product
  while true do
    if power & 1 == 1 then product = product and product:matmul(a) or a end
    power = power >> 1
    if power == 0 then return product end
    a = a:matmul(a)
  end
end

function linalg.lu(a, options)
  local check = checks "lu"
  local _, rows, columns = matrices.check(check, a)
  local as_indices = check:options(2, options, { indices = "boolean" }).indices
  local job, steps = factor_lu(a, true), math.min(rows, columns)
  local both, positions = matrices.turned(job.a), tools.positions(a, rows)
  local order = matrices.room(a, { rows }, "int64"):assign(positions)
  core.factor("order_rows", { a = job.a, pivots = job.pivots, values = order })
  local l = matrices.leading(both, 1, steps):tril(-1) + matrices.identity(both, rows, steps)
  local u = matrices.leading(both, 2, steps):triu()
  if as_indices then return order:argsort(), l, u end
  return positions:unsqueeze(2):eq(order:unsqueeze(-2)):astype(matrices.real(l.dtype)), l, u
end

---The factors of the determinant in double precision, and the dtype that it should have.
---@param name string
---@param a gpulua.Array
---@return gpulua.Array, gpulua.Dtype
local function determinant_factors(name, a)
  local check = checks(name)
  local _, n = matrices.check_square(check, a)
  local job = factor_lu(a, true)
  local diagonal = tools.as(job.a:diagonal(), core.promote(job.a.dtype, "float64"))
  return gpu.where(job.pivots:eq(tools.positions(a, n)), diagonal, -diagonal), job.a.dtype
end

---@param factors gpulua.Array
---@return gpulua.Array sign
---@return gpulua.Array logarithm
local function sign_and_logarithm(factors)
  return gpu.sign(factors):prod(LAST), gpu.log(gpu.abs(factors)):sum(LAST)
end

function linalg.slogdet(a)
  local factors, dtype = determinant_factors("slogdet", a)
  local sign, logarithm = sign_and_logarithm(factors)
  return matrices.each((sign + 0):astype(dtype)),
    matrices.each(logarithm:astype(matrices.real(dtype)))
end

function linalg.det(a)
  local factors, dtype = determinant_factors("det", a)
  local product = factors:prod(LAST)
  -- The product is the more exact, but may leave the range of floats on its way to a result within.
  if factors.shape[factors.ndim] > (matrices.real(dtype) == "float32" and 8 or 2) then
    local sign, logarithm = sign_and_logarithm(factors)
    local is_sound = gpu.isfinite(product) & gpu.abs(product):gt(1e-300)
    product = gpu.where(is_sound, product, sign * gpu.exp(logarithm))
  end
  return matrices.each((product + 0):astype(dtype))
end

return linalg
