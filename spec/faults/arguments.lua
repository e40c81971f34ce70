-- Calls every function, method and metamethod with seeded wrong, freed, foreign and extreme
-- arguments:  faulty_lua spec/faults/arguments.lua FOLDER SEED CALLS
-- SPEC_TRACE=1 shows each call first, to find the one that crashes.
-- Prints how many functions there were, and how many calls succeeded and were refused.
local checks = require "spec.faults.checks"
local faults = require "faults"
local gpu = require "gpulua"

local folder, seed, calls = ...
-- Any string may be taken for a path, and none of those below leads out of this folder.
assert(faults.chdir(folder))

local function pick(choices)
  return choices[math.random(#choices)]
end

local function nothing() end

local SOURCE = [[
  struct Link { const Link *next; float values[2]; };
  __device__ int counter;
  __global__ void take(gpu::span<const float> values, const Link *link) {}
]]

-- Each function gets one of these as its usual array, which bounds the kernels that it compiles.
local ARRAYS = {
  function() return gpu.ones(3) end,
  function() return gpu.ones { 3, 3 } end,
  function() return gpu.ones({ 3, 3 }).T:flip(1) end,
  function() return gpu.array { 1, math.mininteger, math.maxinteger } end,
  function() return gpu.array { true, false, true } end,
  function() return gpu.array(0 / 0, "float32") end,
  function() return gpu.ones(1):broadcast { 3, 2 } end,
  function() return gpu.ones { 1, 1, 1, 1, 1, 1, 1, 2 } end,
  function() return gpu.empty { 0 } end,
  function() return gpu.empty { 1 << 55, 0 } end,
  function() return gpu.empty { 0, 1 << 28, 1 << 28 } end,
}

local OBJECTS = {
  module = function() return gpu.module(SOURCE) end,
  kernel = function() return gpu.kernel(SOURCE) end,
  list = function() return gpu.list { gpu.ones(3) } end,
  stream = gpu.stream,
  event = gpu.event,
  graph = function() return gpu.capture(nothing) end,
}
local CLASSES = checks.sorted_keys(OBJECTS)

--- An object that has been finalized, as a finalizer may bring back.
local function finalized(object)
  debug.getmetatable(object).__gc(object)
  return object
end

local captured
gpu.capture(function()
  captured = gpu.ones(3)
end)

local FOREIGN = {
  nothing,
  print,
  io.stdin,
  coroutine.create(nothing),
  debug.upvalueid(finalized, 1),
  gpu.null,
  captured,
  gpu.ones(3):to "cpu",
  finalized(gpu.ones(3)),
  true,
  false,
}
for _, class in ipairs(CLASSES) do
  table.insert(FOREIGN, finalized(OBJECTS[class]()))
end

local USUAL = { 1, 1, 2, 2, 3, -1, 0 }
local EXTREME = {
  -3, 4, 8, 9, 0.5, -0.0, 2.0, 1e-320, 0 / 0, 1 / 0, -1 / 0, 1e308, 2 ^ 63, -2 ^ 63, (1 << 31) - 1,
  1 << 31, 1 << 32, (1 << 32) + 1, 1 << 56, 1 << 62, math.maxinteger, math.mininteger,
}
local WORDS = {
  "", "1", "a\0b", "%s%n%d", "\xff\xfe", ("x"):rep(10000), "float32", "int8", "bool", "cpu",
  "cuda:99999999999999999999", "add", "reflect", "wrap", "take", "counter", "Link", "shape", "T",
  "a.npy", "a.npz", "a.png", "missing/a.npy", ".",
}
local KEYS = {
  "axis", "keepdims", "ddof", "grid", "block", "shared", "defines", "include", "flags", "name",
  "checks", "instances", "colormap", "range", "next", "values", 0, -1, 2.5, true,
}

local function raise()
  error "raised by the script"
end

local usual_array, any_value

local function any_table(depth)
  local made, style = {}, math.random(12)
  for position = 1, pick { 0, 1, 1, 2, 2, 3, depth == 0 and 9 or 1 } do
    local value = style <= 3 and pick(USUAL) or style == 4 and usual_array() or any_value(depth + 1)
    made[style >= 10 and pick(KEYS) or position] = value
  end
  if math.random(20) == 1 then made[pick { 1, "next", "axis" }] = made end
  if math.random(20) > 1 then return made end
  local length = any_value(2)
  return setmetatable(made, pick {
    { __index = raise, __len = raise, __tostring = raise, __pairs = raise, __name = 1 },
    { __len = function() return length end },
    { __index = function(self) return self end },
  })
end

function any_value(depth)
  local kind = math.random(depth < 2 and 12 or 9)
  if kind <= 2 then return pick(USUAL) end
  if kind <= 4 then return pick(EXTREME) end
  if kind <= 6 then return pick(WORDS) end
  if kind == 7 then return pick(FOREIGN) end
  if kind == 8 then return usual_array() end
  if kind == 9 then return pick { nothing, gpu.stream, OBJECTS.list, ARRAYS[5], ARRAYS[9] } () end
  return any_table(depth)
end

--- Every function by its name, with the maker of its usual first argument.
local function list_targets()
  local targets = {}
  local function add(prefix, functions, make_self)
    for name, fn in pairs(functions) do
      targets[prefix .. name] = type(fn) == "function" and { fn = fn, make_self = make_self } or nil
    end
  end
  local function add_class(class, make)
    local metatable = debug.getmetatable(make())
    local methods = metatable.__index
    if type(methods) == "function" then methods = select(2, debug.getupvalue(methods, 2)) end
    add(class .. ":", metatable, make)
    add(class .. ":", methods or {}, make)
  end
  add("gpu.", gpu)
  add_class("array", function()
    return (usual_array or ARRAYS[1])()
  end)
  for class, make in pairs(OBJECTS) do
    add_class(class, make)
  end
  return targets
end

-- These rightly take as long as a count says, so they get no large one that is valid.
local COUNTING = { ["gpu.time"] = true, ["graph:run"] = true }
COUNTING["kernel:forall"], COUNTING["kernel:launch"] = true, true

local function asks_for_long(value, depth)
  if math.type(value) == "integer" then return value > 100 end
  if type(value) ~= "table" or depth == 3 then return false end
  for _, inner in next, value do
    if asks_for_long(inner, depth + 1) then return true end
  end
  return false
end

local function show(arguments, depth)
  if type(arguments) ~= "table" then return (tostring(arguments):sub(1, 60):gsub("%c", " ")) end
  if depth == 3 then return "{...}" end
  local parts = {}
  for key, value in next, arguments do
    parts[#parts + 1] = tostring(key) .. "=" .. show(value, depth + 1)
  end
  return "{" .. table.concat(parts, ", ") .. "}" .. (getmetatable(arguments) and "*" or "")
end

local device, succeeded, refused = gpu.device().id, 0, 0

local function try(name, target)
  local arguments = { n = pick { 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5 } }
  for position = 1, arguments.n do
    arguments[position] = any_value(0)
  end
  if target.make_self and math.random(8) > 1 then arguments[1] = target.make_self() end
  if COUNTING[name] and asks_for_long(arguments, 0) then return end
  if os.getenv "SPEC_TRACE" then io.stderr:write(name, " ", show(arguments, 0), "\n") end
  local ok, message = pcall(function()
    local result = target.fn(table.unpack(arguments, 1, arguments.n))
    -- An exported tensor holds its array until someone takes it.
    if name:find "todlpack$" then gpu.fromdlpack(result) end
    gpu.sync()
  end)
  gpu.use(device)
  gpu.allowscalar(true)
  if ok then
    succeeded = succeeded + 1
    return
  end
  refused = refused + 1
  local placed, problem = pcall(checks.names_line, message)
  if not placed then error(("%s %s: %s"):format(name, show(arguments, 0), problem), 0) end
end

local targets = list_targets()
local names = checks.sorted_keys(targets)

local function try_all()
  math.randomseed(math.tointeger(seed))
  for _, name in ipairs(names) do
    usual_array = pick(ARRAYS)
    for _ = 1, tonumber(calls) do
      try(name, targets[name])
    end
    collectgarbage()
    assert(gpu.array({ 1, 2 }):copy()[2] == 2, name .. " broke the runtime")
  end
  return checks.holdings()
end

-- Dropped streams are kept for reuse, and how many depends on when the collector happens to run.
local streams = {}
for position = 1, 64 do
  streams[position] = gpu.stream()
end
table.move({}, 1, #streams, 1, streams)

checks.settles("a leak", try_all)
print(("%d functions, %d succeeded, %d refused"):format(#names, succeeded, refused))
