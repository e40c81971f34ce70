---@meta
-- # Shapes, parts and dtypes
-- Wherever a function takes an axis, `{axis = n}` may stand for `n`.

-- This lets an editor know each method as a function too.
---@class gpulua: gpulua.Array
local gpu = {}

---@class gpulua.Array
local Array = {}

---An axis, given by name.
---@class gpulua.AxisOption
---@field axis integer The axis.

---Zeros with this array's shape, dtype and device. Given a list, `gpu.zeroslike` returns a list.
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function Array:zeroslike(dtype) end

---Ones with this array's shape, dtype and device.
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function Array:oneslike(dtype) end

---An array with this one's shape, dtype and device, whose values are undefined until written.
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function Array:emptylike(dtype) end

---An array with this one's shape, dtype and device, and `value` in every element.
---@param value gpulua.Scalar
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function Array:fulllike(value, dtype) end

---A view with the axes `source` moved to `destination`, and the others in their order.
---@param source integer|integer[]
---@param destination integer|integer[]
---@return gpulua.Array
function Array:moveaxis(source, destination) end

---A view with the last two axes exchanged.
---@return gpulua.Array
function Array:matrixtranspose() end

---A view for each position along `axis`, the first by default, without that axis.
---@param axis? integer
---@return gpulua.Array[]
function Array:unstack(axis) end

---Read-only views of the arrays, in the shape that they broadcast to.
---@param ... gpulua.Array
---@return gpulua.Array ...
function gpu.broadcastarrays(...) end

---How `meshgrid` orders its axes.
---@class gpulua.GridOptions
---@field indexing? "xy"|"ij" With `"xy"`, the default, the first vector runs along the second axis.

---Read-only views that give each point of a grid its coordinates, from a vector for each axis.
---@param ... gpulua.Array|gpulua.GridOptions
---@return gpulua.Array ...
function gpu.meshgrid(...) end

---A new array that repeats the whole, `counts` times along each of the last axes.
---@param counts integer|integer[]
---@return gpulua.Array
function Array:tile(counts) end

---A new array that repeats each position along `axis`, or each element if there is no axis. A count
---for each position makes it wait. It is NumPy's `repeat`, a word that Lua reserves.
---@param counts integer|integer[]|gpulua.Array
---@param axis? integer
---@return gpulua.Array
function Array:repeateach(counts, axis) end

---A view of the diagonal of the last two axes, or of the one `offset` places above it.
---@param offset? integer|{offset: integer}
---@return gpulua.Array
function Array:diagonal(offset) end

---Of a vector, a matrix with it on the diagonal `k` places above the main one. Of a matrix, a view
---of that diagonal.
---@param k? integer|{k: integer}
---@return gpulua.Array
function Array:diag(k) end

---A copy with zeros above the diagonal of the last two axes, or above the one `k` places higher.
---@param k? integer|{k: integer}
---@return gpulua.Array
function Array:tril(k) end

---A copy with zeros below the diagonal of the last two axes, or below the one `k` places higher.
---@param k? integer|{k: integer}
---@return gpulua.Array
function Array:triu(k) end

---Where windows slide.
---@class gpulua.WindowOptions
---@field axis? integer|integer[] An axis for each length; the last ones by default.
---@field step? integer|integer[] The distance between windows; 1 by default.

---A read-only view of every window of these lengths. The windows' own axes come last.
---@param lengths integer|integer[]
---@param options? integer|gpulua.WindowOptions
---@return gpulua.Array
function Array:windows(lengths, options) end

---A new array of the elements at `positions` along `axis`, which only a vector may leave out. It
---never waits: one position of a vector gives an array with no axes.
---@param positions gpulua.Array|table|integer
---@param axis? integer
---@return gpulua.Array
function Array:take(positions, axis) end

---For each line along `axis`, the last by default, its elements at the positions in the same line
---of `positions`, such as `argsort` or `topk` gives.
---@param positions gpulua.Array|table
---@param axis? integer
---@return gpulua.Array
function Array:takealongaxis(positions, axis) end

---A copy of `length` positions along `axis`, the first by default, starting at one that an array
---holds. It does not wait, so a captured loop can move along an array.
---@param from gpulua.Array|integer
---@param length integer
---@param axis? integer
---@return gpulua.Array
function Array:sliceat(from, length, axis) end

---Writes `values`, which has as many axes, where `sliceat` would read them. Returns the array.
---@param from gpulua.Array|integer
---@param values gpulua.Array
---@param axis? integer
---@return gpulua.Array
function Array:assignat(from, values, axis) end

---The limits of a float dtype.
---@class gpulua.FloatInfo
---@field bits integer Its size.
---@field eps number The gap between 1 and the next value.
---@field max number The largest finite value.
---@field min number Its negative.
---@field smallestnormal number The smallest positive value that has full precision.
---@field dtype gpulua.Dtype The dtype, or for a complex one that of its parts.

---The limits of a float or complex dtype, or of an array's.
---@param dtype gpulua.Dtype|gpulua.Array
---@return gpulua.FloatInfo
function gpu.finfo(dtype) end

---The limits of an integer dtype.
---@class gpulua.IntegerInfo
---@field bits integer Its size.
---@field max integer The largest value; that of `uint64` has the bits of -1.
---@field min integer The smallest value.
---@field dtype gpulua.Dtype The dtype.

---The limits of an integer dtype, or of an array's.
---@param dtype gpulua.Dtype|gpulua.Array
---@return gpulua.IntegerInfo
function gpu.iinfo(dtype) end

---Whether promotion leads from the first dtype to the second.
---@param from gpulua.Dtype|gpulua.Array
---@param to gpulua.Dtype
---@return boolean
function gpu.cancast(from, to) end

---The dtype in which these dtypes, arrays and Lua values meet.
---@param ... gpulua.Dtype|gpulua.Operand
---@return gpulua.Dtype
function gpu.resulttype(...) end

---Whether the dtype is one of `kinds`: dtypes, `"signed integer"`, `"unsigned integer"`,
---`"integral"`, `"real floating"`, `"complex floating"` or `"numeric"`.
---@param dtype gpulua.Dtype|gpulua.Array
---@param kinds string|string[]
---@return boolean
function gpu.isdtype(dtype, kinds) end
