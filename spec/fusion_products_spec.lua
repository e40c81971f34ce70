local gpu = require "gpulua"
local support = require "spec.support"

local CAN_FUSE = support.on_gpu() and gpu.device().capability == 9
  or not support.on_gpu() and os.getenv "GPULUA_CPU_SHAPE" == "gpu"

-- Enough tiles for the kernel to pay, with some cut short on each side.
local ROWS, DEPTH, COLUMNS = 504, 72, 496
if support.on_gpu() then ROWS, DEPTH, COLUMNS = 4088, 2056, 4080 end

-- Small whole numbers, so that every order of adding them gives the same sums.
local function sample(shape, dtype)
  return gpu.randint(-3, 3, shape):astype(dtype or "bfloat16"):eval()
end

local function same_bits(a, b)
  assert.same({ a.dtype, a.shape }, { b.dtype, b.shape })
  assert.is_true(a:flatten():reinterpret("uint8"):eq(b:flatten():reinterpret "uint8"):all())
end

-- The work gives what it gives on a stored product, in as many launches as gpu.explain says.
local function takes(launches, x, w, work)
  local expected = { gpu.eval(work(x:matmul(w):eval())) }
  local results, explanation
  gpu.sync()
  local counts = support.counts(function()
    results = { work(x:matmul(w)) }
    explanation = gpu.explain(table.unpack(results))
    gpu.eval(table.unpack(results))
  end)
  for i, result in ipairs(results) do
    same_bits(expected[i], result)
  end
  assert.equal(launches, counts.launches, explanation)
  assert.equal(launches, select(2, explanation:gsub("kernel %d+:", "")))
end

describe("a large product of halves", function()
  if not CAN_FUSE then return pending "only compute capability 9.0 has its kernel" end
  local x, w, bias, whole

  setup(function()
    x, w = sample { ROWS, DEPTH }, sample { DEPTH, COLUMNS }
    bias, whole = gpu.eval(gpu.randn(COLUMNS, "bfloat16"), gpu.randn({ ROWS, COLUMNS }, "bfloat16"))
  end)

  teardown(function()
    x, w, bias, whole = nil, nil, nil, nil
  end)

  local function dense(product)
    return (product + bias):maximum(0)
  end

  it("is one kernel with the work on it, and has no memory of its own", function()
    takes(1, x, w, dense)
    local before = support.live_bytes()
    local product = x:matmul(w)
    local result = dense(product):eval()
    assert.is_true(gpu.stats().live_bytes - before < 3 * result.nbytes // 2)
    assert.matches("^kernel 1: matmul\n  computes matmul, add, maximum\n  reads    bfloat16 {%d+, "
      .. DEPTH, gpu.explain(dense(x:matmul(w))))
  end)

  it("takes operands that are transposed, sliced or stacked", function()
    local turned_x, turned_w = x.T:copy():eval().T, w.T:copy():eval().T
    takes(1, turned_x, w, dense)
    takes(1, x, turned_w, dense)
    takes(1, turned_x, turned_w, dense)
    takes(1, x[{ { 2, -1 }, { 9, -4 } }], w[{ { 9, -4 } }], dense)
    takes(1, x:reshape { 4, -1, DEPTH }, w, dense)
  end)

  it("takes float16", function()
    takes(1, x:astype("float16"):eval(), w:astype("float16"):eval(), function(product)
      return (product * 0.01):tanh()
    end)
  end)

  it("takes other dtypes, several results and random numbers", function()
    local scales = gpu.randn({ ROWS, 1 }):eval()
    takes(1, x, w, function(product)
      return product * scales
    end)
    takes(1, x, w, function(product)
      return product + bias, product:gt(0)
    end)
    takes(1, x, w, function(product)
      gpu.seed(3)
      return gpu.where(gpu.rand({ ROWS, COLUMNS }):lt(0.9), product, 0)
    end)
  end)

  it("takes a residual, and a gate that is another product", function()
    local deep_x, deep_w = x, w
    if not support.on_gpu() then
      deep_x, deep_w = sample { ROWS, 1024 }, sample { 1024, COLUMNS }
    end
    takes(1, deep_x, deep_w, function(product)
      return whole + product
    end)
    local total, expected = whole:copy(), (whole + deep_x:matmul(deep_w)):eval()
    local before = total * 1
    assert.equal(1, support.counts(function()
      total:assign(total + deep_x:matmul(deep_w))
    end).launches)
    same_bits(expected, total)
    same_bits(whole, before)
    takes(2, deep_x, deep_w, function(product)
      return product:sigmoid() * deep_x:matmul(deep_w)
    end)
  end)

  it("keeps a NaN", function()
    local spoilt = x:copy()
    spoilt[{ -1, -1 }] = 0 / 0
    assert.equal(COLUMNS, dense(spoilt:matmul(w)):eval():isnan():sum())
  end)

  it("is stored for work that reduces it, moves it or takes only a part", function()
    for _, work in ipairs {
      function(product) return product:max(2) end,
      function(product) return product + product:roll(1, 1) end,
      function(product) return product:slice(1, ROWS // 2) + 1 end,
      function(product) return product:flatten() + 1 end,
      function(product) return product + whole:flip(2) end,
    } do
      takes(2, x, w, work)
    end
  end)

  it("is stored once, if another result that is asked for needs it too", function()
    takes(2, x, w, function(product)
      return dense(product), product
    end)
    takes(3, x, w, function(product)
      return dense(product), product:max(2)
    end)
    takes(1, x, w, dense)
  end)

  it("goes to the library if the kernel cannot load its operands", function()
    local left, right = x[{ {}, { 2, -1 } }], w[{ { 2, -1 } }]
    assert.matches("^kernel 1: map", gpu.explain(dense(left:matmul(right))))
  end)

  it("sees its operands as they were", function()
    local changing, expected = w:copy(), dense(x:matmul(w):eval()):eval()
    local product = x:matmul(changing)
    local result = dense(product)
    changing:assign(0)
    same_bits(expected, result)
  end)

  it("is assigned by the same kernel, unless that would change an operand", function()
    local square = sample { COLUMNS, COLUMNS }
    local input, total = sample { ROWS, COLUMNS }, whole:copy()
    for launches, target in ipairs { total, input } do
      local expected = (input:matmul(square):eval() + bias):eval()
      gpu.sync()
      assert.equal(launches, support.counts(function()
        target:assign(input:matmul(square) + bias)
      end).launches)
      same_bits(expected, target)
    end
  end)

  it("runs in a graph", function()
    local input, result = x:copy(), gpu.zeroslike(whole):eval()
    local graph = gpu.capture(function()
      result:assign(dense(input:matmul(w)))
    end)
    input:assign(-x)
    assert.equal(1, support.counts(function()
      graph:run()
    end).launches)
    same_bits(dense(input:matmul(w):eval()), result)
  end)

  it("has the same values if it is needed again, and is stored from then on", function()
    local result = support.script(([[
      local x, w = gpu.eval(gpu.randn({ %d, %d }, "bfloat16"), gpu.randn({ %d, %d }, "bfloat16"))
      for _ = 1, 2 do
        local product = x:matmul(w)
        local first = product * 2
        io.write(select(2, gpu.explain(first):gsub("kernel %%d:", "")), " ")
        first:eval()
        assert((product * 2):eq(first):all())
      end]]):format(ROWS, DEPTH, DEPTH, COLUMNS))
    assert.same({ 0, "1 2 " }, { result.code, result.out }, result.err)
  end)
end)
