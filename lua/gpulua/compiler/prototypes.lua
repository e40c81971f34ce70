-- The prototype of each Lua function, read once for all the closures that share it.
local bytecode = require "gpulua.compiler.bytecode"
local core = require "gpulua.core"

local prototypes = {}

local by_dump = setmetatable({}, { __mode = "v" })

---Each function's dump, where it has been taken. A launch checks its helpers against this.
---@type table<function, string>
prototypes.dumps = setmetatable({}, { __mode = "k" })

---@param fn function written in Lua
---@return gpulua.Prototype
function prototypes.of(fn)
  local dump = prototypes.dumps[fn] or core.dump(fn)
  local prototype = by_dump[dump]
  if not prototype then
    prototype = bytecode.read(dump, core.source_of(fn))
    prototype.dump, by_dump[dump] = dump, prototype
  end
  prototypes.dumps[fn] = prototype.dump
  return prototype
end

return prototypes
