-- GPT-2, one token at a time. The token and its position stay on the device and every shape is
-- fixed, so a step never waits, and can be captured.
local gpu = require "gpulua"

local HEAD_WIDTH = 64
local KEEP = { keepdims = true }

local function gelu(x)
  return 0.5 * x * (1 + (math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)):tanh())
end

local function normalise(x, part)
  local centred = x - x:mean(KEEP)
  return centred * ((centred * centred):mean(KEEP) + 1e-5):rsqrt() * part.weight + part.bias
end

local function dense(x, part)
  return x:matmul(part.weight) + part.bias
end

local function attend(x, layer, position, hidden)
  local width = #x
  local projected = dense(x, layer.attn.c_attn)
  layer.cache[position] = projected:slice(width + 1)
  local query = projected:slice(1, width):reshape { -1, 1, HEAD_WIDTH }
  local scores = (layer.keys * query):sum(3) / math.sqrt(HEAD_WIDTH)
  local weights = gpu.where(hidden, -math.huge, scores):softmax(2)
  return dense((weights:unsqueeze(3) * layer.values):sum(2):flatten(), layer.attn.c_proj)
end

-- {["h.0.ln_1.bias"] = b} becomes {h = {{ln_1 = {bias = b}}}}.
local function nested(weights)
  local root = {}
  for name, array in pairs(weights) do
    local at = root
    for word in name:gsub("^transformer%.", ""):gmatch "([^.]+)%." do
      local key = tonumber(word) and tonumber(word) + 1 or word
      at[key] = at[key] or {}
      at = at[key]
    end
    at[name:match "[^.]+$"] = array
  end
  return root
end

-- Returns a function from a token and its position, both one-element arrays that count from 1, to
-- the scores of the next token. It remembers up to `context` tokens.
return function(weights, context)
  local model = nested(weights)
  assert(model.wte and model.wpe and model.h, "these are not GPT-2's weights")
  local words, places = model.wte.weight, model.wpe.weight
  assert(context <= #places, ("the model takes at most %d tokens in all"):format(#places))
  for _, layer in ipairs(model.h) do
    layer.cache = gpu.zeros({ context, 2 * words.shape[2] }):eval()
    local by_head = layer.cache:reshape({ context, 2, -1, HEAD_WIDTH }):transpose { 2, 3, 1, 4 }
    layer.keys, layer.values = by_head[1], by_head[2]
  end
  local positions = gpu.range(1, context):eval()

  return function(token, position)
    local x = (words[token] + places[position]):flatten()
    local hidden = positions:gt(position)
    for _, layer in ipairs(model.h) do
      x = x + attend(normalise(x, layer.ln_1), layer, position, hidden)
      x = x + dense(gelu(dense(normalise(x, layer.ln_2), layer.mlp.c_fc)), layer.mlp.c_proj)
    end
    return words:matmul(normalise(x, model.ln_f))
  end
end
