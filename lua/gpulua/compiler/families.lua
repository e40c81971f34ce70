-- What is kept of each compiled function. Closures of one prototype are a family, and share it all.
local families = {}

local MOST_RECENT, MOST_PLANS = 64, 32

---@class gpulua.Family
---@field prototype gpulua.Prototype
---@field plans userdata[] one for each signature, the oldest first
---@field lessons gpulua.Lessons

-- A family outlives its last closure for a while, since a factory may be about to make another.
local by_key, recent = setmetatable({}, { __mode = "v" }), {}

---@param prototype gpulua.Prototype
---@param purpose string whatever else the code depends on
---@return gpulua.Family
function families.of(prototype, purpose)
  local key = string.format("%p %s", prototype, purpose)
  local family = by_key[key]
  if not family then
    family = {
      prototype = prototype,
      plans = {},
      lessons = { pinned = {}, looked_up = {}, wide = {}, is_large = false },
    }
    by_key[key] = family
    table.insert(recent, 1, family)
    recent[MOST_RECENT + 1] = nil
  end
  return family
end

---@param family gpulua.Family
---@param plan userdata
function families.add(family, plan)
  if #family.plans >= MOST_PLANS then table.remove(family.plans, 1) end
  table.insert(family.plans, plan)
end

return families
