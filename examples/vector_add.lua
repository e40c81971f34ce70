-- Device arrays and plain Lua tables mix in one launch, with no copy written by hand.
local gpu = require "gpulua"

local add = gpu.kernel [=[
__global__ void add(const unsigned *a, const unsigned *b, unsigned *sum, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}]=]

local n = 1000
local on_device = gpu.range(1, n, "uint32")
local in_lua, sum = {}, {}
for i = 1, n do
  in_lua[i], sum[i] = 4000000000 - i, 0
end

-- `sum` stands behind a pointer to non-const, so it gets back what the kernel wrote.
add:launch({ grid = (n + 255) // 256, block = 256 }, on_device, in_lua, sum, n)

for i = 1, n do
  assert(sum[i] == 4000000000)
end
print(("each of %d sums is %d"):format(n, sum[1]))
