-- Reads einsum's subscripts. A label is a letter, or under "..." a place from the end.
local tools = require "gpulua.functions.tools"

local LONGEST = 4096

---@param check gpulua.Checks
---@param word string
---@param spare fun(named: integer): integer How many axes "..." stands for.
---@return any[]
local function labels_of(check, word, spare)
  local head, dots, tail = word:match "^([A-Za-z]*)(%.%.%.)([A-Za-z]*)$"
  if not dots then head, tail = word, "" end
  if head:find "[^A-Za-z]" then
    check:refuse(1, "each array has letters and at most one '...', as in 'ij,jk->ik'")
  end
  local labels = {}
  for letter in (head .. tail):gmatch "." do
    labels[#labels + 1] = letter
  end
  for from_end = 1, dots and spare(#labels) or 0 do
    table.insert(labels, #head + 1, from_end)
  end
  return labels
end

---Adds the lengths of an array's axes to those of the labels, where 1 broadcasts.
---@param check gpulua.Checks
---@param position integer
---@param labels any[]
---@param shape integer[]
---@param lengths table<any, integer>
local function note_lengths(check, position, labels, shape, lengths)
  local own = {}
  for axis, label in ipairs(labels) do
    local length, known = shape[axis], own[label] or lengths[label] or 1
    if length ~= known and (own[label] or length ~= 1 and known ~= 1) then
      local name = type(label) == "string" and label or "..."
      check:refuse(position, "'%s' has length %d on axis %d, but %d before", name, length, axis,
        known)
    end
    own[label] = length
    if length ~= 1 or not lengths[label] then lengths[label] = length end
  end
end

---With no "->": "...", then the letters that occur once, in order.
---@param given string
---@return string
local function implied_output(given)
  local once = {}
  for letter in given:gmatch "[A-Za-z]" do
    if select(2, given:gsub(letter, "")) == 1 then once[#once + 1] = letter:byte() end
  end
  table.sort(once)
  return "..." .. string.char(table.unpack(once))
end

---@param check gpulua.Checks
---@param text string
---@param arrays gpulua.Array[]
---@return any[][] inputs
---@return any[] output
---@return table<any, integer> lengths
return function(check, text, arrays)
  if #text > LONGEST then check:refuse(1, "the limit is %d characters", LONGEST) end
  local given, wanted = (text:gsub(" ", "") .. "->"):match "^(.-)%->(.*)"
  local inputs, lengths, most_spare = {}, {}, 0
  local words = select(2, given:gsub(",", "")) + 1
  if words ~= #arrays then check:refuse(1, "it names %d arrays, but %d follow", words, #arrays) end
  for word in (given .. ","):gmatch "([^,]*)," do
    local index = #inputs + 1
    local array = arrays[index]
    inputs[index] = labels_of(check, word, function(named)
      most_spare = math.max(most_spare, array.ndim - named)
      return array.ndim - named
    end)
    if #inputs[index] ~= array.ndim then
      check:refuse(index + 1, "'%s' does not fit shape %s", word, tools.shape_text(array))
    end
    note_lengths(check, index + 1, inputs[index], array.shape, lengths)
  end

  wanted = wanted == "" and implied_output(given) or wanted:sub(1, -3)
  local output = labels_of(check, wanted, function()
    return most_spare
  end)
  local seen = {}
  for _, label in ipairs(output) do
    if seen[label] then check:refuse(1, "the result has '%s' twice", label) end
    if not lengths[label] then check:refuse(1, "the result has '%s', which no array has", label) end
    seen[label] = true
  end
  if most_spare > 0 and not seen[1] then check:refuse(1, "the result needs '...' too") end
  return inputs, output, lengths
end
