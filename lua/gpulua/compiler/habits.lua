-- What to write in place of the names that people bring to a kernel from Numba, CUDA and the host.
local core = require "gpulua.core"

local OPERATIONS = core.operations()

local habits = {}

-- A name that a script may well use for something else is listed with the table that it is in, and
-- counts only as a function's.
local REMEDIES = {}
for remedy, names in next, {
  ["gpu.thread(d), which counts from 1"] = "threadIdx gpu.thread",
  ["gpu.block(d), which counts from 1"] = "blockIdx gpu.block",
  ["gpu.threads(d)"] = "blockDim gpu.threads",
  ["gpu.blocks(d)"] = "gridDim gpu.blocks",
  ["gpu.index(d) for each axis; it counts from 1"] = "gpu.grid gpu.index",
  ["`for i in gpu.each(n)`, or gpu.threads(d) * gpu.blocks(d)"] = "gridsize",
  ["(gpu.thread() - 1) % 32 + 1"] = "laneid",
  ["32"] = "warpsize warpSize",
  ["gpu.barrier()"] = "syncthreads __syncthreads sync_threads syncwarp __syncwarp",
  ["gpu.blocksum(condition and 1 or 0)"] = "syncthreads_count syncthreads_and syncthreads_or",
  ["gpu.shared(shape, dtype)"] = "gpu.shared",
  ["gpu.shuffle(x, lane), whose lanes count from 1"] = [[shfl_sync shfl_up_sync shfl_down_sync
    shfl_xor_sync __shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync]],
  ["gpu.atomic.add(a, i, v)"] = "atomicAdd atomic_add atomicInc atomic.inc",
  ["gpu.atomic.add(a, i, -v)"] = "atomicSub atomicDec atomic.sub atomic.dec",
  ["gpu.atomic.min(a, i, v)"] = "atomicMin atomic.nanmin",
  ["gpu.atomic.max(a, i, v)"] = "atomicMax atomic.nanmax",
  ["gpu.atomic.band(a, i, v)"] = "atomicAnd and_",
  ["gpu.atomic.bor(a, i, v)"] = "atomicOr or_",
  ["gpu.atomic.bxor(a, i, v)"] = "atomicXor atomic.xor",
  ["gpu.atomic.swap(a, i, v)"] = "atomicExch exch",
  ["gpu.atomic.cas(a, i, old, new)"] = "atomicCAS compare_and_swap",
  ["gpu.rng(seed, stream):uniform()"] = "xoroshiro128p_uniform_float32 curand_uniform gpu.rand",
  ["gpu.rng(seed, stream):normal()"] = "xoroshiro128p_normal_float32 curand_normal gpu.randn",
  ["gpu.cast(x, dtype)"] = "float32 float64 int32 int64 uint8 uint32",
  ["#a"] = "_ENV.len",
  ["`for i = 1, n`"] = "_ENV.range",
  ["print, with several values"] = "printf string.format",
  ["math.max for numbers, or a loop over the elements"] = "gpu.max",
  ["math.min for numbers, or a loop over the elements"] = "gpu.min",
  ["a loop over the elements, and gpu.blocksum across threads"] = "gpu.sum",
  ["a table, or gpu.zeros"] = "gpu.array",
  ["gpu.index(d), gpu.barrier() and the rest of the module `gpu`"] = "cuda",
} do
  for name in string.gmatch(names, "%S+") do
    REMEDIES[name] = remedy
  end
end

-- `sqrtf` or `math.isnan`, say.
local function same_function(name)
  local unsuffixed = string.gsub(name, "f$", "")
  for _, plain in ipairs { name, unsuffixed, string.match(unsuffixed, "^f(.*)") } do
    if math[plain] then return "math." .. plain end
    if OPERATIONS[plain] then return "gpu." .. plain end
  end
end

---What to write instead, if this is a known habit.
---@param spelling string how the source has it, such as "threadIdx" or "gpu.atomic.sub"
---@param is_function boolean whether it is a function, or is called as one
---@return string?
function habits.remedy(spelling, is_function)
  if string.find(spelling, "%.shape%[0%]$") then return "shape[1], as axes count from 1" end
  local owner, name = string.match("_ENV." .. spelling, "([%w_]+)%.([%w_]+)$")
  if not name or REMEDIES[name] or not is_function then return REMEDIES[name] end
  return REMEDIES[(owner == "cuda" and "gpu" or owner) .. "." .. name]
    or (owner == "_ENV" or owner == "math") and same_function(name)
    or nil
end

return habits
