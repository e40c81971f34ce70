-- How the array functions are called, and what NumPy's generated cases cannot say of them.
local gpu = require "gpulua"
local support = require "spec.support"

local refuses = support.refuses

describe("an array's method", function()
  it("is always a function too", function()
    local methods = select(2, debug.getupvalue(debug.getmetatable(gpu.empty(1)).__index, 2))
    for name in pairs(methods) do
      assert.is_function(rawget(gpu, name), name)
    end
    assert.equal(6, gpu.sum(gpu.range(1, 3)))
  end)

  it("counts its arguments as it was called", function()
    local v = gpu.ones(2)
    refuses(function() v:tril() end, "calling 'tril' on bad self")
    refuses(function() gpu.tril(v) end, "#1 to 'tril'")
    refuses(function() v:unstack(2) end, "#1 to 'unstack'")
    refuses(function() gpu.unstack(v, 2) end, "#2 to 'unstack'")
  end)

  it("refuses an argument after its last, unless it always passed over one", function()
    local m = gpu.ones { 2, 2 }
    refuses(function() m:median(1, true) end, "#2 to 'median' (no value expected")
    refuses(function() gpu.fft.fftfreq(4, 0.5, "float64") end, "#3 to 'fftfreq' (no value")
    refuses(function() gpu.linalg.qr(m, nil, "r") end, "#3 to 'qr' (no value")
    assert.same({ 4, 2 }, gpu.concat({ m, m }, 1, "surplus").shape)
  end)

  it("refuses an axis in the same words, whether it is written in C or in Lua", function()
    local m = gpu.ones { 2, 2 }
    for _, axis in ipairs { 0, 1.5, "1", { 1, -2 }, { x = 1 }, { { axis = 1 } } } do
      local reason = refuses(function() m:max { axis = axis } end):match "%(.*"
      refuses(function() m:nanmax { axis = axis } end, "#1 to 'nanmax' " .. reason)
    end
  end)

  it("takes its axis in either spelling", function()
    local m = gpu.range(1, 6):reshape { 2, 1, 3 }
    for name, call in pairs {
      cumsum = function(axis) return m:cumsum(axis(1)) end,
      argsort = function(axis) return m:argsort(axis(1)) end,
      flip = function(axis) return m:flip(axis { 1, 3 }) end,
      squeeze = function(axis) return m:squeeze(axis(2)) end,
      unsqueeze = function(axis) return m:unsqueeze(axis(-1)) end,
      split = function(axis) return m:split({ 1, 2 }, axis(3))[2] end,
      unstack = function(axis) return m:unstack(axis(3))[2] end,
      roll = function(axis) return m:roll(1, axis(3)) end,
      concat = function(axis) return gpu.concat({ m, m }, axis(3)) end,
      stack = function(axis) return gpu.stack({ m, m }, axis(2)) end,
    } do
      local bare = call(function(axis) return axis end)
      assert.same(bare:totable(), call(function(axis) return { axis = axis } end):totable(), name)
    end
    refuses(function() m:flip { axis = 1, keepdims = true } end, "unknown option")
    refuses(function() m:flip { dim = 1 } end, "plain list")
  end)
end)

describe("making arrays", function()
  it("takes the standard's options", function()
    assert.same({ { 0, 1, 0 }, { 0, 0, 1 } }, gpu.eye({ 2, 3 }, { k = 1 }):totable())
    assert.equal(0, gpu.eye(2, { k = math.mininteger }):sum())
    assert.same({ 0, 0.25, 0.5, 0.75 }, gpu.linspace(0, 1, 4, { endpoint = false }):totable())
  end)

  it("takes a dtype by name too", function()
    local int8 = { dtype = "int8" }
    for _, made in ipairs {
      gpu.array({ 1 }, int8), gpu.zeros(1, int8), gpu.empty(1, int8), gpu.full(1, 1, int8),
      gpu.range(1, 2, int8), gpu.range(1, 2, 1, int8), gpu.randint(0, 1, 1, int8),
    } do
      assert.equal("int8", made.dtype)
    end
    refuses(function() gpu.ones(1, { dtype = "int8", device = "cpu" }) end, "option 'device'")
  end)

  it("copies another's shape, dtype and device", function()
    local model = gpu.zeros({ 1, 2 }, "int64"):to "cpu"
    for value, made in pairs { [0] = model:zeroslike(), model:oneslike(), model:fulllike(2) } do
      assert.same({ { { value, value } }, "int64", "cpu" },
        { made:totable(), made.dtype, made.device })
    end
    assert.equal("bool", model:emptylike { dtype = "bool" }.dtype)
    assert.same({ 3 }, gpu.zeroslike(gpu.list { gpu.ones(2), gpu.ones(3) })[2].shape)
  end)
end)

