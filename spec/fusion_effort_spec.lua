local support = require "spec.support"

-- Whether the one kernel of an expression is marked for a quick compile.
local function is_quick(expression)
  local folder <close> = support.folder()
  local script = [[
    local a, b, i = gpu.ones { 512, 512 }, gpu.ones { 512, 512 }, gpu.ones({ 512, 512 }, "int32")
    local small, column = gpu.ones({ 512, 512 }, "int8"), gpu.ones { 512, 1 }
    gpu.eval(%s)]]
  local result = support.script(script:format(expression),
    { GPULUA_DEVICE = "cpu", GPULUA_CPU_SHAPE = "gpu", GPULUA_DUMP_KERNELS = folder.path })
  assert.equal("", result.err)
  local counts = support.run { "grep", "-rhc", "^// compile quickly", folder.path }.out
  return assert(counts:match "^([01])\n$", counts) == "1"
end

describe("a fused kernel", function()
  for _, source in ipairs { "a * 2", "a:exp() * b", "i + i[1]", "(a * b):sum(2)", "a:max(1)" } do
    it("is compiled quickly for " .. source, function()
      assert.is_true(is_quick(source))
    end)
  end

  for what, expression in pairs {
    ["a function of one stream"] = "a:erf()",
    ["many functions"] = "(a + b):sin():cos():tan():erf()",
    ["a division of integers"] = "i // i[1]",
    ["bytes"] = "small + small",
    ["many operands"] = "2 * a + b[1] + column + 1",
    ["a roll"] = "a + a:roll(1, 2)",
    ["a transpose"] = "a + b.T",
    ["a product"] = "a:prod(2)",
    ["rows that it keeps"] = "a - a:max { axis = 2, keepdims = true }",
    ["a reduction of small operands"] = "(column * a[1]):sum(2)",
  } do
    it("gets the compiler's full effort for " .. what, function()
      assert.is_false(is_quick(expression))
    end)
  end
end)
