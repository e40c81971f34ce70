-- Continues a text with GPT-2, always choosing the likeliest token.
local USAGE = [=[
usage: gpulua gpt2.lua model.safetensors [PROMPT [COUNT]]
Put model.safetensors and merges.txt, from huggingface.co/openai-community/gpt2, in one folder.]=]

package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local gpu = require "gpulua"

local path, prompt = arg[1], arg[2] or "The best way to learn a language is"
local count = math.tointeger(tonumber(arg[3] or 32))
if not path or prompt == "" or not count or count < 1 then
  print(USAGE)
  os.exit(path == nil)
end

local encode, texts = require "gpt2.tokens" ((path:gsub("[^/]*$", "merges.txt", 1)))
local given = encode(prompt)
local length = #given + count
local predict = require "gpt2.model" (gpu.load(path), length)

-- A token of 0 has yet to be chosen.
local tokens, position = gpu.zeros(length, "int64"), gpu.ones(1, "int64")
tokens:slice(1, #given):assign(given)
local step = gpu.capture(function()
  local likeliest = predict(tokens[position], position):argmax { keepdims = true }
  position:assign(position + 1)
  tokens[position] = gpu.where(tokens[position]:eq(0), likeliest, tokens[position])
end)
step:run(length - 1)

for _, token in ipairs(tokens:totable()) do
  io.write(texts[token])
end
print()
