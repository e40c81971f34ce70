-- Reads the API's one description, the LuaCATS stubs in lua/types, for `help`, Tab completion and
-- the reference. It knows only the annotations that the stubs use, and refuses any other.
local api = {}

---@class gpulua.api.Entry
---@field kind "function"|"field"|"type"
---@field name string as `gpu.zeros`, `Array:sum`, `Array.shape` or `Dtype`
---@field owner? string `gpu`, or the type that has this member
---@field member? string
---@field signature string
---@field text string
---@field fields? gpulua.api.Entry[] a class's fields

---@class gpulua.api.Section
---@field file string
---@field title string
---@field introduction string[] lines of Markdown
---@field entries gpulua.api.Entry[]

---@class gpulua.api.Description
---@field sections gpulua.api.Section[]
---@field entries table<string, gpulua.api.Entry> by name
---@field members table<string, table<string, gpulua.api.Entry>> by owner, then member

---The stub files, in the order of the reference.
api.files = {
  "devices",
  "creation",
  "array",
  "indexing",
  "elementwise",
  "reductions",
  "shapes",
  "statistics",
  "lists",
  "fft",
  "linalg",
  "sparse",
  "kernels",
  "threads",
  "time",
  "world",
  "files",
  "exchange",
}

---@param annotation string
---@return string
local function unqualified(annotation)
  return (annotation:gsub("gpulua%.", ""))
end

---Splits an annotation into its type, in which only brackets may hold spaces, and the text after.
---@param annotation string
---@return string type
---@return string text
local function split_type(annotation)
  local function fill(group)
    return ("_"):rep(#group)
  end
  local masked = annotation:gsub("%b{}", fill):gsub("%b<>", fill)
  local space = masked:find(" ") or #annotation + 1
  return unqualified(annotation:sub(1, space - 1)), annotation:sub(space + 1)
end

---@param owner string
---@param annotation string what follows `@field`
---@return gpulua.api.Entry?
local function parse_field(owner, annotation)
  local member, optional, rest = annotation:match("^([%w_]+)(%??) (.*)")
  if not member then return nil end
  local field_type, text = split_type(rest)
  local name = owner .. "." .. member
  local signature = ("%s%s: %s"):format(name, optional, field_type)
  return {
    kind = "field",
    name = name,
    owner = owner,
    member = member,
    signature = signature,
    text = text,
  }
end

---@param block table<string, string[]> a paragraph's lines, by tag
---@return gpulua.api.Entry
local function parse_function(block)
  local owner, separator, member = block.code[1]:match("^function ([%w.]+)([.:])([%w_]+)%(")
  local parameters = {}
  for i, annotation in ipairs(block.param) do
    parameters[i] = annotation:gsub(" ", ": ", 1)
  end
  local name = owner .. separator .. member
  local results = #block["return"] > 0 and " -> " .. table.concat(block["return"], ", ") or ""
  return {
    kind = "function",
    name = name,
    owner = owner,
    member = member,
    signature = unqualified(("%s(%s)%s"):format(name, table.concat(parameters, ", "), results)),
    text = table.concat(block.text, " "),
  }
end

---@param block table<string, string[]>
---@return gpulua.api.Entry
local function parse_type(block)
  local declaration = unqualified(block.class[1] or block.alias[1])
  local name = declaration == "gpulua" and "gpu" or declaration:match("^%w+")
  local signature = block.alias[1] and declaration:gsub(" ", " = ", 1) or declaration
  if #block.choice > 0 then signature = name .. " = " .. table.concat(block.choice, " | ") end
  local fields = {}
  for _, annotation in ipairs(block.field) do
    fields[#fields + 1] = parse_field(name, annotation)
  end
  local text = table.concat(block.text, " ")
  return { kind = "type", name = name, signature = signature, text = text, fields = fields }
end

local TAGS = "text heading choice code meta class alias field operator param return overload"

---@param paragraph string
---@return table<string, string[]>
local function group_by_tag(paragraph)
  local block = {}
  for tag in TAGS:gmatch("%a+") do
    block[tag] = {}
  end
  for line in paragraph:gmatch("[^\r\n]+") do
    local tag, rest = line:match("^%-%-%-@(%a+) ?(.*)")
    if not tag then tag, rest = "choice", line:match("^%-%-%-| (.*)") end
    if not rest then tag, rest = "text", line:match("^%-%-%-(.*)") end
    if not rest then tag, rest = "heading", line:match("^%-%- ?(.*)") end
    if not rest then tag, rest = "code", line end
    table.insert(assert(block[tag], "unknown annotation: " .. line), rest)
  end
  return block
end

---@param description gpulua.api.Description
---@param entry gpulua.api.Entry
---@param owner? string
---@param name? string
local function index(description, entry, owner, name)
  description.entries[name or entry.name] = entry
  owner = owner or entry.owner
  if not owner then return end
  description.members[owner] = description.members[owner] or {}
  description.members[owner][entry.member] = entry
end

---@param description gpulua.api.Description
---@param section gpulua.api.Section
---@param block table<string, string[]>
local function add_block(description, section, block)
  if block.meta[1] then
    section.title = block.heading[1]:match("^# (.*)")
    table.move(block.heading, 2, #block.heading, 1, section.introduction)
  elseif block.class[1] or block.alias[1] then
    local entry = parse_type(block)
    for _, field in ipairs(entry.fields) do
      index(description, field)
    end
    -- A class with no text only reopens one that is described elsewhere.
    local shown = entry.text == "" and entry.fields or { entry }
    table.move(shown, 1, #shown, #section.entries + 1, section.entries)
    if entry.text ~= "" then index(description, entry) end
  elseif block.code[1]:find("^gpu%.%w+ = {}") then
    local text = table.concat(block.text, " ")
    local entry = assert(parse_field("gpu", block.code[1]:match("%.(%w+)") .. " table " .. text))
    table.insert(section.entries, entry)
    index(description, entry)
  elseif block.code[1]:find("^function ") then
    local entry = parse_function(block)
    table.insert(section.entries, entry)
    index(description, entry)
    -- An array's method is always a function too, and `Array.sin = gpu.sin` says the converse.
    local function_name = "gpu." .. entry.member
    if entry.owner == "Array" and not description.entries[function_name] then
      index(description, entry, "gpu", function_name)
    elseif block.code[2] and block.code[2]:find("^Array%.") then
      index(description, entry, "Array", "Array:" .. entry.member)
    end
  end
end

---@param read fun(file: string): string gives the text of one of `api.files`
---@return gpulua.api.Description
function api.parse(read)
  local description = { sections = {}, entries = {}, members = {} }
  for i, file in ipairs(api.files) do
    local section = { file = file, title = file, introduction = {}, entries = {} }
    for paragraph in (read(file) .. "\n"):gmatch("(.-)\r?\n\r?\n") do
      add_block(description, section, group_by_tag(paragraph))
    end
    description.sections[i] = section
  end
  return description
end

---Breaks text into lines of at most `width` bytes where it can.
---@param text string
---@param width integer
---@param indent string begins each line
---@param first_indent? string begins the first line instead
---@return string
function api.wrap(text, width, indent, first_indent)
  local lines = {}
  for word in text:gmatch("%S+") do
    local last = lines[#lines]
    if last and #last + 1 + #word <= width then
      lines[#lines] = last .. " " .. word
    else
      lines[#lines + 1] = (not last and first_indent or indent) .. word
    end
  end
  return table.concat(lines, "\n")
end

return api
