-- Names, options and sources that could go wrong in silence, or with a message that misleads.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local one = { grid = 1, block = 1 }

local it_with_nvrtc = require "spec.support.nvrtc" (it, pending)

local function result_of(kernel, ...)
  local out = { 0 }
  kernel:launch(one, out, ...)
  return out[1]
end

describe("a kernel's name", function()
  local module = gpu.module [[
    #include <cuda_fp16.h>
    __global__ void norm(float *__restrict__ out, const float x = 1) { *out = x * x; }
    __global__ void min(int *out, int a, int b) { *out = min(a, b); }
    __global__ void exp(float *out, __half x) { *out = exp(0) + float(x); }
    __global__ void fill(int *whole) { *whole = 1; }
    __global__ void fill(float *real, unsigned long long add) { *real = 2.5f + add; }]]

  it("may be that of a maths function", function()
    assert.equal(9, result_of(module:kernel "norm", 3))
    assert.equal(2, result_of(module:kernel "min", 2, 5))
    assert.equal(3, result_of(module:kernel "exp", 2))
    assert.equal("norm", gpu.kernel("__global__ void norm(float *x) {}").name)
  end)

  it("may be shared by overloads, which are named with their types", function()
    local real = "fill(float*,unsigned long long)"
    assert.same({ "norm", "min", "exp", "fill(int*)", real }, module.kernels)
    assert.equal(1, result_of(module:kernel "fill(int *)"))
    assert.equal(3.5, result_of(module:kernel(real), 1))
    assert.equal("real", module:kernel(real).params[1].name)
    assert.equal(1, result_of(module:kernel "fill(signed *as_written)"))
    refuses(function()
      module:kernel "fill"
    end, 'overloaded; name one: "fill(int*)" or "' .. real)
    assert.not_matches("gpulua_", refuses(function()
      module:kernel "fill(char*)"
    end, "fill(char*)"))
  end)
end)

describe("the CPU device", function()
  it_with_nvrtc("refuses what NVRTC does, at the source's line", function()
    local previous = gpu.use "cpu"
    finally(function()
      gpu.use(previous)
    end)
    for body, reason in pairs {
      ["__shared__ int s = 0; *x = s;"] = "__shared__",
      ["float a[n]; a[0] = 1; *x = a[0];"] = "constant",
    } do
      local kernel = "\n__global__ void k(T *x, int n) { " .. body .. " }"
      refuses(function()
        gpu.kernel("using T = int;" .. kernel, { name = "plain.cu" })
      end, "plain.cu:2: error", reason)
      local template = gpu.module("template <class T>" .. kernel:gsub("int s", "T s"))
      refuses(function()
        template:kernel "k<int>"
      end, reason)
    end
    refuses(function()
      gpu.kernel("__global__ void k() {}", { flags = "--no-such-flag" })
    end, "--no-such-flag")
  end)

  it("leaves alone what is only for the CPU", function()
    local script = [=[print(gpu.kernel [[
      #ifdef GPULUA_CPU
      __global__ void k(int *x) { int a[*x + 1]; }
      #endif]])]=]
    local result = support.script(script, { GPULUA_DEVICE = "cpu", GPULUA_DUMP_KERNELS = "" })
    assert.equal("gpulua.kernel: k\n", result.out, result.err)
  end)
end)

describe("options", function()
  it("refuse a macro that would swallow the next", function()
    for _, options in ipairs {
      { defines = { A = "1\\", B = "2" } },
      { defines = { A = "1 \\ ", B = "2" } },
      { defines = { A = "1 /* open", B = "2 */" } },
      { defines = { A = 'R"(', B = ')"' } },
      { flags = { "-DA=1 // \\", "-DB=2" } },
    } do
      refuses(function()
        gpu.kernel("", options)
      end, "macro 'A'", "one line")
    end
  end)

  it("take nvcc's flags, and a macro with a backslash inside", function()
    local kernel = gpu.kernel("__global__ void k(int *x) { *x = A; }", {
      defines = { A = "'\\n' /* ten */" },
      flags = {
        "-O3", "-lcublas", "--expt-relaxed-constexpr", "-Xcompiler=-fopenmp", "-m64", "-lpthread",
        "-gencode=arch=compute_80,code=sm_80",
      },
    })
    assert.equal(10, result_of(kernel))
  end)

  it("lose no flag that shares a string with an ignored one", function()
    refuses(function()
      gpu.kernel("", { flags = "-O3 --use_fast_math" })
    end, "one word")
  end)
end)

describe("an array of the wrong dtype", function()
  it("is pointed to reinterpret where the kernel moves bytes, else to astype", function()
    local kernel = gpu.kernel "__global__ void k(int4 *wide, char *text, int *counts) {}"
    local wide, text, counts = gpu.zeros(4, "int32"), gpu.zeros(4, "int8"), gpu.zeros(4, "int32")
    for hint, arguments in pairs {
      ['reinterpret("int32")'] = { gpu.zeros(4), text, counts },
      ['reinterpret("int8")'] = { wide, gpu.zeros(4, "uint8"), counts },
      ['astype("int32")'] = { wide, text, gpu.zeros(4) },
    } do
      refuses(function()
        kernel:launch(one, table.unpack(arguments))
      end, hint)
    end
  end)
end)

describe("--info", function()
  it("says when the kernel cache cannot be written, and leaves nothing behind", function()
    local folder <close> = support.folder()
    local function info(cache)
      return support.run({ support.command, "--info", env = { GPULUA_CACHE_DIR = cache } }).out
    end
    assert.matches(": 0 files", info(folder.path .. "/not/yet"), 1, true)
    assert.equal("", support.run({ "ls", "-A", folder.path }).out)
    local file = support.write(folder.path .. "/file", "")
    for _, cache in ipairs { file, file .. "/below", "/proc/gpulua/cache" } do
      assert.matches(cache .. ": cannot be written", info(cache), 1, true)
    end
  end)
end)
