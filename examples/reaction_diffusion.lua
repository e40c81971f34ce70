-- The Gray-Scott model: two chemicals spread and react, and a few drops grow into a coral.
-- usage: gpulua reaction_diffusion.lua [picture.png]
local gpu = require "gpulua"

local react = gpu.kernel [=[
using Field = gpu::view<float, 2>;
struct Dish { Field food, coral; };

// The dish is square, and its edges wrap around.
__device__ inline float laplacian(const Field &f, int y, int x) {
  int last = f.shape(0) - 1;
  return f(y > 0 ? y - 1 : last, x) + f(y < last ? y + 1 : 0, x) +
         f(y, x > 0 ? x - 1 : last) + f(y, x < last ? x + 1 : 0) - 4 * f(y, x);
}

__global__ void react(Dish now, Dish next, float feed, float kill) {
  int x = gpu::index(0), y = gpu::index(1);
  if (y >= now.food.shape(0) || x >= now.food.shape(1)) return;
  float u = now.food(y, x), v = now.coral(y, x), reaction = u * v * v;
  next.food(y, x) = u + 0.2f * laplacian(now.food, y, x) - reaction + feed * (1 - u);
  v += 0.1f * laplacian(now.coral, y, x) + reaction - (feed + kill) * v;
  next.coral(y, x) = v < 1e-9f ? 0 : v; // traces would become subnormal, which is slow on a CPU
}]=]

local path = arg[1] or "reaction_diffusion.png"
local size, steps, feed, kill = 192, 2000, 0.05, 0.062

local function new_dish()
  return { food = gpu.ones { size, size }, coral = gpu.zeros { size, size } }
end
local function covered(dish)
  return dish.coral:gt(0.2):mean()
end

local now, spare = new_dish(), new_dish()
math.randomseed(1)
for _ = 1, 24 do
  local row, column = math.random(size - 6), math.random(size - 6)
  local drop = { { row, row + 6 }, { column, column + 6 } }
  now.food[drop], now.coral[drop] = 0.5, 0.25
end
local seeded = covered(now)

for _ in gpu.progress(steps) do
  react:forall({ size, size }, now, spare, feed, kill)
  now, spare = spare, now
end

local zoom = 3
local cells = now.coral:reshape({ size, 1, size, 1 }):broadcast { size, zoom, size, zoom }
gpu.imsave(path, cells:reshape { size * zoom, -1 }, { colormap = "viridis", range = { 0, 0.4 } })

local grown = covered(now)
print(("wrote %s; the coral grew from %.0f%% to %.0f%%"):format(path, 100 * seeded, 100 * grown))
assert(now.coral:max() <= 1, "a concentration passed 1")
assert(grown > 5 * seeded and grown < 0.7, "the drops should grow into stripes, with gaps between")
