---@meta
-- # Reductions, order and products
-- A result with no axes left is a Lua value; `keepdims` keeps it on the device, with no wait.

---@class gpulua.Array
local Array = {}

---What to reduce. A bare integer in its place is the axis.
---@class gpulua.ReduceOptions
---@field axis? integer|integer[] The axes to reduce; all of them by default.
---@field keepdims? boolean Whether reduced axes stay, with length 1.

---The options of `sum`, `prod` and `mean`.
---@class gpulua.TotalOptions: gpulua.ReduceOptions
---@field dtype? gpulua.Dtype What the elements are converted to first, and the result's dtype.

---The options of `var` and `std`.
---@class gpulua.VarianceOptions: gpulua.ReduceOptions
---@field ddof? number The divisor is the count less `ddof`, which is 0 by default.

---The sum, the same from run to run.
---@param options? integer|gpulua.TotalOptions
---@return any
function Array:sum(options) end

---The product.
---@param options? integer|gpulua.TotalOptions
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
---@param options? integer|gpulua.TotalOptions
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

---The options of `cumsum` and `cumprod`.
---@class gpulua.RunningOptions
---@field axis? integer The last by default.
---@field dtype? gpulua.Dtype What the elements are converted to first, and the result's dtype.
---@field includeinitial? boolean Whether the result begins with the total of no elements.

---Running sums along an axis.
---@param options? integer|gpulua.RunningOptions
---@return gpulua.Array
function Array:cumsum(options) end

---Running products along an axis.
---@param options? integer|gpulua.RunningOptions
---@return gpulua.Array
function Array:cumprod(options) end

---The options of `sort` and `argsort`.
---@class gpulua.SortOptions
---@field axis? integer The last by default.
---@field descending? boolean Whether the largest comes first.
---@field stable? boolean Changes nothing: equal elements always keep their order.

---A copy in ascending order along an axis. NaN is larger than any number.
---@param options? integer|gpulua.SortOptions
---@return gpulua.Array
function Array:sort(options) end

---The `int64` positions, from 1, that sort the array along an axis.
---@param options? integer|gpulua.SortOptions
---@return gpulua.Array
function Array:argsort(options) end

---The `int64` counts of the elements in `bins` equal bins from `low` to `high`. The last bin
---includes `high`; values outside are not counted. With neither end given, they span the data.
---With `weights` of the array's shape, each bin holds their sum.
---@param bins integer
---@param low? number
---@param high? number
---@param options? {weights: gpulua.Array}
---@return gpulua.Array
function Array:histogram(bins, low, high, options) end

---The options of `matmul`.
---@class gpulua.MatmulOptions
---@field tf32? boolean Lets a GPU round `float32` operands to 11 bits, for its tensor cores.

---The matrix product of vectors, matrices or batches of matrices, whose batch axes broadcast.
---@param other gpulua.Array|gpulua.Sparse
---@param options? gpulua.MatmulOptions
---@return any
function Array:matmul(other, options) end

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
