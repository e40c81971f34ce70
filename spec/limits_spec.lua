-- Requests so far past the limits that walking or allocating them first would never finish.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local function claiming(length, value)
  return setmetatable({}, {
    __len = function()
      return length
    end,
    __index = function()
      return value
    end,
  })
end

describe("a limit refuses", function()
  it("a ninth axis, however it would come about", function()
    local eight = gpu.zeros { 1, 1, 1, 1, 1, 1, 1, 1 }
    for _, ninth in ipairs {
      function() gpu.zeros { 1, 1, 1, 1, 1, 1, 1, 1, 1 } end,
      function() gpu.array { eight:totable() } end,
      function() eight:unsqueeze(1) end,
      function() gpu.stack { eight } end,
      function() eight:broadcast { 1, 1, 1, 1, 1, 1, 1, 1, 1 } end,
    } do
      refuses(ninth, " 8")
    end
  end)

  it("more than 2^56 elements, however they would come about", function()
    local column, most = gpu.zeros(1):broadcast { 1 << 40, 1 }, gpu.zeros(1):broadcast(1 << 56)
    for _, vast in ipairs {
      function() gpu.empty { 1 << 40, 0, 1 << 40 } end,
      function() return column + column.T end,
      function() column:matmul(column.T) end,
      function() gpu.concat { most, most } end,
      function() most:pad(1) end,
    } do
      refuses(vast, "2^56")
    end
  end)

  it("to store a vast broadcast, by any route #fault", function()
    local vast = gpu.zeros(1):broadcast(1 << 50)
    for _, method in ipairs { "copy", "cumsum", "sort", "argsort", "tobytes" } do
      refuses(function() vast[method](vast) end, "memory")
    end
    refuses(function() (vast + 1):eval() end, "out of memory")
  end)

  it("a list that claims more than 2^24 arrays", function()
    refuses(function() gpu.list(claiming(math.maxinteger, gpu.zeros(1))) end, "16777216")
  end)

  it("a graph of more than 2^20 commands #heavy", function()
    local a = gpu.zeros(1)
    for _, work in ipairs { function() a:assign(1) end, function() end } do
      local inner = gpu.capture(work)
      refuses(function()
        gpu.capture(function() inner:run(math.maxinteger) end)
      end, "1048576")
    end
  end)

  it("parameters that are too large for any device", function()
    refuses(function()
      gpu.kernel [[
        #include <stdint.h>
        struct Big { uint8_t bytes[4097]; };
        __global__ void take(Big big) {}
      ]]
    end, "param")
  end)

  it("source of more than 64 MiB", function()
    refuses(function() gpu.kernel((" "):rep(1 << 10):rep((64 << 10) + 1)) end, "64 MiB")
  end)
end)
