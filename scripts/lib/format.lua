-- Formats Lua files by .editorconfig. It runs inside lua-language-server, which has the formatter.
--   lua-language-server scripts/lib/format.lua check|write FILE...
local formatter = require "code_format"

local ROOT, CREATED = "file:///project", 1
assert(formatter.update_config(CREATED, ROOT, ".editorconfig"))

local function format(path)
  local input <close> = assert(io.open(path))
  local source = input:read "a"
  local parsed, formatted = formatter.format(ROOT .. "/file.lua", source, {})
  if not parsed then return "cannot be parsed" end
  if formatted == source then return nil end
  if arg[1] ~= "write" then return "is not formatted; run scripts/format" end
  local output <close> = assert(io.open(path, "w"))
  assert(output:write(formatted))
end

local clean = true
for i = 2, #arg do
  local problem = format(arg[i])
  if problem then io.stderr:write(arg[i], " ", problem, "\n") end
  clean = clean and not problem
end
os.exit(clean)
