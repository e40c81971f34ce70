-- One step of gravity between all pairs, with bodies staged through dynamic shared memory.
local gpu = require "gpulua"

local nbody = gpu.module [=[
// A body is x, y, z and mass.
__global__ void kick(gpu::span<const float4> bodies, gpu::span<float3> velocities, float dt,
                     float softening) {
  extern __shared__ float4 tile[];
  auto i = gpu::index();
  float4 self = i < bodies.size() ? bodies[i] : float4{};
  float3 pull = {};
  for (long long start = 0; start < bodies.size(); start += blockDim.x) {
    auto j = start + threadIdx.x;
    tile[threadIdx.x] = j < bodies.size() ? bodies[j] : float4{};
    __syncthreads();
    for (unsigned k = 0; k < blockDim.x; k++) {
      float dx = tile[k].x - self.x, dy = tile[k].y - self.y, dz = tile[k].z - self.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
      float strength = tile[k].w * inverse * inverse * inverse;
      pull = {pull.x + dx * strength, pull.y + dy * strength, pull.z + dz * strength};
    }
    __syncthreads();
  }
  if (i >= bodies.size()) return;
  float3 &v = velocities[i];
  v = {v.x + pull.x * dt, v.y + pull.y * dt, v.z + pull.z * dt};
}

__global__ void drift(gpu::span<float4> bodies, gpu::span<const float3> velocities, float dt) {
  for (auto i : gpu::grid_stride(bodies.size())) {
    bodies[i].x += velocities[i].x * dt;
    bodies[i].y += velocities[i].y * dt;
    bodies[i].z += velocities[i].z * dt;
  }
}]=]

local n, block, dt, softening = 500, 128, 1e-3, 0.01
local bodies = gpu.rand { n, 4 } -- an array of float4 has a last axis of 4
local velocities = gpu.zeros { n, 3 }
local before = bodies:totable()

local geometry = { grid = (n + block - 1) // block, block = block, shared = 16 * block }
nbody:kernel("kick"):launch(geometry, bodies, velocities, dt, softening)
nbody:kernel("drift"):forall(n, bodies, velocities, dt)

-- The same sum in Lua, for the last body.
local self, pull = before[n], { 0, 0, 0 }
for _, other in ipairs(before) do
  local d = { other[1] - self[1], other[2] - self[2], other[3] - self[3] }
  local strength = other[4] * (d[1] ^ 2 + d[2] ^ 2 + d[3] ^ 2 + softening) ^ -1.5
  for axis = 1, 3 do
    pull[axis] = pull[axis] + d[axis] * strength
  end
end
for axis = 1, 3 do
  assert(math.abs(velocities[{ n, axis }] - pull[axis] * dt) < 1e-4)
  assert(math.abs(bodies[{ n, axis }] - (self[axis] + pull[axis] * dt * dt)) < 1e-6)
end
print(("stepped %d bodies; the fastest component is %.3f"):format(n, velocities:abs():max()))
