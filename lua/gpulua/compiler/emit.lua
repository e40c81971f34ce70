-- The CUDA that a translation writes: assignments, statements, labels and jumps. Every variable is
-- declared at the top, so that no `goto` passes a declaration.
local batch_reads = require "gpulua.compiler.batches"
local values = require "gpulua.compiler.values"

---@class gpulua.Line
---@field name string? the variable that `code` gives its value, with no other effect
---@field code string?
---@field label integer? its own number; or for a jump, that of its target
---@field place string? "file:line", for a profiler
---@field is_check boolean? whether `code` touches no variable or element, but may stop the thread
---@field is_fence boolean? whether an argument's elements may change here
---@field batched { code: string, stride: string, restart: string }? another `code`, for batches.lua
---@field is_head boolean? whether a loop jumps back here
---@field is_jump boolean?
---@field condition string? a jump's
---@field copies string[]? made as it jumps, all at once: a variable, its new value, and so on

---@class gpulua.Output
---@field lines gpulua.Line[]
---@field variables string[] a name and its type, and so on
---@field declarators table<string, string> what follows a name in its declaration, if anything
---@field sites string[] the messages of run-time errors, which the code gives by number
---@field site_numbers table<string, integer>
---@field tags table<string, gpulua.Value>
---@field storage table each gpulua.Storage, in order and by its call
---@field locate (fun(): string?)? gives each line its place
---@field count integer
local Output = {}
Output.__index = Output

---A number that has not been given out before.
---@return integer
function Output:fresh()
  self.count = self.count + 1
  return self.count
end

---@param ctype string
---@param rest? string what follows the name in its declaration
---@return string name
function Output:variable(ctype, rest)
  local variables, number = self.variables, self.count + 1
  local name, length = "v" .. number, #variables
  self.count = number
  variables[length + 1] = name
  variables[length + 2] = ctype
  if rest then self.declarators[name] = rest end
  return name
end

