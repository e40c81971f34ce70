---@meta
-- # Kernels in Lua
-- What a function that is given to `gpu.kernel` can call. Places count from 1, and `axis` is 1, 2
-- or 3; it is 1 by default.

---@class gpulua
---@field atomic gpulua.Atomics Changes to one element that no other thread can interrupt.
local gpu = {}

---The thread's place in the whole grid.
---@param axis? integer
---@return integer
function gpu.index(axis) end

---The thread's place in its block.
---@param axis? integer
---@return integer
function gpu.thread(axis) end

---The block's place in the grid.
---@param axis? integer
---@return integer
function gpu.block(axis) end

---How many threads a block has.
---@param axis? integer
---@return integer
function gpu.threads(axis) end

---How many blocks the grid has.
---@param axis? integer
---@return integer
function gpu.blocks(axis) end

---`for i in gpu.each(n)` shares 1 to `n` among the grid's threads.
---@param n integer
---@param axis? integer
---@return function
function gpu.each(n, axis) end

---Waits for every running thread of the block, whose writes can then be read.
function gpu.barrier() end

---An array that the block's threads share. Its elements start undefined.
---@param shape gpulua.Shape
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function gpu.shared(shape, dtype) end

---The sum over the block. Every thread must call it, and every one gets the sum.
---@param x number
---@return number
function gpu.blocksum(x) end

---The `x` of the thread in that lane, from 1 to 32, of this warp. All its running threads must call
---it.
---@param x number|boolean
---@param lane integer
---@return any
function gpu.shuffle(x, lane) end

---Converts a value as `astype` converts an element. It works outside kernels too.
---@param x any
---@param dtype gpulua.Dtype
---@return any
function gpu.cast(x, dtype) end

---Random numbers for one thread; `gpu.index()` makes a good stream. It works outside kernels too.
---@param seed integer
---@param stream? integer
---@return gpulua.Rng
function gpu.rng(seed, stream) end

---Makes an elementwise function of `fn`, which takes and returns plain values. It broadcasts and
---fuses like an operator, and reads its upvalues at each call. The result is converted to `dtype`.
---@param fn function
---@param options? { dtype: gpulua.Dtype }
---@return function
function gpu.vectorize(fn, options) end

---@class gpulua.Array
local Array = {}

---Reduces with `fn(a, b)`, which must be associative and commutative. `init` is used once for each
---result, and may be nil if there are elements.
---@param fn function
---@param init any
---@param options? integer|gpulua.TotalOptions
---@return any
function Array:reduce(fn, init, options) end

---Running results of `fn(earlier, later)` along an axis; it must be associative.
---@param fn function
---@param options? integer|gpulua.RunningOptions
---@return gpulua.Array
function Array:scan(fn, options) end

---A Philox generator, with the sequence of CUDA source's `gpu::rng`.
---@class gpulua.Rng
local Rng = {}

---A float32 in [0, 1).
---@return number
function Rng:uniform() end

---A float32 from the standard normal distribution.
---@return number
function Rng:normal() end

---An integer of 32 random bits.
---@return integer
function Rng:bits() end

---Each takes an array, a position (`i` or `{i, j}`) and a value, and returns the old element.
---@class gpulua.Atomics
---@field add function Adds the value; an integer wraps.
---@field min function Keeps the lesser.
---@field max function Keeps the greater.
---@field band function Bitwise and.
---@field bor function Bitwise or.
---@field bxor function Bitwise exclusive or.
---@field swap function Stores the value.
---@field cas function `cas(a, i, old, new)` stores `new` only if the element equals `old`.
