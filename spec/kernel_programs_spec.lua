-- Whole programs that were written for nvcc.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

local one = { grid = 1, block = 1 }

local function results_of(kernel, count, ...)
  local out = gpu.zeros(count)
  kernel:launch(one, out, ...)
  return out:totable()
end

local function line_of(source, fragment)
  local before = source:sub(1, (assert(source:find(fragment, 1, true))))
  return select(2, before:gsub("\n", "")) + 1
end

local COMMON = [=[
#pragma once
#include <cublas_v2.h>
#include <iostream>
#include <string>
extern cudaDeviceProp properties;
static cublasHandle_t handle;
#define CHECK(call) check((call), __FILE__, __LINE__)
inline void check(cudaError_t error, const char *file, int line) {
  if (error != cudaSuccess) { fprintf(stderr, "%s:%d\n", file, line); exit(1); }
}
template <class T> __host__ __device__ T ceil_div(T a, T b) { return (a + b - 1) / b; }
struct Vector {
  float x, y;
  using Names = std::vector<std::string>;
  static std::string title;
  static constexpr float UNIT = 1;
  Vector(const std::string &text) : x(std::stof(text)), y{0} {}
  __host__ __device__ Vector(float x, float y) : x(x), y(y) {}
  float sum() const { return x + y * UNIT; }
  void print() const { std::cout << x; }
  friend std::ostream &operator<<(std::ostream &out, const Vector &v) { return out << v.x; }
};
std::string Vector::title = "vector";
class Stopwatch { std::string name; public: virtual ~Stopwatch(); };
Stopwatch::~Stopwatch() { std::cout << name; }
__device__ inline void put(gpu::span<float> x, int at) { x[at] = 1; }
]=]

