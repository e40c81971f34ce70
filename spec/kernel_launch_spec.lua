local gpu = require "gpulua"
local support = require "spec.support"

local refuses, counts = support.refuses, support.counts

local source = [=[
__global__ void mark(gpu::view<int, 3> cells) {
  auto x = gpu::index(), y = gpu::index(1), z = gpu::index(2);
  if (z < cells.shape(0) && y < cells.shape(1) && x < cells.shape(2)) cells(z, y, x) += 1;
}
__global__ void geometry(unsigned *out) {
  out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
  out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
}
__global__ void stage(int bytes, int *out) {
  __shared__ volatile char fixed[64];
  extern __shared__ char dynamic[];
  if (threadIdx.x == 0) fixed[63] = 3, dynamic[bytes - 1] = 4;
  __syncthreads();
  if (threadIdx.x == 1) *out = fixed[63] + dynamic[bytes - 1];
}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void sums(gpu::span<double> out) {
  int thread = threadIdx.y * blockDim.x + threadIdx.x;
  out[thread] = gpu::block_sum(thread + 1.0) + gpu::block_sum(thread == 0);
}
__global__ void draw(long long seed, gpu::span<float> uniform, gpu::span<float> normal) {
  gpu::rng random(seed, gpu::index());
  for (auto i : gpu::grid_stride(uniform.size())) {
    uniform[i] = random.uniform();
    normal[i] = random.normal();
  }
}
__device__ float fetch(gpu::span<const float> x, int i) {
  return x[i]; // in the helper
}
__global__ void overrun(gpu::span<float> x, int offset) {
  x[threadIdx.x + offset] = 1; // in the kernel
  __syncthreads();
}
__global__ void through_helper(gpu::span<float> x) { x[0] = fetch(x, 7); }
__global__ void off_view(gpu::view<float, 2> v) {
  v(1, 3) = 1; // in the view
}
__global__ void wild(float *p) { p[1LL << 42] = 1; }
]=]
local module = gpu.module(source)
local one = { grid = 1, block = 1 }

local function place_of(comment)
  local before = support.read("spec/kernel_launch_spec.lua"):match("^(.-)// " .. comment)
  return ("kernel_launch_spec.lua:%d;"):format(select(2, before:gsub("\n", "")) + 1)
end

describe("launch", function()
  local geometry = module:kernel "geometry"
  local out = gpu.zeros(6, "uint32")

  local function refused(options, ...)
    refuses(function()
      geometry:launch(options, out)
    end, ...)
  end

  it("takes integers and tables of up to three", function()
    geometry:launch({ grid = 2.0, block = { 3 } }, out)
    assert.same({ 2, 1, 1, 3, 1, 1 }, out:totable())
    geometry:launch({ grid = { 2, 3, 4 }, block = { 5, 6 } }, out)
    assert.same({ 2, 3, 4, 5, 6, 1 }, out:totable())
  end)

  it("names the axis and the limit", function()
    refused({ grid = { 1, 65536 }, block = 1 }, "grid is 65536 along y", "65535")
    refused({ grid = 1, block = 2048 }, "block is 2048 along x", "1024")
    refused({ grid = 1, block = { 64, 64 } }, "4096 threads", "1024")
    refused({ grid = 0, block = 1 }, "grid is 0 along x")
  end)

  it("refuses malformed options", function()
    refused({ grid = 1 }, "'block' is missing")
    refused({ grid = 1, block = 1, blocks = 1 }, "unknown option 'blocks'")
    refused({ grid = 1.5, block = 1 }, "integer expected for grid")
    refused({ grid = { 1, 1, 1, 1 }, block = 1 }, "{x, y, z}")
    refused(4, "{grid = ..., block = ...} expected")
    refuses(function()
      geometry(out)
    end, "forall")
  end)

  it("opts in to large shared memory, up to the limit", function()
    local function stage(bytes)
      local sum = { 0 }
      module:kernel("stage"):launch({ grid = 1, block = 2, shared = bytes }, bytes, sum)
      return sum[1]
    end
    assert.same({ 7, 7, 7 }, { stage(49152), stage(100 << 10), stage(60000) })
    refuses(function()
      stage(1 << 20)
    end, "1048576", "limit")
  end)
end)

