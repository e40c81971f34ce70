-- Draws the Mandelbrot set, a band of rows at a time, and checks its area.
-- usage: gpulua mandelbrot.lua [picture.png]
local gpu = require "gpulua"

local escape = gpu.kernel [=[
struct Window { float left, top, step; };

// How long each point takes to escape, smoothed between whole turns; 0 if it never does.
__global__ void escape(gpu::view<float, 2> times, int first_row, Window window, int limit) {
  long long column = gpu::index(0), row = gpu::index(1);
  if (row >= times.shape(0) || column >= times.shape(1)) return;
  float real = window.left + column * window.step;
  float imaginary = window.top - (first_row + row) * window.step;
  float x = 0, y = 0;
  int turn = 0;
  for (; turn < limit && x * x + y * y < 256; turn++) {
    float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  times(row, column) = turn < limit ? turn + 3 - log2f(log2f(x * x + y * y)) : 0;
}]=]

local path = arg[1] or "mandelbrot.png"
local width, height, band, limit = 1200, 900, 30, 500
local step = 3.2 / width
local window = { left = -2.25, top = (height - 1) / 2 * step, step = step }

local times = gpu.empty { height, width }
for i in gpu.progress(height // band) do
  local first = (i - 1) * band
  escape:forall({ width, band }, times:slice(first + 1, first + band), first, window, limit)
end

gpu.imsave(path, times:log1p(), { colormap = "magma", range = { 1.3, 5 } })

-- The set's area is about 1.507. Points that escape after the limit add a little.
local area = times:eq(0):sum() * step ^ 2
print(("wrote %s; the set's area is about %.3f"):format(path, area))
assert(area > 1.50 and area < 1.54, "the area is wrong")
