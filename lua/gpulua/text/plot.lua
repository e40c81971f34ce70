-- gpu.plot: a vector as a line of Braille dots, or a matrix as a heat map, on standard output.
local core = require "gpulua.core"
local check = require "gpulua.functions.checks" "plot"

---@alias gpulua.Screen { columns: integer, rows: integer, color_bits: integer }
---@alias gpulua.Cell { low: number, high: number, mean: number, first: number, last: number }

local PLAIN_SCREEN = { columns = 80, rows = 24, color_bits = 0 }
local MAX_COLUMNS, MAX_LINE_ROWS, MAX_MAP_ROWS = 120, 15, 40
local LABEL_ROOM, LEGEND_COLUMNS = 13, 24
local SHADES = { ".", ":", "-", "=", "+", "*", "#", "%", "@" }
-- A Braille character's bits, by its dots' column and row.
local DOTS = { { 0x01, 0x02, 0x04, 0x40 }, { 0x08, 0x10, 0x20, 0x80 } }

---U+2800 plus the bits, encoded here because a host may not have opened `utf8`.
---@param bits integer
---@return string
local function braille_character(bits)
  return string.char(0xE2, 0xA0 | bits >> 6, 0x80 | bits & 0x3F)
end

---@param value integer
---@param low integer
---@param high integer
---@return integer
local function clamp(value, low, high)
  return math.max(low, math.min(value, high))
end

---@param value number
---@return integer
local function round(value)
  return math.floor(value + 0.5)
end

---The least and greatest values of the cells, and labels with enough digits to tell them apart.
---@param cells (gpulua.Cell|false)[]
---@param least string The field to take the least of.
---@param greatest string
---@return fun(value: number): number fraction How far a value is from the one to the other.
---@return string low
---@return string high
local function scale(cells, least, greatest)
  local low, high = math.huge, -math.huge
  for _, cell in ipairs(cells) do
    if cell then
      low, high = math.min(low, cell[least]), math.max(high, cell[greatest])
    end
  end
  if low > high then check:refuse(1, "it has no finite value to draw") end
  local digits, low_label, high_label = 4, "", ""
  while digits == 4 or (low_label == high_label and low < high) do
    local format = "%." .. digits .. "g"
    digits, low_label, high_label = digits + 1, string.format(format, low),
      string.format(format, high)
  end
  -- In halves, as the whole span may overflow.
  local span = high / 2 - low / 2
  return function(value)
    return span > 0 and (value / 2 - low / 2) / span or 0.5
  end, low_label, high_label
end

