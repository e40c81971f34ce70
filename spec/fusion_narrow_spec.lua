local gpu = require "gpulua"
local support = require "spec.support"

local OPERATIONS = {
  sum = function(a, b) return a + b end,
  difference = function(a, b) return a - b end,
  product = function(a, b) return a * b end,
  quotient = function(a, b) return a / b end,
  minimum = gpu.minimum,
  maximum = gpu.maximum,
}

local function count_unlike(a, b)
  return a:eval():reinterpret("uint16"):ne(b:eval():reinterpret "uint16"):sum()
end

for _, dtype in ipairs { "float16", "bfloat16" } do
  describe("for " .. dtype .. ", as if computed in float32 and rounded,", function()
    local every = gpu.range(0, 0xffff):astype("uint16"):eval():reinterpret(dtype)

    -- A GPU tries all pairs. The CPU's few have both zeros, an infinity and NaNs.
    local few = gpu.array { 0, 1, 0x3c01, 0x7c00, 0x7f80, 0x7fff, 0x8000, 0xc2f7 }
    local columns = { every[few + 1] }
    for part = 1, support.on_gpu() and 64 or 0 do
      columns[part] = every:slice(1024 * part - 1023, 1024 * part)
    end

    for name, operation in pairs(OPERATIONS) do
      it("comes the " .. name .. " of any two", function()
        for _, column in ipairs(columns) do
          local a = column:eval():unsqueeze(2)
          local wide = operation(a:astype "float32", every:astype "float32")
          assert.equal(0, count_unlike(wide:astype(dtype), operation(a, every)))
        end
      end)
    end

    it("comes any other function, in whole vectors or not", function()
      for _, x in ipairs { every, every:slice(1, -4), every:slice(2) } do
        local wide = x:astype "float32"
        assert.equal(0, count_unlike(wide:sigmoid():astype(dtype), x:sigmoid()))
        assert.equal(0, count_unlike(wide:tanh():astype(dtype), x:tanh()))
      end
    end)
  end)
end

-- CUDA 13.0 miscompiles several of these pairs unless the kernels avoid it.
describe("integers that wrap", function()
  local KEEP = { keepdims = true }
  local STEPS = {
    function(a) return -a end,
    function(a) return a + 7 end,
    function(a) return a - (a + (a >> 1)) end,
    function(a) return a * 3 end,
    gpu.abs,
    function(a) return gpu.vectorize(function(x) return -x end, { dtype = a.dtype })(a) end,
    function(a) return -a:astype "int8" end,
    function(a) return (a + 1):astype "int8" end,
  }
  local USES = {
    function(x, b) return x:lt(b >> 1) end,
    function(x, b) return x:maximum(b >> 1) end,
    function(x) return x:astype "float32" end,
    function(x) return x:min(KEEP) end,
    function(x) return x:argmax(KEEP) end,
    function(x) return x:sum(KEEP) end,
  }

  local DTYPES = support.on_gpu() and { "int8", "uint8", "int16", "int32" } or { "int8" }

  for _, dtype in ipairs(DTYPES) do
    local function sample()
      return gpu.randint(0, 0xffff, 1 << 20):astype(dtype):eval()
    end

    it("give the next step the " .. dtype .. " that they would store", function()
      local a, b, pairs_of_results = sample(), sample(), {}
      for _, step in ipairs(STEPS) do
        local stored = step(a):eval()
        for _, use in ipairs(USES) do
          table.insert(pairs_of_results, { use(stored, b):eval(), use(step(a), b):eval() })
        end
      end
      for index, pair in ipairs(pairs_of_results) do
        assert.equal(0, pair[1]:ne(pair[2]):sum(), "case " .. index)
      end
    end)

    it("do so in a list of " .. dtype, function()
      local a, b = sample(), sample()
      local least = gpu.list { gpu.zeroslike(a) }
      least:assign(gpu.minimum(gpu.list { a } + 7, gpu.list { b }))
      assert.equal(0, least[1]:ne((a + 7):eval():minimum(b)):sum())
    end)
  end
end)
