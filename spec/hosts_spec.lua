local cases = require "spec.support.cases"
local support = require "spec.support"

describe("in a host, gpulua", function()
  cases(it, "hosts")
end)

local function run(interpreter, source)
  local env = { LUA_CPATH = support.build .. "/?.so" }
  return support.run { interpreter, "-", input = source, env = env }
end

-- `.ci/run` provides these, and names them in the environment.
local function under(variable, name, test)
  local interpreter = os.getenv(variable)
  if not interpreter then return pending(name .. ": set " .. variable .. " to that interpreter") end
  it(name, function() test(interpreter) end)
end

local FINALIZER_IN_CAPTURE = [[
  local gpu = require "gpulua"
  local count, message = gpu.zeros(1), nil
  local graph = gpu.capture(function()
    setmetatable({}, { __gc = function()
      message = select(2, pcall(function() count:assign(count + 1) end))
    end })
    collectgarbage()
    collectgarbage "stop"
    count:assign(count + 10)
  end)
  graph:run(2)
  print(count[1], message)]]

describe("the example of a frame loop #heavy", function()
  local live = support.build .. "/examples/embedding/live"

  it("keeps its memory flat", function()
    -- AddressSanitizer would hold on to what is freed.
    local env = { ASAN_OPTIONS = "quarantine_size_mb=1" }
    local result = support.run { live, "examples/embedding/ripples.lua", "8000", env = env }
    assert.same({ 0, "" }, { result.code, result.err })
    local device, process = {}, {}
    for on_device, in_process in result.out:gmatch "(%d+) KiB on the device and (%d+) KiB" do
      device[#device + 1], process[#process + 1] = tonumber(on_device), tonumber(in_process)
    end
    assert.near(device[2], device[4], 256)
    assert.near(process[2], process[4], 2048)
  end)

  it("reloads its script when the file changes, and survives its errors", function()
    local folder <close> = support.folder()
    local script = support.write(folder.path .. "/draw.lua", [=[
      local gpu, path = require "gpulua", debug.getinfo(1).source:sub(2)
      local edits = {
        [5] = "oops(",
        [7] = "return function(world) return require 'gpulua'.full({24, 72}, world.last + .5) end",
      }
      return function(world, frame)
        world.last = frame
        if edits[frame] then io.open(path, "w"):write(edits[frame]):close() end
        if frame == 2 or frame == 3 then error("broken", 0) end
        return gpu.full({ world.rows, world.columns }, frame, frame == 4 and "int32" or "float32")
      end]=])
    local result = support.run { live, script, "12" }
    assert.equal(0, result.code, result.err)
    assert.matches("^frame 2: broken\nframe 4: [^\n]*got int32[^\n]*\nframe 6: .*<eof>\n$",
      result.err)
    local shown = result.out:gsub("peaks[^\n]*centre ", ""):gsub(" /[^\n]*", ""):gsub("frame ", "")
    assert.equal("1: loaded\n3: 1.00\n6: 6.00\n8: loaded\n9: 7.50\n12: 7.50\n", shown)
  end)

  it("keeps its script past an empty file, and its picture past a fault", function()
    local folder <close> = support.folder()
    local script = support.write(folder.path .. "/draw.lua", [[
      local gpu, path = require "gpulua", debug.getinfo(1).source:sub(2)
      local past = gpu.kernel "__global__ void past(gpu::span<float> a) { a[3] = 1; }"
      return function(world, frame)
        if frame <= 2 then io.open(path, "w"):write((" "):rep(frame - 1)):close() end
        if frame == 4 then past:forall(1, gpu.ones(3)) end
        if frame == 5 or frame == 6 then error {} end
        return gpu.full({ world.rows, world.columns }, frame, "float32")
      end]])
    local result = support.run { live, script, "7" }
    assert.matches("^frame 2: the script must[^\n]*\nframe 3: the script must[^\n]*\n"
      .. "frame 4: index 3[^\n]*\nframe 5: an error that is not a string\n$", result.err)
    assert.equal("1233337", (result.out:gsub(".-centre (%d)%.00\n", "%1")))
  end)
end)

describe("the example for Python", function()
  under("SPEC_PYTHON_WITH_LUPA", "shares arrays, and fuses over them", function(python)
    local env = { LUA_CPATH = support.build .. "/?.so" }
    local result = support.run { python, "-B", "examples/python/share.py", env = env }
    assert.equal(0, result.code, result.err)
    assert.matches("after 1 launch", result.out)
  end)

  under("SPEC_PYTHON_WITH_LUPA", "frees an array that NumPy refuses", function(python)
    local env = { LUA_CPATH = support.build .. "/?.so", PYTHONPATH = "examples/python" }
    local result = support.run { python, "-B", "-c", env = env, [[
import numpy, gpulua_host
host = gpulua_host.Host()
host.gpu.use("cpu")
array = host.gpu.empty(1000, "bfloat16")
try:
    numpy.from_dlpack(host.offer(array))
except (BufferError, RuntimeError):
    array.free(array)
host.gpu.sync()
print(host.gpu.stats().live_bytes)]] }
    assert.equal("0\n", result.out, result.err)
  end)
end)

describe("the module", function()
  it("warns at exit of a fault that nothing waited for", function()
    local result = run("lua5.4", [[
      local gpu = require "gpulua"
      gpu.kernel "__global__ void past(gpu::span<float> a) { a[3] = 1; }":forall(1, gpu.ones(3))]])
    assert.matches("^Lua warning: gpulua: at exit: index 3 is out of bounds", result.err)
  end)

  it("prints after a script has emptied Lua's libraries", function()
    local result = run("lua5.4", [[
      local gpu = require "gpulua"
      for _, library in ipairs { string, table, math } do
        for name in pairs(library) do library[name] = nil end
      end
      local a = gpu.array { { 1.5, 2 }, { 30, 4 } }
      print(a)
      gpu.plot(a[1])
      for _ in gpu.progress(2) do end]])
    assert.equal(0, result.code, result.err)
    assert.matches("^float64 {2, 2}.* 1.5, .*30.0.*└", result.out)
  end)

  local function keeps_finalizers_out(interpreter)
    local result = run(interpreter, FINALIZER_IN_CAPTURE)
    assert.matches("^20.0\t.*a finalizer cannot start work", result.out .. result.err)
  end

  it("keeps a finalizer's work out of a capture", function() keeps_finalizers_out "lua5.4" end)
  under("SPEC_OLD_LUA", "does so under a Lua before 5.4.4 too", keeps_finalizers_out)

  under("SPEC_NEW_LUA", "refuses Lua 5.5", function(interpreter)
    local result = run(interpreter, "print(pcall(require, 'gpulua'))")
    assert.matches("^false\t.*needs Lua 5.4, and this is Lua 5.5", result.out .. result.err)
  end)
end)
