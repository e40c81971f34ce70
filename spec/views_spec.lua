local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local function refuses_writes(view)
  refuses(function()
    view:assign(view)
  end, "copy")
  refuses(function()
    local flat = view:flatten()
    flat[1] = flat[1]
  end, "copy")
end

describe("views", function()
  it("neither compute nor allocate", function()
    local a = gpu.range(1, 24) * 2
    local counts = support.counts(function()
      local cube = a:reshape({ 2, 3, 4 }):transpose { 3, 1, 2 }
      assert.same({ 5, 1, 3 }, cube:flip(1)[{ 1, { 2 } }]:broadcast({ 5, 1, 3 }).shape)
    end)
    assert.same({ 0, 0, 0 }, { counts.launches, counts.copies, math.max(0, counts.live_bytes) })
  end)

  it("compose, and can be written through", function()
    local words = gpu.zeros(4, "uint16")
    words:reinterpret("uint8"):reshape({ 2, 4 })[{ 2, { 1, -1, 3 } }] = { 1, 2 }
    assert.same({ 0, 0, 1, 512 }, words:totable())
  end)
end)

describe("reshape", function()
  it("shares the elements", function()
    local a = gpu.range(1, 6)
    a:reshape({ 2, 3 })[{ 1, 1 }] = 50
    assert.equal(50, a[1])
  end)

  it("works out one -1", function()
    assert.same({ 3, 2 }, gpu.zeros(6):reshape({ -1, 2 }).shape)
    assert.same({ 0, 2 }, gpu.zeros(0):reshape({ -1, 2 }).shape)
    assert.same({}, gpu.zeros(1):reshape({}).shape)
    assert.same({ 1 }, gpu.array(1):flatten().shape)
  end)

  it("refuses a shape that does not fit", function()
    for _, shape in ipairs { 5, { -1, 4 }, { -1, -1 }, { -2, -3 }, { 0, -1 }, { 2 ^ 62, 4 } } do
      refuses(function()
        gpu.zeros(6):reshape(shape)
      end)
    end
    refuses(function()
      gpu.zeros(6):reshape(-1, 3)
    end, "in a table")
  end)

  it("keeps a strided view wherever strides can describe it", function()
    local cube = gpu.range(1, 48):reshape { 2, 4, 6 }
    assert.same({ 2 }, cube[{ {}, {}, { 1, -1, 2 } }]:flatten().strides)
    assert.same({ 6, 2, 1 }, cube[{ {}, {}, { 1, 4 } }]:reshape({ 8, 2, 2 }).strides)
    assert.same({ 3, 1, 6, 24 }, cube.T:reshape({ 2, 3, 4, 2 }).strides)
    assert.same({ -8, -1 }, cube:flip():reshape({ 6, 8 }).strides)
  end)

  it("is a read-only copy elsewhere", function()
    local m = gpu.array { { 1, 2, 3 }, { 4, 5, 6 } }
    local flat = m.T:flatten()
    m[{ 1, 1 }] = 0
    assert.same({ 1, 4, 2, 5, 3, 6 }, flat:totable())
    refuses_writes(flat)
    assert.same({ 0, 0 }, flat:slice(1, 2):copy():assign(0):totable())
  end)
end)

describe("axes", function()
  local cube = gpu.zeros { 2, 1, 3 }

  it("are reordered by transpose", function()
    assert.same({ 3, 1, 2 }, cube:transpose().shape)
    assert.same({ 3, 2, 1 }, cube:transpose({ -1, 1, 2 }).shape)
    assert.same({ { 1, 3 }, { 2, 4 } }, gpu.array({ { 1, 2 }, { 3, 4 } }):transpose():totable())
    for _, axes in ipairs { { 1, 2 }, { 1, 2, 2 }, { 0, 1, 2 }, { 1, 2, 3, 1 }, 1 } do
      refuses(function()
        cube:transpose(axes)
      end, "bad argument #1 to 'transpose'")
    end
  end)

  it("are dropped by squeeze and added by unsqueeze", function()
    assert.same({ 2, 3 }, cube:squeeze().shape)
    assert.same({ 1, 2, 3 }, cube:unsqueeze(1):squeeze(3).shape)
    assert.same({ 2, 1, 3, 1 }, cube:unsqueeze(-1).shape)
    assert.same({}, gpu.zeros({ 1, 1 }):squeeze({ 1, 2 }).shape)
    refuses(function()
      cube:squeeze(1)
    end, "has length 2")
    refuses(function()
      gpu.zeros({ 1, 1, 1, 1, 1, 1, 1, 1 }):unsqueeze(1)
    end, "at most 8")
  end)

  it("are reversed by flip", function()
    assert.same({ 4, 3, 2, 1, 0 }, gpu.range(0, 4):flip(1):totable())
    local m = gpu.array { { 1, 2 }, { 3, 4 } }
    assert.same({ { 2, 1 }, { 4, 3 } }, m:flip(-1):totable())
    assert.same({ { 4, 3 }, { 2, 1 } }, m:flip():totable())
    assert.same({}, gpu.zeros(0):flip(1):totable())
  end)
end)

