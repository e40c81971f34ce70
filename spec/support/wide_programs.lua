-- Runs random programs of reductions, views, pads, joins, gathers, draws and writes, and prints for
-- each a digest of all that it read, its commands and its most live bytes. Runs with fusion on and
-- off must print the same digests: sums are only of small whole numbers, so are exact.
-- Usage: gpulua wide_programs.lua SEED COUNT STEPS [log]
local gpu = require "gpulua"

local seed, count, step_count, logs = ...
local random = math.random
local VARIABLES, MOST_ELEMENTS = 5, 1 << 16

local function pick(choices)
  return choices[random(#choices)]
end

local function show(value)
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  for i, part in ipairs(value) do
    parts[i] = show(part)
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function random_range(length, wanted)
  local step = pick { 1, 1, 1, 1, -1, 2 }
  if (wanted - 1) * math.abs(step) >= length then step = 1 end
  local span = (wanted - 1) * math.abs(step)
  local first = random(length - span) + (step < 0 and span or 0)
  return { first, first + (wanted - 1) * step, step }
end

-- A program is Lua text, so that a failing one can be read and run again. These give expressions,
-- from the name of a variable and its shape.
local makers = {}

local function window(name, shape, lengths)
  local key = {}
  for axis, length in ipairs(shape) do
    key[axis] = random_range(length, lengths[axis])
  end
  return ("%s[%s]"):format(name, show(key))
end

local function shrunk(shape)
  local lengths = {}
  for axis, length in ipairs(shape) do
    lengths[axis] = pick { length, length, math.max(1, length - 2), 1 }
  end
  return lengths
end

-- Windows of two variables that broadcast together, and the lengths of the first.
local function matched(name, shape, other, other_shape)
  local own, theirs = { table.unpack(shape) }, { table.unpack(other_shape) }
  for back = 0, math.min(#own, #theirs) - 1 do
    local i, j = #own - back, #theirs - back
    if theirs[j] > 1 then own[i] = math.min(own[i], theirs[j]) end
    theirs[j] = math.min(own[i], theirs[j])
  end
  local function part(text, whole, lengths)
    return show(whole) == show(lengths) and text or window(text, whole, lengths)
  end
  return part(name, shape, own), part(other, other_shape, theirs), #theirs <= #own
end

function makers.scale(name)
  return ("(%s * %d + %d)"):format(name, random(3), random(5))
end

function makers.combine(name, shape, other, other_shape)
  local a, b = matched(name, shape, other, other_shape)
  return pick({ "(%s + %s)", "(%s - %s)", "%s:maximum(%s)", "(%s * %s:gt(3))" }):format(a, b)
end

local function reduction(name, shape, keeps)
  local axis = #shape > 2 and random(3) == 1 and { 1, #shape } or pick { random(#shape), #shape }
  local options = ("{axis = %s, keepdims = %s}"):format(show(axis), keeps or #shape == 1)
  local form = pick { "%s:clip(0, 9):sum%s", "%s:max%s", "%s:min%s", "%s:argmax%s" }
  return form:format(name, options) .. ":astype(dtype)"
end

function makers.reduce(name, shape)
  return reduction(name, shape, random(2) == 1)
end

function makers.normalise(name, shape)
  return ("(%s - %s)"):format(name, reduction(name, shape, true))
end

function makers.pairs(name, shape)
  if #shape ~= 2 or shape[1] ^ 2 * shape[2] > MOST_ELEMENTS then return name end
  local d = ("(%s:unsqueeze(1) - %s:unsqueeze(2))"):format(name, name)
  return ("(%s * %s:clip(0, 3):sum(3):unsqueeze(3):astype(dtype)):max(2)"):format(d, d)
end

function makers.slice(name, shape)
  return window(name, shape, shrunk(shape))
end

function makers.stencil(name, shape)
  local lengths = shrunk(shape)
  return ("(%s + %s)"):format(window(name, shape, lengths), window(name, shape, lengths))
end

function makers.turn(name, shape)
  local flipped = (":flip(%d)"):format(random(#shape))
  local reshaped = (":reshape{%d, -1}"):format(shape[#shape])
  return name .. pick { ".T", flipped, reshaped, #shape < 3 and ":unsqueeze(2)" or ":flatten()" }
end

function makers.roll(name, shape)
  return ("(%s + %s:roll(%d, %d))"):format(name, name, random(-5, 5), random(#shape))
end

function makers.pad(name)
  local mode = pick { "'constant', 7", "'edge'", "'wrap'", "'reflect'", "'symmetric'" }
  return ("%s:pad(%s, %s)"):format(name, show(pick { 1, 4, { 0, 16 }, { 3, 1 } }), mode)
end

function makers.join(name, shape)
  local join = #shape < 3 and pick { "concat", "stack" } or "concat"
  local parts = (name .. ", "):rep(pick { 1, 1, 2, 9 })
  return ("gpu.%s({%s%s + 1}, %d)"):format(join, parts, name, random(#shape))
end

function makers.gather(name, shape, other, other_shape)
  local axis = random(#shape)
  local list = ("%s[%s]"):format(other .. ":flatten()", show { { 1, math.min(other_shape[1], 8) } })
  local positions = ("%s:clip(0, 99):astype 'int32' %% %d + 1"):format(list, shape[axis])
  return ("%s[{%s%s}]"):format(name, ("{}, "):rep(axis - 1), positions)
end

function makers.draw(name, shape)
  local form = pick { "gpu.randint(0, 9, %s, 'int32')", "(gpu.rand(%s) * 8):floor()" }
  return ("(%s + %s:astype(dtype))"):format(name, form:format(show(shape)))
end

-- stylua: ignore
local MIX = {
  "scale", "combine", "combine", "combine", "reduce", "normalise", "normalise", "pairs", "slice",
  "stencil", "turn", "turn", "roll", "pad", "join", "gather", "draw",
}
local SHAPES = { { 8, 16 }, { 7, 5 }, { 40, 3 }, { 4, 6, 16 }, { 64 }, { 48, 80 }, { 3, 700 } }

local function run_program()
  local digest, most_bytes = 0, 0
  local scope = { gpu = gpu, pcall = pcall }
  scope.dtype = pick { "float32", "float32", "int32", "uint8", "int16" }
  function scope.read(...)
    for _, array in ipairs { gpu.eval(...) } do
      local bytes = (show(array.shape) .. (array + 0):tobytes() .. "       ")
      for at = 1, #bytes - 7, 8 do
        digest = (digest ~ string.unpack("i8", bytes, at)) * 0x100000001b3 ~ digest >> 29
      end
    end
  end
  local function run(format, ...)
    local text = format:format(...)
    if logs then print(text) end
    assert(load(text, text, "t", scope))()
    collectgarbage "step"
    most_bytes = math.max(most_bytes, gpu.stats().live_bytes)
  end
  local function variable()
    local name = "v" .. random(VARIABLES)
    return name, scope[name].shape
  end
  local function create(name)
    run("%s = gpu.randint(0, 20, %s):astype(%q):eval()", name, show(pick(SHAPES)), scope.dtype)
  end

  local function step()
    local name, shape = variable()
    local action = random(12)
    if action == 1 then return run("read(%s, %s)", name, (variable())) end
    if action <= 3 then
      local target, source, fits = matched(name, shape, variable())
      if action == 3 then
        source = pick { target .. " * 2 + " .. source, makers.normalise(target, shape) }
      end
      -- Some reshapes cannot be written.
      if fits then run("pcall(%s.assign, %s, %s)", name, target, source) end
      return
    end
    local result = variable()
    run("%s = %s", result, makers[pick(MIX)](name, shape, variable()))
    if scope[result].size > MOST_ELEMENTS then create(result) end
  end

  for index = 1, VARIABLES do
    create("v" .. index)
  end
  for _ = 1, tonumber(step_count) do
    step()
  end
  run "read(v1, v2, v3, v4, v5)"
  return digest, most_bytes
end

for program = 1, tonumber(count) do
  math.randomseed(tonumber(seed), program)
  gpu.seed(program)
  local before = gpu.stats()
  local digest, most_bytes = run_program()
  gpu.sync()
  collectgarbage()
  local after = gpu.stats()
  assert(after.live_bytes == before.live_bytes, "program " .. program .. " leaked")
  local commands = after.launches + after.copies - before.launches - before.copies
  print(("%016x %d %d"):format(digest, commands, most_bytes))
end
