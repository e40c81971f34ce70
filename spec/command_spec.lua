local support = require "spec.support"

local function gpulua(words)
  table.insert(words, 1, support.command)
  return support.run(words)
end

local function contains(fragment, text)
  assert.matches(fragment, text, 1, true)
end

local OVERRUN = [=[
local poke = gpu.kernel [[__global__ void poke(gpu::span<float> a, int i) { a[i] = 1; }]]
local a = gpu.zeros(4)
poke:launch({grid = 1, block = 1}, a, 9)
]=]

describe("the command", function()
  local folder

  local function file(name, text)
    return support.write(folder.path .. "/" .. name, text)
  end

  setup(function()
    folder = support.folder()
  end)

  teardown(function()
    local _ <close> = folder
  end)

  describe("agrees with lua5.4 on", function()
    -- Runs both, and compares their output, exit codes and messages.
    local function agree(words)
      local run = { env = words.env, input = words.input, "lua5.4", table.unpack(words) }
      local theirs = support.run(run)
      run[1] = support.command
      local ours = support.run(run)
      theirs.err = theirs.err:gsub("lua5%.4: ", "gpulua: ")
      assert.same(theirs, ours)
      return ours.out
    end

    it("-e, -l and -W, in the order given", function()
      file("seven.lua", "return 7")
      local env = { LUA_PATH_5_4 = folder.path .. "/?.lua" }
      local words = { "-eprint(seven)", "-l", "seven", "-ln=seven", "-e", "print(seven, n)" }
      words.env = env
      assert.equal("nil\n7\t7\n", agree(words))
      agree { "-e", "warn 'unseen'", "-W", "-e", "warn 'seen'" }
    end)

    it("arg and the script's arguments", function()
      local path = file("arg.lua", "print(#arg, arg[-2], arg[-1], arg[0], arg[1], ...)")
      contains("2\t-e\tx=1\t" .. path .. "\t-v\t-v\tb c", agree { "-e", "x=1", path, "-v", "b c" })
      agree { "-E", "--", path, "--sync" }
      agree { "-e", "arg[1] = 'changed'", path, "given" }
      agree { "-e", "print(#arg, arg[1])" }
      agree { "-e", "arg = nil", path }
    end)

    it("standard input", function()
      assert.equal("-\ta\n", agree { "-", "a", input = "print(arg[0], ...)" })
      assert.equal("1\n", agree { input = "print(1)" })
      assert.equal("data\n", agree { "-e", "print(io.read())", input = "data" })
    end)

    it("LUA_INIT, and -E", function()
      local show = "print(x, package.path)"
      contains("1\t", agree { "-e", show, env = { LUA_INIT = "x = 1" } })
      contains("2\t", agree { "-e", show, env = { LUA_INIT = "x = 1", LUA_INIT_5_4 = "x = 2" } })
      contains("3\t", agree { "-e", show, env = { LUA_INIT = "@" .. file("init.lua", "x = 3") } })
      contains("nil\t", agree { "-E", "-e", show, env = { LUA_INIT = "x = 1", LUA_PATH = "?" } })
      agree { "-e", show, env = { LUA_INIT = "error 'early'" } }
    end)

    it("tracebacks, error objects and exit codes", function()
      agree { file("deep.lua", "local function f() error 'deep' end\nf()") }
      agree { "-e", "error {}" }
      agree { "-e", "error(setmetatable({}, { __tostring = function() return 'mine' end }))" }
      agree { "-e", "error(12)" }
      agree { "-e", "x = = 1", "-e", "print 'not reached'" }
      local guard = "local _ <close> = setmetatable({}, { __close = function() print 'shut' end })"
      for _, arguments in ipairs { "", "3", "true", "false", "0, true", "'x'" } do
        agree { "-e", ("%s os.exit(%s)"):format(guard, arguments) }
      end
    end)

    it("a first line with #, a byte-order mark, CRLF and precompiled chunks", function()
      local source = "#!/usr/bin/env gpulua\r\nprint(debug.getinfo(1).currentline)\r\n"
      assert.equal("2\n", agree { file("déjà vu.lua", "\xEF\xBB\xBF" .. source) })
      assert.equal("", agree { file("bare.lua", "#!only this") })
      assert.equal("", agree { file("empty.lua", "") })
      assert.equal("5\n", agree { file("binary.lua", "#!x\n" .. string.dump(load "print(5)")) })
    end)

    it("collecting by generations", function()
      assert.equal("generational\n", agree { "-e", "print(collectgarbage 'incremental')" })
    end)
  end)

  it("sets gpu to the module", function()
    local run = support.script [[print(rawequal(gpu, require "gpulua"), type(gpu.zeros), help)]]
    assert.equal("true\tfunction\tnil\n", run.out)
  end)

  it("fails when the script on standard input does", function()
    local run = gpulua { input = "error 'piped'" }
    assert.equal(1, run.code)
    contains("gpulua: stdin:1: piped", run.err)
  end)

  it("says why a script cannot be read", function()
    local run = gpulua { folder.path .. "/absent.lua" }
    assert.equal(1, run.code)
    contains("cannot open " .. folder.path .. "/absent.lua: No such file", run.err)
    contains("cannot read " .. folder.path .. ": Is a directory", gpulua({ folder.path }).err)
  end)

  it("shows its version and its usage", function()
    assert.matches("^gpulua %d+%.%d+%.%d+, Lua 5%.4%.%d+\n$", gpulua({ "-v" }).out)
    local run = gpulua { "--help" }
    assert.equal(0, run.code)
    contains("usage: gpulua [options] [script [args]]", run.out)
    assert.same({ run, gpulua { "-v" } }, { gpulua { "-h" }, gpulua { "--version" } })
  end)

  it("refuses a bad command line before running anything", function()
    for option, message in pairs {
      ["-x"] = "unrecognized option '-x'",
      ["-iv"] = "unrecognized option '-iv'",
      ["--devices"] = "unrecognized option '--devices'",
      ["-l"] = "'-l' needs argument",
      ["--device"] = "'--device' needs argument",
      ["--device="] = "'--device=' needs argument",
    } do
      local run = gpulua { "-e", "print 'ran'", option }
      assert.same({ 1, "" }, { run.code, run.out })
      contains("gpulua: " .. message .. "\nusage: ", run.err)
    end
  end)

  describe("with ]] inside a kernel string", function()
    local cut = "-- a[[\nlocal s = '[[' .. [[a[1] ]]\n"
      .. "k = gpu.kernel [[\nvoid f() {\n a[b[0]] = 1; }]]"
    local hint = "hint: the ']]' on line 5 ends the string that opens on line 3"

    it("gives a hint", function()
      contains(hint, gpulua({ file("cut.lua", cut) }).err)
      contains(hint, support.script((cut:gsub("\n", "\r\n"))).err)
      local env = { LUA_PATH_5_4 = folder.path .. "/?.lua" }
      contains(hint, support.script("require 'cut'", env).err)
    end)

    it("gives none for other syntax errors", function()
      local run = support.script "k = [=[ a[b[0]] ]=] x = t[u[1]] .. [[ a[0] ]] )"
      contains("unexpected symbol", run.err)
      assert.not_matches("hint", run.err)
    end)
  end)

  describe("choosing a device", function()
    local no_gpu = { GPULUA_DEVICE = "", CUDA_VISIBLE_DEVICES = "" }
    local show = "gpu.zeros(1) gpu.zeros(1) print(gpu.device().id)"

    it("says once, in one line, that the CPU had to serve", function()
      local run = gpulua { "-e", show, env = no_gpu }
      assert.equal("cpu\n", run.out)
      assert.matches("^gpulua: using the CPU [^\n]*: [^\n]+\n$", run.err)
    end)

    it("says nothing when a choice was made, or no device was needed", function()
      local quiet = { code = 0, out = "cpu\n", err = "" }
      assert.same(quiet, gpulua { "--device", "cpu", "-e", show, env = no_gpu })
      assert.same(quiet, gpulua { "-e", "gpu.use 'cpu' " .. show, env = no_gpu })
      assert.same(quiet, gpulua { "-e", "print 'cpu'", env = no_gpu })
    end)

    it("prefers --device to GPULUA_DEVICE", function()
      local run = gpulua { "--device=cpu", "-e", show, env = { GPULUA_DEVICE = "cuda:63" } }
      assert.equal("cpu\n", run.out)
    end)

    it("refuses an absent device before the script runs", function()
      for _, id in ipairs { "cuda:63", "abacus" } do
        local run = gpulua { "--device", id, "-e", "print 'ran'" }
        assert.same({ 1, "" }, { run.code, run.out })
        contains(id, run.err)
      end
    end)

    it("is explained by --info", function()
      local cache = folder.path .. "/cache"
      local run = gpulua { "--info", env = { CUDA_VISIBLE_DEVICES = "", GPULUA_CACHE_DIR = cache } }
      assert.equal(0, run.code)
      assert.matches("\nDevices\n  cuda: unavailable: %S", run.out)
      assert.matches("\n  cpu: [^\n]+, [%d.]+ %aiB\n", run.out)
      assert.matches("\nLibraries\n.*CPU compiler: %S", run.out)
      contains("\nKernel cache\n  " .. cache, run.out)
    end)
  end)

  it("says in --info when the cache's folder cannot be trusted", function()
    local cache <close> = support.folder()
    local env = { GPULUA_CACHE_DIR = cache.path }
    contains(cache.path .. ": 0 files", gpulua({ "--info", env = env }).out)
    support.run { "chmod", "g+w", cache.path }
    contains(cache.path .. ": not used", gpulua({ "--info", env = env }).out)
  end)

  it("reports a kernel's fault that the script never waited for #fault", function()
    for _, ending in ipairs { "", "os.exit(true)" } do
      local run = support.script(OVERRUN .. ending)
      assert.equal(1, run.code)
      contains("poke", run.err)
    end
  end)

  it("raises a fault at its own launch with --sync #fault", function()
    local run = gpulua { "--sync", "-", input = OVERRUN .. "print 'went on'" }
    assert.same({ 1, "" }, { run.code, run.out })
    assert.matches("gpulua: stdin:3: [^\n]*poke", run.err)
  end)

  it("profiles kernels by line, then transfers and compiles", function()
    local source = OVERRUN:gsub("9", "0") .. [[
      for i = 1, 3 do poke:launch({grid = 1, block = 1}, a, i) end
      gpu.frombytes(("x"):rep(1 << 20), "uint8"):tobytes()
    ]]
    for _, ending in ipairs { "", "os.exit(0)", "error 'failed'" } do
      local report = gpulua({ "--profile", "-", input = source .. ending }).err
      assert.matches("\n +1 +[%d.]+ %a+ +[%d.]+%% +[%d.]+ %a+  poke +stdin:3\n", report)
      assert.matches("\n +3 [^\n]* poke +stdin:4\n", report)
      assert.matches("\ntransfers: 1%.0 MiB up, 1%.0 MiB down.*\ncompiles: %d+ in ", report)
    end
  end)
end)
