-- Machines that CI does not have, through the stand-in driver of spec/standin.
local cases = require "spec.support.cases"
local standin = require "spec.support.standin"
local support = require "spec.support"

local DRIVER = standin.folder

local function machine(settings)
  local env = { LD_LIBRARY_PATH = standin.library_path, GPULUA_DEVICE = "cuda" }
  for name, value in pairs(settings or {}) do
    env[name] = value
  end
  return env
end

local function passes(source, settings)
  assert.same({ code = 0, out = "", err = "" }, support.script(source, machine(settings)))
end

local function info(settings)
  return support.run { support.command, "--info", env = machine(settings) }.out
end

-- Files of no content: finding a library does not load it.
local function lay_out(folder, paths)
  for path in paths:gmatch "%S+" do
    support.run { "install", "-D", "/dev/null", folder.path .. "/" .. path }
  end
end

local function shows(report, line)
  assert.matches(line, report, 1, true)
end

if not standin.is_built then
  describe("the stand-in driver", function()
    it("is not built without CUDA", function()
      shows(support.run { support.command, "--info" }.out, "has no CUDA")
    end)
  end)
  return
end

describe("on the stand-in driver, gpulua", function()
  cases(it, "standin/machine", machine())

  it("matches a cubin's symbols with their declarations", function()
    passes [[
      local path = os.tmpname()
      local source = 'extern "C" __global__ void c(int *x) {} __global__ void cpp(float *x) {}'
      io.open(path, "wb"):write(gpu.module(source):cubin()):close()
      local declare = "__global__ void c(int *x); __global__ void cpp(float *x)"
      local module = gpu.loadmodule(path, { declare = declare })
      declare = declare:gsub("float", "int")
      local ok, message = pcall(gpu.loadmodule, path, { declare = declare })
      os.remove(path)
      assert(module:kernel("c").params[1].type == "int*" and #module.kernels == 2)
      assert(not ok and message:find "no kernel 'cpp' with the declared types", message)]]
  end)

  it("leaves the driver alone when the CPU device asks NVRTC", function()
    local cache <close> = support.folder()
    passes([[
      gpu.kernel "__global__ void k() {}"
      local maps = io.open("/proc/self/maps"):read "a"
      assert(maps:find "libnvrtc" and not maps:find "libcuda%.so")]],
      { GPULUA_DEVICE = "cpu", GPULUA_CACHE_DIR = cache.path })
  end)

  it("runs its own kernel for a product that cuBLAS refuses", function()
    local result = support.script([[
      local a = gpu.empty { 512, 512 }:eval()
      gpu.matmul(a, a):eval()
      print(gpu.stats().launches)]],
      machine { LD_LIBRARY_PATH = DRIVER .. "/refusing:" .. standin.library_path })
    assert.same({ code = 0, out = "refused\n1\n", err = "" }, result)
  end)

  it("keeps the pool within a device that overcommits", function()
    passes([[
      local kept = {}
      local ok, message = pcall(function()
        for i = 1, 20 do kept[i] = gpu.empty(2 << 20):eval() end
      end)
      assert(not ok and message:find "out of memory on cuda:0" and #kept == 8)]],
      { STANDIN_MEMORY = 64 })
  end)

  it("trims the pool and tries again when idle blocks leave no room for a kernel", function()
    passes([[
      local a, large = gpu.empty(3), gpu.empty(16 << 20, "uint8")
      local ok, message = pcall(gpu.eval, a * 0.5)
      assert(not ok and message:find "cannot load the compiled kernel", message)
      large:free()
      gpu.eval(a * 0.5)
      assert(gpu.stats().pooled_bytes < 16 << 20)]],
      { STANDIN_CROWDING = 16 })
  end)
end)

describe("staged transfers, on streams that wait until the last moment", function()
  local PATTERN = [[
    local function pattern(length, salt)
      local period = {}
      for i = 1, 1009 do period[i] = string.char((i * i + salt) % 251) end
      return table.concat(period):rep(length // #period + 1):sub(1, length)
    end ]]
  local SIZES = PATTERN .. [[
    local MIB, sent, arrays = 1 << 20, {}, {}
    for i, length in ipairs { 1, MIB, MIB + 1, 4 * MIB, 9 * MIB + 3, 37 * MIB + 5 } do
      sent[i] = pattern(length, i)
      arrays[i] = gpu.frombytes(sent[i], "uint8")
    end
    for i, a in ipairs(arrays) do assert(a:tobytes() == sent[i], i) end]]

  it("keep every byte, on both sides of each change of method", function() passes(SIZES) end)

  it("do so when little or no memory can be pinned", function()
    for _, allocations in ipairs { 1, 2, 5 } do
      passes(SIZES, { STANDIN_PINNED = allocations })
    end
  end)

  it("keep apart more small uploads than the ring holds, across streams", function()
    passes(PATTERN .. [[
      local streams, sent, arrays = { gpu.stream(), gpu.stream() }, {}, {}
      for i = 1, 150 do
        sent[i] = pattern(i * 3001, i)
        arrays[i] = streams[i // 5 % 2 + 1]:run(gpu.frombytes, sent[i], "uint8")
      end
      for i, a in ipairs(arrays) do assert(a:tobytes() == sent[i], i) end]])
  end)
end)

-- A driver for CUDA 12 rules out the machine's own toolkit, if that is CUDA 13.
describe("the search for CUDA 12", function()
  local OLD_DRIVER = { STANDIN_VERSION = 12040 }
  local bare = info(OLD_DRIVER)
  if not bare:find "NVRTC: NVRTC" or not bare:find "cuFFT: cuFFT" then
    return pending "this machine has CUDA 12 of its own, which would be found first"
  end

  it("says what is missing, and how to get it", function()
    for _, name in ipairs { "cuda-nvrtc", "cublas", "cufft", "cusolver" } do
      shows(bare, "`pip install nvidia-" .. name .. "-cu12`")
    end
  end)

  for variable, below in pairs {
    VIRTUAL_ENV = "lib/python3.12/site-packages/",
    CONDA_PREFIX = "lib/python3.9/site-packages/",
    HOME = ".local/lib/python3.12/site-packages/",
    PYTHONPATH = "",
  } do
    it("finds wheels through " .. variable, function()
      local folder <close> = support.folder()
      local nvidia = "[a]/" .. below .. "nvidia/"
      lay_out(folder, (("@cuda_nvrtc/lib/libnvrtc.so.12 @cuda_runtime/include/cuda_fp16.h "
        .. "@cufft/lib/libcufft.so.11 @cusparse/lib/libcusparse.so.12"):gsub("@", nvidia)))
      local report = info { STANDIN_VERSION = 12040, [variable] = folder.path .. "/[a]" }
      shows(report, "cuFFT: " .. folder.path .. "/" .. nvidia .. "cufft/lib/libcufft.so.11")
      shows(report, "cuSPARSE: " .. folder.path .. "/" .. nvidia .. "cusparse/lib/")
      shows(report, "CUDA headers: " .. folder.path .. "/" .. nvidia .. "cuda_runtime/include")
    end)
  end

  it("finds a conda environment's libraries, and says when its headers are missing", function()
    local folder <close> = support.folder()
    local conda = { STANDIN_VERSION = 12040, CONDA_PREFIX = folder.path }
    lay_out(folder, "lib/libnvrtc.so.12 lib/libcusolver.so.11")
    shows(info(conda), "`pip install nvidia-cuda-runtime-cu12 ")
    lay_out(folder, "targets/x86_64-linux/include/cuda_fp16.h")
    local report = info(conda)
    shows(report, "cuSOLVER: " .. folder.path .. "/lib/libcusolver.so.11")
    shows(report, "CUDA headers: " .. folder.path .. "/targets/x86_64-linux/include")
  end)
end)

describe("a GPU that CUDA 13 has dropped", function()
  it("gets CUDA 12 where both are installed", function()
    local folder <close> = support.folder()
    lay_out(folder, "lib/libnvrtc.so.13 lib/libnvrtc.so.12")
    for architecture, version in pairs { [61] = 12, [70] = 12, [75] = 13 } do
      local report = info { STANDIN_ARCHITECTURE = architecture, CUDA_HOME = folder.path }
      shows(report, ("NVRTC: %s/lib/libnvrtc.so.%d"):format(folder.path, version))
    end
  end)

  if not info { STANDIN_ARCHITECTURE = 61 }:find "NVRTC: 13" then
    return pending "needs a machine whose only NVRTC is 13"
  end
  it("is told how to get it", function()
    local env = machine { STANDIN_ARCHITECTURE = 61 }
    local result = support.script("(gpu.empty(3) + 1):eval()", env)
    shows(result.err, "pip install nvidia-cuda-nvrtc-cu12")
  end)
end)

describe("the run command, with a driver but no toolkit,", function()
  if support.run({ "ldd", support.command }).out:find "libasan" then
    return pending "is not tried: its own small program cannot load a sanitized stand-in driver"
  end
  local function run(settings)
    local folder <close> = support.folder()
    return support.run { "bash", "-euc", [[
      . scripts/lib/setup.sh; . scripts/lib/cuda.sh
      cp -r scripts "$0"; root=$0 build=$0
      has_toolkit() { false; }
      install_missing() { true; }
      pip_install() { echo "pip: $2" >&2; mkdir "$root/.cache/$1"; }
      provide_cuda]], folder.path, env = machine(settings) }
  end

  it("says so, then asks for the wheels that the driver and the GPU can run", function()
    for versions, settings in pairs {
      [">=13,<13.1"] = {},
      [">=12,<12.7"] = { STANDIN_VERSION = 12000 },
      [">=12,<12.9"] = { STANDIN_VERSION = 12080 },
      [">=12,<12.10"] = { STANDIN_ARCHITECTURE = 61 },
    } do
      local result = run(settings)
      assert.equal(0, result.code, result.err)
      local pattern = "^gpulua: [^\n]*NVIDIA's wheels.*pip: cuda%-toolkit%[nvrtc.*%](%S+)"
      assert.equal(versions, result.err:match(pattern))
    end
  end)

  it("fetches nothing for the CPU device", function()
    assert.same({ code = 0, out = "", err = "" }, run { GPULUA_DEVICE = "cpu" })
  end)
end)

describe("NVRTC 12.0", function()
  local environment = os.getenv "SPEC_NVRTC_12"
  if not environment then
    return pending "set SPEC_NVRTC_12 to a Python environment with its wheel, as .ci/run does"
  end

  it("compiles for sm_61 in a German locale, which it leaves alone", function()
    local folder <close> = support.folder()
    local locale = folder.path .. "/de_DE.UTF-8"
    local made = support.run { "localedef", "-i", "de_DE", "-f", "UTF-8", locale }
    assert.equal(0, made.code, made.err)
    local env = machine {
      STANDIN_ARCHITECTURE = 61,
      VIRTUAL_ENV = environment,
      LOCPATH = folder.path,
      SPEC_LOCALE = "de_DE.UTF-8",
    }
    shows(info(env), "NVRTC: 12.0")
    local case = "compiles on a small stack, and leaves the locale alone"
    assert.same({ code = 0, out = "", err = "" },
      support.run { DRIVER .. "/machine", case, env = env })
  end)
end)
