local gpu = require "gpulua"
local support = require "spec.support"

local refuses, counts = support.refuses, support.counts

local module = gpu.module [=[
#include <cuda_bf16.h>
#include <cuda_fp16.h>
enum class Mode : short { OFF, ON = 300 };
typedef float real;
struct Layer { gpu::span<const float> w; int repeats; };
struct Model { gpu::span<const Layer> layers; real scale; };
struct Body { float position[2]; const int id; double mass; };
struct Pair { float a, b; };
struct Mixed { int id; double value; };
struct Node { int value; const Node *next; };
struct Bits { unsigned flag : 1; };
struct Secret { int shown; private: char hidden; };
struct Either { union { int i; float f; }; };
struct Base { int first; };
struct Derived : Base { struct { short inner; } nested; int twice() const { return 2 * first; } };

__global__ void scalars(double *out, float f, int i, unsigned char u, bool b, Mode m, long long l) {
  out[0] = f, out[1] = i, out[2] = u, out[3] = b, out[4] = (int)m, out[5] = l;
}
__global__ void fill(float *x, int n, float value) {
  for (auto i : gpu::grid_stride(n)) x[i] = value;
}
__global__ void total(gpu::span<const float> x, gpu::span<float> out) {
  out[0] = x.data() ? 0 : -1;
  for (float value : x) out[0] += value;
}
__global__ void is_null(const void *p, bool *out) { *out = p == nullptr; }
__global__ void number(gpu::view<float, 2> v) {
  for (int i = 0; i < v.shape(0); i++)
    for (int j = 0; j < v.shape(1); j++) v(i, j) = 10 * i + j;
  v.flat(v.size() - 2) = -1;
}
__global__ void bump(gpu::span<gpu::span<float>> arrays, float by) {
  for (auto i : gpu::grid_stride(arrays.size()))
    for (float &value : arrays[i]) value += by;
}
__global__ void rotate(float **rows) {
  float *first = rows[0];
  rows[0] = rows[1], rows[1] = first;
  rows[0][0] += 1;
}
__global__ void corners(gpu::span<gpu::view<const float, 2>> views, float *out) {
  for (int i = 0; i < views.size(); i++) out[i] = views[i](0, 1);
}
__global__ void step(Model model, float *out) {
  *out = 0;
  for (auto &layer : model.layers)
    for (float w : layer.w) *out += w * layer.repeats * model.scale;
}
__global__ void move(gpu::span<Body> bodies) {
  for (Body &body : bodies) body.position[1] += body.id;
}
__global__ void vectors(gpu::span<float4> v, int2 by) {
  for (float4 &one : v) one.x += by.x, one.w += by.y;
}
__global__ void vector_view(gpu::view<float2, 1> v) { v(1).y = v(0).x; }
__global__ void records(gpu::span<const Pair> pairs, gpu::span<const Mixed> mixed, double *out) {
  *out = pairs[pairs.size() - 1].b + mixed[mixed.size() - 1].value;
}
__global__ void walk(const Node *node, int *out) {
  for (*out = 0; node; node = node->next) *out += node->value;
}
__global__ void odd(const Bits *bits, const Secret *secret, const Either *either) {}
__global__ void inherit(Derived d, int *out) { *out = d.twice() + d.nested.inner; }
__global__ void halves(__half *h, __half by, gpu::span<__nv_bfloat16> b, __nv_bfloat16 value) {
  h[0] = __hadd(h[0], by);
  b[0] = value;
}
]=]

local function run(name, ...)
  module:kernel(name):launch({ grid = 1, block = 1 }, ...)
end

local function floats(values)
  return gpu.array(values, "float32")
end

--- Asserts that a launch is refused, with the fragments in its message, and that nothing ran.
local function refused(name, arguments, ...)
  local fragments = { ... }
  local grown = counts(function()
    refuses(function()
      run(name, table.unpack(arguments, 1, arguments.n))
    end, table.unpack(fragments))
  end)
  assert.equal(0, grown.launches)
end

local function zeros(shape, dtype)
  return gpu.zeros(shape, dtype):eval()
end

