-- An array as text. Long axes show only their ends, and only what is shown leaves the device.

local MOST_VALUES = 1000
local EDGE = 3 -- positions at each end of an elided axis
local LINE_WIDTH = 80
local GAP = "..."

-- How many significant digits each dtype shows at most.
local DIGITS =
{ bfloat16 = 3, float16 = 4, float32 = 7, float64 = 8, complex64 = 7, complex128 = 8 }

---@param value integer|boolean
---@param dtype gpulua.Dtype
---@return string
local function exact_text(value, dtype)
  if dtype ~= "uint64" or value >= 0 then return tostring(value) end
  local tens = (value >> 1) // 5
  return string.format("%d%d", tens, value - 10 * tens)
end

---A float always shows a point or an exponent, even when rounding has left a whole number.
---@param value number
---@param digits integer
---@return string
local function float_text(value, digits)
  if value ~= value then return "nan" end
  if value % 1 == 0 and math.abs(value) < 1e7 then return string.format("%.1f", value) end
  return (string.gsub(string.format("%." .. digits .. "g", value), "^%-?%d+$", "%0.0"))
end

---@param value any
---@param dtype gpulua.Dtype
---@return string
local function value_text(value, dtype)
  local digits = DIGITS[dtype]
  if not digits then return exact_text(value, dtype) end
  if type(value) == "number" then return float_text(value, digits) end
  local imaginary = string.gsub(float_text(value.im, digits), "^[^-]", "+%0")
  return float_text(value.re, digits) .. imaginary .. "i"
end

---How many positions each axis shows at most. With many axes, the first ones give way.
---@param shape integer[]
---@param size integer
---@return integer[]
local function shown_lengths(shape, size)
  if size <= MOST_VALUES then return shape end
  local shown, count = {}, 1
  for axis, length in ipairs(shape) do
    shown[axis] = math.min(length, 2 * EDGE)
    count = count * shown[axis]
  end
  for axis = 1, #shape do
    if count > MOST_VALUES and shown[axis] > 2 then
      count, shown[axis] = count // shown[axis] * 2, 2
    end
  end
  return shown
end

---The values to show, as nested tables with GAP where some are left out.
---@param view gpulua.Array
---@param shown integer[]
---@param axis integer Of the whole array: the view's first.
---@return any
local function fetch(view, shown, axis)
  local whole = true
  for position, length in ipairs(view.shape) do
    whole = whole and length <= shown[axis + position - 1]
  end
  if whole then return view:totable() end
  if #view > shown[axis] then
    local edge = shown[axis] // 2
    local rows = fetch(view:slice(1, edge), shown, axis)
    rows[edge + 1] = GAP
    return table.move(fetch(view:slice(-edge), shown, axis), 1, edge, edge + 2, rows)
  end
  local rows = {}
  for position, row in ipairs(view) do
    rows[position] = fetch(row, shown, axis + 1)
  end
  return rows
end

---Replaces each value by its text, and returns the widest one's length.
---@param rows table
---@param dtype gpulua.Dtype
---@return integer
local function spell(rows, dtype)
  local width = 0
  for position, entry in ipairs(rows) do
    if type(entry) == "table" then
      width = math.max(width, spell(entry, dtype))
    elseif entry ~= GAP then
      rows[position] = value_text(entry, dtype)
      width = math.max(width, #rows[position])
    end
  end
  return width
end

---@param rows table
---@param axes integer How many are left.
---@param indent string
---@param width integer Of a column.
---@return string
local function lay_out(rows, axes, indent, width)
  local pieces = { "[" }
  local per_line = axes > 1 and 1 or math.max(1, (LINE_WIDTH - #indent) // (width + 2))
  local line_break = (axes > 2 and ",\n\n" or ",\n") .. indent
  for position, entry in ipairs(rows) do
    local separator = (position - 1) % per_line == 0 and line_break or ", "
    if position > 1 then pieces[#pieces + 1] = separator end
    if type(entry) == "table" then
      entry = lay_out(entry, axes - 1, indent .. " ", width)
    elseif entry ~= GAP then
      entry = string.rep(" ", width - #entry) .. entry
    end
    pieces[#pieces + 1] = entry
  end
  return table.concat(pieces) .. "]"
end

---@param array gpulua.Array
---@return string
return function(array)
  local shape, dtype = array.shape, array.dtype
  local heading = string.format("%s {%s}", dtype, table.concat(shape, ", "))
  if array.size == 0 then return heading .. " []" end
  if #shape == 0 then return heading .. " " .. value_text(array:item(), dtype) end
  local rows = fetch(array, shown_lengths(shape, array.size), 1)
  local width = spell(rows, dtype)
  if #shape == 1 then
    local line = string.format("%s [%s]", heading, table.concat(rows, ", "))
    if #line <= LINE_WIDTH then return line end
  end
  return heading .. "\n" .. lay_out(rows, #shape, " ", width)
end
