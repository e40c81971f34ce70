-- The seed and the size of the random specs. To search further than the default run does:
--   SPEC_SEED=7 SPEC_SCALE=20 busted --lua=lua5.4 --tags=seeded
local seeded = {}

local function setting(name, default)
  local text = os.getenv(name)
  return text and assert(tonumber(text), name .. " must be a number") or default
end

seeded.seed = setting("SPEC_SEED", 1)

function seeded.count(default)
  return math.ceil(default * setting("SPEC_SCALE", 1))
end

return seeded
