local gpu = require "gpulua"
local numpy = require "spec.support.numpy"
local support = require "spec.support"

local DENSE = { { 1.0, 0, 2 }, { 0, 0, 0 }, { 0, 3, 4 } }

local function tables(...)
  local all = {}
  for i, array in ipairs { ... } do
    all[i] = array:totable()
  end
  return all
end

describe("a sparse matrix", function()
  it("is made from a dense one, from triplets or from compressed rows", function()
    for _, m in ipairs {
      gpu.sparse(DENSE),
      gpu.sparse({ 3, 1, 3, 1, 3 }, { 3, 3, 2, 1, 3 }, { 1.5, 2, 3, 1, 2.5 }, { 3, 3 }),
      gpu.sparse {
        starts = { 1, 3, 3, 5 }, columns = { 3, 1, 2, 3 },
        values = { 2.0, 1, 3, 4 }, shape = { 3, 3 } },
    } do
      assert.equal("sparse float64 {3, 3} with 4 entries", tostring(m))
      assert.same(DENSE, m:todense():totable())
      assert.same({ { 1, 3, 3, 5 }, { 1, 3, 2, 3 }, { 1, 2, 3, 4 } }, tables(m:csr()))
      assert.same({ { 1, 1, 3, 3 }, { 1, 3, 2, 3 }, { 1, 2, 3, 4 } }, tables(m:triplets()))
      assert.same({ 1, 0, 4 }, m:diagonal():totable())
    end
  end)

  it("agrees with SciPy on #seeded random matrices", function()
    numpy.agrees("sparse", support.on_gpu() and 10 or 4)
  end)

  it("multiplies rows of any length, from none to many blocks' worth", function()
    local lengths = gpu.concat {
      gpu.array { 0, 7000, 1, 2046, 2047 }, gpu.zeros(5000, "int64"), gpu.range(1, 90) }
    local starts = gpu.concat({ gpu.array { 0 }, lengths }):cumsum() + 1
    local rows = gpu.range(1, #lengths):repeateach(lengths)
    local columns = gpu.range(1, #rows) - starts[rows] + 1
    local m = gpu.sparse(rows, columns, gpu.ones(#rows, "int64"), { #lengths, 7000 })
    assert.same((lengths * (lengths + 1) // 2):totable(), m:matmul(gpu.range(1, 7000)):totable())
  end)

  it("has a diagonal that costs no more than its length", function()
    local wide = gpu.sparse({ 1, 1 }, { 1, 9 }, { 5.0, 6 }, { 2, 1 << 30 })
    local before = gpu.stats().peak_bytes
    assert.same({ 5, 0 }, wide:diagonal():totable())
    assert.is_true(gpu.stats().peak_bytes - before < 1 << 20)
  end)

  it("keeps what stands beside a complex infinity", function()
    local m = gpu.sparse({ 1, 1 }, { 1, 1 }, { gpu.complex(1 / 0, 1), 2 }, { 1, 1 })
    assert.is_true(m:diagonal():item() == gpu.complex(1 / 0, 1))
  end)

  it("shares its values, and never its positions", function()
    local m, ones = gpu.sparse(DENSE), gpu.ones(3)
    assert.same({ 1, 3, 6 }, ones:matmul(m):totable())
    local starts, columns = m:csr()
    starts:assign(1000000)
    columns:assign(1000000)
    m.values:assign(m.values * 2)
    m.values:free()
    assert.same({ { 6, 0, 14 }, { 2, 6, 12 } }, tables(m:matmul(ones), ones:matmul(m)))
  end)

  it("is multiplied in a graph, with no wait", function()
    local m, x = gpu.sparse(DENSE), gpu.ones(3, "float64"):eval()
    local graph = gpu.capture(function()
      x:assign(m:matmul(x):matmul(m))
    end)
    graph:run(2)
    local dense = m:todense()
    local step = dense.T:matmul(dense)
    assert.same(step:matmul(step):matmul(gpu.ones(3)):totable(), x:totable())
  end)

  it("refuses what is wrong, and says why", function()
    local m = gpu.sparse(DENSE)
    local function refuses(message, fn, ...)
      local arguments = table.pack(...)
      support.refuses(function()
        fn(table.unpack(arguments, 1, arguments.n))
      end, message)
    end
    refuses("rows[2] is 4, outside 1 to 3", gpu.sparse, { 1, 4 }, { 1, 1 }, { 1, 1 }, { 3, 3 })
    refuses("columns[1] is 0", gpu.sparse, { 1 }, { 0 }, { 1 }, { 3, 3 })
    refuses("1 rows expected, got 2", gpu.sparse, { 1, 2 }, { 1 }, { 1 }, { 3, 3 })
    refuses("must be integers", gpu.sparse, { 1.5 }, { 1 }, { 1 }, { 3, 3 })
    refuses("a shape of two lengths", gpu.sparse, { 1 }, { 1 }, { 1 })
    refuses("at most 2147483646 rows", gpu.sparse, { 1 }, { 1 }, { 1 }, { 1 << 40, 1 })
    refuses("starts must rise", gpu.sparse,
      { starts = { 2, 1, 2 }, columns = { 1 }, values = { 1 }, shape = { 2, 2 } })
    refuses("a matrix expected", gpu.sparse, gpu.ones(3))
    refuses("{3, 3} and {4}", m.matmul, m, gpu.ones(4))
    refuses("a vector, a matrix", m.matmul, m, 2)
    refuses("todense", gpu.exp, m)
    refuses("bad self", m.todense, {})
    support.refuses(function()
      return m + 1
    end, "cannot take part in this 'add'")
    support.refuses(function() return m ^ 2 end, "cannot take part in this 'power'")
    -- A tail call keeps its line.
    assert.matches("^line:1:", select(2, pcall(assert(load("return (...):matmul(2)", "=line")), m)))
  end)
end)
