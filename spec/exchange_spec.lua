local cases = require "spec.support.cases"
local gpu = require "gpulua"
local support = require "spec.support"

describe("DLPack from C", function()
  cases(it, "exchange")
end)

describe("DLPack from Lua", function()
  it("carries every dtype there and back", function()
    local names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
      .. "float16 bfloat16 float32 float64 complex64 complex128"
    for dtype in names:gmatch "%S+" do
      local a = gpu.frombytes(("\0\1"):rep(8), dtype)
      local b = gpu.fromdlpack(a:todlpack())
      assert.same({ dtype, a.device, a:tobytes() }, { b.dtype, b.device, b:tobytes() })
    end
  end)

  it("shares memory, with no copy", function()
    local a = gpu.array({ { 1, 2 }, { 3, 4 } }, "float32")
    local b
    assert.equal(0, support.counts(function() b = gpu.fromdlpack(a.T:todlpack()) end).copies)
    b[{ 1, 2 }] = 30
    assert.same({ { 1, 2 }, { 30, 4 } }, a:totable())
    assert.equal(5, gpu.fromdlpack(gpu.array(5):todlpack()):item())
  end)

  it("keeps a broadcast view read-only", function()
    local b = gpu.fromdlpack(gpu.array({ 7 }):broadcast { 3 }:todlpack())
    assert.same({ 7, 7, 7 }, b:totable())
    support.refuses(function() b[1] = 0 end, "read-only")
  end)

  it("fuses only when asked", function()
    for fuse, launches in pairs { [true] = 1, [false] = 2 } do
      local x = gpu.fromdlpack(gpu.ones(4):todlpack(), { fuse = fuse })
      assert.equal(launches, support.counts(function() (x * 2 + 1):eval() end).launches)
    end
  end)

  it("orders work across streams", function()
    local a, first, second, tensor = gpu.zeros(1 << 20), gpu.stream(), gpu.stream(), nil
    first:run(function()
      for _ = 1, 20 do
        a:assign(a + 1)
      end
      tensor = a:todlpack()
    end)
    local b = second:run(gpu.fromdlpack, tensor)
    assert.equal(20, b[-1])
  end)

  it("gives the memory back when both sides have let go", function()
    gpu.trim()
    gpu.trim()
    local before = support.live_bytes()
    gpu.fromdlpack(gpu.empty(1 << 20):todlpack())
    collectgarbage()
    gpu.sync()
    assert.equal(before, support.live_bytes())
  end)

  it("takes each tensor once", function()
    local tensor = gpu.ones(3):todlpack()
    local a = gpu.fromdlpack(tensor)
    support.refuses(function() gpu.fromdlpack(tensor) end, "taken already")
    a:free()
    gpu.sync()
    support.refuses(function() gpu.fromdlpack(tensor) end, "taken already")
  end)

  it("refuses bad arguments, and a capture", function()
    local a = gpu.ones(3)
    support.refuses(function() gpu.fromdlpack(4096) end, "light userdata")
    support.refuses(function() gpu.fromdlpack(a) end, "light userdata")
    support.refuses(function() a:todlpack { stream = 1 } end, "'stream'")
    support.refuses(function() a:todlpack { fuse = 1 } end, "'fuse'")
    support.refuses(function() a:todlpack { copy = true } end, "copy")
    support.refuses(function() gpu.flush(a) end, "no value expected")
    support.refuses(function() gpu.capture(function() a:todlpack() end) end, "gpu.capture")
  end)
end)
