local files = require "spec.support.files"
local gpu = require "gpulua"
local support = require "spec.support"

local function samples(image)
  return { image:tobytes():byte(1, -1) }
end

local function round_trip(image, options)
  local folder <close> = support.folder()
  gpu.imsave(folder.path .. "/é.png", image, options)
  return gpu.imload(folder.path .. "/é.png")
end

local function levels(row, dtype, options)
  return samples(round_trip(gpu.array({ row }, dtype), options))
end

describe("gpu.imsave", function()
  it("writes uint8 as it is, with 1 to 4 channels", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.png"
    for channels, color_type in ipairs { 0, 4, 2, 6 } do
      local bytes = ("a picture\0\255!"):rep(2):sub(1, 6 * channels)
      local image = gpu.frombytes(bytes, "uint8", { 2, 3, channels })
      gpu.imsave(path, image)
      local expected = ("%d %s\n"):format(color_type, table.concat(samples(image), " "))
      assert.equal(expected, files.python("spec/support/png.py", "read", path))
      local loaded = gpu.imload(path)
      assert.same({ "uint8", image.shape, bytes }, { loaded.dtype, loaded.shape, loaded:tobytes() })
    end
  end)

  it("clips floats to 0..1, and makes NaN black", function()
    for _, dtype in ipairs { "float16", "bfloat16", "float32", "float64" } do
      local found = levels({ -1, 0, 0.25, 0.5, 1, 1 / 0, 0 / 0 }, dtype)
      assert.same({ 0, 0, 64, 128, 255, 255, 0 }, found)
    end
    assert.same({ 255, 0 }, levels { true, false })
  end)

  it("scales by a range, either way round", function()
    assert.same({ 0, 51, 255 }, levels({ -20, -6, 10 }, "int32", { range = { -10, 10 } }))
    assert.same({ 255, 204, 0 }, levels({ 0, 2, 10 }, "uint8", { range = { 10, 0 } }))
  end)

  it("applies colour maps", function()
    for name, ends in pairs {
      viridis = { 68, 1, 84, 253, 231, 37 },
      magma = { 0, 0, 4, 252, 253, 191 },
      inferno = { 0, 0, 4, 252, 255, 164 },
      plasma = { 13, 8, 135, 240, 249, 33 },
      gray = { 0, 0, 0, 255, 255, 255 },
    } do
      assert.same(ends, levels({ 5, 7 }, "float32", { colormap = name, range = { 5, 7 } }))
    end
  end)

  it("takes a view that is larger than a block #heavy", function()
    local tall = gpu.range(0, 2199):reshape { 2200, 1, 1 }
    local loaded = round_trip(tall:broadcast { 2200, 1000, 1 }, { range = { 2000, 2255 } })
    assert.same({ 2200, 1000, 1 }, loaded.shape)
    assert.is_true(loaded:eq((tall - 2000):maximum(0)):all())
  end)

  it("refuses what is not a picture, and changes nothing", function()
    local folder <close> = support.folder()
    local path, grey = support.write(folder.path .. "/old", "precious"), gpu.empty { 2, 2 }
    for _, case in ipairs {
      { "1 to 4 channels", gpu.empty(4) },
      { "1 to 4 channels", gpu.empty { 3, 8, 8 } },
      { "from 1 to 1000000", gpu.empty { 0, 8 } },
      { "from 1 to 1000000", gpu.empty(1):broadcast { 1, 1000001 } },
      { "give {range", gpu.empty({ 2, 2 }, "int32") },
      { "needs one channel", gpu.empty { 2, 2, 3 }, { colormap = "magma" } },
      { "unknown colormap 'jet'; use viridis", grey, { colormap = "jet" } },
      { "must be a name", grey, { colormap = 1 } },
      { "unknown option 'cmap'", grey, { cmap = "magma" } },
      { "range must be", grey, { range = { 1, 1 } } },
      { "range must be", grey, { range = { 0, 1 / 0 } } },
      { "range must be", grey, { range = 1 } },
    } do
      support.refuses(function()
        gpu.imsave(path, case[2], case[3])
      end, case[1])
    end
    assert.same({ "precious", "old" }, { support.read(path), files.listing(folder) })
  end)
end)

