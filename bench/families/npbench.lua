-- Line for line as in npbench.py.
local gpu = require "gpulua"

local ALL, INNER, BEFORE, AFTER = {}, { 2, -2 }, { 1, -3 }, { 3, -1 }
local HEAD, TAIL = { 1, -2 }, { 2, -1 }
local MIDDLE = { INNER, INNER }
local WEST, EAST = { INNER, BEFORE }, { INNER, AFTER }
local NORTH, SOUTH = { BEFORE, INNER }, { AFTER, INNER }

local programs = {}

function programs.nbody(places, speeds, mass, steps)
  local function pull()
    local function gaps(axis)
      local along = places[{ ALL, axis }]
      return along - along:unsqueeze(2)
    end
    local x, y, z = gaps(1), gaps(2), gaps(3)
    local strength = (x * x + y * y + z * z + 0.01) ^ -1.5
    local parts = {}
    for axis, d in ipairs { x, y, z } do
      parts[axis] = (d * strength):matmul(mass)
    end
    return gpu.stack(parts, 2)
  end
  local force = pull()
  for _ = 1, steps do
    speeds = speeds + force * 0.0005
    places = places + speeds * 0.001
    force = pull()
    speeds = speeds + force * 0.0005
  end
  return places:eval()
end

function programs.vadv(stage, wind, place, tendency, before)
  local depth, rate = stage.shape[3], 3
  local upper, right = gpu.zeroslike(stage), gpu.zeroslike(stage)
  for k = 2, depth - 1 do
    local last, here, next = { ALL, ALL, k - 1 }, { ALL, ALL, k }, { ALL, ALL, k + 1 }
    local above, below = -0.125 * wind[here], 0.125 * wind[next]
    local correction = -above * (stage[last] - stage[here]) - below * (stage[next] - stage[here])
    local known = rate * place[here] + tendency[here] + before[here] + correction
    local scale = 1 / (rate - above - below - upper[last] * above)
    upper[here] = below * scale
    right[here] = (known - right[last] * above) * scale
  end
  for k = depth - 1, 2, -1 do
    local here = { ALL, ALL, k }
    right[here] = right[here] - upper[here] * right[{ ALL, ALL, k + 1 }]
  end
  return (rate * (right - place)):eval()
end

local function around(a)
  return a[EAST] + a[WEST] + a[SOUTH] + a[NORTH]
end

function programs.cavity_flow(start, steps, sweeps)
  local h, dt, viscosity = 2 / #start, 0.0005, 0.1
  local u, v, p = gpu.zeroslike(start), gpu.zeroslike(start), gpu.zeroslike(start)
  local function across(a)
    return (a[EAST] - a[WEST]) / (2 * h)
  end
  local function along(a)
    return (a[SOUTH] - a[NORTH]) / (2 * h)
  end
  local function moved(a, push)
    local carried = u[MIDDLE] * (a[MIDDLE] - a[WEST]) + v[MIDDLE] * (a[MIDDLE] - a[NORTH])
    return a[MIDDLE] + dt * (viscosity * (around(a) - 4 * a[MIDDLE]) / h ^ 2 - carried / h - push)
  end
  u[-1] = 1
  for _ = 1, steps do
    local spreading = (across(u) + along(v)) / dt
    local source = spreading - across(u) ^ 2 - 2 * along(u) * across(v) - along(v) ^ 2
    for _ = 1, sweeps do
      p[MIDDLE] = (around(p) - h * h * source) / 4
      p[{ ALL, -1 }] = p[{ ALL, -2 }]
      p[1] = p[2]
      p[{ ALL, 1 }] = p[{ ALL, 2 }]
      p[-1] = 0
    end
    u[MIDDLE], v[MIDDLE] = moved(u, across(p)), moved(v, along(p))
  end
  return p:eval()
end

