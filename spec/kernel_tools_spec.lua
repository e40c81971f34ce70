-- What the authors of kernels ask of the compiler and the device.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local it_with_nvrtc = require "spec.support.nvrtc" (it, pending)

describe("a module", function()
  local SOURCE = [=[
    __global__ void __launch_bounds__(256) staged(float *x) {
      __shared__ float tile[1024];
      int u;
      tile[threadIdx.x] = u;
      __syncthreads();
      x[0] = tile[1];
    }
    template <int N> __global__ void indexed(int *x) {
      int own[N];
      for (int i = 0; i < N; i++) own[x[i]] = i;
      x[0] = own[x[0]];
    }]=]
  local options = { name = "tiles.cu", flags = "-Xptxas=-v" }
  local module = gpu.module(SOURCE, options)

  it("keeps the compiler's words, at its own lines, in the cache too", function()
    local again
    local counts = support.counts(function()
      again = gpu.module(SOURCE, options)
    end)
    assert.matches("tiles.cu:4: warning[^\n]*u", module.log)
    assert.same({ 0, module.log }, { counts.compiles, again.log })
    if support.on_gpu() then assert.matches("Used %d+ registers", module.log) end
    assert.equal("", gpu.module("__global__ void norm(float *x) {}").log)
    assert.is_nil(module.other)
  end)

  it_with_nvrtc("gives its PTX and its cubin, with the instances so far", function()
    module:kernel "indexed<64>"
    assert.matches("%.entry _Z6stagedPf.*}\n*$", module:ptx())
    assert.matches(".entry _Z7indexedILi64EEvPi", module:ptx(), 1, true)
    assert.matches("^\127ELF.*_Z6stagedPf", module:cubin())
  end)

  it("tells what its kernels take of the device", function()
    local device, staged = gpu.device(), module:kernel "staged"
    local attributes = staged:attributes()
    assert.is_true(attributes.shared >= 4096 and attributes.shared < 8192)
    assert.is_true(device.processors >= 1 and device.threads == 1024 and device.shared >= 48 << 10)
    assert.same(device, gpu.devices()[support.on_gpu() and 1 or #gpu.devices()])
    assert.equal(1, staged:occupancy { block = { 16, 16 }, shared = device.shared - 8192 })
    assert.equal(0, staged:occupancy { block = 256, shared = device.shared })
    refuses(function()
      staged:occupancy { shared = 1 }
    end, "block")
    if not support.on_gpu() then return assert.equal(0, device.capability) end
    assert.same({ 256, 0 }, { attributes.threads, attributes.spilled })
    assert.is_true(attributes.registers > 0 and staged:occupancy { block = 256 } >= 4)
    assert.equal(0, staged:occupancy { block = 512 })
    assert.is_true(module:kernel("indexed<64>"):attributes().spilled >= 256)
  end)
end)

describe("--lineinfo", function()
  it_with_nvrtc("puts the script's own file and lines in the code, and keeps errors right",
    function()
      local folder <close> = support.folder()
      local path = support.write(folder.path .. "/a script é.lua", [==[
      local module = gpu.module [[
        __global__ void other() {}
        __global__ void k(gpu::span<int> x) {
          x[1] = 41;
        }]]
      print(module:ptx())
      print(pcall(function() module:kernel("k"):forall(1, { 0 }) end))
      gpu.kernel [[
        __global__ void k() { mistake; }]]
    ]==])
      local result = support.run { support.command, "--lineinfo", path }
      local file = result.out:match '%.file%s+(%d+) "/[^\n]*script[^\n]*%.lua"'
      assert.matches("%.loc%s+" .. file .. " 4 ", result.out)
      -- Before NVRTC 12.9, a failed check on a GPU cannot tell its line.
      local major, minor = result.out:match "release (%d+)%.(%d+)"
      local has_line = not support.on_gpu() or 100 * major + minor >= 1209
      assert.matches("in kernel 'k' at [^\n]*%.lua" .. (has_line and ":4;" or ";"), result.out)
      assert.matches("%.lua:9: error[^\n]*mistake", result.err)
    end)
end)

describe("gpu.scope", function()
  it("groups a profile, through errors and coroutines", function()
    local script = [=[
      local k, x = gpu.kernel "__global__ void norm(float *x) {}", gpu.empty(1)
      local function work() k:forall(1, x) end
      for _ = 1, 3 do
        local _ <close> = gpu.scope "step"
        work()
        pcall(function() local _ <close> = gpu.scope "inner"; work(); work(); error "stop" end)
      end
      local function pause() local _ <close> = gpu.scope "a"; coroutine.yield() end
      local paused = coroutine.wrap(pause)
      paused()
      do local _ <close> = gpu.scope "b"; paused() end
      work()
    ]=]
    local report = support.run({ support.command, "--profile", "-", input = script }).err
    assert.matches("\n +9 [^\n]* scope step\n +6 [^\n]* scope step/inner\n", report)
    assert.matches("\n +3 [^\n]*norm +stdin:2 in step\n", report)
    assert.matches("\n +1 [^\n]*norm +stdin:2\n", report)
    refuses(function()
      gpu.scope()
    end, "string expected")
  end)
end)

describe("gpu.tune", function()
  it("tries every combination, skips those that fail, and returns the fastest", function()
    local source = "__global__ void k(gpu::span<int> x) { x[AT] = 1; }"
    local x = gpu.zeros(1, "int32")
    local best, trials = gpu.tune({ AT = { 0, 5, "?" }, block = { 1, 2048 } }, function(p)
      local kernel = gpu.kernel(source, { defines = { AT = p.AT } })
      return function()
        kernel:launch({ grid = 1, block = p.block }, x)
      end
    end)
    assert.same({ AT = 0, block = 1 }, best)
    assert.equal(6, #trials)
    assert.is_true(trials[1].seconds > 0 and trials[1].error == nil)
    for i, reason in pairs { [2] = "block is 2048", [3] = "out of bounds", [6] = "not compile" } do
      assert.matches(reason, trials[i].error, 1, true)
      assert.is_nil(trials[i].seconds)
    end
    assert.same({ AT = 5, block = 1 }, trials[3].params)
  end)

  it("chooses by the times that it reports", function()
    local best, trials = gpu.tune({ size = { 100, 1, 10 } }, function(p)
      return function()
        return ("x"):rep(p.size)
      end
    end)
    table.sort(trials, function(a, b)
      return a.seconds < b.seconds
    end)
    assert.same(trials[1].params, best)
  end)

  it("refuses a bad space, and says why when nothing runs", function()
    local many = {}
    for i = 1, 21 do
      many["p" .. i] = { 1, 2 }
    end
    for reason, space in pairs {
      ["list of values"] = { TILE = 16 },
      ["each name needs"] = { TILE = {} },
      ["value 2 of 'TILE' is nil"] = { TILE = { 16, nil, 32 } },
      ["limit is 1048576"] = many,
      ["the first one's error: no function"] = { TILE = { 16 } },
    } do
      refuses(function()
        gpu.tune(space, function() end)
      end, reason)
    end
  end)
end)
