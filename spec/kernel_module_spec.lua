local gpu = require "gpulua"
local support = require "spec.support"

local refuses, counts = support.refuses, support.counts

local one = { grid = 1, block = 1 }

--- What a kernel writes through its only parameter.
local function result_of(kernel)
  local out = { 0 }
  kernel:launch(one, out)
  return out[1]
end

local function place_of(comment)
  local before = support.read("spec/kernel_module_spec.lua"):match("^(.-)// " .. comment)
  return ("kernel_module_spec.lua:%d:"):format(select(2, before:gsub("\n", "")) + 1)
end

describe("a module", function()
  local module = gpu.module [=[
    #define N 3
    #define T float
    #define low(a, b) ((a) < (b) ? (a) : (b))
    #define FIELD(type, name) type name;
    #define MAKE(name) __global__ void name(int *out) { *out = 4; }
    struct Box { T low[N]; FIELD(double, mass) static const int COUNT = 2; const Box *next; };
    // __global__ void in_comment() {}
    const char *const text = "__global__ void in_string() {}";
    #if 0
    __global__ void dead() { it's not even C++ }
    #endif
    #ifdef UNDEFINED
    __global__ void absent() {}
    #endif
    __global__ void overloaded(int *) {}
    __global__ void overloaded(float *) {}
    extern "C" __global__ void plain(int *out) { *out = low(1, 2); }
    namespace outer { namespace inner {
    template <class Item, int By = 2> __global__ void scale(Item *out) { *out = By; }
    void __global__ typed(const T *__restrict__ x, gpu::view<Box, 2>, float (*rows)[N],
                          uint2 size) {}
    } }
    MAKE(made)
  ]=]

  it("finds kernels by any of their names, whatever else the source holds", function()
    assert.equal(1, result_of(module:kernel "plain"))
    assert.equal(2, result_of(module:kernel "outer::inner::scale<float>"))
    assert.equal(4, result_of(module:kernel "made"))
    assert.equal(0, counts(function()
      assert.equal(2, result_of(module:kernel "::outer::inner::scale< float >"))
    end).compiles)
    assert.equal(module:kernel "plain", module:kernel "plain")
  end)

  it("describes a kernel's parameters", function()
    local kernel = module:kernel "outer::inner::typed"
    assert.equal("outer::inner::typed", kernel.name)
    assert.same({
      { name = "x", type = "const float*" },
      { name = "#2", type = "gpu::view<Box, 2>" },
      { name = "rows", type = "float(*)[3]" },
      { name = "size", type = "uint2" },
    }, kernel.params)
  end)

  it("lays out a struct", function()
    assert.same({
      size = 32,
      fields = {
        { name = "low", type = "float[3]", offset = 0 },
        { name = "mass", type = "double", offset = 16 },
        { name = "next", type = "const Box*", offset = 24 },
      },
    }, module:layout "Box")
    refuses(function()
      module:layout "Crate"
    end, "no type 'Crate'")
  end)

  it("says why a name gives no kernel", function()
    for name, reason in pairs {
      plane = "no kernel 'plane'; it has plain, outer::inner::typed",
      overloaded = "overloaded",
      ["outer::inner::scale"] = "is a template",
      ["plain; int x"] = "not a C++ name",
    } do
      refuses(function()
        module:kernel(name)
      end, reason)
    end
  end)
end)

describe("module globals", function()
  local source = [=[
    struct Pair { float a, b; };
    __constant__ float weights[2][3] = {{1, 2, 3}, {4, 5, 6}};
    __device__ int calls, limit = 7;
    namespace ns { __device__ Pair pairs[4]; }
    __device__ const short fixed[2] = {8, 9};
    __device__ float *somewhere;
    template <class T> __global__ void weigh(T *out) { *out = weights[1][2] + ++calls; }
  ]=]
  local options = { instances = { "weigh<float>", "weigh<int>" } }

  it("are arrays that kernels share", function()
    local module = gpu.module(source, options)
    local weights, calls = module:global "weights", module:global "calls"
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, weights:totable())
    assert.same({ 4, 2 }, module:global("ns::pairs").shape)
    assert.equal(7, module:global("limit"):item())
    local earlier = calls + 0
    weights[{ 2, 3 }] = 10
    assert.equal(11, result_of(module:kernel "weigh<float>"))
    assert.equal(12, result_of(module:kernel "weigh<int>"))
    assert.same({ 0, 2 }, { earlier:item(), calls:item() })
    assert.equal(0, gpu.module(source, options):global("calls"):item())
  end)

  it("keep their module, as a graph does", function()
    local limit, out = gpu.module(source, options):global "limit", gpu.zeros(1)
    local graph = gpu.capture(function()
      gpu.module(source, options):kernel("weigh<float>"):launch(one, out)
    end)
    support.live_bytes()
    graph:run(2)
    assert.same({ 7, 8 }, { limit:item(), out[1] })
  end)

  it("refuse what cannot be shared, written or found", function()
    local module = gpu.module(source, options)
    refuses(function()
      module:kernel "weigh<double>"
    end, "instances")
    refuses(function()
      module:global("fixed")[1] = 0
    end, "const variable")
    refuses(function()
      module:global "somewhere"
    end, "holds pointers")
    refuses(function()
      module:global "wieghts"
    end, "'wieghts'", "weights, calls")
  end)
end)

