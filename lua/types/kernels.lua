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
---@field interpret? boolean Runs a Lua function's threads in the stock interpreter.
---@field declare? string The prototypes of the kernels in PTX, a cubin or a fatbin.

---Compiles the one `__global__` function in `source`; `extern "C"` is optional. Given a Lua
---function, it compiles that for the arguments of each launch.
---@param source string|function
---@param options? gpulua.CompileOptions
---@return gpulua.Kernel
function gpu.kernel(source, options) end

---Compiles source that holds any number of kernels and globals.
---@param source string
---@param options? gpulua.CompileOptions
---@return gpulua.Module
function gpu.module(source, options) end

---`gpu.module` for a file: CUDA source, which may be a whole program, or compiled code together
---with the `declare` option.
---@param path string
---@param options? gpulua.CompileOptions
---@return gpulua.Module
function gpu.loadmodule(path, options) end

---Compiled source. Each device has its own copy of the globals.
---@class gpulua.Module
---@field kernels string[] The names of its kernels, and of the listed instances.
---@field log string The compiler's warnings, also when the code came from the cache.
local Module = {}

---The kernel of that name, such as `"step"`, `"ns::scale<float>"` or the overload `"add(int*)"`.
---In a module with globals, a template instance must be listed in `instances`.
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

---The PTX of the kernels compiled so far. On the CPU device it is an H100's, and needs NVRTC.
---@return string
function Module:ptx() end

---The same as machine code, for `cuobjdump` or `gpu.loadmodule`.
---@return string
function Module:cubin() end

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
---@field cooperative? boolean Whether all blocks run at once, as a grid-wide sync needs.
---@field cluster? integer|integer[] Blocks in a cluster: a count, or `{x, y, z}`.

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

---The kernel's CUDA; for a Lua function, that which a launch with these arguments would run.
---@param ... any
---@return string
function Kernel:source(...) end

---What a kernel takes of the current device.
---@class gpulua.Attributes
---@field registers integer Registers of each thread; 0 on the CPU device.
---@field spilled integer Bytes of local memory of each thread: spilled registers, and arrays.
---@field shared integer Bytes of static shared memory.
---@field threads integer The most threads that one of its blocks can have.

---What the compiler made of the kernel, for the current device.
---@return gpulua.Attributes
function Kernel:attributes() end

---How many such blocks one processor of the current device holds at once; 0 if none fits.
---@param options { block: integer|integer[], shared?: integer }
---@return integer
function Kernel:occupancy(options) end

---How kernels sample a texture.
---@class gpulua.TextureOptions
---@field filter? "nearest"|"linear" The default is the first.
---@field edge? "clamp"|"wrap"|"mirror"|"border" What lies outside; the default is the first.
---@field normalized? boolean Coordinates run from 0 to 1, as they must to wrap or mirror.
---@field channels? integer 2 or 4 takes the last axis as each texel's components.

---Copies an array of 1 to 3 axes into a texture, which a kernel takes as a `cudaTextureObject_t`.
---@param array gpulua.Array
---@param options? gpulua.TextureOptions
---@return userdata
function gpu.texture(array, options) end

---One combination that `gpu.tune` tried.
---@class gpulua.Trial
---@field params table<string, any> The parameters' values.
---@field seconds? number Its median time, if it ran.
---@field error? string Why it did not.

---Calls `prepare` with each combination of the values, and times the function that it returns.
---Skips those that raise an error or get no function. Returns the fastest, and all in order.
---@param space table<string, any[]>
---@param prepare function
---@return table<string, any> best
---@return gpulua.Trial[] trials
function gpu.tune(space, prepare) end

---Names the work up to where the result is closed, for Nsight and for `--profile`:
---`local _ <close> = gpu.scope "step"`.
---@param name string
---@return userdata
function gpu.scope(name) end
