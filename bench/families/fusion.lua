-- Line for line as in fusion.py.
local gpu = require "gpulua"
local neighbour_sum = require "neighbour_sum"

local KEEP, LAST = { keepdims = true }, { axis = -1, keepdims = true }

local workloads = {}

local function softmax(m)
  local e = (m - m:max(LAST)):exp()
  return e / e:sum(LAST)
end

function workloads.softmax(m)
  return softmax(m):eval()
end

function workloads.layer_norm(m, scale, shift)
  local d = m - m:mean(LAST)
  return (d / ((d * d):mean(LAST) + 1e-5):sqrt() * scale + shift):eval()
end

function workloads.min_and_max(a)
  return gpu.eval(a:min(KEEP), a:max(KEEP))
end

function workloads.two_results(a, b)
  local length = (a * a + b * b):sqrt()
  return gpu.eval(a / length, b / length)
end

function workloads.slices_of_chain(u)
  local flux = 0.5 * u * u
  return (u:slice(2, -2) - 0.1 * (flux:slice(3) - flux:slice(1, -3))):eval()
end

function workloads.gather_in_chain(a, lookup, index)
  return (lookup[index] * a):sum(KEEP):eval()
end

function workloads.nbody_broadcast(places, mass)
  local d = places:unsqueeze(1) - places:unsqueeze(2)
  local r = ((d * d):sum(3) + 0.01) ^ -1.5
  return (d * (r * mass):unsqueeze(3)):sum(2):eval()
end

function workloads.prepare_life_roll(a)
  local life = a:gt(1):astype "uint8":eval()
  return function()
    local column = life + life:roll(1, 1) + life:roll(-1, 1)
    local n = column + column:roll(1, 2) + column:roll(-1, 2) - life
    return (n:eq(3) | (n:eq(2) & life:eq(1))):astype "uint8":eval()
  end
end

function workloads.monte_carlo(size)
  return (gpu.rand(size) ^ 2 + gpu.rand(size) ^ 2):lt(1):sum(KEEP):eval()
end

function workloads.nearest_centre(points, centres)
  return ((points:unsqueeze(2) - centres) ^ 2):sum(3):argmin(2):eval()
end

local function in_bfloat16(workload)
  return function(a, b, c)
    a, b, c = gpu.eval(a:astype "bfloat16", b:astype "bfloat16", c:astype "bfloat16")
    return function()
      return workload(a, b, c):eval()
    end
  end
end

workloads.prepare_dense_relu_bf16 = in_bfloat16(function(x, w, bias)
  return (x:matmul(w) + bias):maximum(0)
end)

workloads.prepare_dense_gelu_bf16 = in_bfloat16(function(x, w, bias)
  local h = x:matmul(w) + bias
  return 0.5 * h * (1 + (0.7978846 * (h + 0.044715 * h * h * h)):tanh())
end)

workloads.prepare_dense_residual_bf16 = in_bfloat16(function(x, w, residual)
  return residual + x:matmul(w)
end)

workloads.prepare_gated_layer_bf16 = in_bfloat16(function(x, gate, w)
  local h = x:matmul(gate)
  return h / (1 + (-h):exp()) * x:matmul(w)
end)

workloads.prepare_attention_bf16 = in_bfloat16(function(q, k, v)
  return softmax(q:matmul(k:transpose { 1, 2, 4, 3 }) * 0.125):matmul(v)
end)

function workloads.rms_norm(m, scale)
  return (m / ((m * m):mean(LAST) + 1e-5):sqrt() * scale):eval()
end

function workloads.log_sum_exp(m)
  local top = m:max(LAST)
  return (top + (m - top):exp():sum(LAST):log()):eval()
end

function workloads.standardise_columns(m)
  local d = m - m:mean(1)
  return (d / (d * d):mean(1):sqrt()):eval()
end

function workloads.pairwise_distances(p, q)
  return ((p:unsqueeze(2) - q) ^ 2):sum(3):sqrt():eval()
end

function workloads.stencil_3d(u)
  local around = -6 * u
  for axis = 1, 3 do
    around = around + u:roll(1, axis) + u:roll(-1, axis)
  end
  return (u + 0.1 * around):eval()
end

function workloads.padded_stencil(u)
  return (neighbour_sum((u * u):pad(1)) - 4 * u):eval()
end

local function slope(x, y, z)
  return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z
end

function workloads.runge_kutta(x, y, z, steps)
  local h = 0.01
  for _ = 1, steps do
    local ax, ay, az = slope(x, y, z)
    local bx, by, bz = slope(x + h / 2 * ax, y + h / 2 * ay, z + h / 2 * az)
    local cx, cy, cz = slope(x + h / 2 * bx, y + h / 2 * by, z + h / 2 * bz)
    local dx, dy, dz = slope(x + h * cx, y + h * cy, z + h * cz)
    x = x + h / 6 * (ax + 2 * bx + 2 * cx + dx)
    y = y + h / 6 * (ay + 2 * by + 2 * cy + dy)
    z = z + h / 6 * (az + 2 * bz + 2 * cz + dz)
  end
  return gpu.eval(x, y, z)
end

function workloads.column_loop(m)
  m = m:copy()
  for j = 1, m.shape[2] do
    local column = m[{ {}, j }]
    m[{ {}, j }] = column / (column * column):sum(KEEP):sqrt()
  end
  return m:eval()
end

return workloads
