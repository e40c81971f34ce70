local gpu = require "gpulua"
local support = require "spec.support"

local fft = gpu.fft

local function near(expected, actual)
  assert.same(expected.shape, actual.shape)
  assert.is_true(gpu.abs(expected - actual):max() < 1e-4)
end

describe("gpu.fft", function()
  it("ignores what no real signal's spectrum has, and leaves its input alone", function()
    local spectrum = gpu.complex(gpu.zeros(5), gpu.array({ 0, 1, 2, 3, 4 }, "float32")):eval()
    local before = spectrum:tobytes()
    local expected = { 0, -1.20711, 0.5, -0.20711, 0, 0.20711, -0.5, 1.20711 }
    support.near(expected, fft.irfft(spectrum, { n = 8 }), 1e-5)
    assert.equal(before, spectrum:tobytes())
  end)

  it("transforms several axes as it does one after another", function()
    local z = gpu.complex(gpu.rand { 2, 4, 6, 3, 5 }, gpu.rand { 2, 4, 6, 3, 5 }):eval()
    local each = z
    for axis = 1, 4 do
      each = fft.ifft(each, { axis = axis })
    end
    near(fft.ifft(each), fft.ifftn(z))
    near(fft.irfft(each), fft.irfftn(z))
    near(z:real(), fft.irfftn(fft.rfftn(z:real()), { s = z.shape }))
  end)

  it("takes lengths with large prime factors, and views at odd offsets", function()
    for _, n in ipairs { 1, 2, 31 * 29, 2 * 37, 1009 } do
      local wave = gpu.cos(gpu.range(-1, n - 1) * (2 * math.pi * (n // 3) / n)):astype "float32"
      local expected = gpu.range(0, n // 2):eq(n // 3):astype "float32" * (n < 3 and 1 or 0.5)
      near(expected, fft.rfft(wave:eval():slice(2, n + 1), { norm = "forward" }))
    end
  end)

  it("spreads a NaN through its own row only, and takes an empty batch", function()
    local rows = gpu.ones { 3, 4 }
    rows[{ 2, 1 }] = 0 / 0
    assert.same({ 0, 4, 0 }, gpu.isnan(fft.fft(rows)):sum(2):totable())
    assert.same({ 0, 3 }, fft.rfft(gpu.zeros { 0, 4 }).shape)
  end)

  it("gives frequencies, and shifts them", function()
    assert.same({ 0, 1, 2, -2, -1 }, fft.fftfreq(5, { d = 0.2 }):totable())
    assert.same({ 0, 0.25, 0.5 }, fft.rfftfreq(4):totable())
    local shifted = fft.fftshift(fft.fftfreq(5, { d = 0.2 }))
    assert.same({ -2, -1, 0, 1, 2 }, shifted:totable())
    assert.same({ 0, 1, 2, -2, -1 }, fft.ifftshift(shifted):totable())
  end)

  it("queues one launch with no wait, and holds no memory afterwards", function()
    local z = gpu.ones({ 6, 1009 }, "complex64"):eval()
    fft.fft2(z)
    local before = support.live_bytes()
    local counts = support.counts(function()
      fft.fft2(z)
      fft.fft(z, { axis = 1 })
    end)
    assert.same({ 2, 0, 0 }, { counts.launches, counts.copies, counts.syncs })
    assert.equal(before, support.live_bytes())
  end)

  it("keeps a graph's plan when the cache has let it go", function()
    local x, out = gpu.rand(74):eval(), gpu.zeros(74)
    local graph = gpu.capture(function()
      out:assign(fft.irfft(fft.rfft(x)))
    end)
    for n = 1, 34 do
      fft.rfft(gpu.empty { n, 2 })
    end
    gpu.trim()
    x:assign(x + 1)
    gpu.stream():run(graph.run, graph)
    near(x, out)
  end)

  it("refuses what is wrong, and says why", function()
    local function refuses(message, fn, x, options)
      support.refuses(function()
        fn(x, options)
      end, message)
    end
    local x = gpu.ones { 2, 3 }
    refuses("bad argument #1 to 'fft' (array expected", fft.fft, { 1, 2 })
    refuses("real array expected", fft.rfft, x:astype "complex64")
    refuses("has 1 axes, and the transform needs 2", fft.fft2, x[1])
    refuses("too short", fft.fft, gpu.ones(0))
    refuses("too short", fft.irfft, gpu.ones(1))
    refuses("axis 3 is out of range", fft.fft, x, { axis = 3 })
    refuses("listed twice", fft.fftn, x, { axes = { 1, -2 } })
    refuses("integer of 1 or more", fft.fft, x, { n = 0 })
    refuses("a length for each", fft.fft2, x, { s = { 2 } })
    refuses("unknown option 'axes'", fft.fft, x, { axes = { 1 } })
    refuses('"ortho"', fft.fft, x, { norm = "unit" })
    refuses("out of memory", fft.fft, x, { n = 1 << 44 })
  end)
end)
