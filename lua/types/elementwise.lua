---@meta
-- # Elementwise functions
-- Each is a method too: `gpu.sin(a)` is `a:sin()`. Operands broadcast and promote as in NumPy 2,
-- where a Lua number is weak. Chains of them fuse into one kernel, together with the reduction or
-- assignment that ends them; `GPULUA_FUSE=0` turns that off. Lua values alone give a Lua value.

---@class gpulua
local gpu = {}

---@class gpulua.Array
local Array = {}

---What elementwise functions and operators take.
---@alias gpulua.Operand gpulua.Array|gpulua.Scalar

---A complex number. It cannot be changed, has the operators `+ - * / ^` and `==`, and has the
---elementwise functions as methods.
---@class gpulua.Complex
---@field re number The real part.
---@field im number The imaginary part.

---A complex number from two numbers, or a complex array if either is an array; `im` defaults to 0.
---@param re gpulua.Operand
---@param im? gpulua.Operand
---@return gpulua.Complex|gpulua.Array
function gpu.complex(re, im) end
Array.complex = gpu.complex

---The real part.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.real(x) end
Array.real = gpu.real

---The imaginary part.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.imag(x) end
Array.imag = gpu.imag

---The complex conjugate.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.conj(x) end
Array.conj = gpu.conj

---The absolute value.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.abs(x) end
Array.abs = gpu.abs

----1, 0 or 1, by the sign of `x`.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.sign(x) end
Array.sign = gpu.sign

---Whether the sign bit of `x` is set, as it is for `-0.0`.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.signbit(x) end
Array.signbit = gpu.signbit

---The size of `x` with the sign of `y`.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.copysign(x, y) end
Array.copysign = gpu.copysign

---The neighbour of `x` in its dtype, in the direction of `y`.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.nextafter(x, y) end
Array.nextafter = gpu.nextafter

---A new array with the same values.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.positive(x) end
Array.positive = gpu.positive

---`x * x`.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.square(x) end
Array.square = gpu.square

---`1 / x`; a float, for integers too.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.reciprocal(x) end
Array.reciprocal = gpu.reciprocal

---The square root.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.sqrt(x) end
Array.sqrt = gpu.sqrt

---One over the square root.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.rsqrt(x) end
Array.rsqrt = gpu.rsqrt

---e to the power `x`.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.exp(x) end
Array.exp = gpu.exp

---`exp(x) - 1`, accurate near 0.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.expm1(x) end
Array.expm1 = gpu.expm1

---The natural logarithm.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.log(x) end
Array.log = gpu.log

---`log(1 + x)`, accurate near 0.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.log1p(x) end
Array.log1p = gpu.log1p

---The logarithm to base 2.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.log2(x) end
Array.log2 = gpu.log2

---The logarithm to base 10.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.log10(x) end
Array.log10 = gpu.log10

---`log(exp(x) + exp(y))`, without overflow on the way.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.logaddexp(x, y) end
Array.logaddexp = gpu.logaddexp

---The sine of radians.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.sin(x) end
Array.sin = gpu.sin

---The cosine of radians.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.cos(x) end
Array.cos = gpu.cos

---The tangent of radians.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.tan(x) end
Array.tan = gpu.tan

---The arc sine, in radians.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.asin(x) end
Array.asin = gpu.asin

---The arc cosine, in radians.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.acos(x) end
Array.acos = gpu.acos

---The arc tangent, in radians.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.atan(x) end
Array.atan = gpu.atan

---The angle of the point (x, y), from -π to π.
---@param y gpulua.Operand
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.atan2(y, x) end
Array.atan2 = gpu.atan2

---The hyperbolic sine.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.sinh(x) end
Array.sinh = gpu.sinh

---The hyperbolic cosine.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.cosh(x) end
Array.cosh = gpu.cosh

---The hyperbolic tangent.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.tanh(x) end
Array.tanh = gpu.tanh

---The inverse hyperbolic sine.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.asinh(x) end
Array.asinh = gpu.asinh

---The inverse hyperbolic cosine.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.acosh(x) end
Array.acosh = gpu.acosh

---The inverse hyperbolic tangent.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.atanh(x) end
Array.atanh = gpu.atanh

---The logistic function, `1 / (1 + exp(-x))`.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.sigmoid(x) end
Array.sigmoid = gpu.sigmoid

---The error function.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.erf(x) end
Array.erf = gpu.erf

---`1 - erf(x)`, accurate for large `x`.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.erfc(x) end
Array.erfc = gpu.erfc

---The logarithm of the absolute value of the gamma function.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.lgamma(x) end
Array.lgamma = gpu.lgamma

---Rounds down.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.floor(x) end
Array.floor = gpu.floor

---Rounds up.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.ceil(x) end
Array.ceil = gpu.ceil

---Rounds to the nearest integer, halves to the even one.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.round(x) end
Array.round = gpu.round

---Rounds towards zero.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.trunc(x) end
Array.trunc = gpu.trunc

---`sqrt(x^2 + y^2)`, without overflow on the way.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.hypot(x, y) end
Array.hypot = gpu.hypot

---The smaller of the two; NaN if either is.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.minimum(x, y) end
Array.minimum = gpu.minimum

---The larger of the two; NaN if either is.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.maximum(x, y) end
Array.maximum = gpu.maximum

---`x`, limited to the range from `low` to `high`; a `nil` end sets no limit.
---@param x gpulua.Operand
---@param low? gpulua.Operand
---@param high? gpulua.Operand
---@return gpulua.Array
function gpu.clip(x, low, high) end
Array.clip = gpu.clip

---Whether `x` is NaN.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.isnan(x) end
Array.isnan = gpu.isnan

---Whether `x` is infinite.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.isinf(x) end
Array.isinf = gpu.isinf

---Whether `x` is neither NaN nor infinite.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.isfinite(x) end
Array.isfinite = gpu.isfinite

---`x < y`, as a `bool` array.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.lt(x, y) end
Array.lt = gpu.lt

---`x <= y`, as a `bool` array.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.le(x, y) end
Array.le = gpu.le

---`x > y`, as a `bool` array.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.gt(x, y) end
Array.gt = gpu.gt

---`x >= y`, as a `bool` array.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.ge(x, y) end
Array.ge = gpu.ge

---`x == y`, as a `bool` array.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.eq(x, y) end
Array.eq = gpu.eq

---`x ~= y`, as a `bool` array.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.ne(x, y) end
Array.ne = gpu.ne

---Whether both are true; any number but zero is true.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.logicaland(x, y) end
Array.logicaland = gpu.logicaland

---Whether either is true.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.logicalor(x, y) end
Array.logicalor = gpu.logicalor

---Whether exactly one is true.
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.logicalxor(x, y) end
Array.logicalxor = gpu.logicalxor

---Whether `x` is false, or zero.
---@param x gpulua.Operand
---@return gpulua.Array
function gpu.logicalnot(x) end
Array.logicalnot = gpu.logicalnot

---`x` where `condition` is true, else `y`.
---@param condition gpulua.Operand
---@param x gpulua.Operand
---@param y gpulua.Operand
---@return gpulua.Array
function gpu.where(condition, x, y) end
Array.where = gpu.where
