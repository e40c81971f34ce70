-- gpu.linalg's decompositions, and what is computed from singular values.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local matrices = require "gpulua.numerics.matrices"
local tools = require "gpulua.functions.tools"

local gpu, LAST = core.gpu, matrices.LAST
local adjoint, leading, room = matrices.adjoint, matrices.leading, matrices.room
local from_columns, to_columns = matrices.from_columns, matrices.to_columns

local linalg = {}

---Runs a routine that can fail.
---@param routine string
---@param job table
local function attempt(routine, job)
  core.factor(routine, job)
  core.report_faults(job.a)
end

function linalg.cholesky(a, options)
  local check = checks "cholesky"
  matrices.check_square(check, a)
  -- The columns of the transpose are the rows, and its lower factor is the upper one's transpose.
  local upper = check:options(2, options, { upper = "boolean" }).upper
  local job = { a = to_columns(upper and matrices.turned(a) or a) }
  attempt("cholesky", job)
  return upper and job.a:triu() or matrices.turned(job.a):tril()
end

---@param a gpulua.Array
---@param mode string
---@return gpulua.Array? q
---@return gpulua.Array r
local function factor_qr(a, mode)
  local _, rows, columns = matrices.sizes(a)
  local steps, factors = math.min(rows, columns), to_columns(a)
  local scales, inner = room(factors, { steps }), mode == "complete" and rows or steps
  core.factor("qr", { a = factors, values = scales })
  local r = leading(matrices.turned(factors), 2, inner):triu()
  if mode == "r" then return nil, r end
  if steps == 0 then
    return room(factors, { rows, inner }):assign(matrices.identity(factors, rows, inner)), r
  end
  local q = room(factors, { inner, rows })
  leading(q, 2, steps):assign(leading(factors, 2, steps))
  core.factor("form_q", { a = q, values = scales })
  return from_columns(q), r
end

function linalg.qr(a, options)
  local check = checks "qr"
  matrices.check(check, a)
  local mode = check:options(2, options, { mode = { "reduced", "complete", "r" } }).mode
  local q, r = factor_qr(a, mode or "reduced")
  if q then return q, r end
  return r
end

for name, vectors in pairs { eigh = true, eigvalsh = false } do
  linalg[name] = function(a, options)
    local check = checks(name)
    local _, n = matrices.check_square(check, a)
    local upper = check:options(2, options, { upper = "boolean" }).upper
    local job = { a = to_columns(upper and adjoint(a) or a), vectors = vectors }
    job.values = room(a, { n }, matrices.real(job.a.dtype))
    attempt("eigh", job)
    if vectors then return job.values, from_columns(job.a) end
    return job.values
  end
end

---Two conjugate vectors come as their real part, and then the first one's imaginary part.
---@param values gpulua.Array
---@param packed gpulua.Array
---@return gpulua.Array
local function unpack_pairs(values, packed)
  local part = gpu.imag(values):unsqueeze(-2)
  local real = gpu.where(part:lt(0), packed:roll(1, -1), packed)
  local imaginary = gpu.where(part:gt(0), packed:roll(-1, -1), gpu.where(part:lt(0), -packed, 0))
  return gpu.complex(real, imaginary) --[[@as gpulua.Array]]
end

for name, vectors in pairs { eig = true, eigvals = false } do
  linalg[name] = function(a)
    local check = checks(name)
    local _, n = matrices.check_square(check, a)
    local job = { a = to_columns(a), vectors = vectors }
    job.values = room(a, { n }, core.promote(job.a.dtype, "complex64"))
    job.b = vectors and room(job.a, { n, n }) or nil
    attempt("eig", job)
    if not vectors then return job.values end
    if tools.is_complex(a.dtype) then return job.values, from_columns(job.b) end
    return job.values, unpack_pairs(job.values, matrices.turned(job.b))
  end
end

