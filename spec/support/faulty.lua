local assert = require "luassert"
local support = require "spec.support"

--- Runs a script of spec/faults/, with a new folder in the place of "FOLDER",
--- and returns its last line's numbers.
return function(script, words)
  local folder <close> = support.folder()
  for position, word in ipairs(words) do
    words[position] = word == "FOLDER" and folder.path or tostring(word)
  end
  table.insert(words, 1, support.build .. "/spec/faulty_lua")
  table.insert(words, 2, ("spec/faults/%s.lua"):format(script))
  local result = support.run(words)
  assert.equal(0, result.code, result.err)
  local numbers = {}
  for number in result.out:match("[^\n]*\n$"):gmatch "%d+" do
    numbers[#numbers + 1] = tonumber(number)
  end
  return table.unpack(numbers)
end
