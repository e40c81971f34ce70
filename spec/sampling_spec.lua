local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

--- Asserts that counts are within five deviations of their share of the total.
local function in_proportion(shares, counts)
  local total = counts:sum()
  for position, share in ipairs(shares) do
    assert.near(share * total, counts[position], 5 * math.sqrt(total * share * (1 - share)))
  end
end

before_each(function() gpu.seed(5) end)

describe("permutation", function()
  it("shuffles positions, or the rows of an array", function()
    local order = gpu.permutation(1000)
    assert.same(gpu.range(1, 1000):totable(), order:sort():totable())
    assert.is_true(order:eq(gpu.range(1, 1000)):sum() < 10)
    gpu.seed(5)
    assert.same(order:totable(), gpu.range(1, 1000):unsqueeze(2):permutation():flatten():totable())
  end)
end)

describe("choice", function()
  it("draws evenly, or in proportion to weights, and never where they are zero", function()
    in_proportion({ 0.25, 0.25, 0.25, 0.25 }, gpu.choice(4, 20000):bincount())
    local drawn = gpu.choice(4, 20000, { weights = { { 0, 1, 3, 0 }, { 1e-300, 0, 0, 1e-300 } } })
    in_proportion({ 0, 0.25, 0.75, 0 }, drawn[1]:bincount { minlength = 4 })
    in_proportion({ 0.5, 0, 0, 0.5 }, drawn[2]:bincount { minlength = 4 })
  end)

  it("without replacement repeats nothing, and picks first in proportion", function()
    assert.equal(30, #gpu.choice(30, 30, { replace = false }):unique())
    local weights = gpu.array { 1.0, 0, 3, 4 }:broadcast { 5000, 4 }
    local drawn = gpu.choice(4, 3, { weights = weights, replace = false })
    assert.is_true(drawn:sum(2):eq(1 + 3 + 4):all())
    in_proportion({ 0.125, 0, 0.375, 0.5 }, drawn[{ {}, 1 }]:bincount())
  end)

  it("draws afresh in each run of a graph", function()
    local weights, drawn, seen = gpu.ones(3, "float64"), gpu.zeros(1, "int64"), {}
    local graph = gpu.capture(function() drawn:assign(gpu.choice(3, 1, { weights = weights })) end)
    for _ = 1, 50 do
      graph:run()
      seen[drawn[1]] = true
    end
    assert.same({ true, true, true }, seen)
  end)

  it("refuses what cannot be drawn", function()
    refuses(function() gpu.choice(2, 3, { replace = false }) end, "3 cannot be chosen from 2")
    refuses(function() gpu.choice(3, 1, { weights = { 1.0, 2 } }) end, "3 weights expected")
    for _, weights in ipairs { { 0.0, 0 }, { 1.0, -1 }, { 1, 0 / 0 }, { 1, 1 / 0 } } do
      refuses(function() gpu.choice(2, 1, { weights = weights }) end, "weights must be finite")
    end
  end)
end)

describe("multinomial", function()
  it("shares out its trials", function()
    local counts = gpu.multinomial(20000, { { 0.2, 0.8, 0 }, { 1, 1, 2 } })
    assert.same({ 20000, 20000 }, counts:sum(2):totable())
    in_proportion({ 0.2, 0.8, 0 }, counts[1])
    in_proportion({ 0.25, 0.25, 0.5 }, counts[2])
    refuses(function() gpu.multinomial(gpu.ones(2), 1) end, "gpu.choice")
  end)
end)

describe("a generator", function()
  it("has a sequence of its own, which other draws and errors leave alone", function()
    local first, second = gpu.rand(5):totable(), gpu.rand(5):totable()
    gpu.seed(5)
    local own, other = gpu.generator(5), gpu.generator(6)
    local pending = own:rand(5)
    assert.are_not.same(first, other:rand(5):totable())
    refuses(function() own:rand "five" end, "#1 to 'rand'")
    refuses(function() own:choice(-1, 1) end, "#1 to 'choice'")
    assert.same(first, gpu.rand(5):totable())
    assert.same({ first, second }, { pending:totable(), own:rand(5):totable() })
    own:seed(5)
    assert.same({ first, second }, { own:rand(5):totable(), gpu.rand(5):totable() })
  end)

  it("is refused in a capture, and without a colon", function()
    local own = gpu.generator(1)
    refuses(function() gpu.capture(function() own:rand(1) end) end, "shared generator")
    refuses(function() own.rand(1) end, "colon")
  end)
end)
