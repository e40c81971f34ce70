---@meta
-- # Kernels
-- Kernel source is CUDA C++, and counts from 0. It compiles for the current device at once, and for
-- others on first use. A kernel runs on its arrays' device, else on the current one. Each
-- parameter's C type decides how its argument converts, recursively:
--
-- | C type | Lua value |
-- |---|---|
-- | number, `bool`, enum | A boolean, a number rounded to a float type, or an integer that fits. |
-- | `T*` | A contiguous array of `T`, `gpu.null`, or a table of values that convert to `T`. |
-- | `gpu::span<T>` | The same, with its length. |
-- | `gpu::view<T, N>` | Any array of `T` with N axes, strided too. |
-- | struct | A table with its fields by name, inherited through `__index` too. |
-- | `T[N]`, `float4` and its kin | A table of N values. |

---@class gpulua
---@field null userdata The null pointer, as a kernel argument.
local gpu = {}

---How to compile kernel source.
---@class gpulua.CompileOptions
---@field defines? table<string, string|number|boolean> Macros, by name; `true` is 1.
---@field include? string|string[] Folders to search for `#include` files.
---@field flags? string[] NVRTC's options; the CPU device honours `-D`, `-I` and `-std`.
---@field name? string What messages call the source.
---@field checks? boolean `false` turns off the bounds checks of spans and views.
---@field instances? string[] Template kernels to compile with the module, as `"scale<float>"`.

---Compiles the one `__global__` function in `source`; `extern "C"` is optional.
---@param source string
---@param options? gpulua.CompileOptions
---@return gpulua.Kernel
function gpu.kernel(source, options) end

---Compiles source that holds any number of kernels and globals.
---@param source string
---@param options? gpulua.CompileOptions
---@return gpulua.Module
function gpu.module(source, options) end

---`gpu.module` for the source in a file.
---@param path string
---@param options? gpulua.CompileOptions
---@return gpulua.Module
function gpu.loadmodule(path, options) end

---Compiled source. Each device has its own copy of the globals.
---@class gpulua.Module
local Module = {}

---The kernel of that name, such as `"step"` or `"ns::scale<float>"`. In a module with globals, a
---template instance must be listed in `instances`.
---@param name string
---@return gpulua.Kernel
function Module:kernel(name) end

---A `__device__` or `__constant__` variable, as an array over its memory.
---@param name string
---@return gpulua.Array
function Module:global(name) end

---How the compiler lays a struct out.
---@class gpulua.Layout
---@field size integer Its size, in bytes.
---@field fields { name: string, type: string, offset: integer }[] Its fields, in order.

---The layout of the struct of that name.
---@param name string
---@return gpulua.Layout
function Module:layout(name) end

---A compiled `__global__` function.
---@class gpulua.Kernel
---@field name string The function's name.
---@field params { name: string, type: string }[] Its parameters, in order.
local Kernel = {}

---The geometry of a launch.
---@class gpulua.LaunchOptions
---@field grid integer|integer[] Blocks: a count, or `{x, y, z}`.
---@field block integer|integer[] Threads in a block: a count, or `{x, y, z}`.
---@field shared? integer Bytes of dynamic shared memory.

---Launches the kernel with these arguments; a mismatch is refused before it starts. A Lua table
---behind a pointer to non-const numbers or structs gets back what the kernel changed, and such a
---launch waits.
---@param options gpulua.LaunchOptions
---@param ... any
function Kernel:launch(options, ...) end

---Launches at least `n` threads, or `{x, y, z}` of them, and chooses the block size. The kernel
---must ignore the surplus. 0 does nothing.
---@param n integer|integer[]
---@param ... any
function Kernel:forall(n, ...) end

---Arrays packed for launches: `#list` counts them, and `list[i]` is one of them.
---@class gpulua.List
---@field [integer] gpulua.Array
---@operator len: integer

---Packs a table of arrays once, for many launches, and keeps them alive.
---@param arrays gpulua.Array[]
---@return gpulua.List
function gpu.list(arrays) end
