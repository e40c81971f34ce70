local support = require "spec.support"

local SCRIPT = [=[
  local module = gpu.module [[
    template <class T> __global__ void add(T *x) { *x += 1; }
    __global__ void twice(int *x) { *x *= %d; }
    #ifdef ABSENT
    %s
    #endif
  ]]
  local x = { 2 }
  %s
  module:kernel("twice"):launch({ grid = 1, block = 1 }, x)
  print(x[1], gpu.stats().compiles)
]=]
local PLAIN = SCRIPT:format(2, "", "")

local function run(script, folder, env)
  env = env or {}
  env.GPULUA_CACHE_DIR = folder
  local result = support.script(script, env)
  assert.equal(0, result.code, result.err)
  local value, compiles = result.out:match "(%d+)\t(%d+)"
  return { tonumber(value), tonumber(compiles) }
end

local function entries(folder)
  local paths = {}
  for path in support.run({ "find", folder, "-name", "*.kernel*" }).out:gmatch "[^\n]+" do
    paths[#paths + 1] = path
  end
  return paths
end

describe("the kernel cache", function()
  it("serves plain kernels and instances, even after a wrong guess at a name", function()
    local folder <close> = support.folder()
    local instance = "module:kernel('add<int>'):launch({ grid = 1, block = 1 }, x)"
    local script = SCRIPT:format(2, "__global__ void absent() {}", instance)
    local cold = run(script, folder.path .. "/new/folder")
    assert.is_true(cold[1] == 6 and cold[2] >= 2)
    assert.same({ 6, 0 }, run(script, folder.path .. "/new/folder"))
  end)

  it("survives eight processes at once, a damaged entry, and a folder it cannot write", function()
    local folder <close> = support.folder()
    local script = support.write(folder.path .. "/script.lua", PLAIN)
    local cache = folder.path .. "/cache"
    local together = support.run {
      "xargs", "-P8", "-n1", support.command, script,
      input = ("x\n"):rep(8),
      env = { GPULUA_CACHE_DIR = cache },
    }
    assert.equal(0, together.code, together.err)
    assert.equal(8, select(2, together.out:gsub("4\t[01]\n", "")))
    assert.equal(1, #entries(cache))

    local entry = entries(cache)[1]
    local whole = support.read(entry)
    local flipped = whole:sub(1, -2) .. string.char(whole:byte(-1) ~ 1)
    for _, damaged in ipairs { whole:sub(1, #whole // 2), flipped } do
      support.write(entry, damaged)
      assert.same({ 4, 1 }, run(PLAIN, cache))
    end

    support.run { "chmod", "500", cache }
    assert.same({ 4, 0 }, run(PLAIN, cache))
    assert.same({ 6, 1 }, run(SCRIPT:format(3, "", ""), cache))
    support.run { "chmod", "700", cache }
    assert.same({ 4, 1 }, run(PLAIN, script .. "/not a folder"))
  end)

  it("does not trust a folder that others can write", function()
    local folder <close> = support.folder()
    run(PLAIN, folder.path)
    support.run { "chmod", "777", folder.path }
    assert.same({ 4, 1 }, run(PLAIN, folder.path))
  end)

  it("keeps under its limit by dropping its own oldest entries", function()
    local folder <close> = support.folder()
    local notes = support.write(folder.path .. "/notes.txt", "mine")
    run(PLAIN, folder.path)
    local first = entries(folder.path)[1]
    local limit = { GPULUA_CACHE_LIMIT = tostring(#support.read(first) * 3 // 2) }
    run(SCRIPT:format(3, "", ""), folder.path, limit)
    assert.equal(1, #entries(folder.path))
    assert.are_not.equal(first, entries(folder.path)[1])
    assert.equal("mine", support.read(notes))
  end)
end)
