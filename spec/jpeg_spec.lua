local files = require "spec.support.files"
local gpu = require "gpulua"
local support = require "spec.support"

local function gradient(channels)
  local bytes = {}
  for i = 0, 24 * 40 * channels - 1 do
    bytes[i + 1] = string.char(i // channels % 40 * 4 + i % channels * 30)
  end
  return gpu.frombytes(table.concat(bytes), "uint8", { 24, 40, channels })
end

local function worst_difference(a, b)
  local worst, left, right = 0, a:tobytes(), b:tobytes()
  assert.equal(#left, #right)
  for i = 1, #left do
    worst = math.max(worst, math.abs(left:byte(i) - right:byte(i)))
  end
  return worst
end

describe("a JPEG", function()
  it("keeps a grey or coloured picture, as closely as its quality says", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.JPEG"
    for _, channels in ipairs { 1, 3 } do
      local image = gradient(channels)
      gpu.imsave(path, image)
      assert.equal("\xff\xd8\xff", support.read(path):sub(1, 3))
      assert.same(image.shape, gpu.imload(path).shape)
      assert.is_true(worst_difference(image, gpu.imload(path)) <= 4)
      gpu.imsave(path, image, { quality = 3 })
      assert.is_true(worst_difference(image, gpu.imload(path)) > 4)
    end
  end)

  it("takes a range and a colour map", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.jpg"
    gpu.imsave(path, gpu.array { { 7 } }, { colormap = "viridis", range = { 5, 7 } })
    assert.is_true(worst_difference(gpu.array({ 253, 231, 37 }, "uint8"), gpu.imload(path)) <= 3)
  end)

  it("is refused when it is cut short or claims too much, before anything is allocated", function()
    local folder <close> = support.folder()
    gpu.imsave(folder.path .. "/a.jpg", gradient(3))
    local whole = support.read(folder.path .. "/a.jpg")
    local size = whole:find("\xff\xc0", 1, true) + 5
    files.contents_refused_early("imload", {
      [whole:sub(1, 30)] = "cut short",
      [whole:sub(1, -40)] = "cut short",
      [whole:sub(1, size - 1) .. "\xf0\0\xf0\0" .. whole:sub(size + 4)] = "damaged",
    })
  end)

  it("refuses what it cannot hold, and changes nothing", function()
    local folder <close> = support.folder()
    local path = support.write(folder.path .. "/old.jpg", "precious")
    for reason, case in pairs {
      ["no alpha channel"] = { gradient(2) },
      ["from 1 to 65500"] = { gpu.empty(1):broadcast { 1, 65501 } },
      ["from 1 to 100"] = { gradient(1), { quality = 0 } },
    } do
      support.refuses(function()
        gpu.imsave(path, case[1], case[2])
      end, reason)
    end
    assert.same({ "precious", "old.jpg" }, { support.read(path), files.listing(folder) })
  end)
end)
