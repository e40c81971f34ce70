-- A path tracer in plain Lua, with a vector class and a scene of objects, compiled into one kernel.
-- It saves path_tracer.png. The arguments are the picture's width and the samples for each pixel.
local gpu = require "gpulua"

local Vector = {}
Vector.__index = Vector

local function vector(x, y, z)
  return setmetatable({ x = x, y = y, z = z }, Vector)
end

function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector:dot(other) return self.x * other.x + self.y * other.y + self.z * other.z end
function Vector:unit() return self * gpu.rsqrt(self:dot(self)) end

function Vector.__mul(a, b)
  if type(b) == "number" then return vector(a.x * b, a.y * b, a.z * b) end
  return vector(a.x * b.x, a.y * b.y, a.z * b.z)
end

local Sphere, Floor = {}, {}
Sphere.__index, Floor.__index = Sphere, Floor

-- How far along the ray it is met, or nil.
function Sphere:distance(origin, direction)
  local offset = self.centre - origin
  local nearest = offset:dot(direction)
  local squared = nearest ^ 2 - offset:dot(offset) + self.radius ^ 2
  if squared > 0 then return nearest - math.sqrt(squared) end
end

-- The normal and the colour at a point.
function Sphere:surface(point)
  return (point - self.centre):unit(), self.colour
end

function Floor.distance(_, origin, direction)
  if direction.y < 0 then return -origin.y / direction.y end
end

function Floor:surface(point)
  local shade = (point.x // 1 + point.z // 1) % 2 == 0 and self.light or self.dark
  return vector(0, 1, 0), vector(shade, shade, shade)
end

local function first_hit(scene, origin, direction)
  local nearest, hit = math.huge, nil
  for _, object in ipairs(scene) do
    local distance = object:distance(origin, direction)
    if distance and distance > 1e-3 and distance < nearest then
      nearest, hit = distance, object
    end
  end
  return hit, nearest
end

local function sky(direction)
  local sun = math.max(direction:dot(vector(-0.5, 0.7, -0.5)), 0) ^ 16
  return vector(0.8, 0.8, 0.8) - vector(0.55, 0.4, 0.1) * direction.y + vector(6, 5, 4) * sun
end

local function trace(scene, origin, direction, rng)
  local filter = vector(1, 1, 1)
  for _ = 1, 6 do
    local object, distance = first_hit(scene, origin, direction)
    if not object then return filter * sky(direction) end
    origin = origin + direction * distance
    local normal, colour = object:surface(origin)
    local random = vector(rng:normal(), rng:normal(), rng:normal()):unit()
    if object.blur then
      direction = (direction - normal * (2 * direction:dot(normal)) + random * object.blur):unit()
    else
      direction = (normal + random):unit()
    end
    filter = filter * colour
  end
  return vector(0, 0, 0)
end

local render = gpu.kernel(function(scene, samples, picture)
  local row, column, height, width = gpu.index(2), gpu.index(1), #picture, picture.shape[2]
  if row > height or column > width then return end
  local rng, sum = gpu.rng(1, row * width + column), vector(0, 0, 0)
  for _ = 1, samples do
    local x, y = column - rng:uniform() - width / 2, height * 0.4 - row + rng:uniform()
    sum = sum + trace(scene, vector(0, 1.4, -5), vector(x, y, width * 0.8):unit(), rng)
  end
  for channel, total in ipairs { sum.x, sum.y, sum.z } do
    picture[row][column][channel] = math.floor(255 * math.sqrt(math.min(total / samples, 1)))
  end
end)

local function sphere(x, z, radius, colour, blur)
  local fields = { centre = vector(x, radius, z), radius = radius, colour = colour, blur = blur }
  return setmetatable(fields, Sphere)
end

local scene = {
  setmetatable({ light = 0.6, dark = 0.15 }, Floor),
  sphere(0.0, 0.5, 1.0, vector(0.9, 0.9, 0.9), 0.0),
  sphere(-1.9, -0.2, 0.7, vector(0.7, 0.1, 0.1)),
  sphere(1.8, -0.5, 0.6, vector(0.9, 0.7, 0.2), 0.3),
}

local on_cpu = gpu.device().id == "cpu"
local width = math.tointeger(arg and arg[1] or on_cpu and 240 or 1280)
local samples = math.tointeger(arg and arg[2] or on_cpu and 8 or 256)
local picture = gpu.empty({ width * 9 // 16, width, 3 }, "uint8")
render:forall({ width, #picture }, scene, samples, picture)
gpu.imsave("path_tracer.png", picture)

-- The sky is blue, and the sphere on the left is red.
local sky_pixel, red_pixel = picture[1][width], picture[#picture * 3 // 5][width // 5]
assert(sky_pixel[3] > sky_pixel[1] and red_pixel[1] > red_pixel[3])
print(("saved path_tracer.png: %d x %d, %d samples a pixel"):format(width, #picture, samples))
