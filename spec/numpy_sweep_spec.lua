-- SPEC_SWEEP=all runs the whole sweep, and SPEC_SWEEP=median,int8 a part.
local gpu = require "gpulua"
local numpy = require "spec.support.numpy"
local support = require "spec.support"

local CHOICE = os.getenv "SPEC_SWEEP"

-- These compute nothing from elements, draw at random, or take a function.
local LEFT_OUT = [[choice eval explain fftfreq free item permutation reduce reinterpret rfftfreq
  scan to tobytes todlpack totable]]

describe("the sweep of every function in every dtype", function()
  it("agrees with NumPy " .. (CHOICE and "on " .. CHOICE or "on a #seeded sample"), function()
    numpy.agrees(CHOICE and "sweep" or "sweep_sample", CHOICE or 12)
  end)

  it("leaves no function out", function()
    local cases = support.run { "python3", "-B", "spec/numpy/cases.py", "sweep", "float32" }
    assert.equal(0, cases.code, cases.err)
    local known, missing = {}, {}
    for name in (LEFT_OUT .. " " .. cases.out):gmatch "%a%w*" do
      known[name] = true
    end
    local methods = select(2, debug.getupvalue(debug.getmetatable(gpu.empty(1)).__index, 2))
    for _, functions in ipairs { methods, gpu.fft, gpu.linalg } do
      for name in pairs(functions) do
        if not known[name] then missing[#missing + 1] = name end
      end
    end
    assert.same({}, missing)
  end)
end)
