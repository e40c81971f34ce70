-- A short tour of gpulua. Each stop shows what it did, and checks it.
local gpu = require "gpulua"

local function stop(title)
  print("\n== " .. title)
end

local device = gpu.device()
print(("gpulua on %s (%s)"):format(device.id, device.name))

stop "A table of arrays goes to a kernel, in one launch"

local bump = gpu.kernel [=[
__global__ void bump(gpu::span<gpu::span<float>> arrays, float by) {
  for (auto a : arrays)
    for (auto i : gpu::grid_stride(a.size())) a[i] += by;
}]=]

local arrays = { gpu.zeros(3), gpu.eye(2), gpu.linspace(0, 1, 5) }
bump:forall(32, arrays, 10)
for _, a in ipairs(arrays) do
  print(a)
end
assert(arrays[1][3] == 10 and arrays[2][{ 2, 2 }] == 11 and arrays[3][2] == 10.25)

stop "Lua tables are structs, and get back what the kernel changed"

local drop = gpu.kernel [=[
struct World { float gravity; };
struct Ball { float height, seconds; };

__global__ void drop(World world, gpu::span<Ball> balls) {
  for (auto i : gpu::grid_stride(balls.size()))
    balls[i].seconds = sqrtf(2 * balls[i].height / world.gravity);
}]=]

local moon = { name = "the Moon", gravity = 1.62 }
local balls = { { height = 1, seconds = 0 }, { height = 81, seconds = 0 } }
drop:forall(#balls, moon, balls)
for _, ball in ipairs(balls) do
  print(("on %s, a fall of %g m takes %.2f s"):format(moon.name, ball.height, ball.seconds))
end
assert(math.abs(balls[2].seconds - 10) < 1e-4)

stop "Array code fuses by itself"

local darts = 1000000
local x, y = gpu.eval(gpu.rand(darts), gpu.rand(darts))
local before = gpu.stats().launches
local pi = 4 * (x ^ 2 + y ^ 2):lt(1):mean()
local launches = gpu.stats().launches - before
print(("%d darts say that pi is %.3f; kernels for five operations: %d"):format(darts, pi, launches))
assert(math.abs(pi - math.pi) < 0.02)
assert(launches == 1 or os.getenv "GPULUA_FUSE" == "0")

local t = gpu.linspace(0, 30, 300)
gpu.plot(t:sin() * (-t / 10):exp())

stop "A wrong argument is refused before the launch"

local ran, message = pcall(function()
  bump:forall(32, { arrays[1], gpu.zeros(3, "float64") }, 10)
end)
print(message)
assert(not ran and message:find("'arrays[2]'", 1, true) and arrays[1][1] == 10)

stop "A bad index is an error with its line, and the device lives on"

local shift = gpu.kernel [=[
__global__ void shift(gpu::span<const float> from, gpu::span<float> to) {
  for (auto i : gpu::grid_stride(to.size())) to[i] = from[i + 1];
}]=]

local shifted = gpu.zeros(3)
ran, message = pcall(function()
  shift:forall(3, { 7, 8, 9 }, shifted)
  gpu.sync()
end)
print(message)
print(shifted)
assert(not ran and message:find "index 3 is out of bounds for size 3" and shifted:sum() == 17)

print "\nAll checked. Next: the other examples, docs/, or the REPL (scripts/run)."