local PROGRAM = [=[
// Covers [0, n) by [0, m).
#include <algorithm>
#include <fstream>
#include <time.h>
#include <vector>
#include <cub/cub.cuh>
#include <helper_cuda.h>
#include "../common/common.h"
#include "../common/common.h"
#include "timing.h"
#include "device_launch_parameters.h"
using namespace std;
using namespace cv;

typedef struct { int rows, columns; } Size;
enum Mode { SLOW, FAST = 5 };
struct Unused { double weight; };
const float GAIN = 2;
constexpr int twice(int n) { return 2 * n; }
std::vector<float> data(1 << 20);
float large[1 << 28];
__constant__ float bias = 100;

void run(int count);
float helper(float x) { return GAIN * x; }
__host__ float blend(const char *text) { return atof(text); }
float blend(std::vector<float> &all) { return all.front(); }
__device__ float blend(float a, float b) { return a + b; }

namespace ops {
template <class T> __global__ void fill(T *data) { data[0] = sizeof(T); }
template <class T> void launch(T *data) { fill<T><<<1, 1>>>(data); }
template void launch<float>(float *);
}

extern "C" {
__global__ void compute(float *data, Size size) {
  float large = size.rows, run = size.columns;
  data[0] = helper(large) + blend(run, bias);
  data[1] = Vector(FAST, twice(3)).sum() + ceil_div(7, 2); // the marked line
}
}
__global__ void stray(gpu::span<float> x) { put(x, 9); }

#ifdef _WIN32
void run(long count) {
#else
void run(int count) {
#endif
#define LATE 3
  float *memory;
  CHECK(cudaMalloc(&memory, count));
#pragma omp parallel for
  for (int i = 0; i < count; i++) compute<<<1, 1>>>(memory, Size{});
  cub::DeviceReduce::Sum(nullptr, count, memory, memory, 1);
}
__global__ void late(float *out) { *out = LATE; }

int main(int argc, char **argv) {
  std::ifstream input(argv[1]);
  run(argc);
}
PYBIND11_MODULE(program, m) { m.def("run", &run); }
]=]

describe("a whole program", function()
  local folder

  local function write(source)
    return support.write(folder.path .. "/app/main.cu", source)
  end

  setup(function()
    folder = support.folder()
    support.run { "mkdir", folder.path .. "/app", folder.path .. "/common" }
    support.write(folder.path .. "/common/common.h", COMMON)
  end)

  teardown(function()
    getmetatable(folder).__close()
  end)

  it("loads, with its helpers, templates, types and variables", function()
    local module = gpu.loadmodule(write(PROGRAM))
    assert.same({ "compute", "stray", "late" }, module.kernels)
    local size = { rows = 3, columns = 4 }
    assert.same({ 110, 15 }, results_of(module:kernel "compute", 2, size))
    module:global("bias"):assign(0)
    assert.same({ 10, 15 }, results_of(module:kernel "compute", 2, size))
    assert.same({ 3 }, results_of(module:kernel "late", 1))
    assert.equal(8, module:layout("Unused").size)
    local place = ("common.h:%d"):format(line_of(COMMON, "x[at]"))
    refuses(function()
      results_of(module:kernel "stray", 1)
    end, "index 9", support.faults_have_lines() and place or "in kernel 'stray'")
    local missing = line_of(PROGRAM, "timing") .. ': note: "timing.h" was not found'
    assert.matches(missing, module.log, 1, true)
  end)

  it("comes from the cache, with no failed compile, until a header changes", function()
    local script = ("print(gpu.loadmodule(%q).log)"):format(write(PROGRAM))
    local cold = support.script(script).out
    local warm = support.run { support.command, "--profile", "-", input = script }
    assert.matches("'blend' does not compile for the device", cold)
    assert.equal(cold, warm.out)
    assert.matches("compiles: 0 in 0.0 us", warm.err, 1, true)
    support.write(folder.path .. "/app/timing.h", "#error found at last")
    assert.matches("timing.h.1.*found at last", support.script(script).err)
    os.remove(folder.path .. "/app/timing.h")
  end)

  it("has its errors at its own lines, with no hint about Lua strings", function()
    local broken = PROGRAM:gsub("twice%(3%)", "mistake"):gsub("GAIN %* x", "GAIN * slip")
    local message = refuses(function()
      gpu.loadmodule(write(broken))
    end, ("main.cu:%d: "):format(line_of(PROGRAM, "the marked line")), "mistake", "<helper_cuda.h>")
    assert.matches(("main.cu:%d: [^\n]*slip"):format(line_of(PROGRAM, "GAIN * x")), message)
    assert.not_matches("]]", message, 1, true)
    assert.not_matches("gpulua_", message)
  end)
end)

describe("what cannot load", function()
  it("says what to do instead", function()
    local folder <close> = support.folder()
    refuses(function()
      gpu.loadmodule(support.write(folder.path .. "/host.cu", "int main() { cudaFree(handle); }"))
    end, "no __global__ function")
    refuses(function()
      gpu.module "texture<float, 2> image;\n__global__ void k(int *x) { *x = sizeof image; }"
    end, "texture references", "gpu.texture")
    refuses(function()
      gpu.module ".version 8.0\n"
    end, "gpu.loadmodule")
  end)
end)

describe("a lambda", function()
  it("may be marked as for nvcc, by a macro too", function()
    local kernel = gpu.kernel [=[
      #define BOTH __host__ __device__
      #define LAMBDA [=] __device__
      __global__ void k(float *out) {
        auto one = [] __device__ { return 1; };
        auto twice = [&] BOTH(int n) { return 2 * n; };
        *out = LAMBDA(int n) { return n + one(); }(twice(3));
      }]=]
    assert.same({ 7 }, results_of(kernel, 1))
  end)
end)

describe("host code in a string", function()
  local HOST = "\nvoid go() { k<<<1, 1>>>(0); }"

  it("goes too, and instances still compile on demand", function()
    local module = gpu.module([[
      #include <vector>
      #define NUMBERS <cstdint>
      void show(std::vector<int>);
      #include NUMBERS
      struct Wide { double a; int_fast64_t b; };
      template <class T> __global__ void k(float *out) { *out = sizeof(T); }]] .. HOST)
    assert.same({ 16 }, results_of(module:kernel "k<Wide>", 1))
  end)

  it("takes with it the device code that only the host's libraries use", function()
    local source = [[
      #include <thrust/random.h>
      #include <vector>
      struct Draw {
        __device__ float operator()(int seed) { return thrust::minstd_rand(seed)(); }
      };
      struct Mesh {
        std::vector<float> points;
        __host__ __device__ int axes() const { return 3; }
      };
      __device__ float first(Mesh &mesh) { return mesh.points[0]; }
      __global__ void k(float *out) { *out = VALUE; }]] .. HOST
    local module = gpu.module(source, { defines = { VALUE = 5 } })
    assert.same({ 5 }, results_of(module:kernel "k", 1))
    assert.matches("'Draw' does not compile", module.log)
    refuses(function()
      gpu.module(source, { defines = { VALUE = "Draw()(1)" }, name = "draw.cu" })
    end, "draw.cu:4: error", "<thrust/random.h>")
  end)

  it("is named where a macro makes it along with a kernel", function()
    refuses(function()
      gpu.module [[
        #define BOTH(k) __global__ void k() {} void go() { k<<<1, 1>>>(); }
        BOTH(nothing)]]
    end, "a macro of its own")
  end)

  it("hides no failed assertion", function()
    refuses(function()
      gpu.kernel('static_assert(4 < 3, "too small");\n__global__ void k(int *) {}' .. HOST)
    end, "too small")
  end)

  it("is not assumed: a broken helper or a missing header stays an error", function()
    for source, reason in pairs {
      ["#include <vector>\nfloat f(float) { return 1; }\nfloat f(int) { return slip; }"] = "slip",
      ['#include "absent.h"\nfloat f(int) { return 1; }'] = "absent.h",
      ["float f(int) { return 1; }\nfloat unused() { return slip; }"] = "slip",
    } do
      refuses(function()
        gpu.kernel(source .. "\n__global__ void k(float *out) { *out = f(1); }")
      end, reason)
    end
  end)

  it("is told apart from a child launch, which is refused by name", function()
    refuses(function()
      gpu.module("__global__ void k(int *) {}\n__global__ void parent() {\n k<<<1, 1>>>(0); }", {
        name = "nested.cu",
        flags = "-rdc=true",
      })
    end, "nested.cu:3: error: child launches")
  end)
end)

describe("a large project's header", function()
  local function load(source)
    local folder <close> = support.folder()
    return gpu.loadmodule(support.write(folder.path .. "/main.cu", source))
  end

  it("is named if its macros spoil the description of its kernels", function()
    refuses(function()
      load "__global__ void k(float *x) {}\n#define extern +\n"
    end, "#undef at its end")
  end)

  it("keeps an #error that has nothing to do with the platform", function()
    refuses(function()
      load [[
        #if defined(__GNUC__) || defined(__CUDACC__)
        #define ORDERED
        #else
        #error what compiler is this?
        #endif
        #if ORDER == 2
        #else
        #error ORDER must be 2
        #endif
        __global__ void k(float *out) {}
        int main() { k<<<1, 1>>>(nullptr); }]]
    end, "ORDER must be 2")
  end)

  it("may serve other compilers and platforms, and make host code with macros", function()
    local module = load [[
      #include <ostream>
      #include "generated.h"
      #if defined(__GNUC__)
      #define ADDS_UNDERSCORE
      #elif defined(_MSC_VER)
      #define constexpr
      typedef unsigned short ushort;
      #else
      #error what compiler is this?
      #endif
      #ifdef ADDS_UNDERSCORE
      #else
      #error and how does it name Fortran routines?
      #endif
      #define PRINTERS(T) void put(std::ostream &, T) {} void put_line(std::ostream &, T) {}
      PRINTERS(int)
      #define SAVES(T) friend void save(T &own$item, std::ostream &own$out) { own$out << own$item; }
      #define SIDES(n) const int WIDTH = n; const int HEIGHT = 2 * n;
      SIDES(3)
      constexpr bool is_verbose() { return true; }
      namespace shapes {}
      void log(std::ostream &);
      constexpr int four() { return 4; }
      template <class T, class = std::enable_if_t<std::is_signed<T>{}>>
      void show(std::ostream &, T) {}
      struct Row {
        float cell;
        __host__ __device__ std::ostream *owner() { return nullptr; }
        __host__ __device__ float twice() { return 2 * cell; }
      };
      ushort area() { return WIDTH * HEIGHT; }
      __global__ void k(float *out) { float x[four()]; *out = Row{1}.twice() + area() + sizeof x; }
      void go(void **arguments) { cudaLaunchKernel((void *)k, 1, 1, arguments, 0, 0); }
      #define auto __auto_type
    ]]
    assert.same({ "k" }, module.kernels)
    assert.same({ 36 }, results_of(module:kernel "k", 1))
    assert.matches("member 'owner' does not compile", module.log)
  end)

  it("may name kernels with a macro that an #if chooses", function()
    local module = load [[
      #ifdef WIDE
      #define NAME(x) wide_##x
      #else
      #define NAME(x) narrow_##x
      #endif
      __global__ void NAME(fill)(float *out) { *out = 1; }
      void go() { NAME(fill)<<<1, 1>>>(0); }]]
    assert.same({ 1 }, results_of(module:kernel "narrow_fill", 1))
  end)

  it("may have more overloads for the host than there are rounds to find them in", function()
    local lines = { "#include <archive.h>" }
    for i = 1, 40 do
      lines[i + 1] = ("template <class T> void mix(Archive &to, T (&from)[%d]) {}"):format(i)
    end
    local module = load(table.concat(lines, "\n") .. [[

      __device__ float mix(float x) { return x; }
      __global__ void k(float *out) { *out = mix(2); }
      int main() {}]])
    assert.same({ 2 }, results_of(module:kernel "k", 1))
  end)

  it("is blamed at the first link of a chain, and its missing headers come first", function()
    local message = refuses(function()
      load [[
        #include <vector>
        #include "config.h"
        struct Row {
          using Cell = CONFIGURED;
          using Pointer = Cell *;
          __device__ static Pointer none() { return nullptr; }
        };
        __global__ void k(Real *out, Real *in) { Row::none(); }
        int main() {}]]
    end, "main.cu:4: ", "CONFIGURED", '"config.h", <vector>')
    assert.not_matches("does not apply", message)
  end)
end)
