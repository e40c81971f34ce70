local files = require "spec.support.files"
local gpu = require "gpulua"
local support = require "spec.support"

local function numpy(verb, folder)
  return files.python("spec/numpy/files.py", verb, folder.path)
end

local function contents(value)
  if gpu.isarray(value) then
    assert.is_true(value.contiguous)
    return { dtype = value.dtype, shape = value.shape, bytes = value:tobytes() }
  end
  local members = {}
  for name, array in pairs(value) do
    members[name] = contents(array)
  end
  return members
end

local function npy(dictionary, data)
  return "\x93NUMPY\1\0" .. string.pack("<s2", dictionary) .. (data or "")
end

local function header(shape, descr, fortran)
  local form = "{'descr': '%s', 'fortran_order': %s, 'shape': %s}"
  return form:format(descr or "|u1", fortran or "False", shape)
end

describe("NumPy's files", function()
  it("load in every form, and NumPy reads them back", function()
    local folder <close> = support.folder()
    numpy("write", folder)
    local count = 0
    for name, expected in pairs(dofile(folder.path .. "/expected.lua")) do
      local loaded = gpu.load(folder.path .. "/" .. name)
      assert.same(expected, contents(loaded), name)
      gpu.save(folder.path .. "/" .. name:gsub("%.np.$", ".ours%0"), loaded)
      count = count + 1
    end
    assert.equal(42, count)
    assert.equal("42\n", numpy("compare", folder))
  end)

  it("give strings as Lua's, and fail only for the member that cannot load", function()
    local folder <close> = support.folder()
    numpy("mix", folder)
    local mixed = gpu.load(folder.path .. "/mixed.npz")
    assert.same({ 1, 1 }, mixed.w:totable())
    mixed.w = nil
    assert.same({ title = "café", raw = "\255", labels = { { "a", "bc" }, { "数", "" } } }, mixed)
    support.refuses(function()
      return mixed.meta
    end, "in 'meta.npy', it has an object dtype")
    assert.is_nil(mixed.absent)
    assert.equal("text", gpu.load(folder.path .. "/word.npy"))
    gpu.save(folder.path .. "/a.npz", { title = "café", none = "" })
    assert.same({ title = "café", none = "" }, gpu.load(folder.path .. "/a.npz"))
  end)

  it("may be spelled as other writers spell them", function()
    local folder <close> = support.folder()
    local text = '{"shape":( 2L,1, ),\n"fortran_order":False,"descr":"=i2"} \n'
    local path = support.write(folder.path .. "/a", npy(text, "\1\0\2\0 and more"))
    assert.same({ { 1 }, { 2 } }, gpu.load(path):totable())
  end)

  it("hold only 0 and 1 as bools, in both directions", function()
    local folder <close> = support.folder()
    local path = support.write(folder.path .. "/a.npy", npy(header("(3,)", "|b1"), "\0\2\255"))
    assert.equal("\0\1\1", gpu.load(path):reinterpret("uint8"):tobytes())
    gpu.save(path, gpu.frombytes("\7\0", "uint8"):reinterpret "bool")
    assert.equal("\n\1\0", support.read(path):sub(-3))
  end)

  it("take views and pending expressions", function()
    local folder <close> = support.folder()
    local path, a = folder.path .. "/a.npz", gpu.array { { 1, 2 }, { 3, 4 } }
    gpu.save(path, { turned = a.T, doubled = a * 2 })
    local loaded = gpu.load(path)
    assert.same({ { 1, 3 }, { 2, 4 } }, loaded.turned:totable())
    assert.same({ { 2, 4 }, { 6, 8 } }, loaded.doubled:totable())
  end)

  it("stream in blocks when they are large #heavy", function()
    local folder <close> = support.folder()
    -- Each row is longer than a block.
    local path, length = folder.path .. "/a", 2200000
    local flipped = gpu.range(1, 2 * length):reshape({ 2, length }):flip(2)
    gpu.save(path, { flipped = flipped })
    assert.is_true(gpu.load(path).flipped:eq(flipped):all())
    gpu.save(path, flipped)
    local elements = support.read(path):sub(129)
    assert.is_true(elements == flipped:tobytes())
    support.write(path, npy(header(("(%d, 2)"):format(length), "<i8", "True"), elements))
    assert.is_true(gpu.load(path):eq(flipped.T):all())
  end)

  it("never hold a whole view in memory #heavy", function()
    local folder <close> = support.folder()
    local result = support.script(([[
      local function peak()
        return 1024 * tonumber(io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)")
      end
      local path, row = %q, gpu.range(1, 1024)
      gpu.save(path, row:broadcast { 2048, 1024 })
      local host, device = peak(), gpu.stats().peak_bytes
      gpu.save(path .. "2", row:broadcast { 16384, 1024 })
      print(peak() - host < 64 << 20, gpu.stats().peak_bytes - device < 64 << 20)
      print(io.open(path .. "2"):seek "end" >> 20)
    ]]):format(folder.path .. "/a"))
    assert.equal("true\ttrue\n128\n", result.out, result.err)
  end)
end)