describe("a call with the wrong punctuation", function()
  it("is told to use a colon for a method", function()
    local kernel, a = gpu.kernel "__global__ void nothing() {}", gpu.empty(4)
    refuses(function()
      kernel.forall(1)
    end, "x:forall(...)")
    refuses(function()
      a.reshape { 2, 2 }
    end, "x:reshape(...)")
    assert.not_matches("colon", refuses(function()
      gpu.kernel(1)
    end))
  end)

  it("is told to use a dot for a function", function()
    refuses(function()
      gpu:zeros(3)
    end, "write gpu.zeros(...)")
  end)
end)

describe("forall", function()
  local mark = module:kernel "mark"

  it("reaches every position once, in any shape", function()
    local shapes = { { 1, 1, 1 }, { 1025, 1, 1 }, { 33, 9, 1 }, { 3, 5, 70 }, { 1, 70000, 1 } }
    for _, n in ipairs(shapes) do
      local cells = gpu.zeros({ n[3], n[2], n[1] }, "int32")
      mark:forall(n, cells)
      assert.is_true(cells:eq(1):all())
    end
  end)

  it("does nothing for no threads", function()
    local cells = gpu.zeros({ 1, 1, 1 }, "int32"):eval()
    assert.equal(0, counts(function()
      mark:forall(0, cells)
      mark:forall({ 4, 0 }, cells)
    end).launches)
  end)

  it("keeps within launch bounds", function()
    assert.equal(1, counts(function()
      module:kernel("bounded"):forall(1000)
    end).launches)
  end)

  it("refuses a negative or impossible count", function()
    for count, reason in pairs { [-1] = "negative", [math.maxinteger] = "limit" } do
      refuses(function()
        module:kernel("bounded"):forall(count)
      end, reason)
    end
  end)
end)