describe("broadcast", function()
  it("repeats without copying, and is read-only", function()
    local row = gpu.array { 1, 2 }
    local rows = row:broadcast { 2, 2 }
    row[1] = 5
    assert.same({ { 5, 2 }, { 5, 2 } }, rows:totable())
    refuses_writes(rows)
    refuses_writes(rows[1])
  end)

  it("never shrinks or stretches an axis", function()
    for _, shape in ipairs { 1, 4, {}, { 2, 3 } } do
      refuses(function()
        gpu.zeros(2):broadcast(shape)
      end, "cannot broadcast {2}")
    end
  end)
end)

describe("reinterpret", function()
  it("scales the last axis", function()
    assert.same({ 0x3f800000 }, gpu.ones(1):reinterpret("uint32"):totable())
    local bytes = gpu.array({ { 1, 0, 2, 0 }, { 3, 0, 0, 1 } }, "uint8")
    assert.same({ { 1, 2 }, { 3, 256 } }, bytes:reinterpret("int16"):totable())
    assert.same({ 4, 2 }, bytes.T:reinterpret("int8").shape)
    assert.same({ 0, 1 }, bytes:slice(1, 0):reinterpret("int32").shape)
  end)

  it("refuses what is not whole, contiguous and aligned", function()
    local bytes = gpu.zeros({ 2, 5 }, "uint8")
    for _, case in ipairs {
      { bytes, "multiple of 2" },
      { bytes[1]:slice(1, 4, 2), "not contiguous" },
      { bytes[1]:slice(2), "not aligned" },
      { bytes[{ {}, { 1, 4 } }], "not aligned" },
      { gpu.array(1), "no axes" },
    } do
      refuses(function()
        case[1]:reinterpret "int16"
      end, case[2])
    end
  end)

  it("never lets a bool hold anything but 0 or 1", function()
    local truths = gpu.array({ 0, 2, 255 }, "uint8"):reinterpret "bool"
    assert.equal("\0\1\1", truths:tobytes())
    refuses_writes(truths)
    local bytes = gpu.array({ true, false }):reinterpret "uint8"
    assert.same({ 1, 0 }, bytes:totable())
    refuses_writes(bytes)
    gpu.full(64, 255, "uint8"):eval():free()
    assert.equal(("\0"):rep(64), gpu.empty(64, "bool"):tobytes())
  end)
end)

describe("split", function()
  it("gives consecutive views", function()
    local m = gpu.array { { 1, 2, 3 }, { 4, 5, 6 } }
    local parts = m:split({ 1, 0, 2 }, 2)
    parts[1]:assign(0)
    assert.same({ 3, { 2, 1 }, { 2, 0 } }, { #parts, parts[1].shape, parts[2].shape })
    assert.same({ { 2, 3 }, { 5, 6 } }, parts[3]:totable())
    assert.same({ { 0, 5, 6 } }, m:split({ 1, 1 })[2]:totable())
  end)

  it("needs lengths that add up", function()
    for _, lengths in ipairs { { 1, 1 }, { 2, 2 }, { 4, -1 }, { 1.5, 1.5 }, 3 } do
      refuses(function()
        gpu.zeros(3):split(lengths)
      end, "bad argument #1 to 'split'")
    end
  end)
end)
