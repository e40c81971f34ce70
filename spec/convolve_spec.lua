local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local function whole_numbers(shape)
  return gpu.randint(-3, 3, shape):astype("float32"):eval()
end

describe("correlate", function()
  -- Weights with two taps that are not zero give the sum of two shifted copies, exactly.
  for _, case in ipairs {
    { { 131, 300 }, { 7, 7 }, "constant" },
    { { 1, 13001 }, { 1, 530 }, "wrap" },
    { { 9100, 3 }, { 6, 1 }, "reflect" },
    { { 2100, 3 }, { 6, 2 }, "edge" },
    { { 9, 11 }, { 40, 45 }, "symmetric" },
  } do
    local shape, taps, edge = table.unpack(case)
    it(("tiles %d × %d with %d × %d taps"):format(shape[1], shape[2], taps[1], taps[2]), function()
      local a, weights = whole_numbers(shape), gpu.zeros(taps)
      weights[{ 1, 1 }], weights[{ -1, -1 }] = 1, 8
      local padded = a:pad(
        { { taps[1] // 2, (taps[1] - 1) // 2 }, { taps[2] // 2, (taps[2] - 1) // 2 } }, edge):eval()
      local expected = padded[{ { 1, shape[1] }, { 1, shape[2] } }] +
        8 * padded[{ { taps[1] }, { taps[2] } }]
      assert.is_true(expected:eq(a:correlate(weights, { edge = edge })):all())
    end)
  end

  it("spreads a NaN no further than the weights reach", function()
    local a = gpu.zeros(20)
    a[10] = 0 / 0
    local found = a:correlate({ 1, 1, 1, 1, 1 }, { mode = "same" })
    assert.equal("float32", found.dtype)
    assert.same({ 8, 9, 10, 11, 12 }, found:isnan():findall():totable())
  end)
end)

describe("convolve", function()
  it("is full by default, and compiles nothing for new sizes", function()
    local a = gpu.array({ 1, 2, 3 }, "float32")
    assert.same({ 0, 1, 2.5, 4, 1.5 }, a:convolve { 0, 1, 0.5 }:totable())
    local image, weights = gpu.ones { 5, 4, 9 }:eval(), gpu.ones { 2, 3, 5 }:eval()
    local grown = support.counts(function() image:convolve(weights):eval() end)
    assert.same({ 1, 0 }, { grown.launches, grown.compiles + grown.cache_hits })
  end)

  it("takes a complex value for what lies outside", function()
    local found = gpu.ones(1, "complex64"):convolve({ 1, 2 }, { value = gpu.complex(0, 1) })
    assert.same({ 1, 2, 2, 1 }, found:reinterpret "float32":totable())
  end)

  it("of an empty array is empty", function()
    assert.same({ 0, 5 }, gpu.zeros { 0, 4 }:convolve { 1, 1 }.shape)
  end)

  it("refuses what does not fit", function()
    local a = gpu.ones(3)
    refuses(function() a:convolve {} end, "empty")
    refuses(function() a:convolve { { 1 } } end, "more axes")
    refuses(function() a:convolve(gpu.ones(4), { mode = "valid" }) end, "longer than axis 1")
    refuses(function() a:convolve(a, { mode = "reflect" }) end, "'edge'")
    refuses(function() a:convolve(a, { edge = "mirror" }) end, '"symmetric" or "wrap"')
    refuses(function() a:convolve(a, { edge = "wrap", value = 1 }) end, 'only "constant"')
  end)
end)
