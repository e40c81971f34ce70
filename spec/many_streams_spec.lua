local gpu = require "gpulua"
local support = require "spec.support"

describe("streams", function()
  it("can be live by the thousand, and are handed out again once dropped #heavy", function()
    local total = gpu.zeros(1)
    for _ = 1, 2 do
      local streams = {}
      for i = 1, support.on_gpu() and 1000 or 30000 do
        streams[i] = gpu.stream()
      end
      for _, i in ipairs { 1, 500, #streams } do
        streams[i]:run(function()
          total:assign(total + 1)
        end)
      end
      streams = nil -- luacheck: ignore
      collectgarbage()
    end
    assert.equal(6, total[1])
  end)
end)

describe("a graph that is run many times", function()
  it("stops at Ctrl-C", function()
    local result = support.run { "timeout", "-s", "KILL", "60", support.command, "-", input = [[
      local a = gpu.zeros(1)
      local graph = gpu.capture(function() a:assign(a + 1) end)
      local pid = io.open "/proc/self/stat":read "n"
      io.popen("sleep 0.2; kill -INT " .. pid)
      graph:run(1e15)]] }
    assert.equal(1, result.code)
    assert.matches("interrupted!", result.err)
  end)
end)
