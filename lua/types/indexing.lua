---@meta
-- # Indexing and views
-- Indices and axes count from 1, negatives count from the end, and ranges include both ends. A view
-- shares its array's memory, and can be written through unless said otherwise.
--
-- | Form | Meaning |
-- |---|---|
-- | `a[i]`, `a[{i, j}]` | A Lua value once every axis is fixed, else a view. |
-- | `a[#a + 1]` | `nil`; any other index out of range is an error. |
-- | `a[{ {from, to, step}, {} }]` | A view of ranges, as `slice` takes them; `{}` is an axis. |
-- | `a[mask]`, `a[indices]` | A read-only copy, chosen by a bool or integer array. |
-- | `a[{rows, columns}]` | Several arrays broadcast together, to give coordinates. |
-- | `a[...] = value` | Writes as `assign` does, through any of these forms. |

---@class gpulua
local gpu = {}

---@class gpulua.Array
local Array = {}

---A view of a range of the first axis; `to` is -1 and `step` is 1 by default. Once negative ends
---are resolved it runs as a numeric `for` does, so it may run backwards or be empty. With neither
---end, a negative step reverses the axis.
---@param from? integer
---@param to? integer
---@param step? integer
---@return gpulua.Array
function Array:slice(from, to, step) end

---A view of the same elements in another shape; one length may be -1, for what is left. Where the
---layout forces a copy, the result is read-only.
---@param shape gpulua.Shape
---@return gpulua.Array
function Array:reshape(shape) end

---`reshape` to one axis.
---@return gpulua.Array
function Array:flatten() end

---A view of the same bytes as another dtype; the last axis changes length to fit.
---@param dtype gpulua.Dtype
---@return gpulua.Array
function Array:reinterpret(dtype) end

---A view with the axes in the order given, or reversed.
---@param axes? integer[]
---@return gpulua.Array
function Array:transpose(axes) end

---Views of consecutive pieces of the given lengths; `axis` is 1 by default.
---@param lengths integer[]
---@param axis? integer
---@return gpulua.Array[]
function Array:split(lengths, axis) end

---A view without `axis`, whose length must be 1, or without every axis of length 1.
---@param axis? integer|integer[]
---@return gpulua.Array
function Array:squeeze(axis) end

---A view with a new axis of length 1 at `axis`.
---@param axis integer
---@return gpulua.Array
function Array:unsqueeze(axis) end

---A view with `axis` reversed, or several axes, or all of them by default.
---@param axis? integer|integer[]
---@return gpulua.Array
function Array:flip(axis) end

---A read-only view that repeats the array to fill `shape`.
---@param shape gpulua.Shape
---@return gpulua.Array
function Array:broadcast(shape) end

---The `int64` positions where `mask` is true, in row-major order: a vector for a vector, else
---n × ndim. They stay on the device.
---@param mask gpulua.Array
---@return gpulua.Array
function gpu.findall(mask) end
Array.findall = gpu.findall

---The elements at a vector of positions, or at n × k positions on the first k axes; other axes are
---taken whole. A position out of range is an error by the next wait.
---@param positions gpulua.Array|table
---@return gpulua.Array
function Array:gather(positions) end

---Writes `value` at positions given as for `gather`. Of repeated positions one write wins, unless a
---`mode` combines them all with the element. A position out of range is an error by the next wait,
---and the others are still written.
---@param positions gpulua.Array|table
---@param value gpulua.Operand|table
---@param mode? "add"|"max"|"min"
---@return gpulua.Array
function Array:scatter(positions, value, mode) end

---A new array that joins `arrays` along an axis that they have; `axis` is 1 by default.
---@param arrays gpulua.Array[]
---@param axis? integer
---@return gpulua.Array
function gpu.concat(arrays, axis) end

---A new array that joins `arrays`, all of one shape, along a new axis; `axis` is 1 by default.
---@param arrays gpulua.Array[]
---@param axis? integer
---@return gpulua.Array
function gpu.stack(arrays, axis) end

---A new array with the elements moved `shift` places, wrapping round; `axis` is 1 by default.
---@param shift integer
---@param axis? integer
---@return gpulua.Array
function Array:roll(shift, axis) end

---A new array with a border. `widths` is one width, `{before, after}`, or a pair for each axis.
---The modes are NumPy's; `"constant"`, the default, fills with `value`, or 0.
---@param widths integer|integer[]|integer[][]
---@param mode? "constant"|"edge"|"reflect"|"symmetric"|"wrap"
---@param value? gpulua.Scalar
---@return gpulua.Array
function Array:pad(widths, mode, value) end

---With `false`, makes reading or writing a single element from Lua an error, to find slow loops.
---Returns the previous setting.
---@param allowed boolean
---@return boolean
function gpu.allowscalar(allowed) end