describe("a refusal", function()
  it("names the function that was called, and what it got", function()
    local m = gpu.ones { 2, 2 }
    refuses(function() m:zeroslike "int" end, "'zeroslike' (unknown dtype 'int'")
    refuses(function() m:nansum { dtype = "int" } end, "'nansum' (unknown dtype 'int'")
    refuses(function() m:fulllike { 1 } end, "'fulllike' (number or boolean expected")
    refuses(function() m:tile() end, "'tile' (value expected")
    refuses(function() m:diff { prepend = m[1] } end, "'diff' (an end of shape {2} does not fit")
    refuses(function() m:quantile(1, { method = "hazen" }) end, 'got "hazen"')
    refuses(function() m:tensordot(m, { { 1 }, { 2 } }) end, "no table of options", "axes")
    refuses(function() gpu.meshgrid(m[1], { 1, 2 }) end, "#2 to 'meshgrid' (array expected")
    refuses(function() m:vecdot(gpu.complex(1)) end, "got gpulua.complex")
  end)

  it("comes where a result would be wrong in silence", function()
    refuses(function() gpu.ones(2, "uint8"):diff { prepend = 300 } end, "300 does not fit uint8")
    refuses(function() gpu.ones(2, "complex64"):cov { dtype = "float32" } end, "a complex dtype")
    refuses(function() gpu.linalg.vectornorm(gpu.ones(2), 1) end, "{ord = n} or {axis = n}")
  end)
end)

describe("nanmean", function()
  it("takes a float dtype, as mean does", function()
    local mean = gpu.array { 1, 0 / 0, 2 }:nanmean { dtype = "float32", keepdims = true }
    assert.same({ "float32", 1.5 }, { mean.dtype, mean:item() })
    refuses(function() gpu.ones(2):nanmean { dtype = "int32" } end, "a float dtype")
  end)
end)

describe("views", function()
  it("write through a diagonal, but not through windows or grids", function()
    local m = gpu.zeros({ 2, 3 }, "int64")
    m:diagonal(1):assign { 7, 8 }
    assert.same({ { 0, 7, 0 }, { 0, 0, 8 } }, m:totable())
    refuses(function() m:windows(2):assign(1) end, "read-only")
    refuses(function() gpu.meshgrid(m[1], m[2]):assign(1) end, "read-only")
  end)

  it("are not what einsum gives", function()
    local m = gpu.eye(2, "int64")
    gpu.einsum("ii->i", m):assign(5)
    assert.equal(2, m:sum())
  end)
end)

describe("einsum", function()
  it("chooses an order that keeps its temporaries small", function()
    local tall, wide = gpu.ones(1):broadcast { 1 << 18, 2 }, gpu.ones(1):broadcast { 2, 1 << 18 }
    assert.equal(1 << 19, gpu.einsum("ij,jk,k->i", tall, wide, wide[1])[1])
  end)

  it("says what is wrong with its subscripts", function()
    local m = gpu.ones { 2, 3 }
    for fragment, call in pairs {
      ["names 2 arrays, but 1 follow"] = { "ij,jk", m },
      ["'i' does not fit shape {2, 3}"] = { "i", m },
      ["'j' has length 2 on axis 1, but 3 before"] = { "ij,jk", m, m },
      ["'i' has length 3"] = { "ii", m },
      ["'i' twice"] = { "ij->ii", m },
      ["'k', which no array has"] = { "ij->k", m },
      ["needs '...'"] = { "...j->j", m },
      letters = { "i%", m },
      ["array expected"] = { "i,j", m[1], 2 },
    } do
      refuses(function() gpu.einsum(table.unpack(call)) end, fragment)
    end
  end)
end)

describe("allclose", function()
  it("allows what NumPy allows", function()
    local a = gpu.array { 1e10, 1e-8, 1 / 0 }
    assert.is_true(a:allclose { 1.00001e10, 1e-9, 1 / 0 })
    assert.is_false(a:allclose { 1.0001e10, 1e-9, 1 / 0 })
    assert.is_false(a:allclose({ 1e10, 1e-8, -1 / 0 }, { rtol = 1 }))
    assert.is_false((a * 0):allclose(a * 0))
    assert.is_true((a * 0):allclose(a * 0, { equalnan = true }))
  end)

  it("takes the Lua values that reductions give", function()
    assert.is_true(gpu.allclose(1, 1 + 1e-9))
    assert.is_false(gpu.allclose(1, 1.1))
  end)
end)

describe("a count past its limit", function()
  it("is refused at once", function()
    local v = gpu.ones(2)
    refuses(function() gpu.empty { 1 << 55, 0 }:unstack() end, "16777216")
    refuses(function() v:tile(1 << 62) end, "2^56")
    refuses(function() v:repeateach(math.maxinteger) end, "2^56")
    refuses(function() v:diff { n = 1e9 } end, "1000")
    refuses(function() gpu.multinomial(1 << 50, { 1 }) end, "2^34")
  end)
end)
