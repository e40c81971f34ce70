-- Shuffles and samples. All draw through gpu.randint and gpu.rand.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local MOST_TRIALS, TRIALS_AT_ONCE = 1 << 34, 1 << 24
local EACH_ROW = { axis = 2, keepdims = true }

local sampling = {}

---@param shape integer|integer[]
---@return gpulua.Array # So wide that ties, which would favour the earlier, hardly occur.
local function random_keys(shape)
  return gpu.randint(0, math.maxinteger, shape)
end

---@param check gpulua.Checks
---@param source any An array, or a count that stands for the positions up to it.
---@return integer
local function check_population(check, source)
  if gpu.isarray(source) then return #check:axes_at_least(0, source, 1) end
  return check:integer(0, source, 0)
end

---@param source gpulua.Array|integer
---@param positions gpulua.Array
---@return gpulua.Array
local function picked(source, positions)
  if not gpu.isarray(source) then return positions end
  ---@cast source gpulua.Array
  return core.take(source, tools.beside(source, positions), 1)
end

---@param source gpulua.Array|integer
---@return gpulua.Array
function sampling.permutation(source)
  local check = checks "permutation"
  return picked(source, random_keys(check_population(check, source)):argsort())
end

---Rows of weights on the current device, whose largest is 1. Checking them waits, so a capture
---takes them on trust.
---@param check gpulua.Checks
---@param position integer
---@param value any
---@param needed integer How many of each row must be above zero.
---@return gpulua.Array rows
---@return integer[] others
local function check_weights(check, position, value, needed)
  local here = gpu.empty(0)
  local weights = check:axes_at_least(position,
    check:real(position, check:values(position, value, here)), 1)
  local rows, others = tools.rows(tools.beside(here, weights):astype "float64", { weights.ndim })
  if rows.shape[2] == 0 then check:refuse(position, "there are no weights") end
  if not core.is_capturing() then
    local is_sound = (rows:ge(0) & rows:isfinite()):all(EACH_ROW)
    if not (is_sound & rows:gt(0):sum(EACH_ROW):ge(needed)):all() then
      check:refuse(position, "weights must be finite and not negative, with %d above zero", needed)
    end
  end
  return rows / rows:max(EACH_ROW), others
end

---The weights are made integers, so that their running total is exact, and zero is never drawn.
---@param rows gpulua.Array
---@return fun(count: integer): gpulua.Array # Positions for each row, counted through all rows.
local function drawing_from(rows)
  local shares = (rows * 2 ^ math.floor(62 - math.log(rows.size + 1, 2))):ceil():astype "int64"
  local ends, totals = shares:flatten():cumsum(), shares:sum(EACH_ROW)
  local row_ends = totals:cumsum(1)
  return function(count)
    local back = (gpu.rand({ #rows, count }, "float64") * totals):astype "int64"
    return core.search_sorted(ends, row_ends - back:minimum(totals - 1), false)
  end
end

---@param source gpulua.Array|integer
---@param shape integer|integer[]
---@param options? gpulua.ChoiceOptions
---@return gpulua.Array
function sampling.choice(source, shape, options)
  local check = checks "choice"
  local population, lengths, count = check_population(check, source), check:list(1, shape),
    1
  local given = check:options(2, options, { replace = "boolean", weights = "any" })
  for _, length in ipairs(lengths) do
    if count * (check:integer(1, length, 0) + 0.0) > 2 ^ 56 then
      check:refuse(1,
        "the shape has over 2^56 elements")
    end
    count = count * math.tointeger(length)
  end
  local distinct = given.replace == false
  if count > population and (distinct or population == 0) then
    check:refuse(1, "%d cannot be chosen from %d", count, population)
  end
  if given.weights == nil then
    local positions = distinct and select(2, random_keys(population):topk(count))
      or gpu.randint(1, math.max(population, 1), count)
    return picked(source, positions:reshape(lengths))
  end

  local rows, others = check_weights(check, 2, given.weights, distinct and math.max(count, 1) or 1)
  if rows.shape[2] ~= population then
    check:refuse(2, "%d weights expected, got %d", population, rows.shape[2])
  end
  local positions
  if distinct then -- a race, in which each runner's time is exponential with its weight as the rate
    local times = gpu.log(-gpu.log1p(-gpu.rand(rows.shape, "float64"))) - rows:log()
    positions = select(2, times:topk(count, { largest = false }))
  else
    positions = (drawing_from(rows)(count) - 1) % population + 1
  end
  return picked(source, positions:reshape(tools.joined(others, lengths)))
end

---@param trials integer
---@param weights gpulua.Array|table
---@return gpulua.Array
function sampling.multinomial(trials, weights)
  local check = checks "multinomial"
  if gpu.isarray(trials) then
    check:refuse(1,
      "number of trials expected; for samples use gpu.choice(n, k, {weights = w})")
  end
  trials = check:integer(1, trials, 0)
  local rows, others = check_weights(check, 2, weights, 1)
  if trials * (#rows + 0.0) > MOST_TRIALS then
    check:refuse(1, "the limit is 2^34 trials in all")
  end
  local counts = gpu.zeros(rows.size, "int64")
  if #rows > 0 then
    local draw, batch = drawing_from(rows), math.max(TRIALS_AT_ONCE // #rows, 1)
    for done = 0, trials - 1, batch do
      local drawn <close> = draw(math.min(batch, trials - done))
      counts:assign(counts + tools.tally(drawn:flatten(), rows.size))
    end
  end
  return counts:reshape(tools.joined(others, { rows.shape[2] }))
end

return sampling