---The core takes square matrices. A tall one is first reduced to its R, which is also quicker.
---@param a gpulua.Array
---@param mode string As `qr`'s: "r" for no vectors.
---@return gpulua.Array s
---@return gpulua.Array u
---@return gpulua.Array vh
local function factor_svd(a, mode)
  local _, rows, columns = matrices.sizes(a)
  if rows < columns then
    local s, u, vh = factor_svd(matrices.turned(a), mode)
    return s, vh and from_columns(vh), u and from_columns(u)
  end
  local q, square = nil, a
  if rows > columns then
    q, square = factor_qr(a, mode)
  end
  local job = { a = to_columns(leading(square, 2, columns)), vectors = mode ~= "r" }
  job.values = room(a, { columns }, matrices.real(job.a.dtype))
  if job.vectors then
    job.b, job.c = room(job.a, { columns, columns }), room(job.a, { columns, columns })
  end
  attempt("svd", job)
  local u, vh = job.b and from_columns(job.b), job.c and from_columns(job.c)
  if q then u = leading(q, 1, columns):matmul(u) end
  if q and mode == "complete" then
    leading(q, 1, columns):assign(u)
    u = q
  end
  return job.values, u, vh
end

function linalg.svd(a, options)
  local check = checks "svd"
  matrices.check(check, a)
  local full = check:options(2, options, { fullmatrices = "boolean" }).fullmatrices ~= false
  local s, u, vh = factor_svd(a, full and "complete" or "reduced")
  return u, s, vh
end

function linalg.svdvals(a)
  local check = checks "svdvals"
  matrices.check(check, a)
  return (factor_svd(a, "r"))
end

---Checks the matrices and the option rtol, and returns a test of which singular values count.
---@param check gpulua.Checks
---@param a any
---@param position integer
---@param options any
---@return fun(s: gpulua.Array): gpulua.Array
local function check_tolerance(check, a, position, options)
  local _, rows, columns = matrices.check(check, a)
  local tolerance = check:options(position, options, { rtol = "any" }).rtol
  if gpu.isarray(tolerance) then
    tolerance = tolerance:unsqueeze(-1)
  elseif tolerance ~= nil and type(tolerance) ~= "number" then
    check:mismatch(position, "option 'rtol': number or array", tolerance)
  end
  return function(s)
    local relative = tolerance or math.max(rows, columns) * matrices.epsilon(s.dtype)
    return s:gt(leading(s, 1, math.min(rows, columns, 1)) * relative)
  end
end

function linalg.matrixrank(a, options)
  local counts = check_tolerance(checks "matrixrank", a, 2, options)
  return matrices.each(counts((factor_svd(a, "r"))):sum(LAST))
end

function linalg.pinv(a, options)
  local counts = check_tolerance(checks "pinv", a, 2, options)
  local s, u, vh = factor_svd(a, "reduced")
  local inverses = tools.as(gpu.where(counts(s), 1 / s, 0), s.dtype)
  return (adjoint(vh) * inverses:unsqueeze(-2)):matmul(adjoint(u))
end

function linalg.lstsq(a, b, options)
  local check = checks "lstsq"
  local counts = check_tolerance(check, a, 3, options)
  local is_vector = check:axes_at_least(2, b, 1).ndim == 1
  local dtype = matrices.dtype(a.dtype, b.dtype)
  local sides = tools.as(is_vector and b:unsqueeze(2) or b, dtype)
  local rows = a.shape[a.ndim - 1]
  if sides.shape[sides.ndim - 1] ~= rows then
    check:refuse(2, "%d rows expected, got shape %s", rows, tools.shape_text(b))
  end
  a = tools.as(a, dtype)
  local s, u, vh = factor_svd(a, "reduced")
  local kept = counts(s)
  local inverses = tools.as(gpu.where(kept, 1 / s, 0), s.dtype)
  local x = adjoint(vh):matmul(adjoint(u):matmul(sides) * inverses:unsqueeze(-1))
  local residuals = (gpu.abs(sides - a:matmul(x)) ^ 2):sum { axis = -2 }
  return is_vector and x:squeeze(x.ndim) or x, residuals, matrices.each(kept:sum(LAST)), s
end

return linalg
