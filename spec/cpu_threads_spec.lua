-- How a block's threads meet. These hold on a GPU too, which checks the CPU device against it.
local gpu = require "gpulua"

local SOURCE = [=[
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
constexpr unsigned ALL = 0xffffffff;
#define DYNAMIC(type, name) extern __shared__ type name[]

__global__ void positions(int *out) {
  int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  if (thread % 5 == 2) return;
  __syncthreads();
  int again = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  out[block * blockDim.x * blockDim.y * blockDim.z + again] += 1000 * block + thread;
}

__global__ void tree_sum(int *__restrict__ out) {
  __shared__ int partial[1024];
  partial[threadIdx.x] = threadIdx.x + blockIdx.x;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

template <class T> __device__ T *dynamic_memory() {
  DYNAMIC(__align__(16) unsigned char, bytes);
  return (T *)bytes;
}

__global__ void both_shared(int *out, int last) {
  __shared__ int fixed[4];
  extern __shared__ int words[];
  fixed[threadIdx.x] = -1 - threadIdx.x;
  dynamic_memory<int>()[threadIdx.x] = 10 + threadIdx.x;
  dynamic_memory<int>()[last - threadIdx.x] = 20 + threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) out[0] = fixed[3], out[1] = words[3], out[2] = words[last];
}

__global__ void large_frames(int *out) {
  volatile int own[3000];
  __syncthreads();
  for (int i = 0; i < 3000; i++) own[i] = threadIdx.x;
  __syncthreads();
  for (int i = 0; i < 3000; i++) out[threadIdx.x] += own[i];
}

__global__ void barrier_votes(int *out) {
  if (threadIdx.x >= 70) return;
  int votes[] = {__syncthreads_count(threadIdx.x % 2), __syncthreads_and(threadIdx.x < 70) != 0,
                 __syncthreads_and(threadIdx.x) != 0, __syncthreads_or(threadIdx.x == 69) != 0,
                 __syncthreads_or(0)};
  if (threadIdx.x == 33) memcpy(out, votes, sizeof votes);
}

__global__ void warp_operations(long long *out) {
  int lane = threadIdx.x % 32, equal;
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  long long results[] = {
      __shfl_sync(ALL, lane, 11, 8),
      __shfl_up_sync(ALL, lane, 3, 16),
      __shfl_down_sync(ALL, (long long)lane << 40, 5) >> 40,
      (long long)__shfl_xor_sync(ALL, lane + 0.5, 6),
      __ballot_sync(ALL, lane % 4 == 0),
      2 * __any_sync(ALL, lane == 7) + __all_sync(ALL, lane != 7),
      __match_any_sync(ALL, lane / 8),
      __match_all_sync(ALL, 1.5f, &equal),
      __reduce_min_sync(ALL, 5 - lane),
      __reduce_max_sync(ALL, (unsigned)(5 - lane)),
      lane % 2 ? __reduce_add_sync(0xaaaaaaaa, lane) : __shfl_sync(0x55555555, lane, 30),
      tile.shfl_down(lane, 1) + 100 * tile.meta_group_rank(),
  };
  memcpy(out + threadIdx.x * 12, results, sizeof results);
}

__global__ void atomics(int *ints, unsigned *wraps, double *sum) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(ints, 2), atomicSub(ints + 1, 1), atomicMin(ints + 2, -i), atomicMax(ints + 3, i);
  atomicOr(ints + 4, 1 << i % 8), atomicXor(ints + 5, i + 1);
  for (int seen = 0, old; (old = atomicCAS(ints + 6, seen, seen + 1)) != seen;) seen = old;
  atomicInc(wraps, 99), atomicDec(wraps + 1, 99), atomicAdd(sum, 0.5);
}

__global__ void chain(int *flags) {
  int before = 0;
  while (blockIdx.x > 0 && !(before = ((volatile int *)flags)[blockIdx.x - 1])) __nanosleep(20);
  atomicExch(flags + blockIdx.x, before + 1);
}

__global__ void wait_for_later_thread(int *flag) {
  if (threadIdx.x == 63) atomicExch(flag, 7);
  if (threadIdx.x != 0) return;
  while (atomicAdd(flag, 0) == 0) continue;
  flag[1] = atomicAdd(flag, 0);
}

__global__ void __launch_bounds__(96) bounded(int *out) { *out = blockDim.x; }
]=]

describe("a block's threads", function()
  local module

  setup(function()
    module = gpu.module(SOURCE)
  end)

  local function run(name, config, count, ...)
    local out = gpu.zeros(count, "int32")
    module:kernel(name):launch(config, out, ...)
    return out:totable()
  end

  it("each run once and keep their position across a barrier, in three dimensions", function()
    local expected = {}
    for block = 0, 11 do
      for thread = 0, 41 do
        expected[#expected + 1] = thread % 5 == 2 and 0 or 1000 * block + thread
      end
    end
    assert.same(expected, run("positions", { grid = { 2, 3, 2 }, block = { 7, 3, 2 } }, #expected))
  end)

  it("share static memory with their own block alone", function()
    local sums = run("tree_sum", { grid = 40, block = 1024 }, 40)
    for block = 0, 39 do
      assert.equal(1023 * 512 + 1024 * block, sums[block + 1])
    end
  end)

  it("find every extern __shared__ array at one place, apart from static memory", function()
    local config = { grid = 1, block = 4, shared = 60 * 1024 }
    assert.same({ -4, 13, 20 }, run("both_shared", config, 3, config.shared // 4 - 1))
  end)

  it("keep large local arrays across a barrier", function()
    assert.same({ 0, 3000, 6000 }, run("large_frames", { grid = 1, block = 3 }, 3))
  end)

  it("vote at a barrier, without those that have returned", function()
    assert.same({ 35, 1, 0, 1, 0 }, run("barrier_votes", { grid = 1, block = 128 }, 5))
  end)

  it("shuffle, vote, match and reduce within warps, segments and masks", function()
    local out = gpu.zeros({ 64, 12 }, "int64")
    module:kernel("warp_operations"):launch({ grid = 1, block = 64 }, out)
    for position, results in ipairs(out:totable()) do
      local thread = position - 1
      local lane = thread % 32
      assert.same({
        lane // 8 * 8 + 3,
        lane % 16 < 3 and lane or lane - 3,
        lane > 26 and lane or lane + 5,
        lane ~ 6,
        0x11111111,
        2,
        0xff << lane // 8 * 8,
        0xffffffff,
        -26,
        0xffffffff,
        lane % 2 == 1 and 256 or 30,
        (lane % 8 == 7 and lane or lane + 1) + 100 * (thread // 8),
      }, results)
    end
  end)

  it("lose no atomic update, across blocks", function()
    local wraps, sum = gpu.zeros(2, "uint32"), gpu.zeros(1, "float64")
    local ints = run("atomics", { grid = 64, block = 32 }, 7, wraps, sum)
    assert.same({ 4096, -2048, -2047, 2047, 255, 2048, 2048 }, ints)
    assert.same({ 48, 52 }, wraps:totable())
    assert.equal(1024, sum[1])
  end)

  it("may spin on an earlier block #heavy", function()
    assert.equal(200, run("chain", { grid = 200, block = 1 }, 200)[200])
  end)

  it("may spin on a later thread of their block #heavy", function()
    assert.same({ 7, 7 }, run("wait_for_later_thread", { grid = 1, block = 64 }, 2))
  end)

  it("stay within the launch bounds when forall chooses the block", function()
    local out = gpu.zeros(1, "int32")
    module:kernel("bounded"):forall(100000, out)
    assert.is_true(out[1] >= 1 and out[1] <= 96)
  end)
end)
