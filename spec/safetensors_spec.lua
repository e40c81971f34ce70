local files = require "spec.support.files"
local gpu = require "gpulua"
local support = require "spec.support"

local function file_of(header, data)
  return string.pack("<s8", header) .. (data or "")
end

local function entry(dtype, shape, offsets)
  return ('{"w":{"dtype":"%s","shape":[%s],"data_offsets":[%s]}}'):format(dtype, shape, offsets)
end

describe("a safetensors file", function()
  it("is written as the format says: widest first, aligned, and a view in row order", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.safetensors"
    local turned = gpu.array({ { 1, 2 }, { 3, 4 } }, "uint8").T
    gpu.save(path, { a = turned, ['b"'] = gpu.array({ 1 }, "bfloat16"), format = "pt" })
    local header, rest = string.unpack("<s8", support.read(path))
    local expected = '{"__metadata__":{"format":"pt"},'
      .. '"b\\"":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]},'
      .. '"a":{"dtype":"U8","shape":[2,2],"data_offsets":[2,6]}}'
    assert.same({ expected, 0 }, { header:match "^(.-) *$", #header % 8 })
    assert.equal("\x80\x3f\1\3\2\4", support.read(path):sub(rest))
  end)

  it("keeps every dtype that it has, its metadata, and a lone array", function()
    local folder <close> = support.folder()
    local path, bytes = folder.path .. "/a.safetensors", ("\1\0\0\1"):rep(4)
    local values = { note = "é\n", none = gpu.zeros { 0, 3 }, one = gpu.zeros {} }
    local dtypes = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
      .. "float16 bfloat16 float32 float64 complex64"
    for dtype in dtypes:gmatch "%S+" do
      values[dtype] = gpu.frombytes(bytes, dtype)
    end
    gpu.save(path, values)
    local loaded, metadata = gpu.load(path)
    for dtype in dtypes:gmatch "%S+" do
      assert.same({ dtype, bytes }, { loaded[dtype].dtype, loaded[dtype]:tobytes() })
    end
    assert.same({ { 0, 3 }, {} }, { loaded.none.shape, loaded.one.shape })
    assert.same({ note = "é\n" }, metadata)
    gpu.save(path, values.int64)
    assert.equal(bytes, gpu.load(path):tobytes())
    support.refuses(function()
      gpu.save(path, { z = gpu.zeros(1, "complex128") })
    end, "for 'z', safetensors has no complex128")
  end)

  it("loads from an odd offset, under any name", function()
    local folder <close> = support.folder()
    local contents = file_of(entry("F32", "2", "0,8") .. " ", string.pack("<ff", 1.5, -2))
    assert.equal(1, #contents % 2)
    assert.same({ 1.5, -2 }, gpu.load(support.write(folder.path .. "/a", contents)).w:totable())
  end)

  it("is refused by its tensor's name, before anything is allocated", function()
    local twice = entry("U8", "2", "0,2"):gsub("}$",
      ',"v":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}}')
    files.contents_refused_early("load", {
      [file_of(entry("U8", "900000000", "0,900000000"), "ab")] = "for 'w', the file is cut short",
      [file_of(entry("F32", "2", "0,4"), "abcd")] = "for 'w', the file is damaged (its offsets",
      [file_of(entry("U8", "1", "1,0"), "a")] = "its offsets do not fit",
      [file_of(entry("U8", "-1", "0,0"))] = "whole numbers",
      [file_of(entry("U8", "1.5", "0,0"))] = "whole numbers",
      [file_of(entry("U8", "4294967296,4294967296", "0,0"))] = "too large",
      [file_of(entry("U8", "1,1,1,1,1,1,1,1,1", "0,1"), "a")] = "more than 8 axes",
      [file_of(entry("F8_E4M3", "1", "0,1"), "a")] = "the dtype F8_E4M3 is not supported",
      [file_of(twice, "ab")] = "'v' overlaps 'w'",
      [file_of '{"w":1}'] = "it has no dtype",
      [file_of('{"w":' .. ("["):rep(100000))] = "not a JSON object",
      ["\255\255\0\0\0\0\0\0{}"] = "cut short",
    })
  end)
end)
