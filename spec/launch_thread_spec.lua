local standin = require "spec.support.standin"
local support = require "spec.support"

local has_two_cores = tonumber(support.run { "nproc" }.out) > 1

-- Each turn depends on the last, and the script waits now and then.
local RELAY = [[
  local rows, turns = gpu.zeros({ 3, 4 }, "int32"), 30000
  for turn = 1, turns do
    rows[3] = rows[2]
    rows[2] = rows[1]
    rows[1] = turn
    if turn % 7001 == 0 then assert(rows[{ 3, 4 }] == turn - 2) end
  end
  local last = rows:totable()
  assert(last[1][1] == turns and last[2][2] == turns - 1 and last[3][3] == turns - 2)]]

describe("a long run of commands", function()
  it("keeps its order on this device", function()
    local result = support.script(RELAY .. [[
      local x = gpu.zeros(64, "int32")
      local add = gpu.kernel "__global__ void add(int *x, int n) { x[threadIdx.x] += n; }"
      for turn = 1, 3000 do
        add:launch({ grid = 1, block = 64 }, x, turn)
        x:assign(x - 1)
      end
      assert(x:sum() == 64 * (3000 * 3001 // 2 - 3000))]])
    assert.same({ 0, "" }, { result.code, result.out }, result.err)
  end)

  it("fills and copies runs of any width, length and alignment, and nothing beside them", function()
    local result = support.script([[
      for _, dtype in ipairs { "uint8", "int16", "float32", "int64" } do
        local source = (gpu.range(1, 5000) % 101):astype(dtype):eval()
        for _, length in ipairs { 1, 4, 255, 1024, 1025, 4096, 4100 } do
          for _, start in ipairs { 1, 2, 5, 17 } do
            local part = { { start, start + length - 1 } }
            local copied, filled = gpu.zeros(5000, dtype), gpu.zeros(5000, dtype)
            copied[part] = source[{ { 17, 16 + length } }]
            filled[part] = 123
            assert(copied[part]:eq(source[{ { 17, 16 + length } }]):all())
            assert(copied:sum() == copied[part]:sum())
            assert(filled[part]:eq(123):all() and filled:sum() == 123 * length)
          end
        end
      end]], { GPULUA_LAUNCH_THREAD = "1" })
    assert.equal(0, result.code, result.err)
  end)

  it("gives one answer every time, where fills and copies lie between kernels", function()
    local result = support.script([[
      local on_gpu = gpu.device().id ~= "cpu"
      local side = on_gpu and 1024 or 32
      local start = gpu.rand { 2, side, side }:eval()
      local HEAD, TAIL = { 1, -2 }, { 2, -1 }
      local function waves()
        local e, h = start[1]:copy(), start[2]:copy()
        for turn = 1, 50 do
          e[1] = turn
          e[{ TAIL }] = e[{ TAIL }] - 0.5 * (h[{ TAIL }] - h[{ HEAD }])
          h[{ HEAD }] = h[{ HEAD }] - 0.7 * (e[{ TAIL }] - e[{ HEAD }])
          h:assign(h:copy())
        end
        return h
      end
      local first = waves()
      for _ = 1, on_gpu and 100 or 3 do assert(waves():eq(first):all()) end]],
      { GPULUA_LAUNCH_THREAD = "1" })
    assert.equal(0, result.code, result.err)
  end)
end)

-- With nothing in the cache, each turn compiles another kernel.
local NEW_KERNELS = [[
  local x, marks = gpu.zeros(64, "int32"), gpu.zeros({ 2, 4 }, "int32")
  for turn, dtype in ipairs { "int8", "int16", "int64", "float32", "float64" } do
    x = (x:astype(dtype) + turn):astype("int32"):eval()
    marks[2] = marks[1]
    marks[1] = turn
  end
  assert(gpu.stats().compiles == 5)
]]

describe("kernels that compile while the script goes on", function()
  it("run in their turn", function()
    local cache <close> = support.folder()
    local result = support.script(NEW_KERNELS .. "assert(x:sum() == 64 * 15 and marks[2][1] == 4)",
      { GPULUA_CACHE_DIR = cache.path })
    assert.equal(0, result.code, result.err)
  end)
end)

describe("on the stand-in driver, the launch thread", function()
  if not standin.is_built then return pending "is not built without CUDA" end
  if not has_two_cores then return pending "needs a second core" end

  local function run(source, env)
    env.LD_LIBRARY_PATH, env.GPULUA_DEVICE = standin.library_path, "cuda"
    env.GPULUA_LAUNCH_THREAD = env.GPULUA_LAUNCH_THREAD or ""
    return support.script(source, env)
  end

  local function launches(count)
    return ("local a = gpu.zeros(8) for turn = 1, %d do (a + 1):eval() "):format(count)
      .. "if turn % 1000 == 0 then gpu.sync() end end"
  end

  -- The stand-in runs no kernel, so these two need a GPU on which no kernel does the copying.
  it("keeps copies and fills in order, also when the script ends with some queued", function()
    local result = run(RELAY .. " for _ = 1, 9999 do rows[1] = 0 end os.exit(true)",
      { STANDIN_ARCHITECTURE = "80" })
    assert.same({ code = 0, out = "", err = "" }, result)
  end)

  it("runs a backlog as graphs, with each turn's own arguments", function()
    local result = run(RELAY .. [[
      local log = gpu.zeros({ 5000, 2 }, "int32")
      for turn = 1, #log do
        rows[1] = turn
        log[turn] = rows[{ 1, { 1, 2 } }]
      end
      for turn, row in ipairs(log:totable()) do
        assert(row[1] == turn and row[2] == turn)
      end]], { STANDIN_SLOW = "1", STANDIN_ARCHITECTURE = "80" })
    assert.same({ 0, "", "graph" }, { result.code, result.err, result.out:match "%a*" })
  end)

  it("gives many small copies to one kernel, and still counts them as copies", function()
    local result = run([[
      local rows = gpu.empty { 2, 4 }
      for turn = 1, 100 do
        rows[1] = rows[2]
        local stats = gpu.stats()
        assert(stats.copies == turn and stats.launches == 0)
        assert(stats.compiles + stats.cache_hits == (turn < 64 and 0 or 1))
      end]], {})
    assert.same({ code = 0, out = "", err = "" }, result)
  end)

  it("lets kernels compile together, and keeps them all for the next run", function()
    local cache <close> = support.folder()
    local env = { GPULUA_CACHE_DIR = cache.path, CUDA_CACHE_DISABLE = "1" }
    local result = run(NEW_KERNELS .. [[
      local function count_cached()
        return #io.popen('ls "$GPULUA_CACHE_DIR"'):read("a"):gsub("[^\n]", "")
      end
      local early = count_cached()
      assert(marks[2][1] == 4 and early < count_cached())
      gpu.eval(x - 1)]], env)
    assert.same({ code = 0, out = "", err = "" }, result)
    result = run("gpu.eval(gpu.zeros(64, 'int32') - 1) print(gpu.stats().compiles)", env)
    assert.same({ code = 0, out = "0\n", err = "" }, result)
  end)

  local function run_cold(source, env)
    local cache <close> = support.folder()
    env.GPULUA_CACHE_DIR, env.CUDA_CACHE_DISABLE = cache.path, "1"
    return run("local a = gpu.zeros(3) gpu.eval(a + 1) " .. source, env)
  end

  it("waits for a compile when the GPU is full, so that the pool can make room", function()
    local result = run_cold('gpu.empty(16 << 20, "uint8"):free() gpu.eval(a * 0.5) gpu.sync()',
      { STANDIN_CROWDING = "16" })
    assert.same({ code = 0, out = "", err = "" }, result)
  end)

  it("reports a kernel that could not be loaded, even if clean-up met that first", function()
    local result = run_cold([[
      local other = gpu.empty(4 << 20, "uint8")
      gpu.eval(a:sin())
      local large = gpu.empty(16 << 20, "uint8")
      other:free()
      gpu.trim()]], { STANDIN_CROWDING = "16" })
    assert.equal(1, result.code)
    assert.matches("is lost: cannot load the compiled kernel", result.err)
  end)

  it("lets the process exit in the middle of a compile", function()
    for _, delay in ipairs { 0.02, 0.06, 0.1 } do
      local result = run_cold(([[
        gpu.eval(a:sin()) gpu.eval(a:cos())
        local finish = os.clock() + %f
        while os.clock() < finish do end
        gpu.capture(function() os.exit(3) end)]]):format(delay), {})
      assert.equal(3, result.code)
    end
  end)

  it("reports a launch that the driver refuses, and does not try it again as if memory were short",
    function()
      local result = run(launches(10000000), { STANDIN_ONE_THREAD = "1" })
      assert.matches("is lost: cannot run a command that was queued earlier", result.err)
    end)

  it("is left out when it is turned off, inside a scope, and while memory is shared", function()
    for prefix, setting in pairs {
      [""] = "0",
      ["local _ <close> = gpu.scope 'step' "] = "1",
      ["local shared = gpu.fromdlpack(gpu.zeros(2):todlpack()) "] = "1",
    } do
      local env = { STANDIN_ONE_THREAD = "1", GPULUA_LAUNCH_THREAD = setting }
      assert.same({ code = 0, out = "", err = "" }, run(prefix .. launches(50000), env))
    end
  end)
end)
