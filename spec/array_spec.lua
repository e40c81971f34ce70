local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

describe("an array", function()
  it("describes itself", function()
    local a = gpu.zeros({ 2, 3 }, "int16")
    assert.same({ { 2, 3 }, 2, 6, "int16" }, { a.shape, a.ndim, a.size, a.dtype })
    assert.same({ { 3, 1 }, 12, true, 2 }, { a.strides, a.nbytes, a.contiguous, #a })
    assert.equal(gpu.device().id, a.device)
    assert.same({ { 3, 2 }, { 1, 3 }, false }, { a.T.shape, a.T.strides, a.T.contiguous })
    assert.is_nil(a.unknown)
  end)

  it("is told from other values", function()
    assert.is_true(gpu.isarray(gpu.zeros(1)))
    for _, value in ipairs { 1, {}, io.stdout, gpu.event() } do
      assert.is_false(gpu.isarray(value))
    end
    assert.is_false(gpu.isarray(nil))
  end)

  it("refuses new fields, and a length or an item that it lacks", function()
    local a = gpu.zeros(2)
    refuses(function()
      a.shape = { 1, 2 }
    end, "'shape'")
    refuses(function()
      return #gpu.array(1)
    end, "no axes")
    refuses(function()
      a:item()
    end, "one element")
    assert.equal(5, gpu.array({ { 5 } }):item())
  end)

  it("makes copies that are contiguous, writable and independent", function()
    local a = gpu.array { { 1, 2 }, { 3, 4 } }
    local b = a.T:copy()
    a[{ 1, 2 }], b[{ 1, 1 }] = 0, 9
    assert.is_true(b.contiguous)
    assert.same({ { 9, 3 }, { 2, 4 } }, b:totable())
    assert.same({ { 1, 0 }, { 3, 4 } }, a:totable())
  end)

  it("saturates when cast to integers", function()
    local a = gpu.array { -1.9, 1.9, 1e9, -1e9, 0 / 0 }
    assert.same({ -1, 1, 127, -128, 0 }, a:astype("int8"):totable())
  end)

  it("is computed by eval, which returns its arguments", function()
    local a = gpu.array { 1, 2 }
    local counts = support.counts(function()
      local b, c = a + 1, a + 2
      assert.same({ b, 5, c }, { gpu.eval(b, 5, c) })
      assert.equal(b, b:eval())
    end)
    assert.equal(1, counts.launches)
    refuses(function()
      gpu.eval { a }
    end, "bad argument #1")
  end)

  it("refuses to become more tables than Lua can hold", function()
    refuses(function()
      gpu.zeros({ 2 ^ 40, 0 }):totable()
    end, "too large")
  end)
end)

describe("freeing", function()
  it("gives the memory back at once, and may be repeated", function()
    local before = support.live_bytes()
    local a = gpu.empty(1000)
    assert.is_true(gpu.stats().live_bytes > before)
    a:free()
    a:free()
    assert.equal(before, gpu.stats().live_bytes)
  end)

  it("happens at the end of a <close> scope, and leaves views alive", function()
    local outer, view
    do
      local a <close> = gpu.array { 1, 2, 3 }
      outer, view = a, a:slice(2)
    end
    assert.same({ 2, 3 }, view:totable())
    assert.equal("int64 array (freed)", tostring(outer))
  end)

  it("makes every later use an error", function()
    local a = gpu.zeros(2)
    a:free()
    for _, key in ipairs { 1, "shape", "T", { {} } } do
      refuses(function()
        return a[key]
      end, "freed")
    end
    for _, method in ipairs { "copy", "totable", "tobytes", "flatten", "eval", "slice", "pad" } do
      refuses(function()
        a[method](a, 1)
      end, "freed")
    end
    refuses(function()
      gpu.zeros(2):assign(a)
    end, "freed")
  end)

  it("is safe from a finalizer that runs in the middle of a call #heavy", function()
    local calls = {
      function(a)
        return a:slice(1)
      end,
      function(a)
        return a:split({ 2, 0 })[1]
      end,
      function(a)
        return a:assign { 1, 2 }
      end,
    }
    local current, refusals = nil, 0
    local frees_current = {
      __gc = function()
        current:free()
      end,
    }
    for turn = 1, 1e6 do
      current = gpu.array { 1, 2 }
      setmetatable({}, frees_current)
      local ok, result = pcall(function()
        return calls[turn % #calls + 1](current):totable()[2]
      end)
      assert(ok and result == 2 or result:find "freed", result)
      refusals = refusals + (ok and 0 or 1)
      if refusals == 20 then break end
    end
    assert.equal(20, refusals)
  end)
end)

describe("printing", function()
  it("shows dtype, shape and values", function()
    assert.equal("int64 {3} [1, -20, 3]", tostring(gpu.array { 1, -20, 3 }))
    assert.equal("bool {} true", tostring(gpu.array(true)))
    assert.equal("float32 {0, 3} []", tostring(gpu.zeros { 0, 3 }))
    local matrix, cube = gpu.array { { 1, 20 }, { 3, 4 } }, gpu.array { { { 1 } }, { { 2 } } }
    assert.equal("int64 {2, 2}\n[[ 1, 20],\n [ 3,  4]]", tostring(matrix))
    assert.equal("int64 {2, 1, 1}\n[[[1]],\n\n [[2]]]", tostring(cube))
  end)

  it("shows each dtype's own precision", function()
    local values = { 0.1, 2, 0 / 0, -math.huge }
    for _, dtype in ipairs { "bfloat16", "float32", "float64" } do
      assert.equal(dtype .. " {4} [0.1, 2.0, nan, -inf]", tostring(gpu.array(values, dtype)))
    end
    assert.equal("uint64 {1} [18446744073709551615]", tostring(gpu.array({ -1 }, "uint64")))
  end)

  it("wraps long rows", function()
    local values = {}
    for line in tostring(gpu.range(1, 100)):match("\n(.*)"):gmatch "[^\n]+" do
      assert.is_true(#line <= 80)
      for value in line:gmatch "%d+" do
        values[#values + 1] = tonumber(value)
      end
    end
    assert.same(gpu.range(1, 100):totable(), values)
  end)

  it("elides long axes, and downloads only what it shows", function()
    local a, text = gpu.range(1, 10000), nil
    assert.equal("int64 {10000} [1, 2, 3, ..., 9998, 9999, 10000]", tostring(a))
    local counts = support.counts(function()
      text = tostring(a:reshape { 100, 100 })
    end)
    assert.equal(36 * 8, counts.downloaded_bytes)
    assert.matches("  203, ...,   298,   299,   300],\n ...,\n [ 9701,", text, 1, true)
  end)

  it("stays short with many axes", function()
    local _, values = tostring(gpu.zeros { 5, 5, 5, 5, 5, 5, 5, 5 }):gsub("0%.0", "")
    assert.is_true(values > 100 and values <= 1000)
  end)
end)

describe("devices", function()
  it("are listed, with the current one and the CPU among them", function()
    local by_id = {}
    for _, device in ipairs(gpu.devices()) do
      assert.is_true(#device.name > 0 and device.memory > 0)
      by_id[device.id] = device
    end
    assert.is_table(by_id.cpu)
    assert.same(gpu.device(), by_id[gpu.device().id])
  end)

  it("are switched by use, which returns the previous id", function()
    local first = gpu.device().id
    assert.equal(first, gpu.use "cpu")
    local a = gpu.zeros(1)
    assert.equal("cpu", gpu.use(first))
    assert.equal("cpu", a.device)
  end)

  it("stay as they were when an absent one is asked for", function()
    local first = gpu.device().id
    for _, id in ipairs { "cuda:63", "tpu", "cuda:-1", "" } do
      refuses(function()
        gpu.use(id)
      end)
    end
    assert.equal(first, gpu.device().id)
  end)

  it("exchange copies through to", function()
    local a = gpu.array { { 1, 2 }, { 3, 4 } }
    local on_cpu = a.T:to "cpu"
    a:assign(0)
    assert.equal("cpu", on_cpu.device)
    assert.same({ { 1, 3 }, { 2, 4 } }, on_cpu:to(a.device):totable())
  end)

  it("cannot be mixed in one operation", function()
    if not support.on_gpu() then return pending "needs a second device" end
    local here, there = gpu.zeros(2), gpu.zeros(2):to "cpu"
    refuses(function()
      here:assign(there)
    end, ":to")
    refuses(function()
      gpu.concat { here, there }
    end, ":to")
    assert.equal("cpu", gpu.concat({ there, there }).device)
  end)
end)
