local gpu = require "gpulua"
local support = require "spec.support"

local linalg = gpu.linalg

local function near(expected, actual)
  assert.same(expected.shape, actual.shape)
  assert.is_true(gpu.abs(expected - actual):max() < 1e-9)
end

local function refuses(message, fn, ...)
  local arguments = table.pack(...)
  support.refuses(function()
    fn(table.unpack(arguments, 1, arguments.n))
  end, message)
end

local function random(shape)
  return gpu.randn(shape, "float64"):eval()
end

local function positive(count, n)
  local a = random { count, n, n }
  return (a:matmul(a:matrixtranspose()) + gpu.eye(n, "float64")):eval()
end

describe("gpu.linalg", function()
  -- On a GPU these go to a thread each, to a block each, and to panels or cuSOLVER.
  for _, size in ipairs { { 5, 4 }, { 4, 11 }, { 3, 33 } } do
    local count, n = size[1], size[2]

    describe(("on matrices of %d rows"):format(n), function()
      it("solves and factors, and leaves its input alone", function()
        local a, b = random { count, n, n }, random { count, n, 35 }
        local before = a:tobytes() .. b:tobytes()
        near(b, a:matmul(linalg.solve(a, b)))
        near(b, a[1]:matmul(linalg.solve(a[1], b)))
        local p, l, u = linalg.lu(a)
        near(a, p:matmul(l):matmul(u))
        near(b, l:matmul(linalg.solvetriangular(l, b, { lower = true })))
        local q, r = linalg.qr(a)
        near(a, q:matmul(r))
        assert.equal(before, a:tobytes() .. b:tobytes())
        local square = positive(count, n)
        local root = linalg.cholesky(square)
        near(square, root:matmul(root:matrixtranspose()))
        local values, vectors = linalg.eigh(square)
        near(vectors * values:unsqueeze(2), square:matmul(vectors))
      end)

      it("gives orthogonal singular vectors, whatever the rank", function()
        local a = random({ count, n, 2 }):matmul(random { count, 2, n })
        a[2] = 0
        local u, s, vh = linalg.svd(a)
        near(a, (u * s:unsqueeze(2)):matmul(vh))
        near(gpu.eye(n, "float64"):broadcast(a.shape), u:matrixtranspose():matmul(u))
        assert.same({ 2, 0, 2 }, linalg.matrixrank(a, { rtol = 1e-10 }):slice(1, 3):totable())
      end)

      it("names the first matrix that fails", function()
        local a, which = positive(count, n), "matrix 2 of the " .. count
        a[{ { 2, 3 }, n }] = 0
        for _, fn in ipairs { linalg.solve, linalg.solvetriangular } do
          refuses(which, fn, a, a[1])
          refuses("is singular", fn, a, a[1])
        end
        refuses("is not positive definite", linalg.cholesky, a)
        assert.equal(0, linalg.det(a[2]))
        assert.same({ 0, -math.huge }, { linalg.slogdet(a[2]) })
        a = positive(count, n)
        a[{ 2, n, 1 }] = 0 / 0
        assert.is_true(gpu.isnan(linalg.det(a[2])))
        for _, fn in ipairs { linalg.cholesky, linalg.eigh, linalg.svd, linalg.eigvals } do
          refuses(which, fn, a)
        end
        assert.same({ false, true, false },
          gpu.isnan(linalg.inv(a)):any({ axis = { 2, 3 } }):slice(1, 3):totable())
      end)

      it("runs in a graph, which reports a failure at the next wait", function()
        local a, b = positive(count, n), random { n }
        local x, values = gpu.zeros({ count, n }, "float64"), gpu.zeros({ count, n }, "float64")
        local graph = gpu.capture(function()
          x:assign(linalg.solve(a, b))
        end)
        local spectrum = gpu.capture(function()
          values:assign(linalg.eigvalsh(a))
        end)
        a:assign(a * 2)
        graph:run()
        spectrum:run()
        near(linalg.solve(a, b), x)
        near(linalg.eigvalsh(a), values)
        a[3] = 0
        refuses("matrix 3 of the", function()
          graph:run()
          gpu.sync()
        end)
      end)
    end)
  end

  it("finds a determinant whose factors leave the range of floats on the way", function()
    local diagonal = gpu.array { 1e200, 1e200, -1e-250, 1e-150 }
    support.near(-1, linalg.det(diagonal:diag()), 1e-12)
  end)

  it("fits a line, with its residuals and rank", function()
    local x, residuals, rank = linalg.lstsq(gpu.array { { 1, 0 }, { 1, 1 }, { 1, 2 } },
      gpu.array { 0, 2, 1 })
    support.near({ 0.5, 0.5 }, x, 1e-12)
    support.near({ 1.5 }, residuals, 1e-12)
    assert.equal(2, rank)
  end)

  it("gives a real matrix's conjugate eigenvectors", function()
    local a = gpu.array { { 0.0, 2, 0 }, { -2, 0, 0 }, { 1, 1, 3 } }
    local values, vectors = linalg.eig(a)
    support.near({ -2, 0, 2 }, values:imag():sort(), 1e-12)
    near(vectors * values, a:matmul(vectors))
  end)

  it("takes empty matrices", function()
    local none = gpu.zeros({ 0, 0 }, "float64")
    assert.equal(1, linalg.det(none))
    assert.same({ 0, 0 }, linalg.inv(none).shape)
    assert.same({ { 1, 0 }, { 0, 1 } }, linalg.svd(gpu.zeros({ 2, 0 }, "float64")):totable())
    assert.same({ 0, 2 }, linalg.pinv(gpu.zeros({ 2, 0 }, "float64")).shape)
  end)

  it("refuses what is wrong, says why, and leaks nothing", function()
    local a, wide = gpu.eye(3, "float64"):eval(), gpu.empty { 2, 3 }
    local before = support.live_bytes()
    refuses("bad argument #1 to 'solve' (square matrices expected, got shape {2, 3})", linalg.solve,
      wide, a)
    refuses("at least 2 axes", linalg.svd, a[1])
    refuses("3 rows expected, got shape {2, 3}", linalg.solve, a, wide)
    refuses("differ before their last two", linalg.solve, a:broadcast { 2, 3, 3 },
      a:broadcast { 4, 3, 3 })
    refuses("the matrix at", linalg.inv, a * 0)
    refuses("unknown option 'lower'", linalg.cholesky, a, { lower = true })
    refuses('"complete"', linalg.qr, a, { mode = "full" })
    refuses("ord must be", linalg.matrixnorm, a, { ord = 3 })
    refuses("an axis of 3", linalg.cross, wide.T, a)
    assert.equal(before, support.live_bytes())
  end)
end)
