local gpu = require "gpulua"
local support = require "spec.support"

local function plotted(expression)
  local result = support.script(("gpu.plot(%s)"):format(expression))
  assert.equal(0, result.code, result.err)
  local lines = {}
  for line in result.out:gmatch "(.-)\n" do
    assert.is_true(utf8.len(line) <= 80, line)
    lines[#lines + 1] = line
  end
  return lines
end

-- What a terminal shows while the source runs.
local function on_terminal(source, variables)
  local folder <close> = support.folder()
  local script = support.write(folder.path .. "/script.lua", source .. " os.exit(0, true)")
  local env = { LUA_INIT = "@" .. script, TERM = "xterm", NO_COLOR = "", COLORTERM = "" }
  env.GPULUA_DEVICE = gpu.device().id
  for name, value in pairs(variables or {}) do
    env[name] = value
  end
  local result = support.run { "python3", "spec/support/terminal.py", support.command, env = env }
  assert.equal(0, result.code, result.out)
  return result.out
end

describe("gpu.plot", function()
  it("draws a vector as a line from corner to corner, with its ranges", function()
    local lines = plotted "gpu.array { -2, 0.5, 3 }"
    assert.equal(17, #lines)
    assert.matches("^ 3 ┤  +%S+$", lines[1])
    assert.matches("^-2 ┤%S+$", lines[15])
    assert.matches("^ +1 +3$", lines[17])
    assert.equal(utf8.len(lines[16]), utf8.len(lines[1]))
  end)

  it("keeps a lone spike among many values", function()
    local lines = plotted [[gpu.frombytes(("\0"):rep(99999) .. "\9" .. ("\0"):rep(99999), "int8")]]
    assert.matches("^9 ┤ +%S+$", lines[1])
  end)

  it("leaves gaps for values that are not finite, and labels any range", function()
    assert.matches("^1 ┤%S+ +%S+$", plotted("gpu.array { 1, 1, 0/0, 1/0, 1, 1, 2 }")[15])
    assert.matches("^ 1e%+308 ┤", plotted("gpu.array { -1e308, 1e308 }")[1])
    assert.matches("^1.0000000000001 ┤", plotted("gpu.array { 1, 1 + 1e-13 }")[1])
    assert.matches("^7 ┤", plotted("gpu.array { 7 }")[1])
  end)

  it("draws a matrix in shades where there is no colour", function()
    local lines = plotted "gpu.array { { 0, 8 }, { 4, 0/0 } }"
    assert.same({ "........@@@@@@@@", "++++++++        " }, { lines[4], lines[5] })
    assert.equal("0 .:-=+*#%@ 8   2 × 2", lines[9])
    assert.equal(22, #plotted [[gpu.frombytes(("ab"):rep(45000), "uint8", { 300, 300 })]])
  end)

  it("uses the colours that the terminal has", function()
    local source = "gpu.plot(gpu.array { { 0, 1 } })"
    assert.matches("\27[38;5;53;48;5;53m▀", on_terminal(source), 1, true)
    assert.matches("[38;2;68;1;84;", on_terminal(source, { COLORTERM = "truecolor" }), 1, true)
    assert.matches("\n%.+@+\r\n", on_terminal(source, { NO_COLOR = "1" }))
  end)

  it("refuses what it cannot draw", function()
    for value, reason in pairs {
      [{ 1, 2 }] = "array expected",
      [gpu.empty { 1, 1, 1 }] = "got 3 axes",
      [gpu.empty(0)] = "empty",
      [gpu.array { 0 / 0 }] = "no finite value",
    } do
      support.refuses(function()
        gpu.plot(value)
      end, "bad argument #1 to 'plot'", reason)
    end
  end)
end)

describe("gpu.progress", function()
  it("counts from 1, and is silent away from a terminal", function()
    local source = "for n = 0, 3 do for i in gpu.progress(n + 0.0) do io.write(i) end end"
    assert.same({ code = 0, out = "112123", err = "" }, support.script(source))
  end)

  it("shows the rate and the time left, then the time taken", function()
    local shown = on_terminal [[
      for i in gpu.progress(4) do
        if i == 1 then os.execute "sleep 0.11" end
      end]]
    assert.matches(" 25%% │[^\r]*│ 1/4  [^\r]+  %d+:%d%d left", shown)
    assert.matches("100%% │[^ ]*│ 4/4  [^\r]+  in %d+:%d%d\27%[K\r\n$", shown)
  end)

  it("ends its line after a break or an error, and shows only the outer loop", function()
    local shown = on_terminal [[
      for i in gpu.progress(10) do
        for _ in gpu.progress(7) do end
        if i == 3 then break end
      end
      pcall(function() for _ in gpu.progress(5) do error "stop" end end)]]
    assert.matches(" 2/10 [^\n]*\n[^\n]* 0/5\27%[K\r\n$", shown)
    assert.not_matches("%d/7", shown)
  end)

  it("gives what is printed, by any means, a line of its own above the bar", function()
    local shown = on_terminal [[
      local say = print
      for i in gpu.progress(3) do
        say("turn", i)
        io.write("and more\n")
      end]]
    local lines = {}
    for line in shown:gmatch "(.-)\r\n" do
      lines[#lines + 1] = line:match "[^\r]*$":gsub("^\27%[K", "")
    end
    assert.same({ "turn\t1", "and more", "turn\t2", "and more" }, { table.unpack(lines, 2, 5) })
    assert.matches("\r\27%[Kturn\t3", shown)
    assert.matches("^100%%", lines[8])
  end)

  it("refuses a bad count", function()
    for _, count in ipairs { -1, 2.5, "3" } do
      support.refuses(function()
        gpu.progress(count)
      end, "bad argument #1 to 'progress'")
    end
  end)
end)
