-- gpu.progress: a counting loop with a bar, its rate and the time left on a terminal's stderr.
local core = require "gpulua.core"
local check = require "gpulua.functions.checks" "progress"

local clock = core.clock

local STDOUT, STDERR, REDRAW_SECONDS, MIN_BAR, MAX_BAR = 1, 2, 0.1, 5, 40
local ERASE = "\r\27[K"
local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

-- Only the outermost of nested loops is shown. Weak, so that an abandoned one does not stay here.
local shown = setmetatable({}, { __mode = "k" })

---@param seconds number
---@return string
local function duration(seconds)
  if seconds >= 1e9 then return "years" end
  local whole = math.floor(seconds + 0.5)
  if whole < 3600 then return string.format("%d:%02d", whole // 60, whole % 60) end
  return string.format("%d:%02d:%02d", whole // 3600, whole // 60 % 60, whole % 60)
end

---@param rate number Turns a second.
---@return string
local function speed(rate)
  if rate < 1 then return string.format("%.1f s each", 1 / rate) end
  if rate < 1e3 then return string.format("%.1f/s", rate) end
  return rate < 1e6 and string.format("%.1fk/s", rate / 1e3) or string.format("%.1fM/s", rate / 1e6)
end

---@param fraction number
---@param width integer
---@return string
local function gauge(fraction, width)
  local eighths = math.floor(fraction * width * 8)
  return string.rep("█", eighths // 8) ..
    EIGHTHS[eighths % 8] .. string.rep(" ", width - (eighths + 7) // 8)
end

---@class gpulua.Bar
---@field total integer
---@field done integer
---@field start number
---@field due number When to draw it next.
---@field is_guarded? boolean Whether the next output will erase it first.
local Bar = {}
Bar.__index = Bar

---@param columns integer
---@param final boolean
---@return string
function Bar:text(columns, final)
  local done, total, elapsed = self.done, self.total, math.max(clock() - self.start, 1e-9)
  local percent = string.format("%3d%% ", math.floor(done / total * 100))
  local figures = string.format("%d/%d", done, total)
  if done > 0 then
    local time = final and "in " .. duration(elapsed)
      or duration(elapsed / done * (total - done)) .. " left"
    figures = string.format("%s  %s  %s", figures, speed(done / elapsed), time)
  end
  -- Room is kept for the figures at their longest, so that the bar's width holds still.
  local room = math.max(#figures, 2 * #tostring(total) + 26)
  local width = math.min(columns - #percent - room - 4, MAX_BAR)
  if width < MIN_BAR then return string.sub(percent .. figures, 1, columns - 1) end
  return string.format("%s│%s│ %s", percent, gauge(done / total, width), figures)
end

---Leaves the code that erases the bar waiting in standard output's buffer. Whatever is printed
---next, by any means, sends it first, and so gets a line of its own.
---@param final boolean
function Bar:guard(final)
  if not core.terminal(STDOUT) then return end
  if final then
    if self.is_guarded and core.unflushed() == #ERASE then io.stdout:flush() end
  elseif core.unflushed() == 0 then
    io.stdout:write(ERASE)
  end
  self.is_guarded = core.unflushed() > 0
end

---@param final boolean
function Bar:draw(final)
  local terminal = core.terminal(STDERR)
  self.due = clock() + REDRAW_SECONDS
  if not terminal then return end
  self:guard(final)
  io.stderr:write("\r" .. self:text(terminal.columns, final) .. (final and "\27[K\n" or "\27[K"))
end

---@param done integer
function Bar:advance(done)
  self.done = done
  if done == self.total then
    self:__close()
  elseif shown[self] and (clock() >= self.due or self.is_guarded and core.unflushed() == 0) then
    self:draw(false)
  end
end

---A `for` loop calls this however it ends, so a `break` or an error also finishes the line.
function Bar:__close()
  if not shown[self] then return end
  shown[self] = nil
  self:draw(true)
end

---@param total integer
---@return gpulua.Bar?
local function new_bar(total)
  if total == 0 or next(shown) or not io or not core.terminal(STDERR) then return nil end
  local bar = setmetatable({ total = total, done = 0, start = clock(), due = 0 }, Bar)
  shown[bar] = true
  return bar
end

---@param n integer
---@param extra nil
---@return (fun(): integer?), nil, nil, gpulua.Bar?
return function(n, extra)
  local total, given = check:integer(1, n, 0), 0
  if extra ~= nil then check:refuse(2, "no value expected; give only the count") end
  local bar = new_bar(total)
  local function step()
    if bar then bar:advance(given) end
    if given == total then return nil end
    given = given + 1
    return given
  end
  return step, nil, nil, bar
end
