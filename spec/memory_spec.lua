local gpu = require "gpulua"
local support = require "spec.support"

local MIB = 1 << 20

local function output_of(source, env)
  local result = support.script(source, env)
  assert.equal(0, result.code, result.err)
  return result.out
end

describe("device memory", function()
  for _, mode in ipairs { "incremental", "generational" } do
    it("drives the collector in " .. mode .. " mode #heavy", function()
      -- The CPU device's arrays are host memory, so there they are smaller.
      local bytes = support.on_gpu() and 1024 * MIB or 64 * MIB
      local peak = output_of(([[
        collectgarbage(%q)
        local a
        for _ = 1, 500 do a = gpu.empty(%d, "uint8") end
        print(gpu.stats().peak_bytes)
      ]]):format(mode, bytes))
      assert.is_true(tonumber(peak) <= 5 * bytes, peak)
    end)
  end

  it("is collected rather than asked for again and again, beside a large array #heavy", function()
    local beside = output_of [[
      collectgarbage "generational"
      local large, recent = gpu.empty(2 << 30, "uint8"), {}
      -- Each lives long enough to grow old, so that only a full collection frees it.
      for turn = 1, 190 do recent[turn % 8] = gpu.empty(4 << 20, "uint8") end
      print(gpu.stats().peak_bytes - #large)
    ]]
    assert.is_true(tonumber(beside) <= 128 * 4 * MIB, beside)
  end)

  it("lives as long as a view of it", function()
    local view = gpu.full(1000, 7):eval():slice(2, 4)
    support.live_bytes()
    local nines = gpu.full(1000, 9):eval()
    assert.same({ 7, 7, 7 }, view:totable())
    assert.equal(9, nines[2])
  end)

  it("is pooled when freed, reused, and given back by trim", function()
    gpu.trim()
    local before = gpu.stats()
    for _ = 1, 3 do
      gpu.empty(32 * MIB, "uint8"):free()
    end
    assert.equal(before.pooled_bytes + 32 * MIB, gpu.stats().pooled_bytes)
    assert.is_true(gpu.stats().peak_bytes >= before.live_bytes + 32 * MIB)
    gpu.trim()
    assert.equal(before.pooled_bytes, gpu.stats().pooled_bytes)
  end)

  it("counts the bytes that it moves", function()
    local counts = support.counts(function()
      gpu.frombytes(("x"):rep(1000), "uint8"):slice(1, 10):tobytes()
    end)
    assert.same({ 1000, 10, 2 }, { counts.uploaded_bytes, counts.downloaded_bytes, counts.copies })
  end)
end)

describe("GPULUA_MEMORY_LIMIT #fault", function()
  local limit = { GPULUA_MEMORY_LIMIT = "64M" }

  it("makes running out an error that gives the request, after which work goes on", function()
    local out = output_of(
      [[
        local kept = gpu.full(40 << 20, 7, "uint8"):eval()
        print(select(2, pcall(function() gpu.empty(48 << 20, "uint8") end)))
        print(kept[1])
        kept:free()
        print(gpu.empty(48 << 20, "uint8").nbytes >> 20)
      ]],
      limit
    )
    assert.matches("^stdin:2: [^\n]*48[^\n]*GPULUA_MEMORY_LIMIT", out)
    assert.matches("\n7\n48\n$", out)
  end)

  it("is met by collecting garbage and emptying the pool first", function()
    local out = output_of(
      [[
        for size = 33, 60 do gpu.empty(size << 20, "uint8") end
        print(gpu.stats().live_bytes + gpu.stats().pooled_bytes <= 64 << 20)
      ]],
      limit
    )
    assert.equal("true\n", out)
  end)

  for _, mode in ipairs { "incremental", "generational" } do
    it("is not used up by pending results of dropped arrays, in " .. mode .. " mode", function()
      local out = output_of(
        ([[
          collectgarbage(%q)
          local probes, total = {}, 0
          for step = 1, 40 do probes[step] = gpu.full({ 1024, 1024 }, step)[1] * 2 end
          for _, probe in ipairs(probes) do total = total + probe[1] end
          print(total)
        ]]):format(mode),
        limit
      )
      assert.equal("1640.0\n", out)
    end)
  end

  it("is not used up by many small pending results of each dropped array", function()
    local out = output_of(
      [[
        local probes = {}
        for step = 1, 30 do
          local state = gpu.full({ 1024, 1024 }, step)
          for row = 1, 100 do probes[#probes + 1] = state[{ row, { 1, 8 } }] * 2 end
        end
        print(probes[1][1], probes[3000][8])
      ]],
      limit
    )
    assert.equal("2.0\t60.0\n", out)
  end)

  describe("with one array that takes over half of it", function()
    local function output_with_array(source)
      return output_of("local x = gpu.ones(10 << 20)\n" .. source, limit)
    end

    it("lets the array be updated in place", function()
      local out = output_with_array [[
        for _ = 1, 3 do x:assign(x * 2 + 1) end
        x[x:gt(10)] = 4
        local halved = x / 2
        x:assign(halved)
        print(x:min(), x:max(), halved:max(), (halved + x):min())
      ]]
      assert.equal("2.0\t2.0\t2.0\t4.0\n", out)
    end)

    it("keeps the right side's values when the array changes again", function()
      local out = output_with_array [[
        local filler = gpu.empty(5 << 20)
        local part = x:slice(1, 2 << 20)
        local tripled = part * 3
        part:assign(tripled)
        filler:free()
        part:assign(0)
        print(tripled:min(), tripled[1], x[1], x[-1])
      ]]
      assert.equal("3.0\t3.0\t0.0\t1.0\n", out)
    end)

    it("refuses an update whose old values something else still needs", function()
      local out = output_with_array [[
        local doubled = x * 2
        print((pcall(x.assign, x, doubled + 1)), (pcall(x.assign, x, x + 1)))
        print(x:max(), doubled:max())
      ]]
      assert.equal("false\tfalse\n1.0\t2.0\n", out)
    end)

    it("leaves room for the array's variance", function()
      assert.equal("0.0\n", output_with_array "print(x:var())")
    end)
  end)

  it("leaves the device usable when a capture runs out", function()
    local out = output_of(
      [[
        print((pcall(gpu.capture, function() gpu.empty(80 << 20, "uint8") end)))
        print(gpu.ones(1)[1])
      ]],
      limit
    )
    assert.equal("false\n1.0\n", out)
  end)
end)
