local gpu = require "gpulua"
local support = require "spec.support"

-- Kernels that this state had not met, whether or not the disk cache had them.
local function new_kernels(fn)
  local counts = support.counts(fn)
  return counts.compiles + counts.cache_hits
end

local function ramp(first, last, n)
  return gpu.linspace(first, last, n):eval()
end

local function call_price(spot, strike, years, rate, volatility)
  local function normal(x)
    return 0.5 * (1 + gpu.erf(x / math.sqrt(2)))
  end
  local spread = volatility * gpu.sqrt(years)
  local d1 = (gpu.log(spot / strike) + (rate + 0.5 * volatility ^ 2) * years) / spread
  return spot * normal(d1) - strike * gpu.exp(-rate * years) * normal(d1 - spread)
end

describe("fusion", function()
  it("prices options in one launch", function()
    local spot, strike, years = ramp(42, 100, 1000), ramp(40, 100, 1000), ramp(0.5, 1, 1000)
    local price
    local counts = support.counts(function()
      price = call_price(spot, strike, years, 0.1, 0.2):eval()
    end)
    assert.equal(1, counts.launches)
    support.near(4.759422, price[1], 1e-5)
    support.near(call_price(100, 100, 1, 0.1, 0.2), price[1000], 1e-5)
  end)

  it("computes a large stencil's three trimmed stages in one launch on a GPU", function()
    local result = support.script([[
      local field = gpu.rand { 4100, 256 }:eval()
      local function stages(step)
        local slope = step(field:slice(2) - field:slice(1, -2))
        local bend = step(slope:slice(2) - slope:slice(1, -2))
        return (bend:slice(2) - bend:slice(1, -2)):eval()
      end
      local before = gpu.stats().launches
      local fused = stages(function(stage) return stage end)
      print(gpu.stats().launches - before, fused:eq(stages(field.eval)):all())]],
      { GPULUA_CPU_SHAPE = "gpu" })
    assert.equal("1\ttrue\n", result.out, result.err)
  end)

  it("parts a long sum of short reductions into equal kernels", function()
    local rows = (gpu.range(1, 1 << 14, 1, "float32") % 5):reshape({ 1024, 16, 1 }):eval()
    local filters = (gpu.range(1, 8 * 16 * 32, 1, "float32") % 3):reshape({ 8, 16, 32 }):eval()
    local total = gpu.zeros(32)
    local counts = support.counts(function()
      for _, filter in ipairs(filters) do
        total = total + (rows * filter):sum(2)
      end
      total:eval()
    end)
    assert.equal(4, counts.launches)
    assert.is_true(total:eq(rows:squeeze(3):matmul(filters:sum(1))):all())
  end)

  it("keeps the order of a long chain whose steps were made far apart", function()
    local x, other = gpu.zeros(4, "int32"), gpu.ones(4)
    local expected = 0
    for turn = 1, 250 do
      x, expected = (x + turn) % 1009, (expected + turn) % 1009
      for _ = 1, turn % 7 == 0 and 1500 or 1 do
        gpu.abs(other)
      end
    end
    assert.equal(expected, x[4])
  end)

  it("allocates only the result of a chain", function()
    local a, b, c = ramp(1, 4, 1 << 16), ramp(1, 3, 1 << 16), ramp(0, 2, 1 << 16)
    local before = support.live_bytes()
    collectgarbage "stop"
    local result = (2.5 * a + b * c - a:sqrt() / (b + 1)):eval()
    local grown = gpu.stats().live_bytes - before
    collectgarbage "restart"
    assert.equal(result.nbytes, grown)
    assert.equal(15.5, result[-1])
  end)

  it("carries a chain into a reduction and into an assignment", function()
    local a, b = ramp(0, 7, 8), ramp(1, 8, 8)
    local counts = support.counts(function()
      assert.equal(8, ((a - b) ^ 2):sum())
      a:assign(b * 2 + 1)
    end)
    assert.equal(2, counts.launches)
    assert.equal(17, a[8])
  end)

  it("compiles nothing for another scalar or another size", function()
    local function work(x, scale)
      support.near(3 * scale + 1, gpu.where(x:gt(scale / 100), x * scale + 1, scale):eval()[-1])
    end
    local inputs = {}
    for i, size in ipairs { 1000, 2, 7, 1024, 100001 } do
      inputs[i] = ramp(0, 3, size)
    end
    work(inputs[1], 1.5)
    local made = new_kernels(function()
      for i, x in ipairs(inputs) do
        work(x, i)
        work(x, i + 0.25)
      end
    end)
    assert.equal(0, made)
  end)

  describe("settles on a few kernels in 1,000 turns of #heavy", function()
    local function settles(turn)
      local function turns(count)
        return new_kernels(function()
          for _ = 1, count do
            turn()
          end
        end)
      end
      local early = turns(200)
      assert.is_true(early >= 1 and early <= 8, early .. " kernels")
      assert.equal(0, turns(800))
    end

    it("x = x*0.5 + 1", function()
      local x = ramp(0, 100, 64)
      settles(function()
        x = x * 0.5 + 1
      end)
      assert.same({ 2, 2 }, { x[1], x[64] })
    end)

    it("leapfrog", function()
      local x, v, dt = ramp(0, 1, 64), gpu.zeros(64):eval(), 0.01
      settles(function()
        v = v - x * (dt / 2)
        x = x + v * dt
        v = v - x * (dt / 2)
      end)
      support.near({ math.cos(10), -math.sin(10) }, { x[64], v[64] }, 1e-3)
    end)

    it("a Jacobi stencil", function()
      local u = gpu.ones { 10, 10 }
      local inner, before, after = { 2, -2 }, { 1, -3 }, { 3, -1 }
      u[{ inner, inner }] = 0
      settles(function()
        local sum = u[{ before, inner }] + u[{ after, inner }]
        u[{ inner, inner }] = 0.25 * (sum + u[{ inner, before }] + u[{ inner, after }])
      end)
      support.near(1, u[{ 5, 5 }], 1e-5)
    end)
  end)

  it("compiles a few kernels to read every saved state of a loop", function()
    local x, states = gpu.zeros(64, "int16"), {}
    for turn = 1, 200 do
      x = (x ~ 0) + 1
      states[turn] = x
    end
    local made = new_kernels(function()
      for turn, state in ipairs(states) do
        assert.equal(64 * turn, state:sum())
      end
    end)
    assert.is_true(made <= 12, made .. " kernels")
  end)

  it("is off under GPULUA_FUSE=0", function()
    local source = [[
      local x = gpu.array { 1, 2 }
      local before = gpu.stats().launches
      local y = (x * 2 + 1):eval()
      print(gpu.stats().launches - before, y[2])]]
    assert.equal("2\t5\n", support.script(source, { GPULUA_FUSE = "0" }).out)
    assert.equal("1\t5\n", support.script(source, { GPULUA_FUSE = "1" }).out)
  end)
end)
