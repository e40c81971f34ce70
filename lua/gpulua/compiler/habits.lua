-- What to write in place of the names that people bring to a kernel from Numba and CUDA.
local habits = {}

-- A name that a script may well use for something else is listed with the table that it is in.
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
  ["gpu.rng(seed, stream):uniform()"] = "xoroshiro128p_uniform_float32 curand_uniform",
  ["gpu.rng(seed, stream):normal()"] = "xoroshiro128p_normal_float32 curand_normal",
  ["gpu.cast(x, dtype)"] = "float32 float64 int32 int64 uint8 uint32",
  ["#a"] = "_ENV.len",
  ["`for i = 1, n`"] = "_ENV.range",
  ["print"] = "printf",
  ["gpu.index(d), gpu.barrier() and the rest of the module `gpu`"] = "_ENV.cuda",
} do
  for name in string.gmatch(names, "%S+") do
    REMEDIES[name] = remedy
  end
end

---What to add to an error about the value that the source spells in this way.
---@param spelling string such as "threadIdx" or "gpu.atomic.sub"
---@return string
function habits.advice(spelling)
  local owner, name = string.match("_ENV." .. spelling, "([%w_]+)%.([%w_]+)$")
  if not name then return "" end
  local remedy = REMEDIES[name] or REMEDIES[(owner == "cuda" and "gpu" or owner) .. "." .. name]
  return remedy and "; use " .. remedy or ""
end

return habits