describe("the device helpers", function()
  it("sum over a block of any size, for every thread", function()
    for _, block in ipairs { { 1, 1 }, { 5, 9 }, { 32, 32 } } do
      local n = block[1] * block[2]
      local out = gpu.zeros(n, "float64")
      module:kernel("sums"):launch({ grid = 1, block = block }, out)
      assert.is_true(out:eq(n * (n + 1) // 2 + 1):all())
    end
  end)

  it("draw numbers that depend on the seed and stream alone", function()
    local function draw(seed)
      local uniform, normal = gpu.empty(20000), gpu.empty(20000)
      module:kernel("draw"):launch({ grid = 2, block = 32 }, seed, uniform, normal)
      return uniform, normal
    end
    local uniform, normal = draw(1)
    assert.equal(uniform:tobytes(), draw(1):tobytes())
    assert.are_not.equal(uniform[1], draw(2)[1])
    assert.are_not.equal(uniform[1], uniform[2])
    assert.is_true(uniform:min() >= 0 and uniform:max() < 1)
    support.near({ 0.5, 0, 1 }, { uniform:mean(), normal:mean(), normal:std() }, 0.03)
  end)
end)

describe("a bad index", function()
  local function faults(name, options, arguments, ...)
    refuses(function()
      module:kernel("bounded"):launch(one)
      module:kernel(name):launch(options, table.unpack(arguments))
      gpu.sync()
    end, ...)
  end

  it("stops that thread alone, and names the kernel, line, index and size", function()
    if not support.faults_have_lines() then pending "a line needs NVRTC 12.9" end
    local x = gpu.zeros(4)
    local place = "kernel 'overrun' at spec/" .. place_of "in the kernel"
    faults("overrun", { grid = 1, block = 4 }, { x, 1 }, "index 4 ", "size 4 ", place)
    assert.same({ 0, 1, 1, 1 }, x:totable())
    module:kernel("overrun"):launch(one, x, 0)
    assert.equal(4, x:sum())
  end)

  it("is placed inside a helper, and on a view's axis", function()
    if not support.faults_have_lines() then pending "a line needs NVRTC 12.9" end
    faults("through_helper", one, { gpu.zeros(2) }, "'through_helper'", place_of "in the helper")
    faults("off_view", one, { gpu.zeros { 2, 3 } }, "size 3 on axis 1", place_of "in the view")
  end)

  it("leaves a table as it was", function()
    local x = { 0 }
    faults("overrun", { grid = 1, block = 2 }, { x, 0 }, "index 1 ")
    assert.same({ 0 }, x)
  end)

  it("goes unchecked when asked", function()
    local x = gpu.zeros(2)
    local past = [[__global__ void past(gpu::span<float> x) { x[1] = 5; }]]
    gpu.kernel(past, { checks = false }):launch(one, x:slice(1, 1))
    assert.same({ 0, 5 }, x:totable())
  end)

  it("gives each copy of one source its own line, from one compile", function()
    if not support.faults_have_lines() then pending "a line needs NVRTC 12.9" end
    local script = "return require 'gpulua'.kernel [[\n"
      .. "__global__ void f(gpu::span<int> x) { x[-1] = 0; }]]"
    load(script)()
    local kernel
    assert.equal(0, counts(function()
      local folder <close> = support.folder()
      kernel = dofile(support.write(folder.path .. "/later.lua", "\n\n\n" .. script))
    end).compiles)
    refuses(function()
      kernel:launch(one, { 0 })
    end, "index -1 ", "later.lua:5;")
  end)
end)

describe("a wild pointer #fault", function()
  it("is an error that loses a GPU, and spares the CPU", function()
    local result = support.script(([[
      local wild = gpu.module(%q):kernel "wild"
      print(pcall(function() wild:forall(1, gpu.zeros(1)) gpu.sync() end))
      print(pcall(function() return gpu.ones(3):sum() end))
    ]]):format(source))
    assert.equal(0, result.code, result.err)
    assert.matches("^false\t[^\n]*'wild'", result.out)
    local afterwards = support.on_gpu() and "\nfalse\t[^\n]*lost[^\n]*'wild'" or "\ntrue\t3"
    assert.matches(afterwards, result.out)
  end)
end)

describe("a forked child #fault", function()
  local FORK = [[
    #include <sys/wait.h>
    #include <unistd.h>
    void lua_pushboolean(void *L, int value);
    int in_child(void *L) {
      pid_t child = fork();
      if (child) waitpid(child, 0, 0);
      lua_pushboolean(L, child == 0);
      return 1;
    }]]

  it("is refused the GPU, may use the CPU, and leaves its parent unharmed", function()
    local folder <close> = support.folder()
    local library = folder.path .. "/fork.so"
    local built = support.run { "cc", "-shared", "-fPIC", "-xc", "-", "-o", library, input = FORK }
    assert.equal(0, built.code, built.err)
    local result = support.script(([[
      local mark, cells = gpu.module(%q):kernel "mark", gpu.zeros({ 1, 1, 5000 }, "int32")
      local function count() mark:forall(5000, cells) return cells:sum() end
      count()
      -- AddressSanitizer's allocator stays locked in the child if a starting worker was inside it.
      for _ = 1, 200 do
        if not os.execute "grep -qs '^State:.[RD]' /proc/$PPID/task/*/status" then break end
      end
      local is_child = assert(package.loadlib(%q, "in_child"))()
      print(is_child and "child" or "parent", pcall(count))
    ]]):format(source, library))
    assert.equal(0, result.code, result.err)
    local in_child = support.on_gpu() and "^child\tfalse[^\n]*fork" or "^child\ttrue\t10000"
    assert.matches(in_child, result.out)
    assert.matches("parent\ttrue\t10000", result.out)
  end)
end)

describe("a kernel on two devices", function()
  it("runs where its arrays are, and refuses a mixture", function()
    if not support.on_gpu() then return pending "needs a GPU" end
    local uniform, normal = gpu.zeros(4):to "cpu", gpu.zeros(4):to "cpu"
    local on_gpu = gpu.zeros(4)
    module:kernel("draw"):launch(one, 1, uniform, normal)
    module:kernel("draw"):launch(one, 1, on_gpu, gpu.zeros(4))
    assert.same(on_gpu:totable(), uniform:totable())
    refuses(function()
      module:kernel("draw"):launch(one, 1, on_gpu, normal)
    end, "'normal'", ":to")
  end)
end)

describe("a struct aligned to more than 16 bytes", function()
  it("passes by pointer, and is refused by value", function()
    local wide = gpu.module [=[
struct alignas(64) Wide { double x; };
__global__ void by_value(int, Wide) {}
__global__ void by_pointer(const char *, const Wide *wide, double *out) {
  *out = wide->x + (unsigned long long)wide % 64;
}]=]
    refuses(function()
      wide:kernel "by_value"
    end, "parameter 2", "aligned to 64 bytes", "by pointer")
    local out = gpu.zeros(1, "float64")
    wide:kernel("by_pointer"):launch({ grid = 1, block = 1 }, { 1 }, { x = 0.5 }, out)
    assert.equal(0.5, out[1])
  end)
end)
