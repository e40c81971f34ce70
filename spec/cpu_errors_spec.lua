-- What the CPU device refuses or survives. These choose it, so they run beside a GPU too.
local gpu = require "gpulua"
local support = require "spec.support"

local SOURCE = [=[
__global__ void wild(int *out) { ((int *)(size_t)(*out + 64))[0] = 1; }
__global__ void wild_late(int *out) {
  __syncthreads();
  if (blockIdx.x == 37 && threadIdx.x == 9) printf("%s", (char *)(size_t)(*out + 64));
}
__device__ __noinline__ int descend(volatile int *above) {
  volatile int frame[200];
  frame[0] = *above;
  return *above == 0 ? descend(frame) + frame[0] : 0;
}
__global__ void overflow(int *out) { *out = descend(out); }
__global__ void trap(int *out) { if (*out == 0) __trap(); }
__global__ void asserts(int *out) { assert(threadIdx.x + *out < 3); }
__global__ void two_barriers(int *out) {
  if (threadIdx.x < 5) __syncthreads();
  __syncthreads();
}
__global__ void missing_lanes(int *out) {
  if (threadIdx.x < 16) *out = __shfl_sync(0xffffffff, 1, 0);
  __syncthreads();
}
__global__ void outside_mask(int *out) { __syncwarp(1); }
__global__ void waits_for_failed_block(int *out) {
  if (blockIdx.x == 0) __trap();
  while (atomicAdd(out, 0) == 0) continue;
}
__global__ void healthy(int *out) { atomicAdd(out, __syncthreads_count(1)); }
]=]

describe("the CPU device #fault", function()
  local previous, module

  setup(function()
    previous = gpu.use "cpu"
    module = gpu.module(SOURCE)
  end)

  teardown(function()
    gpu.use(previous)
  end)

  for _, case in ipairs {
    { "wild", "illegal memory access at 0x40" },
    { "wild_late", "illegal memory access", "block (37, 0, 0)" },
    { "overflow", "stack overflow" },
    { "trap", "trapped" },
    { "asserts", "assertion 'threadIdx.x + *out < 3' failed", "thread 3" },
    { "two_barriers", "divergent barrier", "thread 5" },
    { "missing_lanes", "divergent barrier", "lanes of its warp" },
    { "outside_mask", "mask leaves out the calling lane", "thread 1" },
    { "waits_for_failed_block", "trapped", "block (0, 0, 0)" },
  } do
    it("reports the kernel " .. case[1] .. ", twice, and works on", function()
      local out, config = gpu.zeros(1, "int32"), { grid = 64, block = 32 }
      for _ = 1, 2 do
        support.refuses(function()
          module:kernel(case[1]):launch(config, out)
          gpu.sync()
        end, table.unpack(case, 2))
      end
      module:kernel("healthy"):launch(config, out)
      assert.equal(64 * 32 * 32, out[1])
    end)
  end

  local GPU_ONLY = "cannot run on the CPU device"
  for _, case in ipairs {
    { '__global__ void k() { asm volatile("exit;"); }', "inline PTX " .. GPU_ONLY },
    { "__global__ void k(cudaTextureObject_t t) {}", "textures " .. GPU_ONLY },
    { "#include <mma.h>\n__global__ void k() {}", "wmma " .. GPU_ONLY },
    { "#include <cub/block/block_scan.cuh>\n__global__ void k() {}", "CUB " .. GPU_ONLY },
    {
      "#include <cooperative_groups.h>\n"
      .. "__global__ void k() { cooperative_groups::this_grid().sync(); }",
      "grid-wide sync " .. GPU_ONLY,
    },
    { "__device__ int absent();\n__global__ void k(int *x) { *x = absent(); }", "never defined" },
    { "__device__ long start = clock();\n__global__ void k() {}", "must be a constant" },
    {
      "__global__ void k(int *x) { __shared__ int s[20000]; s[*x] = 1; *x = s[3]; }",
      "use extern __shared__",
    },
  } do
    it("refuses to compile with: " .. case[2], function()
      local message = support.refuses(function()
        gpu.kernel(case[1])
      end, case[2])
      assert.not_matches("/gpulua%-%w+/", message)
    end)
  end

  it("refuses more memory than the machine has", function()
    support.refuses(function()
      gpu.empty(gpu.device().memory + 1, "uint8")
    end, "memory")
  end)

  describe("and its compiler", function()
    local SCRIPT = [=[
      local out = gpu.zeros(1, "int32")
      gpu.kernel([[
        __global__ void k(T *out) {
          extern __shared__ T shared[];
          shared[threadIdx.x] = threadIdx.x;
          __syncthreads();
          if (threadIdx.x == 0) *out = shared[N];
        }]], { defines = { T = "int", N = 7 } }):launch({ grid = 1, block = 8, shared = 32 }, out)
      print(out[1])
    ]=]

    local function run(env)
      local cache <close> = support.folder()
      env.GPULUA_DEVICE, env.GPULUA_CACHE_DIR = "cpu", cache.path
      return support.script(SCRIPT, env)
    end

    it("says what to install when there is none", function()
      local result = run { PATH = "/nonexistent", GPULUA_CXX = "" }
      assert.matches("install g++ or clang++", result.err, 1, true)
    end)

    it("names a chosen one that cannot be run", function()
      local result = run { GPULUA_CXX = "/nonexistent/c++" }
      assert.matches("'/nonexistent/c++'", result.err, 1, true)
      assert.matches("GPULUA_CXX", result.err, 1, true)
    end)

    it("says so when it has nowhere to write", function()
      assert.matches("set TMPDIR", run({ TMPDIR = "/nonexistent" }).err, 1, true)
    end)

    for _, compiler in ipairs { "g++", "clang++" } do
      it("may be " .. compiler .. ", and leaves no files behind", function()
        if support.run({ compiler, "--version" }).code ~= 0 then
          return pending(compiler .. " is not installed")
        end
        local folder <close> = support.folder()
        local temporary = folder.path .. "/a folder; with $(words)"
        support.run { "mkdir", temporary }
        local result = run { GPULUA_CXX = compiler, TMPDIR = temporary }
        assert.equal("7\n", result.out, result.err)
        assert.equal("", support.run({ "ls", "-A", temporary }).out)
      end)
    end
  end)
end)
