-- One token of the GPT-2 example, with the random weights that gpt2.py lays out.
local gpu = require "gpulua"
local new_model = dofile((arg[0]:gsub("[^/]*$", "../../examples/gpt2/model.lua", 1)))

local function cut(flat, layout)
  local weights, at = {}, 0
  for _, entry in ipairs(layout) do
    local name, shape = entry[1], entry[2]
    local size = shape[1] * (shape[2] or 1)
    local centred = 0.07 * (flat:slice(at + 1, at + size):reshape(shape) - 1)
    weights[name] = (centred + (name:find "ln_.*weight" and 1 or 0)):eval()
    at = at + size
  end
  return weights
end

local workloads = {}

function workloads.prepare_token(flat, layout)
  local weights = cut(flat, layout)
  local context = #weights["wpe.weight"]
  local predict = new_model(weights, context)
  local token, position = gpu.array { 8 }, gpu.array { 6 }
  return function()
    local scores = predict(token, position)
    token:assign(scores:argmax { keepdims = true })
    position:assign(position % context + 1)
    return scores
  end
end

function workloads.prepare_captured_token(flat, layout)
  local step = workloads.prepare_token(flat, layout)
  local scores = gpu.empty(layout[1][2][1])
  local graph = gpu.capture(function()
    scores:assign(step())
  end)
  return function()
    graph:run()
    return scores
  end
end

return workloads
