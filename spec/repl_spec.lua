local support = require "spec.support"

local CTRL_A, CTRL_C, CTRL_D, CTRL_U, UP = "\1", "\3", "\4", "\21", "\27[A"

local function contains(fragment, text)
  assert.matches(fragment, text, 1, true)
end

describe("the REPL, fed by a pipe,", function()
  -- Returns its output without the banner and prompts, and its errors.
  local function session(input)
    local no_prompts = "_PROMPT, _PROMPT2 = '', ''"
    local run = support.run { support.command, "-e", no_prompts, "-i", input = input }
    assert.equal(0, run.code)
    return run.out:match "^gpulua [^\n]*\n(.*)\n$", run.err
  end

  it("prints expressions and runs statements", function()
    assert.equal("2\n1\tnil\tx\n5\n", (session "1 + 1\n1, nil, 'x'\nx = 5\r\n\n=x"))
  end)

  it("reads on until a statement or an expression is whole", function()
    local input = "for i = 1, 2 do -- note\nprint(i)\nend\nmath.max(1,\n7)\n1 +\n2\n#[[a\nb]]\n"
    assert.equal("1\n2\n7\n3\n3\n", (session(input)))
  end)

  it("reports errors and goes on", function()
    local out, err = session "error 'boom'\nx = = 1\n6 * 7\nif x then"
    assert.equal("42\n", out)
    assert.matches("^stdin:1: boom\nstack traceback:", err)
    contains("stdin:1: unexpected symbol near '='", err)
    contains("'end' expected near <eof>", err)
  end)

  it("hints at ]] in a kernel string", function()
    contains("hint: the ']]' on line 2", select(2, session "k = gpu.kernel [[\na[b[0]] = 1;\n"))
  end)

  it("hints that a local does not last", function()
    local out, err = session " local x = 1\nx\n"
    assert.equal("nil\n", out)
    assert.matches("^hint: [^\n]*leave out 'local'[^\n]*\n$", err)
    assert.same({ "1\n", "" }, { session "locale = 1\ndo\nlocal x = locale print(x)\nend\n" })
  end)

  it("shows arrays as they print, and tables by their contents", function()
    local out = session "a = gpu.array { 1, 2 }\na\nprint(a)\n"
    assert.matches("int64", out)
    assert.equal(out:sub(1, #out // 2):rep(2), out)
    assert.equal("{2, 3}\n", (session "gpu.empty({2, 3}).shape"))
    local cyclic = "t = {1, 'a\\n', [true] = {}, x = 2}\nt.t = t\nt"
    assert.equal('{1, "a\\n", [true] = {}, t = {...}, x = 2}\n', (session(cyclic)))
    contains("120, ... 900 more}", (session "{ ('x'):rep(1000):byte(1, -1) }"))
  end)

  it("reports a kernel's fault before the next statement", function()
    local out, err = session [=[
poke = gpu.kernel [[__global__ void poke(gpu::span<float> a, int i) { a[i] = 1; }]]
poke:launch({grid = 1, block = 1}, gpu.zeros(4), 9)
io.stderr:write "next statement\n" and 1
]=]
    assert.equal("1\n", out)
    assert.matches("poke.*next statement", err)
  end)

  it("outlives a Ctrl-C that comes between statements", function()
    local out = session [[
function interrupt() io.popen("kill -INT $PPID"):close() return "" end
_PROMPT = setmetatable({}, { __tostring = interrupt })
6 * 7
]]
    assert.equal("42\n", out)
  end)

  it("runs after a script with -i, under strict globals, and leaves its help alone", function()
    local script = "help = 'mine' setmetatable(_G, { __index = error, __newindex = error })"
    contains("> mine\n", support.run({ support.command, "-i", "-e", script, input = "help" }).out)
  end)

  describe("has help", function()
    it("for a function, a method or a name", function()
      local zeros = "gpu.zeros(shape: Shape, dtype?: Dtype|{dtype: Dtype}) -> Array\n"
        .. "  An array of zeros.\n"
      assert.equal(zeros:rep(3), (session "help(gpu.zeros)\nhelp 'zeros'\nhelp 'gpu.zeros'"))
      assert.matches("^Array:var%(.*ddof.*keepdims", (session "help(gpu.empty(1).var)"))
      assert.matches("^Stream:run%(", (session "help(gpu.stream().run)"))
      assert.matches("^Graph:run%(.*Stream:run%(", (session "help 'run'"))
      local kernel = "gpu.kernel '__global__ void nothing() {}'"
      assert.matches("^Kernel:forall%(", (session("help((" .. kernel .. ").forall)")))
    end)

    it("for an object, and for the whole library", function()
      assert.matches("^Array\n.*shape: integer.*Methods: abs ", (session "help(gpu.empty(1))"))
      assert.matches("^Devices\n.*Kernel:launch", (session "help()"))
      assert.equal(session "help()", (session "help"))
    end)

    it("that admits what it does not know", function()
      local out = session "help 'zz'\nhelp(print)\nhelp(gpu.misspelt)"
      assert.matches("^no help for 'zz'.*\nno help for this value.*\nno help for this value", out)
    end)
  end)
end)

describe("the REPL, on a terminal,", function()
  local home

  before_each(function()
    home = support.folder()
  end)

  after_each(function()
    local _ <close> = home
  end)

  -- A step is keys to type at the next prompt, or `{ text, keys }` to type them once that text is
  -- shown. Returns what the terminal showed.
  local function converse(steps)
    local words = { "python3", "spec/support/terminal.py", support.command }
    for _, step in ipairs(steps) do
      table.move(type(step) == "table" and step or { "> ", step }, 1, 2, #words + 1, words)
    end
    table.move({ "> ", CTRL_D }, 1, 2, #words + 1, words)
    words.env = { HOME = home.path, TERM = "xterm", LC_ALL = "C", EDITRC = home.path .. "/none" }
    local run = support.run(words)
    assert.equal(0, run.code, run.err .. run.out)
    return run.out
  end

  it("starts with no arguments, and ends at Ctrl-D", function()
    assert.matches("^gpulua %d.*\n42\r\n", converse { "6 * 7\r" })
  end)

  it("stops a running statement at Ctrl-C, and keeps its variables", function()
    local spin = "x = 42 print('spin' .. 'ning') while true do end\r"
    local shown = converse { spin, { "spinning", CTRL_C }, spin, { "spinning", CTRL_C }, "x\r" }
    assert.matches("interrupted!.*interrupted!.*\n42\r\n", shown)
  end)

  it("drops an unfinished statement at Ctrl-C", function()
    local shown = converse { "if true then\r", CTRL_C, "6 * 7\r" }
    contains("\n42\r\n", shown)
  end)

  it("runs every line of a paste", function()
    local paste = "x = 6\rfor _ = 1, 1 do\rx = x * 7\rend\rx .. '!'\r"
    contains("42!\r\n", converse { paste, { "42!", "" } })
  end)

  it("takes a kernel over several lines", function()
    local shown = converse {
      "fill = gpu.kernel [[\r",
      "__global__ void fill(float *a) {\r",
      "\t*a = 6 * 7; }]]\r",
      "a = gpu.empty(1) fill:launch({grid = 1, block = 1}, a) print(a:item())\r",
    }
    contains("\n42.0\r\n", shown)
  end)

  if not support.read(support.command):find("el_gets", 1, true) then
    pending "edits lines: this build has no libedit"
    return
  end

  it("edits lines, outside ASCII too", function()
    contains("\n6\r\n", converse { "junk" .. CTRL_U .. "'déjà'" .. CTRL_A .. "#\r" })
  end)

  it("recalls whole statements, from earlier runs too", function()
    local shown = converse { "6 *\r", "7\r", UP .. "\r", { "\n42", "" } }
    assert.matches("\n42\r\n.*\n42\r\n", shown)
    contains("\n42\r\n", converse { UP .. "\r", { "\n42", "" } })
  end)

  it("completes globals, fields and methods", function()
    local shown = converse {
      "vector = gpu.emp\t(42) object = setmetatable({}, { __index = { answer = 43 } })\r",
      "vec\t.siz\t, obj\t.a\t, 'x'..vec\t:unsq\t(1).ndim\r",
    }
    contains("\n42\t43\tx2\r\n", shown)
  end)

  it("lists the choices where there are several", function()
    local shown = converse {
      "a = gpu.empty(1)\r",
      "a:arg\t",
      { "argsort", "" },
      { "> a:arg", CTRL_U .. "\r" },
    }
    assert.matches("argmax +argmin +argsort\r\n.*> a:arg", shown)
  end)
end)
