local gpu = require "gpulua"
local support = require "spec.support"

local MIB = 1 << 20

-- Bytes whose period divides no block size, so that a misplaced block shows.
local function pattern(length, salt)
  local period = {}
  for i = 1, 1009 do
    period[i] = string.char((i * i + salt) % 251)
  end
  return table.concat(period):rep(length // #period + 1):sub(1, length)
end

describe("staged transfers #heavy", function()
  it("keep every byte, on both sides of each change of method", function()
    for salt, length in ipairs { 1, MIB, MIB + 1, 4 * MIB, 9 * MIB + 3, 37 * MIB + 5 } do
      local bytes = pattern(length, salt)
      local a <close> = gpu.frombytes(bytes, "uint8")
      assert.is_true(a:tobytes() == bytes, length .. " bytes changed on the way")
    end
  end)

  it("keep many small uploads apart, across streams", function()
    local streams, sent, arrays = { gpu.stream(), gpu.stream() }, {}, {}
    for i = 1, 120 do
      sent[i] = pattern(i * 3001, i)
      streams[i // 5 % 2 + 1]:run(function()
        arrays[i] = gpu.frombytes(sent[i], "uint8")
      end)
    end
    for i, a in ipairs(arrays) do
      assert.is_true(a:tobytes() == sent[i], "upload " .. i .. " changed on the way")
    end
  end)
end)

describe("NVRTC", function()
  local tool = support.build .. "/nvrtc_check"
  local built = io.open(tool)
  if not built then
    pending "this build has no CUDA"
    return
  end
  built:close()

  local function check(...)
    local folder <close> = support.folder()
    for i, request in ipairs { ... } do
      support.write(("%s/%d.cu"):format(folder.path, i), request)
    end
    return support.run { tool, folder.path }
  end

  it("has the standard headers, before and after the toolkit's own", function()
    if support.nvrtc_version() < 1206 then pending "CUB in a kernel needs CUDA 12.6" end
    local standard = ("assert float limits math stddef stdint stdio stdlib string "):gsub(
      "(%a+) ",
      "#include <%1.h>\n#include <c%1>\n"
    )
    local toolkit = "#include <cub/block/block_reduce.cuh>\n#include <cuda_fp16.h>\n"
    local kernel = [[
      struct Pair { int a; double b; };
      static_assert(offsetof(Pair, b) == 8 && INT64_MAX == LLONG_MAX && INFINITY > FLT_MAX);
      float root(float x) { return std::sqrt(x) + M_PI; }
      __global__ void use(float *x, __half *h, std::int64_t n) {
        assert(x != NULL);
        float sum = cub::BlockReduce<float, 64>().Sum(root(*h));
        std::memcpy(x, &sum, std::strlen("four"));
        std::printf("%lld", n);
      }]]
    -- CUDA 12's libcu++ redefines offsetof and INFINITY in its own way.
    if support.nvrtc_version() < 1300 then kernel = kernel:gsub("static_assert[^\n]*", "") end
    local start = "// name: use\n// source\n"
    local result =
      check(start .. standard .. toolkit .. kernel, start .. toolkit .. standard .. kernel)
    assert.equal(0, result.code, result.err)
    assert.equal("2 of 2 kernels compile for sm_90\n", result.out)
  end)

  it("takes options and names, and lets a request replace a default", function()
    local result = check [[
// option: -DCOUNT=4
// option: --std=c++20
// name: ns::fill<float>
// name: &table
// source
static_assert(__cplusplus >= 202002L);
__device__ int table[COUNT];
namespace ns { template <class T> __global__ void fill(T *x) { *x = table[0]; } }]]
    assert.equal(0, result.code, result.err)
  end)

  it("fails its check with the log of each bad request", function()
    local result = check(
      "// source\n__global__ void good() {}",
      "// source\n\n__global__ void bad() { oops; }",
      "// option: --nonsense\n// source\n",
      "no header"
    )
    assert.same({ 1, "1 of 4 kernels compile for sm_90\n" }, { result.code, result.out })
    for _, fragment in ipairs { "2.cu(2): error", "--nonsense", "no '// source' line" } do
      assert.matches(fragment, result.err, 1, true)
    end
  end)

  it("fails its check when there is nothing to compile", function()
    local result = check()
    assert.equal(1, result.code)
    assert.matches("no kernels found", result.err)
  end)
end)
