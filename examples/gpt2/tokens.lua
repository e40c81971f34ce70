-- GPT-2's byte-pair encoding, from its merges.txt alone: the first 256 tokens are the bytes, and
-- each line of that file joins two tokens into the next. Tokens count from 1.

local function is_printable(byte)
  return byte > 32 and byte < 127 or byte > 160 and byte ~= 173
end

-- The file spells each unprintable byte as a letter from U+0100 on.
local function single_bytes()
  local texts, spelled = {}, {}
  for _, printable in ipairs { true, false } do
    local next_letter = 256
    for byte = 0, 255 do
      if is_printable(byte) == printable then
        texts[#texts + 1] = string.char(byte)
        spelled[utf8.char(printable and byte or next_letter)] = string.char(byte)
        next_letter = next_letter + 1
      end
    end
  end
  return texts, spelled
end

-- Lua's patterns know no Unicode classes, so every character beyond ASCII counts as a letter.
local WORDS = { "'[stmd]", "'[rv]e", "'ll", " ?[%a\128-\255]+", " ?%d+", " ?[^%s%w\128-\255]+" }

local function word_at(text, at)
  for _, pattern in ipairs(WORDS) do
    local word = text:match("^" .. pattern, at)
    if word then return word end
  end
  -- The last of several spaces goes with the word after it.
  return text:match("^%s+$", at) or text:match("^(%s+)%s", at) or text:sub(at, at)
end

local function merge(word, rank_of)
  local parts = {}
  for byte in word:gmatch "." do
    parts[#parts + 1] = byte
  end
  while true do
    local best, best_rank = nil, math.huge
    for i = 1, #parts - 1 do
      local rank = rank_of[#parts[i] .. ":" .. parts[i] .. parts[i + 1]] or math.huge
      if rank < best_rank then
        best, best_rank = i, rank
      end
    end
    if not best then return parts end
    parts[best] = parts[best] .. table.remove(parts, best + 1)
  end
end

-- Returns a function from text to tokens, and a table of each token's text.
return function(path)
  local texts, spelled = single_bytes()
  local rank_of, token_of = {}, {}
  for line in io.lines(path) do
    local left, right = line:match "^(%S+) (%S+)"
    if left and left ~= "#version:" then
      left, right = left:gsub(utf8.charpattern, spelled), right:gsub(utf8.charpattern, spelled)
      texts[#texts + 1] = left .. right
      rank_of[#left .. ":" .. left .. right] = #texts
    end
  end
  texts[#texts + 1] = "<|endoftext|>"
  for token, text in ipairs(texts) do
    token_of[text] = token
  end

  local function encode(text)
    local tokens, at = {}, 1
    while at <= #text do
      local word = word_at(text, at)
      for _, part in ipairs(merge(word, rank_of)) do
        tokens[#tokens + 1] = token_of[part]
      end
      at = at + #word
    end
    return tokens
  end
  return encode, texts
end
