-- From a Lua function and its arguments to CUDA. The stages are:
--
--   bytecode, lower, flow           a function's instructions, blocks and loops
--   values, state, join             what is known of values, and how paths meet
--   steps, capture                  the host's values, and what each launch must check of them
--   machine, rounds, instructions   the abstract interpreter, on operators, tables and arrays
--   unrolling                       the loops that compile only when written out
--   library                         the functions that are not compiled but known
--   emit, plan                      the source, and the checks as C takes them
local State = require "gpulua.compiler.state"
local core = require "gpulua.core"
local flow = require "gpulua.compiler.flow"
local instructions = require "gpulua.compiler.instructions"
local library = require "gpulua.compiler.library"
local new_capture = require "gpulua.compiler.capture"
local new_machine = require "gpulua.compiler.machine"
local new_output = require "gpulua.compiler.emit"
local prototypes = require "gpulua.compiler.prototypes"
local values = require "gpulua.compiler.values"

local format = string.format

-- A kernel can declare 48 KiB, less what the library's functions take; more is asked for at launch.
local MOST_DECLARED_SHARED, MOST_LOCAL = 47 << 10, 64 << 10

---@class gpulua.Target
---@field fail string the format of a statement that stops with an error: a site and two integers
---@field checks boolean
---@field has_threads boolean
---@field argument? fun(m: gpulua.Machine, position: integer): gpulua.Value? unless the host's

---@class gpulua.Translation
---@field body string
---@field used table<string, boolean> the parameters that it reads
---@field sites string[]
---@field has_effects boolean? whether it prints, or draws random numbers
---@field capture gpulua.Capture
---@field shared_bytes integer to be asked for at launch

local function raise(refusal)
  local message, places = refusal.message, refusal.places
  if refusal.first then
    local index = refusal.first.known and format("index %d", refusal.first.value) or "its index"
    message = string.gsub(message, "index \1 is out of bounds.*", index .. " is out of bounds")
  end
  if not places[1] then core.fail(message) end
  error(
    places[1] .. ": " .. table.concat({ message, table.unpack(places, 2) }, "\n\tcalled from "),
    0
  )
end

local function declare_storage(storage, used)
  local bytes, lines, offset = { [true] = 0, [false] = 0 }, {}, 0
  for _, piece in ipairs(storage) do
    if used[piece.name] then bytes[piece.is_local] = bytes[piece.is_local] + piece.bytes end
    if bytes[true] > MOST_LOCAL then
      raise {
        places = piece.places,
        message = format(
          "a thread's own arrays are limited to %d KiB; pass an array with a row for each thread",
          MOST_LOCAL >> 10
        ),
      }
    end
  end
  for _, piece in ipairs(storage) do
    if used[piece.name] and (piece.is_local or bytes[false] <= MOST_DECLARED_SHARED) then
      lines[#lines + 1] = format(
        "  %s%s %s[%d];\n",
        piece.is_local and "" or "__shared__ ",
        piece.ctype,
        piece.name,
        piece.count
      )
    elseif used[piece.name] then
      lines[#lines + 1] =
        format("  auto %s = (%s *)(shared_memory + %d);\n", piece.name, piece.ctype, offset)
      offset = offset + (piece.bytes + 15) // 16 * 16
    end
  end
  if offset > 0 then
    table.insert(lines, 1, "  extern __shared__ __align__(16) char shared_memory[];\n")
  end
  return table.concat(lines), offset
end

local function run(fn, arguments, lessons, target, blocks, unrolled)
  local capture, prototype = new_capture(lessons), prototypes.of(fn)
  local m = new_machine {
    output = new_output(),
    capture = capture,
    state = State.new(),
    handlers = instructions,
    library = library,
    target = target,
    blocks = blocks,
    unrolled = unrolled,
  }
  capture.machine = m
  m.output.locate = target.has_threads
    and core.wants_lines()
    and function()
      return m:places()[1]
    end
    or nil
  local callee, list = capture:argument(0, fn, "?"), {}
  for i = 1, arguments.n do
    local name = i <= prototype.parameter_count and flow.local_name(prototype, i - 1, 1) or "#" .. i
    list[i] = target.argument and target.argument(m, i) or capture:argument(i, arguments[i], name)
  end
  m:inline(callee, list, 0)
  if m.refusals[1] then
    -- A flag may be all that keeps a bad path from running.
    capture:pin(m.steering, "boolean")
    error(m.refusals[1])
  end
  return m
end

-- Starts again for as long as a failure has something to teach.
local function run_until_settled(fn, arguments, lessons, target)
  local pinned, blocks, unrolled, as_loop = values.with(lessons.pinned), {}, {}, nil
  while true do
    local ok, outcome = pcall(run, fn, arguments, lessons, target, blocks, unrolled)
    if ok then return outcome end
    if type(outcome) ~= "table" or not (outcome.restart or outcome.fatal or outcome.places) then
      error(outcome, 0)
    end
    local refusal = not outcome.restart and (outcome.fatal or outcome)
    local lookup = refusal and refusal.places.lookup
    if lookup and not lessons.looked_up[lookup] then
      lessons.looked_up[lookup] = true
    elseif refusal and refusal.loop then
      unrolled[refusal.loop], as_loop, lessons.pinned = true, refusal, values.with(pinned)
    elseif refusal then
      lessons.pinned = pinned -- what was pinned in vain would only cost compiles
      raise(outcome.fatal and as_loop or refusal) -- unrolling may be what passed a limit
    end
  end
end

---@param fn function
---@param arguments table as from `table.pack`
---@param lessons gpulua.Lessons
---@param target gpulua.Target
---@return gpulua.Translation
return function(fn, arguments, lessons, target)
  local m = run_until_settled(fn, arguments, lessons, target)
  local body, used = m.output:render()
  local storage, shared_bytes = declare_storage(m.output.storage, used)
  local lines = { "  using namespace gpulua::lua;\n" }
  for _, row in ipairs(m.capture.rows) do
    row.bytes = math.max((row.bytes + 7) // 8 * 8, 8)
    lines[#lines + 1] = format("  constexpr long long %s = %d;\n", row.name, row.bytes)
  end
  return {
    body = table.concat(lines) .. storage .. body,
    used = used,
    sites = m.output.sites,
    has_effects = m.has_effects,
    capture = m.capture,
    shared_bytes = shared_bytes,
  }
end
