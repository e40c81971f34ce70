-- What the threads of a Lua kernel can do together. Each runs compiled, and interpreted.
local gpu = require "gpulua"
local support = require "spec.support"

for mode, options in pairs { compiled = {}, interpreted = { interpret = true } } do
  describe("the threads of a Lua kernel, " .. mode, function()
    it("know their places", function()
      local places, visits = gpu.zeros({ 6, 4, 5 }, "int32"), gpu.zeros(20, "int32")
      gpu
        .kernel(function()
          local place = places[{ gpu.index(2), gpu.index() }]
          place[1], place[2], place[3] = gpu.thread(2), gpu.block(2), gpu.threads(2)
          place[4], place[5] = gpu.blocks(), gpu.index(3)
          for i in gpu.each(#visits, 2) do
            gpu.atomic.add(visits, i, i)
          end
        end, options)
        :launch { grid = { 1, 2 }, block = { 4, 3 } }
      assert.same({ 2, 2, 3, 1, 1 }, places[5][4]:totable())
      assert.same(gpu.range(4, 80, 4):totable(), visits:totable())
    end)

    it("share arrays, shuffle and sum", function()
      local threads = 40
      local out = gpu.zeros({ 2 * threads, 3 }, "int64")
      gpu
        .kernel(function()
          local t, here, there =
            gpu.thread(), gpu.shared(threads, "int32"), gpu.shared(threads, "int32")
          here[t] = gpu.index()
          for _ = 1, 3 do
            gpu.barrier()
            there[t] = here[t % threads + 1]
            here, there = there, here
          end
          local row = out[gpu.index()]
          row[1], row[2], row[3] = here[t], gpu.shuffle(t * t, 2), gpu.blocksum(gpu.index() * 0.5)
        end, options)
        :launch { grid = 2, block = threads }
      assert.same({ { 4, 4, 410 }, { 42, 34 * 34, 1210 } }, { out[1]:totable(), out[79]:totable() })
    end)

    it("may share more than a kernel can declare", function()
      local out = gpu.zeros(2, "float64")
      gpu
        .kernel(function()
          local a, b = gpu.shared(5000, "float64"), gpu.shared({ 100, 50 }, "float64")
          local t = gpu.thread()
          a[5001 - t], b[1][t] = t, 10 * t
          gpu.barrier()
          out[t] = a[4998 + t] + b[1][3 - t]
        end, options)
        :launch { grid = 1, block = 2 }
      assert.same({ 22, 11 }, out:totable())
    end)

    it("have atomics for every dtype", function()
      local arrays = {}
      local dtypes = { "int8", "uint16", "int32", "uint64", "float16", "float32", "float64" }
      for i, dtype in ipairs(dtypes) do
        arrays[i] = gpu.array({ 0, 9, 0, 0, 1, 0 }, dtype)
      end
      local bits, winners = gpu.array({ 255, 0, 0 }, "uint8"), gpu.zeros(#arrays, "int32")
      gpu
        .kernel(function()
          local t, atomic = gpu.thread(), gpu.atomic
          for i, a in ipairs(arrays) do
            atomic.add(a, 1, t)
            atomic.min(a, 2, t + 1)
            atomic.max(a, 3, t)
            atomic.swap(a, 4, 7)
            if atomic.cas(a, { 5 }, 1, 3) == 1 then atomic.add(winners, i, 1) end
          end
          atomic.band(bits, 1, ~t)
          atomic.bor(bits, 2, 1 << t)
          atomic.bxor(bits, 3, t)
        end, options)
        :launch { grid = 1, block = 6 }
      for i, a in ipairs(arrays) do
        support.near({ 21, 2, 6, 7, 3, 0 }, a, 0)
        assert.equal(1, winners[i])
      end
      assert.same({ 248, 126, 7 }, bits:totable())
    end)

    it("draw the random numbers that CUDA source draws", function()
      local expected, drawn = gpu.zeros({ 3, 8 }, "float64"), gpu.zeros({ 3, 8 }, "float64")
      gpu
        .kernel([[
        __global__ void draw(gpu::view<double, 2> out) {
          gpu::rng rng(-42, threadIdx.x + 1);
          for (int i = 0; i < 6; i++) out(threadIdx.x, i) = rng.bits();
          out(threadIdx.x, 6) = rng.uniform();
          out(threadIdx.x, 7) = rng.normal();
        }]])
        :launch({ grid = 1, block = 3 }, expected)
      gpu
        .kernel(function(out)
          local rng, row = gpu.rng(-42, gpu.index()), out[gpu.index()]
          for i = 1, 6 do
            row[i] = rng:bits()
          end
          row[7], row[8] = rng:uniform(), rng:normal()
        end, options)
        :launch({ grid = 1, block = 3 }, drawn)
      assert.is_true((drawn - expected):abs():max() < 1e-5)
    end)

    it("stop at a collective that some have left, and at a negative index", function()
      local kernel = gpu.kernel(function(x, case)
        if gpu.thread() == 2 then return end
        x[1] = case == 1 and gpu.blocksum(1) or case == 2 and gpu.shuffle(1, 2) or x[2 - case]
      end, options)
      local messages = { "every thread of a block", "reads lane 2", "index -1 is out of" }
      for case, message in ipairs(messages) do
        support.refuses(function()
          kernel:launch({ grid = 1, block = 3 }, gpu.zeros(4), case)
          gpu.sync()
        end, message)
      end
      assert.equal(3, gpu.range(1, 3)[-1])
    end)
  end)
end

describe("outside a kernel", function()
  it("a thread's functions are refused", function()
    support.refuses(function()
      gpu.index()
    end, "only inside a kernel")
    support.refuses(function()
      gpu.atomic.add(gpu.zeros(1), 1, 1)
    end, "only inside a kernel")
  end)

  it("gpu.cast converts as astype does", function()
    for _, values in ipairs {
      { -300.7, 0.1, 2.0 ^ 63, 1e30, 0 / 0 },
      { -129, 70000, math.mininteger },
    } do
      for _, dtype in ipairs { "bool", "int8", "uint16", "int64", "uint64", "bfloat16" } do
        for i, expected in ipairs(gpu.array(values):astype(dtype):totable()) do
          local found = gpu.cast(values[i], dtype)
          assert.is_true(expected == found or expected ~= expected and found ~= found, dtype .. i)
        end
      end
    end
  end)
end)

describe("a thread of a compiled Lua kernel", function()
  it("can spin on an atomic of any width until another has run", function()
    local spin = gpu.kernel(function(flag, seen)
      if gpu.thread() == 1 then
        repeat
          seen[1] = gpu.atomic.cas(flag, 1, 7, 8)
        until seen[1] == 7
      elseif gpu.thread() == 64 then
        gpu.atomic.swap(flag, 1, 7)
      end
    end)
    for _, dtype in ipairs { "uint8", "float32" } do
      local flag, seen = gpu.zeros(4, dtype), gpu.zeros(1, dtype)
      spin:launch({ grid = 1, block = 64 }, flag, seen)
      assert.same({ 7, 8 }, { seen[1], flag[1] })
    end
  end)
end)
