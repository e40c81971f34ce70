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
    local columns = { every[gpu.array { 0, 1, 0x3c01, 0x7c00, 0x7f80, 0x7fff, 0x8000, 0xc2f7 } + 1] }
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
