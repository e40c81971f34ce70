local gpu = require "gpulua"
local support = require "spec.support"

local serial = 0

-- Small whole numbers, so that every order of summing gives the same result.
local function sample(shape, dtype)
  local function fill(axis)
    if axis > #shape then
      serial = serial + 1
      return serial * serial % 1009 % 7 - 3
    end
    local values = {}
    for i = 1, shape[axis] do
      values[i] = fill(axis + 1)
    end
    return values
  end
  return gpu.array(fill(1), dtype or "float32")
end

local function product(a, b, a_axes, b_axes)
  local c = {}
  if a_axes > 2 or b_axes > 2 then
    local axes = math.max(a_axes, b_axes)
    if a_axes < axes then a, a_axes = { a }, a_axes + 1 end
    if b_axes < axes then b, b_axes = { b }, b_axes + 1 end
    for i = 1, math.max(#a, #b) do
      c[i] = product(a[i] or a[1], b[i] or b[1], a_axes - 1, b_axes - 1)
    end
    return c
  end
  for i, row in ipairs(a) do
    c[i] = {}
    for j = 1, #b[1] do
      local sum = 0
      for k, x in ipairs(row) do
        sum = sum + x * b[k][j]
      end
      c[i][j] = sum
    end
  end
  return c
end

local function check(a, b)
  assert.same(product(a:totable(), b:totable(), a.ndim, b.ndim), a:matmul(b):totable())
end

describe("matmul", function()
  -- On a GPU, the first goes to cuBLAS and the second to our own kernel.
  for _, dtype in ipairs { "float32", "int32" } do
    local function matrices(...)
      return sample({ ... }, dtype)
    end

    describe("of " .. dtype, function()
      it("multiplies matrices, across the edges of tiles", function()
        check(matrices(2, 3), matrices(3, 4))
        check(matrices(1, 1), matrices(1, 1))
        check(matrices(5, 1), matrices(1, 7))
        check(matrices(1, 6), matrices(6, 1))
        check(matrices(65, 131), matrices(131, 70))
      end)

      it("takes a vector on either side", function()
        local m = gpu.array({ { 1, 2, 3 }, { 4, 5, 6 } }, dtype)
        assert.same({ 8, 17 }, m:matmul(gpu.array({ 1, -1, 3 }, dtype)):totable())
        assert.same({ -2, -1, 0 }, gpu.array({ 2, -1 }, dtype):matmul(m):totable())
        assert.same({ 17, 22, 27 }, m.T:matmul(m.T[1]):totable())
        assert.same({ 4, 5 }, matrices(4, 5, 3):matmul(matrices(3)).shape)
        assert.same({ 4, 5 }, matrices(3):matmul(matrices(4, 3, 5)).shape)
      end)

      it("broadcasts batches", function()
        check(matrices(3, 2, 4), matrices(3, 4, 5))
        check(matrices(3, 2, 4), matrices(4, 5))
        check(matrices(3, 1, 4), matrices(4, 5))
        check(matrices(2, 4), matrices(3, 4, 5))
        check(matrices(2, 3, 2, 4), matrices(2, 3, 4, 2))
        check(matrices(2, 1, 2, 4), matrices(3, 4, 2))
        check(matrices(2, 3, 2, 4), matrices(2, 1, 4, 2))
        check(matrices(40, 1, 2, 2), matrices(1, 2, 2, 2))
        check(matrices(2, 1, 2, 1, 2, 1, 2, 3), matrices(2, 1, 2, 1, 2, 3, 2))
      end)

      it("reads transposed, sliced and repeated matrices in place", function()
        local a, b, batch = matrices(6, 6), matrices(6, 6), matrices(4, 6, 6)
        for _, pair in ipairs {
          { a.T, b },
          { a, b.T },
          { a.T, b.T },
          { a[{ { 2, 4 }, { 2, 5 } }], b[{ { 1, 5, 2 }, { 3, 6 } }].T },
          { batch:transpose { 1, 3, 2 }, b },
          { batch:transpose { 2, 1, 3 }, b.T },
          { batch:slice(1, 3, 2), b:broadcast { 2, 6, 6 } },
        } do
          check(pair[1], pair[2])
          local counts = support.counts(function()
            pair[1]:matmul(pair[2])
          end)
          assert.same({ 1, 0 }, { counts.launches, counts.copies })
        end
      end)

      it("takes any other view", function()
        local a, b = matrices(6, 6), matrices(6, 6)
        check(a:flip(1), b:flip(2))
        check(a[{ { 1, 5, 2 }, { 1, 5, 2 } }], b:slice(1, 3))
        check(a[1]:broadcast { 4, 6 }, b)
        check(matrices(3, 2, 6):flip(1), b)
        check(matrices(1, 6):broadcast { 3, 1, 6 }, b)
      end)
    end)
  end

  it("promotes as NumPy does", function()
    for _, case in ipairs {
      { "int32", "float32", "float64" },
      { "int64", "int32", "int64" },
      { "float16", "float16", "float16" },
      { "bfloat16", "int8", "bfloat16" },
    } do
      local a, b = sample({ 3, 4 }, case[1]), sample({ 4, 2 }, case[2])
      assert.equal(case[3], a:matmul(b).dtype)
      check(a, b)
    end
  end)

  it("gives a Lua value for two vectors", function()
    local whole = gpu.array { 1, 2, 3 }
    assert.equal("14", tostring(whole:matmul(whole)))
    assert.equal("3.0", tostring(gpu.ones(3):matmul(gpu.ones(3))))
  end)

  it("wraps integers", function()
    local a = gpu.array({ { 100, 100 } }, "int8")
    assert.same({ { 32 } }, a:matmul(a.T):totable())
    assert.equal(32, a[1]:matmul(a[1]))
    local large = gpu.array { { (1 << 53) + 1, math.maxinteger } }
    assert.same({ { (1 << 53) - 1 } }, large:matmul(gpu.array { { 1 }, { 2 } }):totable())
  end)

  it("takes the or of ands for booleans", function()
    local a = gpu.array { { true, true }, { false, true } }
    local b = gpu.array { { true, true }, { true, false } }
    assert.same({ { true, true }, { true, false } }, a:matmul(b):totable())
    assert.is_true(a[1]:matmul(b[1]))
    assert.is_false(a[2]:matmul(b[2]))
  end)

  it("adds halves up in float32", function()
    local ones = gpu.ones({ 2, 4096 }, "float16")
    assert.same({ { 4096, 4096 }, { 4096, 4096 } }, ones:matmul(ones.T):totable())
    local a, b = gpu.array({ 300, -300, 1 }, "float16"), gpu.array({ 300, 300, 1 }, "float16")
    assert.equal(1, a:matmul(b))
  end)

  it("keeps every bit of float32", function()
    local a = gpu.full({ 128, 128 }, 1 + 2 ^ -20)
    assert.equal(a:tobytes(), a:matmul(gpu.eye(128)):tobytes())
  end)

  it("spreads NaN and infinity only where they belong", function()
    local a = gpu.array({ { math.huge, 1 }, { 1, 1 } }, "float32")
    local b = gpu.array({ { 0, 1 }, { 1, 1 } }, "float32")
    support.near({ { 0 / 0, math.huge }, { 1, 2 } }, a:matmul(b))
  end)

  it("handles empty axes", function()
    assert.same({ { 0, 0 }, { 0, 0 } }, gpu.ones({ 2, 0 }):matmul(gpu.ones { 0, 2 }):totable())
    assert.same({ 0, 4 }, gpu.ones({ 0, 3 }):matmul(gpu.ones { 3, 4 }).shape)
    assert.same({ 0, 2, 4 }, gpu.ones({ 0, 2, 3 }):matmul(gpu.ones { 3, 4 }).shape)
    assert.equal(0, gpu.ones(0):matmul(gpu.ones(0)))
  end)

  it("runs in a graph, on the arrays as they are then", function()
    local state = gpu.array({ { 1, 0 }, { 0, 1 } }, "float32")
    local step = gpu.array({ { 1, 1 }, { 1, 0 } }, "float32")
    local graph = gpu.capture(function()
      state:assign(state:matmul(step))
    end)
    graph:run(10)
    assert.same({ { 89, 55 }, { 55, 34 } }, state:totable())
  end)

  it("refuses what cannot be multiplied, and leaks nothing", function()
    local a = sample { 2, 3 }
    local before = support.live_bytes()
    local function refuses(left, right, ...)
      support.refuses(function()
        left:matmul(right)
      end, ...)
    end
    refuses(a, a, "{2, 3} and {2, 3}", "inner lengths, 3 and 2")
    refuses(a[1], a.T[1], "inner lengths, 3 and 2")
    refuses(a:broadcast { 4, 2, 3 }, a.T:broadcast { 5, 3, 2 }, "{4, 2, 3} and {5, 3, 2}")
    refuses(a, gpu.array(2), "at least one axis")
    refuses(a, 2, "bad argument #1 to 'matmul'")
    a:matmul(a.T)
    assert.equal(before, support.live_bytes())
  end)
end)