---@param line gpulua.Line
---@return gpulua.Line
function Output:add(line)
  if self.locate then line.place = self.locate() end
  local lines = self.lines
  lines[#lines + 1] = line
  return line
end

---Computes some code into a new variable.
---@param ctype string
---@param code string with no effect but its value
---@return string name
function Output:compute(ctype, code)
  local name = self:variable(ctype)
  self:add { name = name, code = code }
  return name
end

---@param format string
---@param ... any
function Output:statement(format, ...)
  self:add { code = string.format(format, ...) }
end

---Computes a new scalar's `code` into a variable, which becomes its code.
---@param value gpulua.Value
---@param has_effect? boolean
---@return gpulua.Value
function Output:define(value, has_effect)
  local name, code = self:variable(value.ctype), value.code
  self:add(has_effect and { code = name .. " = " .. code .. ";" } or { name = name, code = code })
  value.code = name
  return value
end

---The tag of a union that holds a value of this class.
---@param class string
---@return gpulua.Value
function Output:tag(class)
  local tags = self.tags
  if not tags[class] then tags[class] = values.constant(self:fresh()) end
  return tags[class]
end

---The source gives a message by number, so that moving a function does not change its source.
---@param message string
---@return integer
function Output:site(message)
  if not self.site_numbers[message] then
    self.sites[#self.sites + 1] = string.gsub(message, "[\0\3]", "?")
    self.site_numbers[message] = #self.sites
  end
  return self.site_numbers[message]
end

-- Variables are v1, v2, ..., and parameters p1_x, p2_y, ... The end of another word may pass for
-- one, which at worst keeps a variable that is not needed.
local NAME = "[pv]%d[%w_]*"

local function find_used(lines)
  local sources, roots, used = {}, {}, {}
  for i = 1, #lines do
    local line = lines[i]
    local name = line.name
    if name then
      sources[name] = line.code
    else
      roots[#roots + 1] = line.code or line.condition
      local copies = line.copies
      for j = 1, copies and #copies or 0, 2 do
        local others = sources[copies[j]]
        sources[copies[j]] = others and others .. " " .. copies[j + 1] or copies[j + 1]
      end
    end
  end
  while roots[1] do
    local text = table.concat(roots, " ")
    roots = {}
    for name in string.gmatch(text, NAME) do
      if not used[name] then
        used[name], roots[#roots + 1] = true, sources[name]
      end
    end
  end
  return used
end

-- A check is a branch, and no load moves above one. So `a[i] + b[i] + c[i]` would wait for two
-- loads before it started the third, unless the checks go first, with only what they need.
local function checks_first(lines, used)
  local result, waiting, by_name = {}, {}, {}
  local function release(line)
    if line.name then by_name[line.name] = nil end
    for name in string.gmatch(line.code, NAME) do
      if by_name[name] then release(by_name[name]) end
    end
    result[#result + 1] = line
  end
  for i = 1, #lines + 1 do
    local line = lines[i]
    if line and line.name then
      if used[line.name] then
        waiting[#waiting + 1], by_name[line.name] = line, line
      end
    elseif line and line.is_check then
      release(line)
    else
      for j = 1, #waiting do
        result[#result + 1], by_name[waiting[j].name], waiting[j] =
          by_name[waiting[j].name], nil, nil
      end
      result[#result + 1] = line
    end
  end
  return result
end

-- Each statement ends with a space.
local function spell_copies(copies, used)
  local saves, stores, count, written = "", "", 0, {}
  for i = 1, #copies, 2 do
    local name, code = copies[i], copies[i + 1]
    if used[name] then
      if count > 0 and written[string.match(code, "v%d+$")] then
        saves, code = saves .. "auto next_" .. name .. " = " .. code .. "; ", "next_" .. name
      end
      stores, count, written[name] = stores .. name .. " = " .. code .. "; ", count + 1, true
    end
  end
  return saves .. stores, count
end

local function spell_jump(line, following, used, targets)
  local text, count = "", 0
  if line.copies then text, count = spell_copies(line.copies, used) end
  if line.condition or not following or following.is_jump or following.label ~= line.label then
    targets[line.label] = true
    text, count = text .. "goto L" .. line.label .. "; ", count + 1
  end
  if count == 0 then return nil end
  text = count > 1 and "{ " .. text .. "}" or string.sub(text, 1, -2)
  return line.condition and "  if (" .. line.condition .. ") " .. text or "  " .. text
end

local function line_directive(place)
  local file, number = string.match(place, "^(.*):(%d+)$")
  return file and string.format('#line %s "%s"\n', number, string.gsub(file, '[%c"\\]', "_")) or ""
end

local function spell_declarations(output, used)
  local variables, texts = output.variables, {}
  for i = 1, #variables, 2 do
    local name = variables[i]
    if used[name] then
      local ctype, rest = variables[i + 1], output.declarators[name] or ""
      texts[#texts + 1] = "  " .. ctype .. " " .. name .. rest .. ";"
    end
  end
  return texts
end

---@return string body without what nothing uses
---@return table<string, boolean> used the names of variables and parameters that it has
function Output:render()
  batch_reads(self)
  local used, targets, jumps = find_used(self.lines), {}, {}
  local lines, body = checks_first(self.lines, used), spell_declarations(self, used)
  for i = 1, #lines do
    if lines[i].is_jump then jumps[i] = spell_jump(lines[i], lines[i + 1], used, targets) end
  end
  for i = 1, #lines do
    local line = lines[i]
    local text = line.name and "  " .. line.name .. " = " .. line.code .. ";"
      or line.code and "  " .. line.code
      or jumps[i]
    if text then
      body[#body + 1] = line.place and line_directive(line.place) .. text or text
    elseif not line.is_jump and targets[line.label] then
      body[#body + 1] = "L" .. line.label .. ":;"
    end
  end
  return table.concat(body, "\n"), used
end

---@return gpulua.Output
return function()
  return setmetatable({
    lines = {},
    variables = {},
    declarators = {},
    sites = {},
    site_numbers = {},
    tags = {},
    storage = {},
    count = 0,
  }, Output)
end
