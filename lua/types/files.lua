---@meta
-- # Files and pictures

---@class gpulua
local gpu = {}

---Writes an array as `.npy`, or a table of named arrays as `.npz`. A failed save leaves the old
---file whole. `bfloat16` needs `astype` first.
---@param path string
---@param value gpulua.Array|table<string, gpulua.Array>
function gpu.save(path, value) end

---Reads an array from a `.npy` file, or a table of named arrays from a `.npz` file.
---@param path string
---@return any
function gpu.load(path) end

---How a matrix becomes a picture.
---@class gpulua.ImageOptions
---@field colormap? string `"viridis"`, `"magma"`, `"inferno"`, `"plasma"` or `"gray"`.
---@field range? number[] `{low, high}`: the values shown darkest and brightest.

---Writes an H × W or H × W × C array as a PNG: `uint8` as it is, floats clipped to 0..1.
---Other integers need a `range`. A matrix is grey unless it is given a `colormap`.
---@param path string
---@param image gpulua.Array
---@param options? gpulua.ImageOptions
function gpu.imsave(path, image, options) end

---Reads a PNG as a `uint8` array of H × W × C.
---@param path string
---@return gpulua.Array
function gpu.imload(path) end

---Draws a vector as a line plot, or a matrix as a heat map, in the terminal.
---@param array gpulua.Array
function gpu.plot(array) end

---Counts from 1 to `n` in `for i in gpu.progress(n) do`, and shows a bar with the rate and the time
---left if stderr is a terminal. Of nested loops, only the outermost is shown.
---@param n integer
---@return fun(): integer?
function gpu.progress(n) end
