-- The workloads of numerics.py.
local gpu = require "gpulua"

local workloads = {}

function workloads.prepare_fft2_4096(s)
  local z = gpu.complex(s, s):eval()
  local function step()
    return gpu.fft.fft2(z)
  end
  return step, function()
    return gpu.abs(step())
  end
end

function workloads.poisson_fft(s)
  return gpu.fft.irfft2(gpu.fft.rfft2(s) / (1 + s[{ {}, { 1, #s // 2 + 1 } }]))
end

local function repeated(fn, a, b)
  local function step()
    return fn(a, b)
  end
  return step, step
end

function workloads.prepare_solve_4096(s)
  return repeated(gpu.linalg.solve, (s - 1 + 64 * gpu.eye(#s):flip(1)):eval(), s[1])
end

function workloads.prepare_solve_many_4x4(a, b)
  return repeated(gpu.linalg.solve, (a + 4 * gpu.eye(4):flip(1)):eval(), b)
end

function workloads.matmul_tf32(s)
  return s:matmul(s, { tf32 = true }):eval()
end

function workloads.product(a, b)
  return a:matmul(b):eval()
end

function workloads.prepare_sparse_scattered(rows, columns, values, x)
  return repeated(gpu.matmul, gpu.sparse(rows, columns, values, { #x, #x }), x)
end

function workloads.prepare_sparse_stencil(x)
  local n, side = #x, math.floor(math.sqrt(#x))
  local rows = gpu.range(1, n):unsqueeze(2)
  local columns = ((rows - 1 + gpu.array { -side, -1, 0, 1, side }) % n + 1):flatten()
  return workloads.prepare_sparse_scattered(rows:broadcast({ n, 5 }):flatten(), columns, x[columns],
    x)
end

return workloads
