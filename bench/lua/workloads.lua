-- The array workloads, under the names that catalog.py gives them. Each returns its result.
local gpu = require "gpulua"
local neighbour_sum = require "neighbour_sum"

local RATE, VOLATILITY = 0.02, 0.3

local function normal_cdf(x)
  return 0.5 * (1 + (x * math.sqrt(0.5)):erf())
end

local workloads = {}

function workloads.add(a, b)
  return (a + b):eval()
end

function workloads.multiply_add(a, b)
  return (a * b + a):eval()
end

function workloads.chain(a, b, c)
  return (2.5 * a + b * c - a:sqrt() / (b + 1)):eval()
end

function workloads.black_scholes(spot, strike, years)
  local spread = VOLATILITY * years:sqrt()
  local d1 = ((spot / strike):log() + (RATE + 0.5 * VOLATILITY ^ 2) * years) / spread
  local discounted = strike * (-RATE * years):exp()
  return (spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)):eval()
end

function workloads.stencil(m)
  return (0.25 * neighbour_sum(m)):eval()
end

function workloads.transposed_add(m, n)
  return (m.T + n):eval()
end

function workloads.sum_to_number(a)
  return a:sum()
end

function workloads.sum_all(a)
  return a:sum({ keepdims = true }):eval()
end

function workloads.sum_axis1(m)
  return m:sum(1):eval()
end

function workloads.sum_axis2(m)
  return m:sum(2):eval()
end

function workloads.squared_distance(a, b)
  return ((a - b) ^ 2):sum({ keepdims = true }):eval()
end

function workloads.softmax(m)
  local weights = (m - m:max { axis = 2, keepdims = true }):exp()
  return (weights / weights:sum { axis = 2, keepdims = true }):eval()
end

function workloads.cumsum(a)
  return a:cumsum():eval()
end

function workloads.cumsum_axis1(m)
  return m:cumsum(1):eval()
end

function workloads.sort(a)
  return a:sort():eval()
end

function workloads.mask(a)
  return a[a:gt(1.0)]:eval()
end

function workloads.find_gather(a)
  return a:gather(gpu.findall(a:gt(1.4))):eval()
end

function workloads.matmul(a, b)
  return a:matmul(b):eval()
end

function workloads.upload(bytes)
  return gpu.frombytes(bytes, "float32"):eval()
end

function workloads.misaligned_add(a, b)
  return (a:slice(2) + b:slice(1, -2)):eval()
end

function workloads.misaligned_sum(a)
  return a:slice(2):sum({ keepdims = true }):eval()
end

function workloads.stepped_add(a, b)
  return (a:slice(1, -1, 2) + b:slice(2, -1, 2)):eval()
end

function workloads.stepped_sum(a)
  return a:slice(1, -1, 3):sum({ keepdims = true }):eval()
end

function workloads.transcendental(a, b)
  return (a:sin() * b:exp() + a:tanh()):eval()
end

function workloads.bitwise(a, b)
  return (((a & b) << 3) // b + a % b):eval()
end

function workloads.where(a, b)
  return gpu.where(a:lt(b), a, 2 * b):eval()
end

function workloads.astype(a)
  return a:astype("float16"):eval()
end

function workloads.overlapping_assign(a)
  local result = a:copy()
  result:slice(2):assign(result:slice(1, -2))
  return result:eval()
end

function workloads.mask_assign(a)
  local result = a:copy()
  result[result:gt(1.0)] = 0
  return result:eval()
end

function workloads.index(a, indices)
  return a[indices]:eval()
end

function workloads.scatter_add(a, indices)
  local result = gpu.zeros(#a)
  result:scatter(indices, a, "add")
  return result:eval()
end

function workloads.element_reads(a)
  local fresh, total = a + 1, 0
  for index = 1, #fresh do
    total = total + fresh[index]
  end
  return total
end

function workloads.argmax(m)
  return m:argmax(2):eval()
end

function workloads.variance(m)
  return m:var(2):eval()
end

function workloads.argsort(a)
  return a:argsort():eval()
end

function workloads.histogram(a)
  return a:histogram(256, 0.5, 1.5):eval()
end

function workloads.concat(a, b)
  return gpu.concat({ a, b }):eval()
end

function workloads.stack(a, b)
  return gpu.stack({ a, b }, 2):eval()
end

function workloads.roll(m)
  return m:roll(5, 2):eval()
end

function workloads.pad(m)
  return m:pad(1):eval()
end

function workloads.split(a)
  local halves = a:split { #a // 2, #a // 2 }
  return (halves[1] + halves[2]):eval()
end

function workloads.rand(size)
  return gpu.rand(size):eval()
end

function workloads.randn(size)
  return gpu.randn(size):eval()
end

function workloads.randint(size)
  return gpu.randint(0, 99, size):eval()
end

return workloads
