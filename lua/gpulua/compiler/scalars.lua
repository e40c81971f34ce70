-- `gpu.cast` and `gpu.rng` on the host, with the results that they have in a kernel.
local core = require "gpulua.core"
local new_checks = require "gpulua.functions.checks"

local DTYPES = core.dtypes()

local scalars = {}

local function saturate(number, info)
  local limit = 2.0 ^ (8 * info.size - (info.kind == "signed" and 1 or 0))
  if number ~= number then return 0 end
  if number >= limit then
    return info.kind == "signed" and (1 << 8 * info.size - 1) - 1 or -1
  end
  number = math.max(number, info.kind == "signed" and -limit or 0)
  return math.tointeger((math.modf(number >= 2.0 ^ 63 and number - 2.0 ^ 64 or number)))
end

---@param value number|boolean
---@param dtype gpulua.Dtype
---@return number|boolean
function scalars.cast(value, dtype)
  local checks, info = new_checks "cast", DTYPES[dtype]
  if not info then checks:mismatch(2, "dtype", dtype) end
  if type(value) == "boolean" then value = value and 1 or 0 end
  if info.kind == "float" or info.kind == "complex" or type(value) ~= "number" then
    return core.round(value, dtype)
  end
  if info.kind == "bool" then return value ~= 0 end
  local spare = 64 - 8 * info.size
  local bits = (math.type(value) == "integer" and value or saturate(value, info)) << spare
  return info.kind == "signed" and bits // (1 << spare) or bits >> spare
end

local WORD = 0xffffffff

-- As kernels/philox.cuh has it.
local function philox(seed, counter, stream)
  local key_low, key_high = seed & WORD, seed >> 32
  local x, y, z, w = counter & WORD, counter >> 32, stream & WORD, stream >> 32
  for _ = 1, 10 do
    local first, second = 0xD2511F53 * x, 0xCD9E8D57 * z
    x, y, z, w =
      second >> 32 ~ y ~ key_low,
      second & WORD,
      first >> 32 ~ w ~ key_high,
      first & WORD
    key_low, key_high = key_low + 0x9E3779B9 & WORD, key_high + 0xBB67AE85 & WORD
  end
  return { x, y, z, w }
end

local Generator = { __name = "gpulua.rng" }
Generator.__index = Generator

function Generator:bits()
  if self.drawn % 4 == 0 then self.words = philox(self.seed, self.drawn // 4, self.stream) end
  self.drawn = self.drawn + 1
  return self.words[(self.drawn - 1) % 4 + 1]
end

function Generator:uniform()
  return (self:bits() >> 8) * 0x1p-24
end

function Generator:normal()
  local radius = math.sqrt(-2 * math.log((self:bits() + 0.5) * 0x1p-32))
  return core.round(radius * math.cos(2 * math.pi * self:uniform()), "float32")
end

---@param seed integer
---@param stream? integer
---@return table
function scalars.rng(seed, stream)
  local checks = new_checks "rng"
  seed, stream = checks:integer(1, seed), stream == nil and 0 or checks:integer(2, stream)
  return setmetatable({ seed = seed, stream = stream, drawn = 0 }, Generator)
end

return scalars
