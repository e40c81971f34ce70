local cases = require "spec.support.cases"
local support = require "spec.support"

describe("in a host, gpulua", function()
  cases(it, "hosts")
end)

local function run(interpreter, source)
  local env = { LUA_CPATH = support.build .. "/?.so" }
  return support.run { interpreter, "-", input = source, env = env }
end

-- `.ci/run` builds these, and names them in the environment.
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

describe("the module", function()
  it("warns at exit of a fault that nothing waited for", function()
    local result = run("lua5.4", [[
      local gpu = require "gpulua"
      gpu.kernel "__global__ void past(gpu::span<float> a) { a[3] = 1; }":forall(1, gpu.ones(3))]])
    assert.matches("^Lua warning: gpulua: at exit: index 3 is out of bounds", result.err)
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
