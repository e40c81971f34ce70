-- Runs the cases that spec/numpy/cases.py makes, and compares gpulua's answers with NumPy's.
local assert = require "luassert"
local gpu = require "gpulua"
local seeded = require "spec.support.seeded"
local support = require "spec.support"

local numpy = {}

local SHOWN_FAILURES, SHOWN_SOURCE = 5, 1500

local function flatten(nested, flat)
  if type(nested) ~= "table" then
    flat[#flat + 1] = nested
  else
    for _, item in ipairs(nested) do
      flatten(item, flat)
    end
  end
  return flat
end

local function evaluate(source)
  local result = assert(load(source, "=case", "t", { gpu = gpu }))()
  local found = { values = { result } }
  if gpu.isarray(result) then
    found = { dtype = result.dtype, shape = result.shape, values = flatten(result:totable(), {}) }
  end
  gpu.sync()
  return found
end

local agrees

-- Each part may err by a fraction of the larger one. Beside a NaN, a part's sign is unspecified.
local function parts_agree(expected, actual, case)
  if getmetatable(actual) ~= "gpulua.complex" then return false end
  if case.any_nan and expected:isnan() then return actual:isnan() end
  local size = 0
  for _, part in ipairs { math.abs(expected.re), math.abs(expected.im) } do
    if part < math.huge then size = math.max(size, part) end
  end
  local bound = { relative = 0, absolute = case.absolute + case.relative * size }
  local part = bound.absolute > 0 and expected:isnan() and math.abs or gpu.positive
  return agrees(part(expected.re), part(actual.re), bound)
    and agrees(part(expected.im), part(actual.im), bound)
end

function agrees(expected, actual, case)
  if type(expected) == "userdata" then return parts_agree(expected, actual, case) end
  if math.type(expected) ~= math.type(actual) then return false end
  if math.type(expected) ~= "float" then return expected == actual end
  if expected ~= expected then return actual ~= actual end
  if math.abs(expected) == math.huge or case.relative + case.absolute == 0 then
    return expected == actual and 1 / expected == 1 / actual
  end
  return math.abs(expected - actual) <= case.absolute + case.relative * math.abs(expected)
end

local function describe(result)
  if not result.dtype then return "a Lua value" end
  return ("%s {%s}"):format(result.dtype, table.concat(result.shape, ", "))
end

local function show(value)
  return math.type(value) == "float" and ("%.17g (float)"):format(value) or tostring(value)
end

local function difference(source, case)
  local ok, found = pcall(evaluate, source)
  if case.refused then return ok and "NumPy refuses this, but got " .. describe(found) end
  if not ok then return found end
  if describe(case) ~= describe(found) then
    return ("expected %s, got %s"):format(describe(case), describe(found))
  end
  for i, expected in ipairs(case.values) do
    if not agrees(expected, found.values[i], case) then
      return ("element %d: expected %s, got %s"):format(i, show(expected), show(found.values[i]))
    end
  end
end

local function abridged(source)
  if #source <= SHOWN_SOURCE then return source end
  return source:sub(1, SHOWN_SOURCE // 3) .. " ... " .. source:sub(-SHOWN_SOURCE * 2 // 3)
end

--- Asserts that every case of the family agrees. `extent` is a count for a random family, and for
--- the sweep its choice of functions and dtypes.
function numpy.agrees(family, extent)
  local words = { "python3", "-B", "spec/numpy/cases.py", family, extent }
  if type(extent) == "number" then
    words[5], words[6] = tostring(seeded.seed), tostring(seeded.count(extent))
  end
  local cases = support.run(words)
  assert.equal(0, cases.code, cases.err)

  local checked, failures = 0, {}
  local function check(source, case)
    checked = checked + 1
    local problem = difference(source, case)
    if problem then
      failures[#failures + 1] = ("case %d: %s\n%s"):format(checked, problem, abridged(source))
    end
  end
  assert(load(cases.out, "=" .. family, "t", { check = check, gpu = gpu }))()
  assert.is_true(checked > 0, "no cases were made")
  if #failures > 0 then
    local shown = table.concat(failures, "\n\n", 1, math.min(#failures, SHOWN_FAILURES))
    error(("%d of %d differ, with seed %s\n%s"):format(#failures, checked, seeded.seed, shown), 2)
  end
end

return numpy
