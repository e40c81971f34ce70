-- A shear flow rolls up into vortices: the 2-D Navier-Stokes equations, solved for the vorticity in
-- Fourier space, with a picture after each unit of time.
-- usage: gpulua spectral_fluid.lua [SIDE [PICTURES [PREFIX]]]
local gpu = require "gpulua"

local side, pictures, prefix = tonumber(arg[1] or 96), tonumber(arg[2] or 8), arg[3] or "fluid"
local viscosity, steps = 0.1 / side, side // 3
local dt, i = 1 / steps, gpu.complex(0, 1)

local kx = gpu.fft.rfftfreq(side) * side
local ky = gpu.fft.fftfreq(side):unsqueeze(2) * side
local k2 = kx * kx + ky * ky
local inverse_k2 = gpu.where(k2:eq(0), 0, 1 / k2):eval()
-- A product's highest third of frequencies would fold back onto the rest.
local kept = (kx:abs():lt(side / 3) & ky:abs():lt(side / 3)):eval()
-- Viscosity is integrated exactly, over half a step.
local decay = (-viscosity * dt / 2 * k2):exp():eval()

local function advection(spin)
  local stream = spin * inverse_k2
  local fields = gpu.fft.irfft2(i * gpu.stack { ky * stream, -kx * stream, kx * spin, ky * spin })
  return -dt * gpu.fft.rfft2(fields[1] * fields[3] + fields[2] * fields[4]) * kept
end

-- The classical Runge-Kutta step.
local function advance(spin)
  local a = advection(spin)
  local b = advection(decay * (spin + a / 2))
  local c = advection(decay * spin + b / 2)
  local d = advection(decay * (decay * spin + c))
  return decay * (decay * (spin + a / 6) + (b + c) / 3) + d / 6
end

local function energy(spin)
  local squares = spin:abs() ^ 2 * inverse_k2
  return (squares:sum() - squares[{ {}, 1 }]:sum() / 2) / side ^ 4
end

-- Two layers that slide past each other, and a small ripple.
local x = gpu.range(0, side - 1) * (2 * math.pi / side)
local y = x:unsqueeze(2)
local layers = 5 / (5 * (y - 1.5 * math.pi)):cosh() ^ 2 - 5 / (5 * (y - 0.5 * math.pi)):cosh() ^ 2
local spin = gpu.fft.rfft2((layers + 0.05 * x:cos()):astype "float32") * kept

local start = energy(spin)
for picture in gpu.progress(pictures) do
  for _ = 1, steps do
    spin = advance(spin):eval()
  end
  local style = { colormap = "inferno", range = { -5, 5 } }
  gpu.imsave(("%s_%02d.png"):format(prefix, picture), gpu.fft.irfft2(spin), style)
end

local left = energy(spin) / start
print(("wrote %d pictures; the flow kept %.4f%% of its energy"):format(pictures, 100 * left))
assert(left < 1 and left > 0, "viscosity should take energy away")
