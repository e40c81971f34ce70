---@meta
-- # Searching, statistics and sampling
-- Answers and dtypes are NumPy's and SciPy's, with positions counted from 1.

---@class gpulua
local gpu = {}

---@class gpulua.Array
local Array = {}

---The options of `topk`.
---@class gpulua.TopOptions
---@field axis? integer The axis to choose along; the last by default.
---@field largest? boolean `false` chooses the smallest.

---The `k` largest elements along an axis, largest first, and then their `int64` positions. Of equal
---elements the earlier comes first, and NaN is larger than any number.
---@param k integer
---@param options? integer|gpulua.TopOptions
---@return gpulua.Array
---@return gpulua.Array
function Array:topk(k, options) end

---The options of `searchsorted`.
---@class gpulua.SearchOptions
---@field side? "left"|"right" Whether a value goes before its equals, the default, or after them.
---@field sorter? gpulua.Array The positions that sort the vector, if it is not sorted.

---For each of `values`, the `int64` position that it would take in this sorted vector.
---@param values gpulua.Operand|table
---@param options? gpulua.SearchOptions
---@return any
function Array:searchsorted(values, options) end

---What `unique` returns after the values, in this order.
---@class gpulua.UniqueOptions
---@field indices? boolean Where each value first occurs, in row-major order.
---@field inverse? boolean For each element, the position of its value among the distinct ones.
---@field counts? boolean How often each value occurs.
---@field equalnan? boolean `false` keeps each NaN as a value of its own.

---The distinct values, as a sorted vector. It waits for their number.
---@param options? gpulua.UniqueOptions
---@return gpulua.Array ...
function Array:unique(options) end

---The options of `bincount`.
---@class gpulua.CountOptions
---@field weights? gpulua.Array What each element adds, in place of 1; the sums are `float64`.
---@field minlength? integer The least length of the result.

---For a vector of integers from 1: how often each occurs, so that `counts[v]` counts the value `v`.
---It waits for the largest.
---@param options? gpulua.CountOptions
---@return gpulua.Array
function Array:bincount(options) end

---What `interp` gives outside its points.
---@class gpulua.InterpOptions
---@field left? number|gpulua.Complex Before the first; that point's value by default.
---@field right? number|gpulua.Complex After the last; that point's value by default.

---At each element, the value of the straight lines that join the points (`xp`, `fp`), as `float64`.
---`xp` must increase.
---@param xp gpulua.Array|table
---@param fp gpulua.Array|table
---@param options? gpulua.InterpOptions
---@return any
function Array:interp(xp, fp, options) end

---How many elements are not zero.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:countnonzero(options) end

---The middle value, or the mean of the two; NaN if there is one, or if there are no elements.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:median(options) end

---The options of `quantile`.
---@class gpulua.QuantileOptions: gpulua.ReduceOptions
---@field method? "linear"|"lower"|"higher"|"nearest"|"midpoint" What lies between two elements.

---The value with the fraction `q` of the elements below it. A list of fractions adds a first axis.
---@param q number|number[]|gpulua.Array
---@param options? integer|gpulua.QuantileOptions
---@return any
function Array:quantile(q, options) end

---`sum`, passing over NaN.
---@param options? integer|gpulua.TotalOptions
---@return any
function Array:nansum(options) end

---`prod`, passing over NaN.
---@param options? integer|gpulua.TotalOptions
---@return any
function Array:nanprod(options) end

---`mean`, passing over NaN.
---@param options? integer|gpulua.TotalOptions
---@return any
function Array:nanmean(options) end

---`var`, passing over NaN.
---@param options? integer|gpulua.VarianceOptions
---@return any
function Array:nanvar(options) end

---`std`, passing over NaN.
---@param options? integer|gpulua.VarianceOptions
---@return any
function Array:nanstd(options) end

---`min`, passing over NaN.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:nanmin(options) end

---`max`, passing over NaN.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:nanmax(options) end

---`argmin`, passing over NaN. It waits, and finding only NaN is an error.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:nanargmin(options) end

---`argmax`, passing over NaN. It waits, and finding only NaN is an error.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:nanargmax(options) end

---`median`, passing over NaN.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:nanmedian(options) end

---`quantile`, passing over NaN.
---@param q number|number[]|gpulua.Array
---@param options? integer|gpulua.QuantileOptions
---@return any
function Array:nanquantile(q, options) end

---`cumsum`, passing over NaN.
---@param options? integer|gpulua.RunningOptions
---@return gpulua.Array
function Array:nancumsum(options) end

---`cumprod`, passing over NaN.
---@param options? integer|gpulua.RunningOptions
---@return gpulua.Array
function Array:nancumprod(options) end

---`exp` of each element over the sum of those along `axis`, the last by default, without overflow.
---@param axis? integer|{axis: integer|integer[]}
---@return gpulua.Array
function Array:softmax(axis) end

---The logarithm of the sum of `exp`, without overflow.
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:logsumexp(options) end

