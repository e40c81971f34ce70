-- The worker for gpulua, under the command or the embedded host. workers.py describes what it
-- prints. Its one argument is a file that returns the plan.
local folder = arg[0]:match("^(.*)/") or "."
package.path = folder .. "/?.lua;" .. folder .. "/../?.lua;" .. package.path

local gpu = require "gpulua"
local json = require "json"
local programs = require "programs"
local stateful = require "stateful"
local workloads = require "workloads"

local plan = dofile(arg[1])

local function say(message)
  io.write(json(message), "\n")
  io.flush()
end

local function read_input(input)
  local file <close> = assert(io.open(input.path, "rb"))
  local bytes = file:read(input.bytes)
  if input.on_host then return bytes end
  local array = gpu.frombytes(bytes, input.dtype, input.shape)
  return input.positions and (array + 1):eval() or array
end

local inputs = {}

local function load_argument(argument)
  if not argument.path then return argument.value end
  local key = json { argument.path, argument.shape, argument.on_host }
  inputs[key] = inputs[key] or read_input(argument)
  return inputs[key]
end

-- Returns the step to time and, for a workload with state, a function that gives its result.
local function bind(row)
  local arguments = {}
  for index, argument in ipairs(row.arguments) do
    arguments[index] = load_argument(argument)
  end
  local prepare = stateful[row.workload]
  local workload = workloads[row.workload] or programs[row.workload]
  if row.family ~= "" then
    local family = require("families." .. row.family)
    prepare, workload = family["prepare_" .. row.workload], family[row.workload]
  end
  if prepare then return prepare(table.unpack(arguments)) end
  assert(workload, "no such workload")
  local a, b, c, d, e, f = table.unpack(arguments)
  return function()
    return workload(a, b, c, d, e, f)
  end
end

local function digest(row, result)
  local flat = gpu.isarray(result) and result:flatten() or { result }
  if row.result == "random" then
    return { size = #flat, values = { flat:mean(), flat:std() } }
  end
  local origin = row.result == "positions" and 1 or 0
  local values = {}
  for index, probe in ipairs(plan.probes) do
    values[index] = flat[probe % #flat + 1] - origin
  end
  return { size = #flat, values = values }
end

local steps = {}

local function prepare(row)
  local step, outcome = bind(row)
  local result = step()
  gpu.sync()
  local facts = { peak_bytes = row.memory and gpu.stats().peak_bytes or nil }
  facts.digest = digest(row, outcome and outcome() or result)
  steps[row] = step
  return facts
end

local function measure(row)
  local step, calls = steps[row], row.calls
  local once = gpu.time(step, 1)
  if once > plan.slow_call_seconds then
    calls = math.max(1, math.min(calls, math.floor(plan.slow_batch_seconds / once)))
  end
  local function batch()
    for _ = 1, calls do
      step()
    end
  end
  return { seconds = gpu.time(batch, plan.batches) / calls }
end

local function attempt(action, row)
  say { begin = row.name }
  local succeeded, facts = pcall(action, row)
  if not succeeded then
    facts, steps[row] = { error = tostring(facts) }, nil
  end
  facts.row = row.name
  say(facts)
  -- This raises if the device is lost, and a new worker takes over.
  if not succeeded then gpu.sync() end
  gpu.trim()
end

say { info = { device = gpu.device().name } }
for _, row in ipairs(plan.rows) do
  attempt(prepare, row)
end
say { reached = "ready" }
while io.read() do
  for _, row in ipairs(plan.rows) do
    if steps[row] then attempt(measure, row) end
  end
  say { reached = "done" }
end
