---@meta
-- # Files and pictures

---@class gpulua
local gpu = {}

---How a table of text is written.
---@class gpulua.SaveOptions
---@field columns? string[] The header's names; for named columns, which to write and in what order.

---Writes an array, a table of named arrays and strings, or a sparse matrix. The name's ending gives
---the format: `.safetensors`, `.csv`, `.tsv`, or else NumPy's. A failed save changes nothing.
---@param path string
---@param value any
---@param options? gpulua.SaveOptions
function gpu.save(path, value, options) end

---How a table of text is read. What is left out is found from the file.
---@class gpulua.LoadOptions
---@field columns? (string|integer)[] The columns to load, by name or position.
---@field named? boolean Gives each column under its name: a vector, or a table of strings.
---@field dtype? gpulua.Dtype By default `int64`, `float64` or whatever else the values need.
---@field separator? string One character; a space stands for any run of them.
---@field decimal? string `"."` or `","`.
---@field header? boolean Whether the first row holds names.
---@field lines? integer[] `{first, last}`: the only lines to read.

---Reads an array from `.npy`; named arrays from `.npz`, or SciPy's sparse matrix; named arrays and
---their metadata from `.safetensors`; or a matrix and its header from `.csv` or `.tsv`.
---@param path string
---@param options? gpulua.LoadOptions
---@return any
---@return table?
function gpu.load(path, options) end

---How a matrix becomes a picture.
---@class gpulua.ImageOptions
---@field colormap? string `"viridis"`, `"magma"`, `"inferno"`, `"plasma"` or `"gray"`.
---@field range? number[] `{low, high}`: the values shown darkest and brightest.
---@field quality? integer Of a JPEG, from 1 to 100; 90 by default.

---Writes an H × W or H × W × C array as a PNG, or as a JPEG if the name says so: `uint8` (and in a
---PNG `uint16`) as it is, floats clipped to 0..1. Other integers need a `range`. A matrix is grey
---unless it is given a `colormap`.
---@param path string
---@param image gpulua.Array
---@param options? gpulua.ImageOptions
function gpu.imsave(path, image, options) end

---How a picture is read.
---@class gpulua.ImageLoadOptions
---@field indices? boolean Gives a palette's indices, such as class labels, in place of its colours.
---@field bits? integer 8 scales a PNG of 16 bits down to `uint8`.

---Reads a PNG or a JPEG as H × W × C: `uint16` from a PNG of 16 bits, and otherwise `uint8`.
---@param path string
---@param options? gpulua.ImageLoadOptions
---@return gpulua.Array
function gpu.imload(path, options) end

---Draws a vector as a line plot, or a matrix as a heat map, in the terminal.
---@param array gpulua.Array
function gpu.plot(array) end

---Counts from 1 to `n` in `for i in gpu.progress(n) do`, and shows a bar with the rate and the time
---left if stderr is a terminal. Of nested loops, only the outermost is shown.
---@param n integer
---@return fun(): integer?
function gpu.progress(n) end
