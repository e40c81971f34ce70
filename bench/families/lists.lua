local gpu = require "gpulua"

local function separate_arrays(flat, lengths)
  local arrays = {}
  for i, part in ipairs(flat:split(lengths)) do
    arrays[i] = part:copy()
  end
  return gpu.list(arrays)
end

local lists = {}

function lists.prepare_adam_lists(weights, gradients, lengths)
  local w, g = separate_arrays(weights, lengths), separate_arrays(gradients, lengths)
  local m, v, turn = gpu.zeroslike(w), gpu.zeroslike(w), 0
  local function step()
    turn = turn + 1
    m:assign(0.9 * m + 0.1 * g)
    v:assign(0.999 * v + 0.001 * g ^ 2)
    w:assign(w - 1e-3 / (1 - 0.9 ^ turn) * m / ((v / (1 - 0.999 ^ turn)):sqrt() + 1e-8))
  end
  return step, function()
    return gpu.concat { table.unpack(w, 1, #w) } - weights
  end
end

function lists.prepare_norm_of_list(gradients, lengths)
  local g = separate_arrays(gradients, lengths)
  local function norm()
    return g:norm { keepdims = true }
  end
  return norm, norm
end

return lists
