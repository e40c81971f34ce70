---@meta
-- # Making arrays
-- New arrays go to the current device, and are `float32` unless said otherwise.
-- Where a dtype may be left out, `{dtype = name}` may stand for it.

---@class gpulua
local gpu = {}

---The type of an array's elements.
---@alias gpulua.Dtype
---| "bool"
---| "int8"
---| "int16"
---| "int32"
---| "int64"
---| "uint8"
---| "uint16"
---| "uint32"
---| "uint64"
---| "float16"
---| "bfloat16"
---| "float32"
---| "float64"
---| "complex64"
---| "complex128"

---A vector's length, or the length of each of up to 8 axes.
---@alias gpulua.Shape integer|integer[]

---One element as a Lua value. A `uint64` travels as the bits of a Lua integer.
---@alias gpulua.Scalar number|boolean|gpulua.Complex

---An array from nested tables; one value gives an array with no axes. Without a dtype, values keep
---Lua's type: `bool`, `int64`, `float64` if any is a float, or `complex128` if any is complex.
---@param nested table|gpulua.Scalar
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
function gpu.array(nested, dtype) end

---The vector `first + k*step`, as far as `last`, which is included if whole steps reach it up to
---rounding. `step` is 1 by default. It is `int64` when `first` and
---`step` are integers, else `float64`.
---@param first number
---@param last number
---@param step? number
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
---@overload fun(first: number, last: number, dtype: gpulua.Dtype): gpulua.Array
function gpu.range(first, last, step, dtype) end

---An array of zeros.
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
function gpu.zeros(shape, dtype) end

---An array of ones.
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
function gpu.ones(shape, dtype) end

---An array whose values are undefined until written.
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
function gpu.empty(shape, dtype) end

---An array with `value` in every element; it is `bool` for a boolean.
---@param shape gpulua.Shape
---@param value gpulua.Scalar
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
function gpu.full(shape, value, dtype) end

---The n × n identity matrix, or for `{rows, columns}` ones on the diagonal. The option `k` moves
---them that many places up.
---@param n gpulua.Shape
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype?, k: integer?}
---@return gpulua.Array
function gpu.eye(n, dtype) end

---`n` evenly spaced values from `first` to `last`, both included unless `endpoint` is `false`.
---Complex ends give `complex64` by default.
---@param first number|gpulua.Complex
---@param last number|gpulua.Complex
---@param n integer
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype?, endpoint: boolean?}
---@return gpulua.Array
function gpu.linspace(first, last, n, dtype) end

---An array from raw elements in row-major order; a vector unless `shape` is given.
---@param bytes string
---@param dtype gpulua.Dtype
---@param shape? gpulua.Shape
---@return gpulua.Array
function gpu.frombytes(bytes, dtype, shape) end

---Restarts the random generator. One seed gives the same integers and uniforms on every device.
---@param seed integer
function gpu.seed(seed) end

---Uniform random floats from 0 up to, but not including, 1.
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
function gpu.rand(shape, dtype) end

---Normal random floats with mean 0 and variance 1.
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
function gpu.randn(shape, dtype) end

---Uniform random integers from `low` to `high`, both included; `int64` by default.
---@param low integer
---@param high integer
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype|{dtype: gpulua.Dtype}
---@return gpulua.Array
function gpu.randint(low, high, shape, dtype) end
