-- GPT-2, one token at a time. The token and its position stay on the device and every shape is
-- fixed, so a step never waits, and can be captured.
local gpu = require "gpulua"

local HEAD_WIDTH <const> = 64
local SPAN <const> = HEAD_WIDTH -- tokens for each block, so that a thread has one and a column too
local BATCH <const> = 8 -- loads that a thread starts together, to wait for memory only once
local GROUPS <const> = SPAN // BATCH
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

-- A block for each span of tokens and each head. It weighs its tokens by a softmax of their keys
-- times the query, and gives the mean of their values and the logarithm of their whole weight.
-- A bounds check would make each load wait for the one before; the caller keeps the position within
-- the context.
local mix = gpu.kernel(function(projected, keys, values, position, means, logs)
  local span, head, now = gpu.block(1), gpu.block(2), position[1]
  local d, group, before = gpu.thread(1), gpu.thread(2), (span - 1) * SPAN
  if now <= before then
    means[span][head][d], logs[span][head][d] = 0, -math.huge
    return
  end
  local scores, top = gpu.shared(SPAN), gpu.shared(1)
  local parts, totals = gpu.shared { GROUPS, SPAN }, gpu.shared(GROUPS)
  if group == 1 and now <= before + SPAN then
    keys[head][d][now], values[head][now][d] = projected[2][head][d], projected[3][head][d]
  end
  top[1] = -math.huge
  gpu.barrier()

  local held, dot, first = gpu.empty(BATCH), 0, (group - 1) * BATCH
  for k = 1, BATCH do
    held[k] = values[head][math.min(before + first + k, now)][d]
    dot = dot + projected[1][head][first + k] * keys[head][first + k][math.min(before + d, now)]
  end
  parts[group][d] = dot
  gpu.barrier()
  if group == 1 then
    for other = 2, GROUPS do
      dot = dot + parts[other][d]
    end
    scores[d] = before + d <= now and dot / math.sqrt(HEAD_WIDTH) or -math.huge
    gpu.atomic.max(top, 1, scores[d])
  end
  gpu.barrier()

  local part, total = 0, 0
  for k = 1, BATCH do
    local weight = math.exp(scores[first + k] - top[1])
    part, total = part + weight * held[k], total + weight
  end
  parts[group][d], totals[group] = part, total
  gpu.barrier()
  if group == 1 then
    for other = 2, GROUPS do
      part, total = part + parts[other][d], total + totals[other]
    end
    means[span][head][d], logs[span][head][d] = part / total, top[1] + math.log(total)
  end
end, { checks = false })

local function attend(x, layer, position)
  local heads, spans = #layer.keys, math.ceil(layer.keys.shape[3] / SPAN)
  local projected = dense(x, layer.attn.c_attn):reshape { 3, heads, HEAD_WIDTH }
  local means = gpu.empty { spans, heads, HEAD_WIDTH }
  local logs = gpu.empty(means.shape)
  local shape = { grid = { spans, heads }, block = { SPAN, GROUPS } }
  mix:launch(shape, projected, layer.keys, layer.values, position, means, logs)
  return dense((logs:softmax(1) * means):sum(1):flatten(), layer.attn.c_proj)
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