describe("scalar arguments", function()
  local out = zeros(6, "float64")

  it("convert by their C types", function()
    for _, three in ipairs { 3.0, 3 } do
      run("scalars", out, three, -three, 255, true, 300, 1 << 40)
      assert.same({ 3, -3, 255, 1, 300, 1 << 40 }, out:totable())
    end
  end)

  it("must fit", function()
    refused("scalars", { out, 0, 2 ^ 31, 0, true, 0, 0 }, "'i'", "int32")
    refused("scalars", { out, 0, 1.5, 0, true, 0, 0 }, "'i'", "1.5")
    refused("scalars", { out, 0, 0, -1, true, 0, 0 }, "'u'", "uint8")
    refused("scalars", { out, 0, 0, 0, 1, 0, 0 }, "'b'", "boolean expected, got number")
    refused("scalars", { out, 0, 0, 0, true, 40000, 0 }, "'m'", "int16")
    refused("scalars", { out, "3", 0, 0, true, 0, 0 }, "'f'", "number expected, got string")
  end)

  it("include the half types", function()
    local h, b = gpu.ones(1, "float16"), { 0 }
    run("halves", h, 0.5, b, 1.001)
    assert.same({ 1.5, 1 }, { h[1], b[1] })
    refused("halves", { zeros(1, "bfloat16"), 0, b, 0 }, "float16 array expected, got bfloat16")
  end)
end)

describe("array arguments", function()
  local x = zeros(4)

  it("are counted, and nil is none", function()
    refused("fill", { x, 4 }, "kernel 'fill' takes 3 arguments (x, n, value), got 2")
    refused("fill", { x, 4, 1, 1 }, "got 4")
    refused("fill", table.pack(x, nil, 1), "'n'", "got nil")
    refused("fill", table.pack(x, 4, nil), "'value'", "got nil")
    refused("fill", table.pack(nil, 4, 1), "'x'", "got nil")
    refused("fill", { 7, 4, 1 }, "'x'", "float32 array or table expected, got number")
  end)

  it("must have the parameter's dtype", function()
    local message = "bad argument 'x' to kernel 'fill' "
      .. '(float32 array expected, got float64; use :astype("float32"))'
    refused("fill", { zeros(4, "float64"), 4, 1 }, message)
  end)

  it("may be null, empty, or of any dtype for void*", function()
    local out = zeros(1, "bool")
    run("is_null", gpu.null, out)
    assert.is_true(out[1])
    run("is_null", zeros(1, "int8"), out)
    assert.is_false(out[1])
    run("fill", zeros(0), 0, 1)
    run("bump", {}, 1)
    run("total", gpu.null, x)
    assert.equal(-1, x[1])
  end)

  it("may be strided only for a view", function()
    local m = zeros { 3, 2 }
    refused("fill", { m.T, 6, 1 }, "copy", "gpu::view")
    run("number", m.T)
    assert.same({ { 0, 10 }, { 1, -1 }, { 2, 12 } }, m:totable())
    run("number", m:flip(1))
    assert.same({ { -1, 21 }, { 10, 11 }, { 0, 1 } }, m:totable())
    refused("number", { x }, "2 axes expected, got shape {4}")
    refused("number", { { { 1 } } }, "float32 array expected, got table")
  end)

  it("may be read-only only behind const", function()
    local wide = floats({ 5 }):broadcast { 1, 1 }
    refused("number", { wide }, "read-only", "const")
    run("total", wide, x)
    assert.equal(5, x[1])
  end)

  it("start at a slice's first element", function()
    local a = zeros(5)
    run("fill", a:slice(2, 3), 2, 7)
    assert.same({ 0, 7, 7, 0, 0 }, a:totable())
  end)

  it("keep program order with expressions and element writes", function()
    local a = floats { 1, 2 }
    local doubled = a * 2
    a[1] = 10
    run("total", a + 1, x)
    run("fill", a, 2, 0)
    assert.same({ 14, 0, { 2, 4 } }, { x[1], a[1], doubled:totable() })
  end)

  it("are refused once freed", function()
    local a = zeros(4)
    a:free()
    refused("fill", { a, 4, 1 }, "'x'", "freed")
  end)

  it("hold vectors along their last axis", function()
    local v = zeros { 2, 4 }
    run("vectors", v, { 1, 2 })
    assert.same({ { 1, 0, 0, 2 }, { 1, 0, 0, 2 } }, v:totable())
    refused("vectors", { zeros(8), { 1, 2 } }, "last axis is 4")
    refused("vectors", { v, { 1, 2, 3 } }, "'by'", "table of 2 values expected, got 3")
    refused("vectors", { zeros(5):slice(2):reshape { 1, 4 }, { 1, 2 } }, "multiple of 16 bytes")
    run("vector_view", v[{ {}, { 1, 2 } }])
    assert.same({ 1, 1, 0, 2 }, v[2]:totable())
    refused("vector_view", { v[{ {}, { 1, 3, 2 } }] }, "strides split")
  end)

  it("hold uniform structs as components, and others as bytes", function()
    local out, pairs_of = zeros(1, "float64"), floats { { 1, 2 }, { 3, 4 } }
    local bytes = gpu.frombytes(string.pack("i4xxxxd", 1, 0.5):rep(2), "uint8")
    for _, mixed in ipairs { bytes, bytes:reshape { 2, 16 } } do
      run("records", pairs_of, mixed, out)
      assert.equal(4.5, out[1])
    end
    refused("records", { pairs_of, bytes:slice(1, 31), out }, "last axis is 16")
    refused("records", { pairs_of, pairs_of, out }, "'mixed'", "uint8 array of n x 16")
  end)
end)

