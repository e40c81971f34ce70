-- What every kind of save promises about the file that it replaces.
local files = require "spec.support.files"
local gpu = require "gpulua"
local support = require "spec.support"

local SAVES = {
  npy = "gpu.save(path, a)",
  npz = "gpu.save(path, { a = a })",
  png = "gpu.imsave(path, a)",
}

local function facts(path, format)
  return support.run({ "stat", "-c", format, path }).out:match "[^\n]+"
end

for kind, source in pairs(SAVES) do
  local function save(path)
    local names = { gpu = gpu, path = path, a = gpu.frombytes("abcd", "uint8", { 2, 2 }) }
    assert(load(source, "@spec/saving_spec.lua", "t", names))()
  end

  -- In a process of its own, after some shell commands.
  local function save_after(commands, path)
    local script = [[
      local path, noise = %q, {}
      for i = 1, 10000 do noise[i] = string.pack("j", math.random(0)) end
      local a = gpu.frombytes(table.concat(noise), "uint8", { 200, 400 })
    ]]
    local input = script:format(path) .. source
    return support.run { "sh", "-c", commands .. ' "$0" -', support.command, input = input }
  end

  local function refused(path, reason)
    support.refuses(function()
      save(path)
    end, "cannot save", reason)
  end

  describe("saving ." .. kind, function()
    it("keeps the old file whole when writing fails", function()
      local folder <close> = support.folder()
      local path = support.write(folder.path .. "/old", "precious")
      local result = save_after("trap '' XFSZ; ulimit -f 32; exec", path)
      assert.matches("stdin:4: cannot save '.*/old': File too large", result.err)
      assert.same({ "precious", "old" }, { support.read(path), files.listing(folder) })
    end)

    it("keeps an old file's permissions, and gives a new one the usual", function()
      local folder <close> = support.folder()
      local path = folder.path .. "/" .. ("long"):rep(63)
      assert.equal(0, save_after("umask 027; exec", path).code)
      assert.equal("640", facts(path, "%a"))
      support.run { "chmod", "604", path }
      save(path)
      assert.equal("604", facts(path, "%a"))
    end)

    it("writes through links, even to a file that is not there yet", function()
      local folder <close> = support.folder()
      local link, target = folder.path .. "/link", folder.path .. "/target"
      support.run { "ln", "-s", "target", folder.path .. "/middle" }
      support.run { "ln", "-s", folder.path .. "/middle", link }
      save(link)
      local saved = support.read(target)
      support.write(target, "old")
      save(link)
      assert.same({ "symbolic link", saved }, { facts(link, "%F"), support.read(target) })
      assert.equal("link middle target", files.listing(folder))
    end)

    it("refuses what is not a file's place", function()
      local folder <close> = support.folder()
      support.run { "mkfifo", folder.path .. "/pipe" }
      support.run { "ln", "-s", "loop", folder.path .. "/loop" }
      refused(folder.path, "not a regular file")
      refused(folder.path .. "/pipe", "not a regular file")
      refused(folder.path .. "/loop", "symbolic links")
      refused(folder.path .. "/absent/a", "its folder must exist")
      refused(folder.path .. ("/a"):rep(3000), "too long")
      refused("", "No such file")
      assert.equal("loop pipe", files.listing(folder))
    end)

    it("respects a read-only file or folder", function()
      local is_root = support.run({ "id", "-u" }).out == "0\n"
      local as_user = is_root and "setpriv --bounding-set=-dac_override --inh-caps=-all" or "env"
      local folder <close> = support.folder()
      local path = support.write(folder.path .. "/old", "precious")
      support.run { "chmod", "a-w", path }
      if support.run({ "sh", "-c", as_user .. ' test ! -w "$0"', path }).code ~= 0 then
        return pending "permissions do not bind this user"
      end
      assert.matches("cannot save.*Permission denied", save_after(as_user, path).err)
      support.run { "chmod", "u+w", path }
      support.run { "chmod", "a-w", folder.path }
      local result = save_after(as_user, path)
      support.run { "chmod", "u+w", folder.path }
      assert.matches("its folder must exist and be writable", result.err)
      assert.same({ "precious", "old" }, { support.read(path), files.listing(folder) })
    end)
  end)
end

describe("gpu.save", function()
  it("refuses a bad value, and changes nothing", function()
    local folder <close> = support.folder()
    local path, a = support.write(folder.path .. "/old", "precious"), gpu.array { 1 }
    local freed, brain = gpu.array { 1 }, gpu.array({ 1 }, "bfloat16")
    freed:free()
    for value, reason in pairs {
      [brain] = ":astype",
      [freed] = "was freed",
      [5] = "array or table of arrays expected",
      [{ a }] = "arrays need names",
      [{ a = a, z = 1 }] = "array expected for 'z', got number",
      [{ a = a, z = brain }] = "for 'z', NumPy has no bfloat16",
      [{ a = a, z = freed }] = "for 'z', this array was freed",
      [{ a = a, ["z\0"] = a }] = "zero byte",
      [{ a = a, ["z\255"] = a }] = "UTF-8",
      [{ [("z"):rep(65532)] = a }] = "the limit is 65531 bytes",
    } do
      support.refuses(function()
        gpu.save(path, value)
      end, reason)
    end
    for _, value in ipairs { a, { a = a } } do
      support.refuses(function()
        gpu.capture(function()
          gpu.save(path, value)
        end)
      end, "cannot save", "capture")
    end
    assert.same({ "precious", "old" }, { support.read(path), files.listing(folder) })
  end)
end)
