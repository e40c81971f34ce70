local cases = require "spec.support.cases"
local gpu = require "gpulua"
local support = require "spec.support"

describe("the embedding API", function()
  cases(it, "embedding_calls")
end)

describe("the public names", function()
  local PUBLIC = "gpulua_describe gpulua_expose gpulua_flush gpulua_pushcopy gpulua_pushdlpack "
    .. "gpulua_read gpulua_readinto gpulua_revoke gpulua_setoption gpulua_setstream "
    .. "gpulua_setworld "
    .. "gpulua_sync gpulua_todlpack gpulua_wrap luaopen_gpulua"

  for _, file in ipairs { "libgpulua.so", "gpulua.so", "libgpulua.a" } do
    it("are all that " .. file .. " exports", function()
      local scope = file:find "%.so$" and "--dynamic" or "--extern-only"
      local listing = support.run { "nm", scope, "--defined-only", support.build .. "/" .. file }
      local names = {}
      for name in listing.out:gmatch "%x+ %a (%S+)" do
        names[#names + 1] = name
      end
      table.sort(names)
      assert.equal(PUBLIC, table.concat(names, " "))
    end)
  end
end)

describe("the example hosts #heavy", function()
  local hosts = support.build .. "/examples/embedding/"

  it("pass arrays to a script and back", function()
    assert.same({ code = 0, out = "0 0 9 16\n", err = "" }, support.run { hosts .. "minimal" })
  end)

  local function diffused_total(frames)
    local heat, total = setmetatable({}, { __index = function() return 0 end }), 0
    for _ = 1, frames do
      heat[0] = 100
      local before = table.move(heat, -frames - 1, frames + 1, -frames - 1, {})
      total = 0
      for i = -frames, frames do
        heat[i] = (before[i - 1] + 2 * before[i] + before[i + 1]) / 4
        total = total + heat[i]
      end
    end
    return total
  end

  it("share a buffer with a script, and compile nothing on reloading it", function()
    local cache <close> = support.folder()
    local words = { hosts .. "simulation", "examples/embedding/diffuse.lua", "25" }
    words.env = { GPULUA_CACHE_DIR = cache.path }
    local result = support.run(words)
    assert.same({ 0, "" }, { result.code, result.err })
    assert.matches("^frame 1: [^\n]* [1-9] compiles\n", result.out)
    assert.matches("frame 11: [^\n]* 0 compiles\nframe 21: [^\n]* 0 compiles\n", result.out)
    local device, total = result.out:match "total heat on (%S+): (%S+)"
    -- Built without a CUDA toolkit, the host has no GPU memory of its own to share.
    local has_cuda = support.read(words[1]):find("cudaMalloc", 1, true)
    assert.equal(has_cuda and gpu.device().id or "cpu", device)
    assert.near(diffused_total(25), tonumber(total), 0.1)
  end)

  it("outlive a script's errors, and take up its changes", function()
    local folder <close> = support.folder()
    local script = support.write(folder.path .. "/step.lua", [=[
      local gpu, path = require "gpulua", debug.getinfo(1).source:sub(2)
      local past = gpu.kernel "__global__ void past(gpu::span<float> a) { a[a.size()] = 1; }"
      local edits = { [5] = "oops(", [15] = "return function(heat) heat[1] = heat[1] + 1000 end" }
      return function(heat, frame)
        if frame == 2 then error { "not a string" } end
        if frame == 3 then past:forall(1, heat) end
        if edits[frame] then io.open(path, "w"):write(edits[frame]):close() end
        heat[1] = heat[1] + 1
      end]=])
    local result = support.run { hosts .. "simulation", script, "22" }
    assert.equal(0, result.code, result.err)
    assert.matches("^frame 2: table.*\nframe 3: .*past.*\nframe 11: .*<eof>\n$", result.err)
    local total = tonumber(result.out:match "total heat on %S+: (%S+)")
    -- The fault in frame 3 may surface as the script reads `heat[1]`.
    assert.near(100 + 18.5 + 2000, total, 0.5)
  end)
end)
