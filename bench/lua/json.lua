-- Writes a value as one line of JSON, with Python's spelling of the numbers that are not finite.

local function escape(character)
  return ("\\u%04x"):format(character:byte())
end

local function encode(value)
  if type(value) == "string" then return '"' .. value:gsub('[%c"\\]', escape) .. '"' end
  if value ~= value then return "NaN" end
  if math.type(value) == "float" then return (("%.17g"):format(value):gsub("inf", "Infinity")) end
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  if #value > 0 then
    for index, item in ipairs(value) do
      parts[index] = encode(item)
    end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, item in pairs(value) do
    parts[#parts + 1] = encode(key) .. ":" .. encode(item)
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

return encode
