---@meta
-- # Arrays
-- The operators `+ - * / // % ^ & | ~ << >>` and unary `-` and `~` work element by element, with
-- NumPy 2's broadcasting and promotion. `==` is identity and `<` is an error: use `eq` and `lt`.
-- `#a` is the length of the first axis, `ipairs(a)` walks it, and `tostring(a)` shows the shape,
-- dtype and values.

---@class gpulua
local gpu = {}

---An n-dimensional array on one device.
---@class gpulua.Array
---@field shape integer[] The length of each axis.
---@field ndim integer The number of axes.
---@field size integer The number of elements.
---@field dtype gpulua.Dtype The type of the elements.
---@field device string The id of its device.
---@field strides integer[] The step along each axis, in elements.
---@field nbytes integer The size of its elements together, in bytes.
---@field contiguous boolean Whether its elements lie in row-major order with no gaps.
---@field T gpulua.Array A view with the axes reversed.
---@field [integer|table|gpulua.Array] any
---@operator add(gpulua.Operand): gpulua.Array
---@operator sub(gpulua.Operand): gpulua.Array
---@operator mul(gpulua.Operand): gpulua.Array
---@operator div(gpulua.Operand): gpulua.Array
---@operator idiv(gpulua.Operand): gpulua.Array
---@operator mod(gpulua.Operand): gpulua.Array
---@operator pow(gpulua.Operand): gpulua.Array
---@operator band(gpulua.Operand): gpulua.Array
---@operator bor(gpulua.Operand): gpulua.Array
---@operator bxor(gpulua.Operand): gpulua.Array
---@operator shl(gpulua.Operand): gpulua.Array
---@operator shr(gpulua.Operand): gpulua.Array
---@operator unm: gpulua.Array
---@operator bnot: gpulua.Array
---@operator len: integer
local Array = {}

---Whether `value` is an array.
---@param value any
---@return boolean
function gpu.isarray(value) end

---The elements as nested Lua tables.
---@return any
function Array:totable() end

---The raw elements, in row-major order.
---@return string
function Array:tobytes() end

---The one element of an array of size 1.
---@return any
function Array:item() end

---A new contiguous, writable array with the same values.
---@return gpulua.Array
function Array:copy() end

---A new array of another dtype. Float-to-integer casts saturate, and NaN gives 0.
---@param dtype gpulua.Dtype
---@return gpulua.Array
function Array:astype(dtype) end

---A copy on the device `id`. One operation cannot mix devices.
---@param id string
---@return gpulua.Array
function Array:to(id) end

---Writes a number, a table or a broadcast array over every element, as if `value` were copied
---first. Writing floats to an integer array needs `astype`.
---@param value gpulua.Operand|table
---@return gpulua.Array
function Array:assign(value) end

---Computes the array now rather than when it is needed, and returns it.
---@return gpulua.Array
function Array:eval() end

---Computes each array now, those of one shape in one kernel, and returns its arguments.
---@param ... gpulua.Array
---@return gpulua.Array ...
function gpu.eval(...) end

---Describes the kernels that `gpu.eval` would run for these arrays, and why each result is stored.
---It runs nothing.
---@param ... gpulua.Array
---@return string
function Array:explain(...) end

---Gives up this handle now, as `local a <close>` does. Its views live on; later use is an error.
function Array:free() end