function programs.covariance(data)
  local centred = data - data:mean(1)
  return (centred.T:matmul(centred) / (#data - 1)):eval()
end

function programs.conv2d(images, filters, bias)
  local size, total = images.shape[2] - 2, bias
  for i = 1, 3 do
    for j = 1, 3 do
      local shifted = images[{ ALL, { i, i + size - 1 }, { j, j + size - 1 } }]
      total = total + (shifted:unsqueeze(5) * filters[{ i, j }]):sum(4)
    end
  end
  return total:eval()
end

function programs.cholesky2(a)
  a = a + a.T + #a * gpu.eye(#a)
  return (gpu.linalg.cholesky(a) + a:triu(1)):eval()
end

function programs.contour_integral(layers, right, points)
  local middle = layers[2] + #right * gpu.eye(#right)
  local first, second = 0, 0
  right = right:astype "complex64"
  for point = 1, points do
    local z = 0.9 * gpu.complex(math.cos(point - 0.5), math.sin(point - 0.5))
    local solved = gpu.linalg.solve(layers[1] * z + middle + layers[3] / z, right)
    first, second = first + solved, second + z * solved
  end
  return (gpu.abs(first) + gpu.abs(second)):eval()
end

function programs.stockham_fft(real, imaginary, radix)
  local function turns(rows, columns, whole)
    local down = gpu.range(0, rows - 1, 1, "float32"):unsqueeze(2)
    local angles = down * gpu.range(0, columns - 1, 1, "float32")
    return (angles * gpu.complex(0, -2 * math.pi / whole)):exp()
  end
  local y, small, done = gpu.complex(real - 1, imaginary - 1), turns(radix, radix, radix), 1
  while done < #real do
    local parts = y:reshape({ done, radix, -1 }):transpose { 2, 1, 3 }
    y = small:matmul((parts * turns(radix, done, done * radix):unsqueeze(3)):reshape { radix, -1 })
    done = done * radix
  end
  return y:flatten():abs():eval()
end

function programs.jacobi_2d(a, b, steps)
  local function mean(m)
    return 0.2 * (m[MIDDLE] + m[WEST] + m[EAST] + m[SOUTH] + m[NORTH])
  end
  a, b = a:copy(), b:copy()
  for _ = 1, steps do
    b[MIDDLE] = mean(a)
    a[MIDDLE] = mean(b)
  end
  return a:eval()
end

function programs.heat_3d(a, b, steps)
  local core = { INNER, INNER, INNER }
  local function spread(m)
    local total = m[core]
    for axis = 1, 3 do
      local before, after = { INNER, INNER, INNER }, { INNER, INNER, INNER }
      before[axis], after[axis] = BEFORE, AFTER
      total = total + 0.125 * (m[after] - 2 * m[core] + m[before])
    end
    return total
  end
  a, b = a:copy(), b:copy()
  for _ = 1, steps do
    b[core] = spread(a)
    a[core] = spread(b)
  end
  return a:eval()
end

function programs.hdiff(field, coefficient)
  local function limited(flux, slope)
    return gpu.where((flux * slope):gt(0), 0, flux)
  end
  local deep, late, early = { 3, -3 }, { 3, -2 }, { 2, -3 }
  local bend = 4 * field[MIDDLE] - (field[SOUTH] + field[NORTH] + field[EAST] + field[WEST])
  local x = bend[{ TAIL, INNER }] - bend[{ HEAD, INNER }]
  local y = bend[{ INNER, TAIL }] - bend[{ INNER, HEAD }]
  x = limited(x, field[{ late, deep }] - field[{ early, deep }])
  y = limited(y, field[{ deep, late }] - field[{ deep, early }])
  local flow = x[{ TAIL }] - x[{ HEAD }] + y[{ ALL, TAIL }] - y[{ ALL, HEAD }]
  return (field[{ deep, deep }] - coefficient * flow):eval()
end

function programs.fdtd_2d(ex, ey, hz, steps)
  ex, ey, hz = ex:copy(), ey:copy(), hz:copy()
  local corner = { HEAD, HEAD }
  for t = 0, steps - 1 do
    ey[1] = t
    ey[{ TAIL }] = ey[{ TAIL }] - 0.5 * (hz[{ TAIL }] - hz[{ HEAD }])
    ex[{ ALL, TAIL }] = ex[{ ALL, TAIL }] - 0.5 * (hz[{ ALL, TAIL }] - hz[{ ALL, HEAD }])
    local curl = ex[{ HEAD, TAIL }] - ex[corner] + ey[{ TAIL, HEAD }] - ey[corner]
    hz[corner] = hz[corner] - 0.7 * curl
  end
  return hz:eval()
end

function programs.gemver(a, vectors)
  local u1, v1, u2, v2, y, z = table.unpack(vectors:unstack())
  a = a + u1:unsqueeze(2) * v1 + u2:unsqueeze(2) * v2
  return (1.5 * a:matmul(1.2 * y:matmul(a) + z)):eval()
end

function programs.mlp(x, first, second, bias)
  local hidden = ((x - 1):matmul(first) + bias):maximum(0)
  return (hidden:matmul(second) / #second + bias:slice(1, second.shape[2])):softmax(2):eval()
end

function programs.arc_distance(north_1, east_1, north_2, east_2)
  local half = ((north_2 - north_1) / 2):sin() ^ 2
    + north_1:cos() * north_2:cos() * ((east_2 - east_1) / 2):sin() ^ 2
  return (2 * half:sqrt():atan2((1 - half):sqrt())):eval()
end

function programs.floyd_warshall(lengths)
  local paths = lengths - 0.5
  for k = 1, #lengths do
    paths = paths:minimum(paths[{ ALL, k }]:unsqueeze(2) + paths[k])
  end
  return paths:eval()
end

return programs