describe("tables", function()
  local out = zeros(1)

  it("of arrays compile nothing new, and upload only when they differ", function()
    local arrays = { zeros(1), zeros { 2, 2 } }
    run("bump", arrays, 1)
    local again = counts(function()
      run("bump", arrays, 1)
    end)
    assert.same({ 0, 0, 0 }, { again.uploaded_bytes, again.syncs, again.compiles })
    arrays[2], arrays[3] = zeros(2), arrays[2]
    assert.equal(0, counts(function()
      run("bump", arrays, 1)
    end).compiles)
    assert.same({ 3, 2, 12 }, { arrays[1]:sum(), arrays[2]:sum(), arrays[3]:sum() })
  end)

  it("of pointers that the kernel changes are sent afresh, from a list too", function()
    local rows = { zeros(1), zeros(1) }
    for _, argument in ipairs { rows, gpu.list(rows) } do
      run("rotate", argument)
      run("rotate", argument)
    end
    assert.same({ 0, 4 }, { rows[1][1], rows[2][1] })
  end)

  it("hold 100,000 arrays #heavy", function()
    local a, arrays = zeros(100000), {}
    for i = 1, #a do
      arrays[i] = a:slice(i, i)
    end
    module:kernel("bump"):forall(1024, arrays, 2)
    assert.equal(200000, a:sum())
  end)

  it("become structs, with inherited fields and other keys ignored", function()
    local layers = { { w = floats { 1, 2 }, repeats = 2 }, { w = { 4 }, repeats = 1, note = "" } }
    run("step", setmetatable({ layers = layers }, { __index = { scale = 10 } }), out)
    assert.equal(100, out[1])
    local sum = { 0 }
    run("inherit", { first = 4, nested = { inner = 1 } }, sum)
    assert.equal(9, sum[1])
  end)

  it("are refused by the path to the fault", function()
    local good = { w = out, repeats = 1 }
    local layers = { good, good, { w = zeros(1, "float64"), repeats = 1 } }
    refused("step", { { layers = layers, scale = 1 }, out }, "'model.layers[3].w' to kernel 'step'")
    refused("step", { { layers = {} }, out }, "'model.scale'", "missing")
    refused("step", { { layers = {}, scale = print }, out }, "'model.scale'", "got function")
    refused("step", { { layers = out, scale = 1 }, out }, "table expected, got array")
    refused("total", { { 1, true }, out }, "'x[2]'", "got boolean")
    refused("total", { { first = 1 }, out }, "sequence expected")
  end)

  it("get back what the kernel changed, and only that", function()
    local x = { 0.1, 0.1, 0.1 }
    run("fill", x, 2, 5)
    assert.same({ 5, 5, 0.1 }, x)
    local rows = { { 1, 2 }, out, { 3 } }
    run("bump", rows, 1)
    assert.same({ { 2, 3 }, { 4 } }, { rows[1], rows[3] })
    local body = { position = { 0.1, 1 }, id = 2, mass = 0.3 }
    run("move", { body })
    run("move", body)
    assert.same({ position = { 0.1, 5 }, id = 2, mass = 0.3 }, body)
  end)

  it("behind const cost no wait", function()
    assert.equal(0, counts(function()
      run("total", { 1, 2, 3 }, out)
    end).syncs)
    assert.equal(6, out[1])
  end)

  it("may link up to the nesting limit, but not in a ring", function()
    local sum, head = zeros(1, "int32"), gpu.null
    for _ = 1, 100 do
      head = { value = 2, next = head }
    end
    run("walk", head, sum)
    assert.equal(200, sum[1])
    refused("walk", { { value = 1, next = head }, sum }, "more than 100 deep")
    head.next = head
    refused("walk", { head, sum }, "'node.next.next", "contains itself")
  end)

  it("are limited in size before they are read", function()
    local endless = setmetatable({}, {
      __len = function()
        return math.maxinteger
      end,
    })
    refused("total", { endless, out }, "256 MiB")
  end)

  it("cannot stand for a struct with members that have no name or place", function()
    run("odd", gpu.null, gpu.null, gpu.null)
    refused("odd", { { flag = 1 }, gpu.null, gpu.null }, "'bits'", "bit-fields")
    refused("odd", { gpu.null, { shown = 1 }, gpu.null }, "'secret'", "private")
    refused("odd", { gpu.null, gpu.null, { i = 1 } }, "'either'", "union")
  end)
end)

