-- The arrays that a kernel declares: a thread's own, and a block's.
local arrays = require "gpulua.compiler.arrays"
local core = require "gpulua.core"
local elements = require "gpulua.compiler.elements"
local values = require "gpulua.compiler.values"

local DTYPES, constant = core.dtypes(), values.constant

local storage = {}

---Whether the array may be a thread's own.
---@param array gpulua.Value
---@return boolean
function storage.may_be_local(array)
  for source in next, arrays.sources(array) do
    if source.is_local then return true end
  end
  return false
end

---Memory that a kernel declares.
---@class gpulua.Storage
---@field name string
---@field ctype string
---@field count integer
---@field bytes integer
---@field is_local boolean
---@field places string[]

-- One call in the source has one piece of memory, however often it runs.
local function piece_for(m, dtype, count, is_local)
  local key = dtype .. count .. m:call_path(m.frame)
  local all, info = m.output.storage, DTYPES[dtype]
  if not all[key] then
    all[key] = {
      name = "v" .. m.output:fresh(),
      ctype = info.ctype,
      count = math.max(count, 1),
      bytes = count * info.size,
      is_local = is_local,
      places = m:places(),
    }
    all[#all + 1] = all[key]
  end
  if
    m.state:find(m:live(), function(value)
      return value.sources and value.sources[all[key]]
    end)
  then
    m:refuse_as_loop(
      "the array that this line made in an earlier turn of the loop is still in use; make both "
      .. "before the loop, and swap them"
    )
  end
  return all[key]
end

---A thread's own array, or its block's.
---@param m gpulua.Machine
---@param dtype string
---@param shape integer[]
---@param is_local boolean
---@param fill? gpulua.Value
---@return gpulua.Value
function storage.allocate(m, dtype, shape, is_local, fill)
  local count, lengths = 1, {}
  for axis, length in ipairs(shape) do
    count, lengths[axis] =
      math.min(count * math.min(length, values.SMALL), values.SMALL), constant(length)
  end
  local piece = piece_for(m, dtype, count, is_local)
  if fill then
    m.output:statement(
      "fill(%s, %d, %s);",
      piece.name,
      count,
      elements.code(m, fill, dtype, "the new array")
    )
  end
  local pointer = {
    kind = "pointer",
    class = "pointer",
    code = piece.name,
    ctype = piece.ctype .. " *",
    sources = { [piece] = true },
  }
  return arrays.new(m, dtype, pointer, lengths)
end

return storage
