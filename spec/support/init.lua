-- What the specs share.
local assert = require "luassert"
local gpu = require "gpulua"

local support = {}

support.build = os.getenv "GPULUA_BUILD" or "build"
support.command = support.build .. "/gpulua"

function support.on_gpu()
  return gpu.device().id ~= "cpu"
end

--- Whether built-in kernels have the blocks and warps that a GPU gives them.
function support.is_wide()
  return support.on_gpu() or os.getenv "GPULUA_CPU_SHAPE" == "gpu"
end

--- As major * 100 + minor.
function support.nvrtc_version()
  local major, minor = support.run { support.command, "--info" }.out:match "NVRTC: (%d+)%.(%d+)"
  return major * 100 + minor
end

--- Whether a bad index in a kernel can give its line.
function support.faults_have_lines()
  return not support.on_gpu() or support.nvrtc_version() >= 1209
end

--- Asserts that `fn` raises at a line of a spec, with each of the fragments in its message.
function support.refuses(fn, ...)
  local ok, message = pcall(fn)
  assert.is_false(ok, "the call was not refused")
  assert.matches("^[^\n]*_spec%.lua:%d+: ", message)
  for _, fragment in ipairs { ... } do
    assert.matches(fragment, message, 1, true)
  end
  return message
end

--- How much each of `gpu.stats()` grows while `fn` runs.
function support.counts(fn)
  local before = gpu.stats()
  fn()
  local grown = gpu.stats()
  for name, value in pairs(before) do
    grown[name] = grown[name] - value
  end
  return grown
end

--- The device bytes in use once all garbage is gone.
function support.live_bytes()
  collectgarbage()
  collectgarbage()
  return gpu.stats().live_bytes
end

--- Asserts that an array, nested table or number is within `tolerance`, relative past 1.
function support.near(expected, actual, tolerance)
  if gpu.isarray(actual) then actual = actual:totable() end
  if type(expected) == "table" then
    assert.equal(#expected, #actual)
    for i = 1, #expected do
      support.near(expected[i], actual[i], tolerance)
    end
  elseif expected ~= expected then
    assert.is_true(actual ~= actual, "NaN expected, got " .. tostring(actual))
  elseif math.abs(expected) == math.huge then
    assert.equal(expected, actual)
  else
    assert.near(expected, actual, (tolerance or 1e-6) * math.max(1, math.abs(expected)))
  end
end

function support.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

function support.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function support.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
  return path
end

--- Runs a program. `words` may also hold `env` (a table) and `input` (its standard input).
--- Returns `{ code = …, out = …, err = … }`; a signal gives 128 plus its number.
function support.run(words)
  local line = { "env" }
  for name, value in pairs(words.env or {}) do
    line[#line + 1] = support.quote(name .. "=" .. value)
  end
  for _, word in ipairs(words) do
    line[#line + 1] = support.quote(word)
  end
  local input, errors = support.write(os.tmpname(), words.input or ""), os.tmpname()
  line[#line + 1] = ("<%s 2>%s"):format(support.quote(input), support.quote(errors))
  local pipe = assert(io.popen(table.concat(line, " ")))
  local out = pipe:read "a"
  local _, how, code = pipe:close()
  local err = support.read(errors)
  os.remove(input)
  os.remove(errors)
  return { code = how == "signal" and 128 + code or code, out = out, err = err }
end

--- Runs Lua source in a `gpulua` process of its own.
function support.script(source, env)
  return support.run { support.command, "-", input = source, env = env }
end

--- A new folder that is removed when the value closes: `local folder <close> = support.folder()`.
function support.folder()
  local path = support.run({ "mktemp", "-d" }).out:match "[^\n]+"
  return setmetatable({ path = path }, {
    __close = function()
      support.run { "rm", "-rf", path }
    end,
  })
end

return support