---The options of `cov`.
---@class gpulua.CovarianceOptions
---@field axis? integer That of the observations: the last by default, so a row is a variable.
---@field ddof? number The divisor is their number less `ddof`, which is 1 by default.
---@field dtype? gpulua.Dtype What to compute in; `float64` or `complex128` by default.

---The covariance of each two variables of a matrix, or the variance of a vector.
---@param options? integer|gpulua.CovarianceOptions
---@return any
function Array:cov(options) end

---How near is close.
---@class gpulua.CloseOptions
---@field rtol? number The part of `other` that is allowed; 1e-5 by default.
---@field atol? number What is allowed besides; 1e-8 by default.
---@field equalnan? boolean Whether NaN is close to NaN.

---Whether every element is close to that of `other`.
---@param other gpulua.Operand|table
---@param options? gpulua.CloseOptions
---@return boolean
function Array:allclose(other, options) end

---The options of `diff`.
---@class gpulua.DiffOptions
---@field axis? integer The last by default.
---@field n? integer How many times to take differences; once by default.
---@field prepend? gpulua.Operand|table What to put before the array first.
---@field append? gpulua.Operand|table What to put after it.

---Each element less the one before it along an axis.
---@param options? integer|gpulua.DiffOptions
---@return gpulua.Array
function Array:diff(options) end

---The size and the border of a convolution.
---@class gpulua.ConvolveOptions
---@field mode? "full"|"same"|"valid" The size: `"full"` by default, or `"same"` with an `edge`.
---@field edge? "constant"|"edge"|"reflect"|"symmetric"|"wrap" What lies outside, as for `pad`.
---@field value? number|gpulua.Complex What `"constant"`, the default, puts there; 0 by default.

---The convolution with `weights`, over as many of the last axes as `weights` has.
---@param weights gpulua.Array|table
---@param options? gpulua.ConvolveOptions
---@return gpulua.Array
function Array:convolve(weights, options) end

---`convolve` with the weights conjugated, and not reversed.
---@param weights gpulua.Array|table
---@param options? gpulua.ConvolveOptions
---@return gpulua.Array
function Array:correlate(weights, options) end

---Sums of products in Einstein's notation, such as `"bij,bjk->bik"` or `"...ii"`. It chooses the
---order in which to multiply.
---@param subscripts string
---@param ... gpulua.Array
---@return any
function gpu.einsum(subscripts, ...) end

---What `tensordot` sums over.
---@class gpulua.TensordotOptions
---@field axes? integer|integer[][] A list of axes for each array, or a count: 2 by default.

---The sum of products over some axes of each array: given a count, this one's last and the other's
---first. The result has the remaining axes of both.
---@param other gpulua.Array
---@param options? integer|gpulua.TensordotOptions
---@return any
function Array:tensordot(other, options) end

---The inner products of vectors along `axis`, the last by default, with this array conjugated. The
---other axes broadcast.
---@param other gpulua.Array
---@param options? integer|gpulua.ReduceOptions
---@return any
function Array:vecdot(other, options) end

---The positions from 1 to a count, or a copy of an array's first axis, in random order.
---@param source integer|gpulua.Array
---@return gpulua.Array
function gpu.permutation(source) end
Array.permutation = gpu.permutation

---The options of `choice`.
---@class gpulua.ChoiceOptions
---@field replace? boolean `false` draws no position twice.
---@field weights? gpulua.Array|table Each position's relative chance. Each row gives a sample.

---A random sample of the positions from 1 to a count, or of an array's first axis.
---@param source integer|gpulua.Array
---@param shape gpulua.Shape
---@param options? gpulua.ChoiceOptions
---@return gpulua.Array
function gpu.choice(source, shape, options) end
Array.choice = gpu.choice

---How many of `trials` random draws fall on each position of the last axis of `weights`.
---@param trials integer
---@param weights gpulua.Array|table
---@return gpulua.Array
function gpu.multinomial(trials, weights) end

---A source of random numbers that nothing else draws from.
---@class gpulua.Generator
local Generator = {}

---A new generator, which gives what the shared one gives after `gpu.seed(seed)`.
---@param seed integer
---@return gpulua.Generator
function gpu.generator(seed) end

---`gpu.seed`, for this generator.
---@param seed integer
function Generator:seed(seed) end

---`gpu.rand`, for this generator.
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function Generator:rand(shape, dtype) end

---`gpu.randn`, for this generator.
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function Generator:randn(shape, dtype) end

---`gpu.randint`, for this generator.
---@param low integer
---@param high integer
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function Generator:randint(low, high, shape, dtype) end

---`gpu.permutation`, for this generator.
---@param source integer|gpulua.Array
---@return gpulua.Array
function Generator:permutation(source) end

---`gpu.choice`, for this generator.
---@param source integer|gpulua.Array
---@param shape gpulua.Shape
---@param options? gpulua.ChoiceOptions
---@return gpulua.Array
function Generator:choice(source, shape, options) end

---`gpu.multinomial`, for this generator.
---@param trials integer
---@param weights gpulua.Array|table
---@return gpulua.Array
function Generator:multinomial(trials, weights) end
