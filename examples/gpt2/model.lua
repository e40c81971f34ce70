-- GPT-2, one token at a time. The token and its position stay on the device and every shape is
-- fixed, so a step never waits, and can be captured.
local gpu = require "gpulua"

local HEAD_WIDTH <const> = 64
local THREADS <const> = 1024 -- one for each token of the longest context
local GROUPS <const> = THREADS // HEAD_WIDTH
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

-- One block for each head. It adds this token's key and value to those kept, weighs the tokens so
-- far by a softmax of their keys times the query, and mixes their values. A bounds check would make
-- each load wait for the one before; the caller keeps the position within the context.
local mix = gpu.kernel(function(projected, keys, values, position, mixed)
  local head, thread, now = gpu.block(), gpu.thread(), position[1]
  local group, d = (thread - 1) // HEAD_WIDTH + 1, (thread - 1) % HEAD_WIDTH + 1
  local weights, top = gpu.shared(THREADS), gpu.shared(1)
  local parts = gpu.shared { GROUPS, HEAD_WIDTH }
  if group == 1 then
    keys[head][d][now], values[head][now][d] = projected[2][head][d], projected[3][head][d]
    top[1] = -math.huge
  end
  gpu.barrier()

  local score = 0
  if thread <= now then
    for i = 1, HEAD_WIDTH do
      score = score + projected[1][head][i] * keys[head][i][thread]
    end
    gpu.atomic.max(top, 1, score)
  end
  gpu.barrier()
  weights[thread] = thread <= now and math.exp((score - top[1]) / math.sqrt(HEAD_WIDTH)) or 0
  local total = gpu.blocksum(weights[thread])
  gpu.barrier()

  local part = 0
  for time = group, now, GROUPS do
    part = part + weights[time] * values[head][time][d]
  end
  parts[group][d] = part
  gpu.barrier()
  if group == 1 then
    for other = 2, GROUPS do
      part = part + parts[other][d]
    end
    mixed[head][d] = part / total
  end
end, { checks = false })

local function attend(x, layer, position)
  local heads = #layer.keys
  local projected = dense(x, layer.attn.c_attn):reshape { 3, heads, HEAD_WIDTH }
  local mixed = gpu.empty { heads, HEAD_WIDTH }
  local shape = { grid = heads, block = THREADS }
  mix:launch(shape, projected, layer.keys, layer.values, position, mixed)
  return dense(mixed:flatten(), layer.attn.c_proj)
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
  local most = math.min(#places, THREADS)
  assert(context <= most, ("the model takes at most %d tokens in all"):format(most))
  local heads = words.shape[2] // HEAD_WIDTH
  for _, layer in ipairs(model.h) do
    layer.keys = gpu.zeros { heads, HEAD_WIDTH, context }
    layer.values = gpu.zeros { heads, context, HEAD_WIDTH }
  end

  return function(token, position)
    local x = (words[token] + places[position]):flatten()
    for _, layer in ipairs(model.h) do
      x = x + attend(normalise(x, layer.ln_1), layer, position)
      x = x + dense(gelu(dense(normalise(x, layer.ln_2), layer.mlp.c_fc)), layer.mlp.c_proj)
    end
    return words:matmul(normalise(x, model.ln_f))
  end
end
