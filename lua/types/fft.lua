---@meta
-- # Fourier transforms
-- Of any length, as NumPy's. See [Fourier transforms](fft.md).

---@class gpulua
local gpu = {}

---The Fourier transforms.
gpu.fft = {}

---The options of a transform along one axis.
---@class gpulua.FftOptions
---@field n? integer The signal's length. The array is cut, or padded with zeros, to suit it.
---@field axis? integer The last by default.
---@field norm? "backward"|"ortho"|"forward" Which direction divides by the length.

---The options of a transform along several axes.
---@class gpulua.FftnOptions
---@field s? integer[] The signal's length along each of the axes; -1 keeps the array's.
---@field axes? integer[] By default, the last as many as `s` has, or else all.
---@field norm? "backward"|"ortho"|"forward" As for one axis.

---The transform along one axis.
---@param x gpulua.Array
---@param options? gpulua.FftOptions
---@return gpulua.Array
function gpu.fft.fft(x, options) end

---The inverse of `fft`.
---@param x gpulua.Array
---@param options? gpulua.FftOptions
---@return gpulua.Array
function gpu.fft.ifft(x, options) end

---The transform of a real signal of length n, as its first `n // 2 + 1` terms.
---@param x gpulua.Array
---@param options? gpulua.FftOptions
---@return gpulua.Array
function gpu.fft.rfft(x, options) end

---The inverse of `rfft`. From m terms it gives `2 * (m - 1)` numbers by default.
---@param x gpulua.Array
---@param options? gpulua.FftOptions
---@return gpulua.Array
function gpu.fft.irfft(x, options) end

---The transform, which is real, of a signal with Hermitian symmetry, from its first half.
---@param x gpulua.Array
---@param options? gpulua.FftOptions
---@return gpulua.Array
function gpu.fft.hfft(x, options) end

---The inverse of `hfft`.
---@param x gpulua.Array
---@param options? gpulua.FftOptions
---@return gpulua.Array
function gpu.fft.ihfft(x, options) end

---The transform along several axes.
---@param x gpulua.Array
---@param options? gpulua.FftnOptions
---@return gpulua.Array
function gpu.fft.fftn(x, options) end

---The inverse of `fftn`.
---@param x gpulua.Array
---@param options? gpulua.FftnOptions
---@return gpulua.Array
function gpu.fft.ifftn(x, options) end

---`fftn` of a real array, halved along the last of the axes.
---@param x gpulua.Array
---@param options? gpulua.FftnOptions
---@return gpulua.Array
function gpu.fft.rfftn(x, options) end

---The inverse of `rfftn`.
---@param x gpulua.Array
---@param options? gpulua.FftnOptions
---@return gpulua.Array
function gpu.fft.irfftn(x, options) end

---`fftn`, along the last two axes by default.
---@param x gpulua.Array
---@param options? gpulua.FftnOptions
---@return gpulua.Array
function gpu.fft.fft2(x, options) end

---`ifftn`, along the last two axes by default.
---@param x gpulua.Array
---@param options? gpulua.FftnOptions
---@return gpulua.Array
function gpu.fft.ifft2(x, options) end

---`rfftn`, along the last two axes by default.
---@param x gpulua.Array
---@param options? gpulua.FftnOptions
---@return gpulua.Array
function gpu.fft.rfft2(x, options) end

---`irfftn`, along the last two axes by default.
---@param x gpulua.Array
---@param options? gpulua.FftnOptions
---@return gpulua.Array
function gpu.fft.irfft2(x, options) end

---The frequency of each term of `fft`, for n samples that are `d` apart (1 by default). It is
---float32 by default.
---@param n integer
---@param options? {d: number?, dtype: gpulua.Dtype?}
---@return gpulua.Array
function gpu.fft.fftfreq(n, options) end

---The same for `rfft`.
---@param n integer
---@param options? {d: number?, dtype: gpulua.Dtype?}
---@return gpulua.Array
function gpu.fft.rfftfreq(n, options) end

---Rolls the zero frequency to the middle of each of the axes, or of all.
---@param x gpulua.Array
---@param options? {axes: integer|integer[]?}
---@return gpulua.Array
function gpu.fft.fftshift(x, options) end

---The inverse of `fftshift`.
---@param x gpulua.Array
---@param options? {axes: integer|integer[]?}
---@return gpulua.Array
function gpu.fft.ifftshift(x, options) end
