local gpu = require "gpulua"
local support = require "spec.support"

local api = dofile "lua/gpulua/repl/api.lua"

local description = api.parse(function(name)
  return support.read("lua/types/" .. name .. ".lua")
end)

local function sorted_keys(t, keep)
  local keys = {}
  for key, value in pairs(t) do
    if not keep or keep(value) then keys[#keys + 1] = key end
  end
  table.sort(keys)
  return keys
end

-- Names each difference, where assert.same would show only the first.
local function same_names(real, described)
  local differences = {}
  for _, name in ipairs(described) do
    differences[name] = "is described, but does not exist"
  end
  for _, name in ipairs(real) do
    differences[name] = not differences[name] and "exists, but lua/types lacks it" or nil
  end
  assert.same({}, differences)
end

local function is_function(entry)
  return entry.kind == "function"
end

-- The table of an object's methods: its __index, or that function's first table upvalue.
local function methods_of(object)
  local index = debug.getmetatable(object).__index
  if type(index) == "table" then return index end
  for i = 1, debug.getinfo(index, "u").nups do
    local _, upvalue = debug.getupvalue(index, i)
    if type(upvalue) == "table" then return upvalue end
  end
end

describe("the description of the API", function()
  local source = "struct Pair { int a, b; }; __global__ void nothing(Pair) {}"

  it("is what docs/reference.md says (run scripts/reference)", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/reference.md"
    assert.equal(0, support.run({ "lua5.4", "scripts/reference", path }).code)
    assert.is_true(support.read(path) == support.read "docs/reference.md")
  end)

  it("reads every stub file", function()
    local listed = {}
    for _, name in ipairs(api.files) do
      listed[name .. ".lua"] = true
    end
    local found = support.run({ "ls", "lua/types", env = { LC_ALL = "C" } }).out
    assert.equal(table.concat(sorted_keys(listed), "\n") .. "\n", found)
  end)

  it("explains each entry, and defines each type that it mentions", function()
    for name, entry in pairs(description.entries) do
      assert.matches("%.$", entry.text, nil, nil, name .. " has no description")
      for mentioned in entry.signature:gmatch "[ |]%f[%a](%u%l%w+)" do
        assert.truthy(description.entries[mentioned], name .. " mentions " .. mentioned)
      end
    end
  end)

  it("has exactly the module's members", function()
    same_names(sorted_keys(gpu), sorted_keys(description.members.gpu))
  end)

  for class, make in pairs {
    Array = function()
      return gpu.empty(1)
    end,
    Module = function()
      return gpu.module(source)
    end,
    Kernel = function()
      return gpu.kernel(source)
    end,
    Stream = gpu.stream,
    Event = gpu.event,
    World = gpu.world,
    Graph = function()
      return gpu.capture(function() end)
    end,
  } do
    it("has exactly the methods of " .. class .. ", and only fields that exist", function()
      local object, members = make(), description.members[class]
      local methods = sorted_keys(methods_of(object), function(value)
        return type(value) == "function"
      end)
      same_names(methods, sorted_keys(members, is_function))
      for name in pairs(members) do
        assert.is_not_nil(object[name], name)
      end
    end)
  end

  it("has exactly the fields of the tables that calls return", function()
    same_names(sorted_keys(gpu.device()), sorted_keys(description.members.Device))
    same_names(sorted_keys(gpu.stats()), sorted_keys(description.members.Stats))
    local layout = gpu.module(source):layout "Pair"
    same_names(sorted_keys(layout), sorted_keys(description.members.Layout))
  end)
end)