---For each column of dots, the heights that the line covers there, from 0 to 1.
---@param cells (gpulua.Cell|false)[]
---@param width integer At least as many as the cells.
---@param fraction fun(value: number): number
---@return table<integer, number[]> spans From column 0; none where the line is broken.
local function trace(cells, width, fraction)
  local spans = {}
  local function cover(x, from, to)
    local span = spans[x] or { from, from }
    spans[x] = { math.min(span[1], from, to), math.max(span[2], from, to) }
  end
  local step = (width - 1) / math.max(#cells - 1, 1)
  for i, cell in ipairs(cells) do
    local x, following = round((i - 1) * step), cells[i + 1]
    if cell then cover(x, fraction(cell.low), fraction(cell.high)) end
    if cell and following then
      local run, start = round(i * step) - x, fraction(cell.last)
      local slope = (fraction(following.first) - start) / run
      for k = 0, run do
        cover(x + k, start + slope * math.max(k - 0.5, 0), start + slope * math.min(k + 0.5, run))
      end
    end
  end
  return spans
end

---@param spans table<integer, number[]>
---@param rows integer
---@param columns integer
---@return string[]
local function braille(spans, rows, columns)
  local bits, bottom = {}, 4 * rows - 1
  for x, span in pairs(spans) do
    for y = round((1 - span[2]) * bottom), round((1 - span[1]) * bottom) do
      local place = y // 4 * columns + x // 2
      bits[place] = (bits[place] or 0) | DOTS[x % 2 + 1][y % 4 + 1]
    end
  end
  local lines = {}
  for row = 1, rows do
    local line = {}
    for column = 1, columns do
      local dots = bits[(row - 1) * columns + column - 1]
      line[column] = dots and braille_character(dots) or " "
    end
    lines[row] = string.gsub(table.concat(line), " +$", "")
  end
  return lines
end

---@param vector gpulua.Array
---@param screen gpulua.Screen
---@return string[]
local function line_plot(vector, screen)
  local columns = clamp(screen.columns - LABEL_ROOM, 4, MAX_COLUMNS)
  local rows = clamp(screen.rows - 4, 2, MAX_LINE_ROWS)
  local cells = core.summarize(vector, 1, math.min(#vector, 2 * columns))
  local fraction, low, high = scale(cells, "low", "high")
  local margin = math.max(#low, #high)
  if margin + 2 > LABEL_ROOM then
    columns = math.max(columns + LABEL_ROOM - margin - 2, 4)
    cells = core.summarize(vector, 1, math.min(#vector, 2 * columns))
  end
  local lines = braille(trace(cells, 2 * columns, fraction), rows, columns)
  for row, line in ipairs(lines) do
    local label = row == 1 and high or row == rows and low or ""
    lines[row] = string.rep(" ", margin - #label) .. label .. (label == "" and " │" or " ┤") .. line
  end
  local indent, last = string.rep(" ", margin + 1), #vector > 1 and tostring(#vector) or ""
  lines[rows + 1] = indent .. "└" .. string.rep("─", columns)
  lines[rows + 2] = indent .. " 1" .. string.rep(" ", math.max(columns - 1 - #last, 1)) .. last
  return lines
end

---@param fraction number
---@param bits integer
---@param colors string
---@return string code What follows 38 or 48 in a terminal's colour sequence.
local function color_code(fraction, bits, colors)
  local first = 3 * round(fraction * 255) + 1
  local red, green, blue = string.byte(colors, first, first + 2)
  if bits == 24 then return string.format("2;%d;%d;%d", red, green, blue) end
  -- The levels of the 256-colour cube are 0, 95, 135, 175, 215 and 255.
  local function level(value)
    return value < 48 and 0 or math.max(1, (value - 35) // 40)
  end
  return "5;" .. 16 + 36 * level(red) + 6 * level(green) + level(blue)
end

---@param bits integer
---@return fun(upper?: number, lower?: number): string paint Draws two pixels as one character.
local function painter(bits)
  local colors = core.colormap "viridis"
  return function(upper, lower)
    local only = upper or lower
    if not only then return " " end
    if bits == 0 then return SHADES[round((only + (lower or only)) / 2 * (#SHADES - 1)) + 1] end
    local behind = upper and lower and ";48;" .. color_code(lower, bits, colors) or ""
    local block = upper and "▀" or "▄"
    return string.format("\27[38;%s%sm%s\27[0m", color_code(only, bits, colors), behind, block)
  end
end

---The pixels to draw a matrix with: square, unless that would leave a side too thin to read.
---@param shape integer[]
---@param screen gpulua.Screen
---@return integer height
---@return integer width
local function map_size(shape, screen)
  local rows = clamp(screen.rows - 3, 1, MAX_MAP_ROWS)
  local room = { 2 * rows, math.min(screen.columns, MAX_COLUMNS) }
  local zoom = math.min(room[1] / shape[1], room[2] / shape[2], 8)
  if zoom >= 2 then
    zoom = zoom // 2 * 2 -- so that no character holds two rows of the matrix
  elseif zoom >= 1 then
    zoom = 1
  end
  local function side(axis)
    return clamp(round(shape[axis] * zoom), math.min(shape[axis], room[axis], 16), room[axis])
  end
  return side(1), side(2)
end

---@param matrix gpulua.Array
---@param screen gpulua.Screen
---@return string[]
local function heat_map(matrix, screen)
  local shape = matrix.shape
  local height, width = map_size(shape, screen)
  local rows, columns = math.min(height, shape[1]), math.min(width, shape[2])
  local cells = core.summarize(matrix, rows, columns)
  local fraction, low, high = scale(cells, "mean", "mean")
  local function pixel(y, x)
    local cell = cells[y * rows // height * columns + x * columns // width + 1]
    return cell and fraction(cell.mean) or nil
  end

  local paint, lines, legend = painter(screen.color_bits), {}, {}
  for y = 0, height - 1, 2 do
    local line = {}
    for x = 0, width - 1 do
      line[x + 1] = paint(pixel(y, x), pixel(y + 1, x))
    end
    lines[#lines + 1] = table.concat(line)
  end
  local steps = screen.color_bits == 0 and #SHADES or LEGEND_COLUMNS
  for i = 1, steps do
    legend[i] = paint((i - 1) / (steps - 1), (i - 1) / (steps - 1))
  end
  local size = table.concat(shape, " × ")
  lines[#lines + 1] = string.format("%s %s %s   %s", low, table.concat(legend), high, size)
  return lines
end

---@param array gpulua.Array
---@param extra nil
return function(array, extra)
  local ndim = check:array(1, array).ndim
  if extra ~= nil then check:refuse(2, "no value expected; plot one array at a time") end
  if ndim ~= 1 and ndim ~= 2 then
    check:refuse(1, "vector or matrix expected, got %d axes; index or reshape it", ndim)
  end
  if array.size == 0 then check:refuse(1, "it is empty, so there is nothing to draw") end
  local draw = ndim == 1 and line_plot or heat_map
  print(table.concat(draw(array, core.terminal(1) or PLAIN_SCREEN), "\n"))
end
