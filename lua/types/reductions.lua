---@meta
-- # Reductions, order and products
-- A result with no axes left is a Lua value; `keepdims` keeps it on the device, with no wait.

---@class gpulua.Array
local Array = {}

---What to reduce. A bare integer in its place is the axis.
---@class gpulua.ReduceOptions
---@field axis? integer|integer[] The axes to reduce; all of them unless told.
---@field keepdims? boolean Whether reduced axes stay, with length 1.

---The options of `var` and `std`.
---@class gpulua.VarianceOptions: gpulua.ReduceOptions
---@field ddof? number The divisor is the count less `ddof`, which is 0 unless told.

---The sum, the same from run to run.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:sum(options) end

---The product.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:prod(options) end

---The smallest element; NaN if there is one.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:min(options) end

---The largest element; NaN if there is one.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:max(options) end

---The arithmetic mean.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:mean(options) end

---The variance.
---@param options? integer|gpulua.VarianceOptions
---@return any
function Array:var(options) end

---The standard deviation.
---@param options? integer|gpulua.VarianceOptions
---@return any
function Array:std(options) end

---Whether any element is true or non-zero.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:any(options) end

---Whether every element is true or non-zero.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:all(options) end

---The position, from 1, of the first smallest element; in row-major order without an axis.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:argmin(options) end

---The position, from 1, of the first largest element; in row-major order without an axis.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:argmax(options) end

---Running sums along `axis`, the last unless told.
---@param axis? integer
---@return gpulua.Array
function Array:cumsum(axis) end

---Running products along `axis`, the last unless told.
---@param axis? integer
---@return gpulua.Array
function Array:cumprod(axis) end

---A copy in ascending order along `axis`, the last unless told. NaN sorts last.
---@param axis? integer
---@return gpulua.Array
function Array:sort(axis) end

---The `int64` positions, from 1, that sort the array along `axis`, the last unless told. It is
---stable.
---@param axis? integer
---@return gpulua.Array
function Array:argsort(axis) end

---The `int64` counts of the elements in `bins` equal bins from `low` to `high`. The last bin
---includes `high`; values outside are not counted. With neither end given, they span the data.
---@param bins integer
---@param low? number
---@param high? number
---@return gpulua.Array
function Array:histogram(bins, low, high) end

---The matrix product of vectors, matrices or batches of matrices, whose batch axes broadcast.
---@param other gpulua.Array
---@return any
function Array:matmul(other) end

---The inner product of vectors, or the product of matrices. With an `axis`, the sum of the products
---of corresponding elements over those axes.
---@param other gpulua.Array
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:dot(other, options) end

---The Euclidean norm: the square root of the sum of squares.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:norm(options) end
