-- What only a GPU can do, and what the CPU device says instead.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses, near = support.refuses, support.near

local one = { grid = 1, block = 1 }
local ON_CPU = "cannot run on the CPU device"

--- As `describe`, for specs that need a GPU of that capability.
local function describe_gpu(name, capability, specs)
  describe(name, function()
    if gpu.device().capability >= capability then return specs() end
    pending(("needs a GPU of compute capability %.1f"):format(capability))
  end)
end

describe_gpu("a grid-wide sync", 6, function()
  local rotate = gpu.kernel [[
    #include <cooperative_groups/reduce.h>
    #include <cooperative_groups.h>
    __global__ void rotate(gpu::span<int> x, gpu::span<int> y, int turns) {
      auto grid = cooperative_groups::this_grid();
      for (int turn = 0; turn < turns; turn++) {
        for (auto i : gpu::grid_stride(x.size())) y[i] = x[(i + 5000) % x.size()];
        grid.sync();
        for (auto i : gpu::grid_stride(x.size())) x[i] = y[i];
        grid.sync();
      }
    }]]
  local blocks = rotate:occupancy { block = 128 } * gpu.device().processors
  local start = gpu.range(1, 100000, "int32")
  local x, y = start:copy(), gpu.zeros(#start, "int32")

  it("is an error in a plain launch, and the device works on", function()
    refuses(function()
      rotate:launch({ grid = 4, block = 128 }, x, y, 1)
      gpu.sync()
    end, "'rotate'", "grid-wide sync", "cooperative = true")
    rotate:forall(128, x, y, 0)
    assert.equal(3, gpu.ones(3):sum())
  end)

  it("orders all blocks of a cooperative launch, in a graph too", function()
    local function turn()
      rotate:launch({ grid = blocks, block = 128, cooperative = true }, x, y, 3)
    end
    x:assign(start)
    turn()
    gpu.capture(turn):run(2)
    assert.is_true(x:eq(start:roll(-45000)):all())
    refuses(function()
      rotate:forall(1e7, x, y, 1)
    end, "may hang", "cooperative = true")
    rotate:launch({ grid = 2 * blocks, block = 128, cooperative = false }, x, y, 0)
  end)

  it("is refused beforehand in another kernel, once it could hang", function()
    local module = gpu.module [[
      #include <cooperative_groups.h>
      __global__ void waits() { cooperative_groups::this_grid().sync(); }
      __global__ void counts(int *x) { *x = cooperative_groups::this_grid().size(); }]]
    rotate:launch({ grid = 1, block = 128, cooperative = true }, x, y, 0)
    refuses(function()
      module:kernel("waits"):launch { grid = 1, block = 1 }
    end, "'waits'", "may hang")
    module:kernel("counts"):launch({ grid = 2, block = 3 }, x)
    assert.equal(6, x[1])
  end)

  it("is refused more blocks than fit", function()
    refuses(function()
      rotate:launch({ grid = blocks + 1, block = 128, cooperative = true }, x, y, 1)
    end, "must fit on the GPU at once", "the limit is " .. blocks)
  end)
end)

describe_gpu("a cluster", 9, function()
  local module = gpu.module [[
    #include <cooperative_groups.h>
    __device__ void read_neighbour(int *out) {
      __shared__ int mine;
      auto cluster = cooperative_groups::this_cluster();
      mine = blockIdx.x;
      cluster.sync();
      int next = (cluster.block_rank() + 1) % cluster.num_blocks();
      out[blockIdx.x] = *cluster.map_shared_rank(&mine, next);
      cluster.sync();
    }
    __global__ void any(int *out) { read_neighbour(out); }
    __global__ void __cluster_dims__(2) pairs(int *out) { read_neighbour(out); }]]

  it("shares its blocks' shared memory", function()
    local out = gpu.zeros(16, "int32")
    module:kernel("any"):launch({ grid = 8, block = 32, cluster = 4 }, out)
    assert.same({ 1, 2, 3, 0, 5, 6, 7, 4 }, out:slice(1, 8):totable())
    gpu.capture(function()
      module:kernel("any"):launch({ grid = 16, block = 32, cluster = { 16, 1 } }, out)
    end):run()
    assert.same({ 4, 0 }, { out[4], out[16] })
  end)

  it("may be fixed by the kernel, which forall respects", function()
    local out = gpu.zeros(2, "int32")
    module:kernel("pairs"):forall(1, out)
    assert.same({ 1, 0 }, out:totable())
    refuses(function()
      module:kernel("pairs"):launch({ grid = 3, block = 32 }, out)
    end, "multiple of the cluster's 2")
    refuses(function()
      module:kernel("pairs"):launch({ grid = 4, block = 32, cluster = 4 }, out)
    end, "__cluster_dims__ has 2")
  end)
end)

describe_gpu("a texture", 5, function()
  local module = gpu.module [[
    struct Probe { cudaTextureObject_t texture; float x, y, z; };
    __global__ void line(float *out, Probe p) { *out = tex1D<float>(p.texture, p.x); }
    __global__ void fetch(float *out, Probe p) { *out = tex1Dfetch<float>(p.texture, p.x); }
    __global__ void plane(float *out, Probe p) { *out = tex2D<float>(p.texture, p.x, p.y); }
    __global__ void box(float *out, Probe p) { *out = tex3D<float>(p.texture, p.x, p.y, p.z); }
    __global__ void whole(float *out, Probe p) { *out = tex1D<int>(p.texture, p.x); }
    __global__ void blue(float *out, cudaTextureObject_t t) {
      *out = tex2D<float4>(t, 1.0f, 0.5f).z;
    }]]
  local image = gpu.array({ { 1, 2, 4 }, { 10, 20, 40 } }, "float32")

  local function sample(kernel, texture, x, y, z)
    local out = { 0 }
    module:kernel(kernel):launch(one, out, { texture = texture, x = x, y = y or 0, z = z or 0 })
    return out[1]
  end

  it("is filtered, with x along the last axis", function()
    local smooth = gpu.texture(image, { filter = "linear" })
    near(16.5, sample("plane", smooth, 2, 1))
    near(1.25, sample("plane", smooth, 0.75, 0.5))
    assert.equal(20, sample("plane", gpu.texture(image), 1.9, 1.1))
    assert.equal(40, sample("plane", gpu.texture(image.T), 1.5, 2.5))
    local cube = gpu.range(1, 8, "float32"):reshape { 2, 2, 2 }
    near(4.5, sample("box", gpu.texture(cube, { filter = "linear" }), 1, 1, 1))
    assert.equal(5, sample("box", gpu.texture(cube:astype "float16"), 0, 0, 1))
  end)

  it("has each kind of edge", function()
    local row = gpu.range(1, 4, "float32")
    assert.equal(4, sample("line", gpu.texture(row, { filter = "nearest" }), 7))
    assert.equal(0, sample("line", gpu.texture(row, { edge = "border" }), 7))
    assert.equal(2, sample("line", gpu.texture(row, { edge = "wrap" }), 1.3))
    assert.equal(3, sample("line", gpu.texture(row, { edge = "mirror" }), 1.3))
  end)

  it("of one axis, with no options, is for tex1Dfetch", function()
    local long = gpu.texture(gpu.range(1, 1 << 20, "float32"))
    assert.same({ 3, 1 << 20 }, { sample("fetch", long, 2), sample("fetch", long, (1 << 20) - 1) })
  end)

  it("gives integers as they are, or filtered as fractions of their range", function()
    local whole = gpu.texture(gpu.array({ 5, -70000 }, "int32"), { edge = "clamp" })
    assert.equal(-70000, sample("whole", whole, 1))
    local pixels = gpu.array({ { { 0, 0, 255, 0 }, { 0, 0, 0, 0 } } }, "uint8")
    local out = { 0 }
    module:kernel("blue"):launch(one, out, gpu.texture(pixels, { filter = "linear", channels = 4 }))
    near(0.5, out[1], 0.01)
  end)

  it("is a copy, which a graph keeps", function()
    local source, out = image:copy(), gpu.zeros(1)
    local probe = { texture = gpu.texture(source), x = 2, y = 1, z = 0 }
    local graph = gpu.capture(function()
      module:kernel("plane"):launch(one, out, probe)
    end)
    probe.texture = nil
    source:assign(0)
    support.live_bytes()
    gpu.texture(source)
    graph:run()
    assert.equal(40, out[1])
  end)

  it("is refused past the GPU's size, and in a capture", function()
    refuses(function()
      gpu.texture(gpu.zeros { 1, 1, 1 << 20 })
    end, "along x", "limit")
    refuses(function()
      gpu.capture(function()
        gpu.texture(image)
      end)
    end, "gpu.capture")
  end)
end)

describe_gpu("compiled code", 5, function()
  local SOURCE = [[
    __constant__ float offset;
    extern "C" __global__ void plain(float *x, int n) { x[0] = n + offset; }
    namespace ops { template <class T> __global__ void fill(gpu::span<T> x, T v) { x[1] = v; } }]]
  local DECLARE = [[
    __constant__ float offset;
    __global__ void plain(float *x, int n);
    namespace ops { template <class T> __global__ void fill(gpu::span<T> x, T v); }]]
  local instances = { "ops::fill<float>" }
  local module = gpu.module(SOURCE, { instances = instances })

  for _, form in ipairs { "ptx", "cubin" } do
    it("runs from " .. form .. ", with its arguments and bounds checked", function()
      local folder <close> = support.folder()
      local path = support.write(folder.path .. "/code", module[form](module))
      local loaded = gpu.loadmodule(path, { declare = DECLARE, instances = instances })
      local x = gpu.zeros(2)
      loaded:global("offset"):assign(0.5)
      loaded:kernel("plain"):launch(one, x, 3)
      loaded:kernel("ops::fill<float>"):launch(one, x, 7)
      assert.same({ 3.5, 7 }, x:totable())
      assert.is_true(loaded[form](loaded) == support.read(path))
      refuses(function()
        loaded:kernel("plain"):launch(one, x:astype "int32", 3)
      end, "'x'", "float32 array expected")
      refuses(function()
        loaded:kernel("ops::fill<float>"):launch(one, gpu.zeros(1), 7)
        gpu.sync()
      end, "index 1 is out of bounds")
    end)
  end

  it("is refused a declaration that it does not match", function()
    local folder <close> = support.folder()
    local path = support.write(folder.path .. "/code.cubin", module:cubin())
    for declare, reason in pairs {
      ["__global__ void absent(float *x);"] = "no kernel 'absent'",
      ["__global__ void plain(float *x, double n);"] = "parameter 2",
      ["__global__ void plain(float *x);"] = "has more",
      ["__global__ void plain(float *x, int n, int m)"] = "has fewer",
      ["__constant__ double offset; __global__ void plain(float *, int);"] = "variable 'offset'",
    } do
      refuses(function()
        gpu.loadmodule(path, { declare = declare })
      end, reason)
    end
  end)
end)

describe("a tensor map", function()
  it("goes by value, among other parameters", function()
    local kernel = gpu.kernel [=[
      #include <cuda.h>
      __global__ void last(long long *out, const __grid_constant__ CUtensorMap map, int more) {
        *out = map.opaque[15] + more + (size_t)&map % 64;
      }]=]
    local out, map = { 0 }, { opaque = gpu.range(1, 16):totable() }
    kernel:launch(one, out, map, 100)
    assert.equal(116, out[1])
  end)
end)

describe("the CPU device", function()
  local previous

  setup(function()
    previous = gpu.use "cpu"
  end)

  teardown(function()
    gpu.use(previous)
  end)

  it("names what it lacks in a source, and says no more", function()
    for body, feature in pairs {
      ["k(float *x, cudaTextureObject_t t) { *x = tex2D<float>(t, 0, 0); }"] = "textures",
      ["__cluster_dims__(2, 1, 1) k() {}"] = "clusters",
      ["k() { auto c = cooperative_groups::this_cluster(); c.sync(); }"] = "clusters",
    } do
      local source = "#include <cooperative_groups.h>\n__global__ void " .. body
      local message = refuses(function()
        gpu.kernel(source)
      end, feature .. " " .. ON_CPU)
      for line in message:gmatch "error: [^\n]*" do
        assert.matches(ON_CPU, line)
      end
    end
  end)

  it("names what it lacks in a call", function()
    local kernel, out = gpu.kernel "__global__ void k(int *x) { *x = 1; }", { 0 }
    kernel:launch({ grid = 1, block = 1, cluster = 1, cooperative = false }, out)
    assert.equal(1, out[1])
    for reason, options in pairs {
      ["clusters " .. ON_CPU] = { cluster = 2 },
      ["cooperative launches " .. ON_CPU] = { cooperative = true },
      ["multiple of the cluster's 3"] = { cluster = 3 },
      ["1 to 16 blocks"] = { cluster = { 4, 8 } },
      ["boolean expected"] = { cooperative = 1 },
    } do
      options.grid, options.block = 2, 1
      refuses(function()
        kernel:launch(options, out)
      end, reason)
    end
  end)

  it("checks a texture's arguments, and then names it", function()
    for reason, arguments in pairs {
      ["textures " .. ON_CPU] = { gpu.ones(2) },
      ["cannot hold float64"] = { gpu.ones(2, "float64") },
      ["filtered texture cannot hold int32"] = { gpu.ones(2, "int32"), { filter = "linear" } },
      ["1 to 3 axes"] = { gpu.ones { 1, 1, 1, 1 } },
      ["none of them empty"] = { gpu.ones(0) },
      ["hold the 4 channels"] = { gpu.ones { 2, 3 }, { channels = 4 } },
      ["'channels' must be"] = { gpu.ones { 2, 3 }, { channels = 3 } },
      ["'filter' must be"] = { gpu.ones(2), { filter = "cubic" } },
      ["only wrap normalized"] = { gpu.ones(2), { edge = "wrap", normalized = false } },
    } do
      refuses(function()
        gpu.texture(table.unpack(arguments))
      end, reason)
    end
  end)

  it("checks compiled code, and then names it", function()
    local folder <close> = support.folder()
    local declared = { declare = "__global__ void k(int *x);" }
    for reason, case in pairs {
      ["PTX " .. ON_CPU] = { "// made by hand\n/* */ .version 8.0\n", declared },
      ["needs its kernels declared"] = { "\u{FEFF}.version 8.0\r\n" },
      ["`declare` option does not compile"] = { ".version 8.0\n", { declare = "k" } },
      ["this is source"] = { "__global__ void k(int *x) {}", declared },
      ["not a whole cubin"] = { support.read(support.command):sub(1, 4096), declared },
      ["or fatbin"] = { string.pack("<I4I2I2I8", 0xBA55ED50, 1, 16, 1000), declared },
    } do
      refuses(function()
        gpu.loadmodule(support.write(folder.path .. "/code", case[1]), case[2])
      end, reason)
    end
  end)
end)