describe("Lua that runs during packing", function()
  local out = zeros(1)

  local function model_with(array, on_scale)
    return setmetatable({ layers = { { w = array, repeats = 1 } } }, { __index = on_scale })
  end

  it("may raise any value, and nothing leaks", function()
    run("step", { layers = { { w = out, repeats = 1 } }, scale = 1 }, out)
    local before, token = support.live_bytes(), {}
    local array = zeros(4096)
    local model = model_with(array, function()
      error(token)
    end)
    assert.equal(token, select(2, pcall(run, "step", model, out)))
    array:free()
    assert.equal(before, support.live_bytes())
  end)

  it("may free an array that was already taken, and launch the same kernel", function()
    local array, inner = floats { 1, 2 }, zeros(1)
    local model = model_with(array, function()
      array:free()
      collectgarbage()
      run("step", { layers = { { w = floats { 9, 9 }, repeats = 1 } }, scale = 1 }, inner)
      return 2
    end)
    run("step", model, out)
    assert.same({ 6, 18 }, { out[1], inner[1] })
  end)

  it("cannot yield, which is an error like any other", function()
    local ok, message =
      coroutine.resume(coroutine.create(run), "step", model_with(out, coroutine.yield), out)
    assert.is_false(ok)
    assert.matches("yield", message)
    coroutine.wrap(run)("total", { 4 }, out)
    assert.equal(4, out[1])
  end)
end)

describe("gpu.list", function()
  it("reads as a sequence, and keeps its arrays", function()
    local a, b = floats { 1 }, floats { 2 }
    local list = gpu.list { a, b * 2 }
    assert.same({ 2, true }, { #list, list[1] == a })
    assert.is_nil(list[3])
    a:free()
    collectgarbage()
    run("bump", list, 1)
    assert.same({ 2, 5 }, { list[1][1], list[-1][1] })
    refuses(function()
      list[1] = b
    end, "cannot be changed")
  end)

  it("is walked by pairs, as its table was", function()
    local arrays, seen = { zeros(1), zeros(2) }, {}
    for i, array in pairs(gpu.list(arrays)) do
      seen[#seen + 1] = array == arrays[i] and i
    end
    assert.same({ 1, 2 }, seen)
  end)

  it("is uploaded once for each C type", function()
    local m, out = floats { { 1, 2 }, { 3, 4 } }, zeros(2)
    local list = gpu.list { m, zeros { 1, 2 } }
    local function both()
      run("bump", list, 1)
      run("corners", list, out)
    end
    both()
    assert.equal(0, counts(both).uploaded_bytes)
    assert.same({ 4, 2 }, out:totable())
  end)

  it("follows assignments and keeps program order", function()
    local a = floats { 1, 2 }
    local list = gpu.list { a }
    run("bump", list, 1)
    local before = a * 1
    a:assign(a * 10)
    a[1] = 7
    local between = a * 1
    run("bump", list, 1)
    assert.same({ 2, 3, 7, 30, 8, 31 }, gpu.concat({ before, between, a }):totable())
  end)

  it("is checked against the parameter", function()
    local list = gpu.list { zeros(1), zeros(1, "int32") }
    refused("bump", { list, 1 }, "'arrays[2]'", "got int32")
    refused("fill", { list, 1, 1 }, "got list")
    run("bump", gpu.list {}, 1)
    refuses(function()
      gpu.list { zeros(1), 2 }
    end, "array expected at [2], got number")
  end)
end)

describe("launches in a capture", function()
  it("take tables and lists, and read their arrays afresh", function()
    local a, b, out = zeros(2), zeros(1), zeros(1)
    local list = gpu.list { b, zeros(1) }
    local graph = gpu.capture(function()
      run("bump", { a, b }, 1)
      run("bump", list, 10)
      run("rotate", { b, a })
      local layers = { { w = a, repeats = 1 }, { w = { 100 }, repeats = 1 } }
      run("step", { layers = layers, scale = 1 }, out)
    end)
    run("bump", list, 0.5)
    run("bump", { a, b }, 0)
    assert.same({ 0, 0.5 }, { a[1], b[1] })
    graph:run(2)
    assert.same({ { 4, 2 }, 22.5, 106 }, { a:totable(), b[1], out[1] })
  end)

  it("cannot write back", function()
    refuses(function()
      gpu.capture(function()
        run("fill", { 0 }, 1, 1)
      end)
    end, "gpu.capture", "const")
  end)
end)

describe("launches on other streams", function()
  it("keep program order", function()
    local a, other = zeros(1000), gpu.stream()
    local arrays = { a }
    local list = gpu.list(arrays)
    for _ = 1, 5 do
      run("bump", arrays, 1)
      other:run(run, "bump", arrays, 1)
      other:run(run, "bump", list, 1)
      run("bump", list, 1)
    end
    assert.equal(20000, a:sum())
  end)
end)