describe("a picture's file", function()
  it("is never saved under the name of another format", function()
    local folder <close> = support.folder()
    local image = gpu.zeros { 2, 2 }
    support.refuses(function()
      gpu.imsave(folder.path .. "/a.GIF", image)
    end, "only PNG and JPEG")
    support.refuses(function()
      gpu.save(folder.path .. "/a.png", image)
    end, "use gpu.imsave")
    gpu.imsave(folder.path .. "/a.jpg.png", image)
    assert.equal("a.jpg.png", files.listing(folder))
  end)

  it("is referred to imload by load", function()
    local folder <close> = support.folder()
    gpu.imsave(folder.path .. "/a", gpu.zeros { 2, 2 })
    support.refuses(function()
      gpu.load(folder.path .. "/a")
    end, "use gpu.imload")
  end)
end)

describe("gpu.imload", function()
  it("gives the channels of every kind of PNG", function()
    local folder <close> = support.folder()
    files.python("spec/support/png.py", "write", folder.path)
    for name, expected in pairs {
      one_bit = { { { 255 }, { 0 }, { 255 } } },
      sixteen_bits = { { { 0xffff }, { 0x8080 } } },
      palette = { { { 4, 5, 6 }, { 1, 2, 3 } } },
      transparent = { { { 4, 5, 6, 255 }, { 1, 2, 3, 7 } } },
      interlaced_3x1 = { { { 0 } }, { { 1 } }, { { 2 } } },
      interlaced_11x13 = gpu.range(0, 142):reshape({ 11, 13, 1 }):totable(),
    } do
      assert.same(expected, gpu.imload(folder.path .. "/" .. name):totable(), name)
    end
  end)

  it("keeps 16 bits there and back, or scales them to 8 if asked", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.png"
    for _, shape in ipairs { { 3, 4, 1 }, { 2, 2, 3 } } do
      local bytes = string.pack("<I2I2I2I2", 0, 100, 1000, 1100):rep(3)
      gpu.imsave(path, gpu.frombytes(bytes, "uint16", shape))
      local loaded = gpu.imload(path)
      assert.same({ "uint16", shape, bytes }, { loaded.dtype, loaded.shape, loaded:tobytes() })
      assert.equal(("\0\0\4\4"):rep(3), gpu.imload(path, { bits = 8 }):tobytes())
    end
  end)

  it("gives a palette's indices if asked", function()
    local folder <close> = support.folder()
    files.python("spec/support/png.py", "write", folder.path)
    local cases = { palette = { 1, 0 }, transparent = { 1, 0 }, one_bit = { 1, 0, 1 } }
    for name, expected in pairs(cases) do
      assert.same(expected, samples(gpu.imload(folder.path .. "/" .. name, { indices = true })))
    end
    gpu.imsave(folder.path .. "/rgb", gpu.zeros { 1, 1, 3 })
    support.refuses(function()
      gpu.imload(folder.path .. "/rgb", { indices = true })
    end, "no palette")
  end)

  it("refuses false sizes before it allocates, and never prints", function()
    local folder <close> = support.folder()
    files.python("spec/support/png.py", "write", folder.path)
    files.refused_early("imload", folder, {
      boastful = "Not enough image data",
      too_wide = "the limit for each is 1000000",
    })
    local source = "print(gpu.imload(%q):item(), (pcall(gpu.imload, %q)))"
    local result = support.script(
      source:format(folder.path .. "/bad_profile", folder.path .. "/boastful"),
      { GPULUA_DEVICE = gpu.device().id }
    )
    assert.same({ code = 0, out = "9\tfalse\n", err = "" }, result)
  end)

  it("refuses a file that is cut short or changed anywhere", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.png"
    gpu.imsave(path, gpu.frombytes("abcdef", "uint8", { 2, 3 }))
    local whole, reasons = support.read(path), {}
    for place = 1, #whole do
      local before, changed = whole:sub(1, place - 1), string.char(whole:byte(place) ~ 1)
      reasons[before] = place > 4 and "cut short" or "not a PNG"
      reasons[before .. changed .. whole:sub(place + 1)] = place > 4 and "copy or" or "not a PNG"
    end
    files.contents_refused_early("imload", reasons)
  end)
end)
