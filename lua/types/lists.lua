---@meta
-- # Lists
-- A list computes like one array. Operators and elementwise functions take lists of equal shapes,
-- numbers and arrays of one element, and give a list. Each elementwise function is a method too.

---@class gpulua
local gpu = {}

---A fixed sequence of arrays: `#list` counts them, and `list[i]` is one of them.
---@class gpulua.List
---@field [integer] gpulua.Array
---@operator len: integer
---@operator add(gpulua.List|gpulua.Operand): gpulua.List
---@operator sub(gpulua.List|gpulua.Operand): gpulua.List
---@operator mul(gpulua.List|gpulua.Operand): gpulua.List
---@operator div(gpulua.List|gpulua.Operand): gpulua.List
---@operator pow(gpulua.List|gpulua.Operand): gpulua.List
---@operator unm: gpulua.List
local List = {}

---Makes a list of a table's arrays, and keeps them alive. They are shared, not copied. A kernel
---takes the list where it would take the table, and it is packed only once.
---@param arrays gpulua.Array[]
---@return gpulua.List
function gpu.list(arrays) end

---Writes over every array of the list, as if `value` were copied first, and returns the list.
---@param value gpulua.List|gpulua.Operand
---@return gpulua.List
function List:assign(value) end

---A new list of another dtype.
---@param dtype gpulua.Dtype
---@return gpulua.List
function List:astype(dtype) end

---Computes the list now rather than when it is needed, and returns it.
---@return gpulua.List
function List:eval() end

---The sum of every element of every array. With `keepdims`, this and the reductions below give
---an array of one element, and do not wait.
---@param options? {keepdims: boolean}
---@return any
function List:sum(options) end

---The mean of every element.
---@param options? {keepdims: boolean}
---@return any
function List:mean(options) end

---The square root of the sum of every element's square.
---@param options? {keepdims: boolean}
---@return any
function List:norm(options) end

---The least element.
---@param options? {keepdims: boolean}
---@return any
function List:min(options) end

---The greatest element.
---@param options? {keepdims: boolean}
---@return any
function List:max(options) end

---Whether any element is true.
---@param options? {keepdims: boolean}
---@return any
function List:any(options) end

---Whether every element is true.
---@param options? {keepdims: boolean}
---@return any
function List:all(options) end