describe("gpu.kernel", function()
  it("takes defines and flags, which cannot disturb its own headers", function()
    local kernel = gpu.kernel(
      [[
      #ifndef OFF
      __global__ void sum(T *out) { *out = N + ON + size / 4 + FLAG + TWO(1); }
      #endif]],
      {
        defines = { T = "double", N = 4, ON = true, OFF = false, size = 2.0, ["TWO(x)"] = "2 * x" },
        flags = { "-DFLAG=10", "-std=c++11" },
      }
    )
    assert.equal(17.5, result_of(kernel))
  end)

  it("wants exactly one kernel", function()
    local template = "template <class T> __global__ void five(T *out) { *out = 5; }"
    for source, reason in pairs {
      ["__global__ void a() {} __global__ void b() {}"] = "2 kernels (a, b); use gpu.module",
      [""] = "no __global__ function",
      [template] = "instances",
    } do
      refuses(function()
        gpu.kernel(source)
      end, reason)
    end
    assert.equal(5, result_of(gpu.kernel(template, { instances = { "five<int>" } })))
  end)

  it("refuses malformed options", function()
    for reason, options in pairs {
      ["unknown option 'define'"] = { define = {} },
      ["maps names to values"] = { defines = { "N" } },
      ["not a macro's name"] = { defines = { ["2x"] = 1 } },
      ["one line"] = { defines = { N = "1\n2" } },
      ["not a flag"] = { flags = { "O3" } },
      ["boolean expected"] = { checks = 0 },
      ["put the gsub call in parentheses"] = 1,
      ["include folder"] = { include = { "/nowhere/at/all" } },
    } do
      refuses(function()
        gpu.kernel("", options)
      end, reason)
    end
  end)
end)

describe("a compile error", function()
  local broken = [[
    __global__ void broken(float *x) {
      x[0] = %s; // the broken line
    }]]

  it("gives the line in the Lua file, and shows it, even of a formatted string", function()
    local message = refuses(function()
      gpu.kernel(broken:format "mistake")
    end, place_of "the broken line", "x[0] = mistake;")
    assert.not_matches("gpulua_", message)
  end)

  it("gives the line in a required file that only holds the source", function()
    local folder <close> = support.folder()
    local source = "[[\n__global__ void f() {\n  mistake;\n}]]"
    support.write(folder.path .. "/several.lua", "\n\nreturn { f = " .. source .. " }")
    support.write(folder.path .. "/single.lua", "return " .. source)
    local env = { LUA_PATH_5_4 = folder.path .. "/?.lua" }
    for place, script in pairs {
      ["/several.lua:5: "] = "gpu.kernel(require('several').f)",
      ["/single.lua:3: "] = "gpu.kernel((require 'single'))",
    } do
      assert.matches(folder.path .. place, support.script(script, env).err, 1, true)
    end
  end)

  it("counts lines in the source itself when no script holds it", function()
    refuses(function()
      gpu.kernel("\n\n__global__ void f() {" .. " mistake; }")
    end, "[kernel source at spec/kernel_module_spec.lua:", "]:3: ")
    refuses(function()
      gpu.kernel("\n\n__global__ void f() {" .. " mistake; }", { name = "generated.cu" })
    end, "generated.cu:3: ")
  end)

  it("inside our header leads back to the user's line", function()
    refuses(function()
      gpu.kernel [[
        __global__ void f(gpu::span<float> x) {
          x[0.5f] = 1; // the float index
        }]]
    end, place_of "the float index")
  end)
end)

describe("source in files", function()
  it("has the same lines with a byte-order mark, CRLF and an odd path", function()
    if not support.faults_have_lines() then pending "a line needs NVRTC 12.9" end
    local folder <close> = support.folder()
    local source = "// first\r\n__global__ void f(gpu::span<int> x) {\r\n  x[9] = 1;\r\n}\r\n"
    local cu = support.write(folder.path .. "/é 1.cu", "\239\187\191" .. source)
    local script = "\239\187\191return require 'gpulua'.module [[\r\n" .. source .. "]]\r\n"
    local lua = support.write(folder.path .. "/é 2.lua", script)
    local modules = { ["é 1.cu:3;"] = gpu.loadmodule(cu), ["é 2.lua:4;"] = dofile(lua) }
    for place, module in pairs(modules) do
      refuses(function()
        result_of(module:kernel "f")
      end, place)
    end
    refuses(function()
      gpu.loadmodule(folder.path .. "/absent.cu")
    end, "cannot open", "absent.cu")
  end)

  it("takes structs from headers, sees them change, and places faults in them", function()
    if not support.faults_have_lines() then pending "a line needs NVRTC 12.9" end
    local folder <close> = support.folder()
    local header = [[
      struct Options { int at; };
      __device__ inline void put(gpu::span<int> x, Options o) { x[o.at] = %d; }]]
    local source = '#include "put.cuh"\n'
      .. "__global__ void f(gpu::span<int> x, Options o) { put(x, o); }"
    local path, out = support.write(folder.path .. "/main.cu", source), { 0 }
    for value = 1, 2 do
      support.write(folder.path .. "/put.cuh", header:format(value))
      gpu.loadmodule(path):kernel("f"):launch(one, out, { at = 0 })
      assert.equal(value, out[1])
    end
    refuses(function()
      gpu.kernel(source, { include = folder.path }):launch(one, out, { at = 1 })
    end, "kernel 'f' at", "put.cuh:2;")
  end)
end)
