-- What the specs of files and pictures share.
local assert = require "luassert"
local support = require "spec.support"

local files = {}

--- Runs a Python program, and returns what it printed.
function files.python(...)
  local result = support.run { "python3", "-B", ... }
  assert.equal(0, result.code, result.err)
  return result.out
end

--- A folder's names in order, hidden ones too, with spaces between.
function files.listing(folder)
  return (support.run({ "ls", "-A", folder.path }).out:gsub("\n$", ""):gsub("\n", " "))
end

--- Asserts that `gpu[loader]` refuses each file for its reason, and that none takes device memory
--- even for a moment: a new process shows that by its peak. `reasons` has a key for each name.
function files.refused_early(loader, folder, reasons)
  local script = {}
  for name, reason in pairs(reasons) do
    script[#script + 1] = ([[do
      local path, reason = %q, %q
      local ok, message = pcall(gpu.%s, path)
      assert(not ok, path .. " was not refused")
      assert(message:find "^stdin:%%d+: cannot load '", message)
      assert(message:find(path, 1, true) and message:find(reason, 1, true), message)
      assert(gpu.stats().peak_bytes == 0, path .. " took memory")
      refused = (refused or 0) + 1
    end]]):format(folder.path .. "/" .. name, reason, loader)
  end
  local result = support.script(table.concat(script, "\n") .. " print(refused)")
  assert.equal(#script .. "\n", result.out, result.err)
end

--- The same, for files that are given by their contents.
function files.contents_refused_early(loader, reasons)
  local folder <close> = support.folder()
  local by_name = {}
  for contents, reason in pairs(reasons) do
    by_name[#by_name + 1] = reason
    support.write(folder.path .. "/" .. #by_name, contents)
  end
  files.refused_early(loader, folder, by_name)
end

return files
