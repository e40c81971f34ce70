-- Sparse matrices as the members of SciPy's .npz files, which count from 0.
local core = require "gpulua.core"

local gpu = core.gpu

local sparse = {}

---The members for a sparse matrix; nil for any other value.
---@param matrix any
---@return table<string, gpulua.Array|string>?
function sparse.pack(matrix)
  if not require("gpulua.sparse.matrix").is(matrix) then return nil end
  local starts, columns, values = matrix:csr()
  return {
    format = "csr",
    shape = gpu.array(matrix.shape, "int64"),
    data = values,
    indices = columns - 1,
    indptr = starts - 1,
  }
end

---@param members table<string, any>
---@param name string
---@return gpulua.Array
local function positions(members, name)
  if not gpu.isarray(members[name]) then core.fail(("it has no array '%s'"):format(name)) end
  return members[name] + 1
end

---@param members table<string, any>
---@param shape integer[]
---@return any
local function compressed(members, shape)
  local starts, columns = positions(members, "indptr"), positions(members, "indices")
  return gpu.sparse { starts = starts, columns = columns, values = members.data, shape = shape }
end

---@type table<string, fun(members: table<string, any>, shape: integer[]): any>
local BUILDERS = {
  csr = compressed,
  csc = function(members, shape)
    return compressed(members, { shape[2], shape[1] }):transpose()
  end,
  coo = function(members, shape)
    local both = members.coords and positions(members, "coords")
      or { positions(members, "row"), positions(members, "col") }
    return gpu.sparse(both[1], both[2], members.data, shape)
  end,
}

-- A member that shows each format to be SciPy's, and not an archive with a string of that name.
local MARKS = { csr = "indptr", csc = "indptr", bsr = "indptr", coo = "data", dia = "offsets" }

---The sparse matrix that an archive holds, or else its members as they are.
---@param members table<string, any>
---@param path string
---@return any
function sparse.unpack(members, path)
  local format, shape = members.format, rawget(members, "shape")
  if not (gpu.isarray(shape) and gpu.isarray(rawget(members, MARKS[format] or false))) then
    return members
  end
  local built, result = false,
    ("SciPy's %s format is not read; save it after tocsr()"):format(format)
  if shape.size ~= 2 then
    result = "only matrices are read; reshape it to two axes, and save it again"
  elseif BUILDERS[format] then
    built, result = pcall(BUILDERS[format], members, shape:totable())
  end
  if not built then
    local reason = result:gsub("^.-:%d+: ", "")
    core.fail(("cannot load '%s' as a sparse matrix: %s"):format(path, reason))
  end
  return result
end

return sparse