describe("gpu.load refuses", function()
  it("foreign dtypes by name, and archives that lie, before it allocates", function()
    local folder <close> = support.folder()
    numpy("damage", folder)
    files.refused_early("load", folder, {
      ["object.npy"] = "an object dtype",
      ["record.npy"] = "a record dtype",
      ["datetime.npy"] = "a datetime dtype",
      ["long_header.npy"] = "the limit is 10000",
      ["boastful_header.npz"] = "needs 90000000 bytes",
      ["boastful_deflated.npz"] = "in 'a.npy', the file is",
      ["boastful_stored.npz"] = "damaged",
      ["boastful_sizes.npz"] = "the file is",
      ["modest.npz"] = "damaged",
      ["overlapping.npz"] = "the file is",
      ["checksum_deflated.npz"] = "CRC",
      ["encrypted.npz"] = "it is encrypted",
      ["bzip2.npz"] = "neither stored nor deflated",
      ["text.npz"] = "not in NumPy's format",
      ["cut.npz"] = "cut short",
    })
    local before = support.live_bytes()
    support.refuses(function()
      gpu.load(folder.path .. "/checksum_stored.npz")
    end, "CRC")
    assert.equal(before, support.live_bytes())
  end)

  it("bad headers", function()
    files.contents_refused_early("load", {
      [npy(header "(1000000000,)")] = "needs 1000000000 bytes, and it holds 0",
      [npy(header "(4294967296, 4294967296)")] = "too large",
      [npy(header "(99999999999999999999999,)")] = "too large",
      [npy(header "(-1,)")] = "a length of 0 or more",
      [npy(header "(1 1)")] = "the end of the shape",
      [npy(header "((((1))))")] = "a length",
      [npy(header "(1,1,1,1,1,1,1,1,1)")] = "more than 8 axes",
      [npy(header("()", "<f16"))] = "an unsupported dtype ('<f16')",
      [npy(header("()", "<f4", "0"))] = "True or False",
      [npy(header "()" .. "x")] = "past its end",
      [npy "{'descr': '<f4', 'shape': ()}"] = "lacks 'fortran_order'",
      [npy "{'colour': 1}"] = "unknown key 'colour'",
      [npy "{'descr"] = "lacks a key",
      ["\x93NUMPY\4\0\0\0\0\0"] = "version 4.0",
      ["1, 2, 3\n"] = "not in NumPy's format",
    })
  end)

  it("a file that is cut short anywhere", function()
    local folder <close> = support.folder()
    local path, reasons = folder.path .. "/a", {}
    for _, value in ipairs { gpu.array { 1, 2 }, { a = gpu.array { 1, 2 } } } do
      gpu.save(path, value)
      local whole = support.read(path)
      for length = 2, #whole - 1 do
        reasons[whole:sub(1, length)] = "cut short"
      end
    end
    files.contents_refused_early("load", reasons)
  end)

  it("what is not a file, and leaves nothing open", function()
    local folder <close> = support.folder()
    support.run { "mkfifo", folder.path .. "/pipe" }
    files.refused_early("load", folder, {
      absent = "No such file",
      pipe = "not a regular file",
      ["."] = "not a regular file",
    })
    local source = [[
      collectgarbage "stop"
      for _ = 1, 200 do assert(select(2, pcall(gpu.load, %q)):find "NumPy's format") end]]
    local result = support.run {
      "sh",
      "-c",
      'ulimit -n 128; exec "$0" -',
      support.command,
      input = source:format(support.write(folder.path .. "/a", "text")),
    }
    assert.equal(0, result.code, result.err)
  end)
end)

describe("public files from other writers", function()
  local FOLDER = "../shared/npy/"
  if support.run({ "test", "-d", FOLDER }).code ~= 0 then
    pending("they are kept outside the project, and " .. FOLDER .. " is absent")
    return
  end

  it("hold the values that NumPy finds", function()
    local counting = { dtype = "float64", shape = { 2, 3, 4 }, bytes = "" }
    for value = 0, 23 do
      counting.bytes = counting.bytes .. string.pack("<d", value)
    end
    for form in ("little_endian_standard little_endian_fortran big_endian_standard"):gmatch "%S+" do
      local path = FOLDER .. "ndarray-npy__example_f64_" .. form .. ".npy"
      assert.same(counting, contents(gpu.load(path)))
    end
    support.near({ 0 / 0, -math.huge, 0, math.huge }, gpu.load(FOLDER .. "npyio__nans_inf.npy"))
    local scalar = contents(gpu.load(FOLDER .. "libnpy__int32_scalar.npy"))
    assert.same({ dtype = "int32", shape = {}, bytes = "\42\0\0\0" }, scalar)
    assert.same({ 0 }, gpu.load(FOLDER .. "numsharp__empty.npy").shape)
    assert.same({ true, false, true }, gpu.load(FOLDER .. "numsharp__bool.npy"):totable())
    local archive = gpu.load(FOLDER .. "npyz__compressed.npz")
    assert.same({ 1, 2, 3, 4 }, archive.ints:totable())
    assert.same({ { 1 }, { 2 } }, archive.floats:totable())
  end)

  it("are refused by the name of their dtype", function()
    files.refused_early("load", { path = FOLDER }, {
      ["numpy__py3-objarr.npy"] = "an object dtype",
      ["numsharp__version3_unicode.npy"] = "a record dtype",
      ["npyz__structured.npy"] = "a record dtype",
    })
  end)
end)
