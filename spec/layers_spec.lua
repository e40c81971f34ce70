local support = require "spec.support"

describe("the core's folders", function()
  it("include only those that docs/architecture.md lists before them", function()
    local rank, count = {}, 0
    for folder in support.read("docs/architecture.md"):gmatch "\n| `src/(%a+)` |" do
      count = count + 1
      rank[folder] = count
    end
    local upward, seen = {}, 0
    local found = support.run({ "grep", "-rE", '^#include "[a-z]+/', "src" }).out
    for file, from, to in found:gmatch '(src/(%a+)/[^:]+):#include "(%a+)/' do
      seen = seen + 1
      -- What has no rank is a header under kernels/.
      if rank[to] and rank[to] > assert(rank[from], from) then upward[file] = to end
    end
    assert.same({}, upward)
    assert.is_true(seen > count)
  end)
end)

describe("each built-in kernel", function()
  it("waits for the last kernel first, since it may be launched early", function()
    local found = support.run { "grep", "-rl", "__global__", "kernels", "--exclude-dir=user",
      "--exclude-dir=cpu", "--exclude-dir=nvrtc" }
    local count = 0
    for path in found.out:gmatch "[^\n]+" do
      for first in support.read(path):gmatch "__global__[^{]*{%s*([^;]*)" do
        count = count + 1
        assert.equal("await_last_kernel()", first, path)
      end
    end
    assert.is_true(count > 50)
    local template = support.read "lua/gpulua/compiler/kernel.lua"
    assert.equal("gpulua::await_last_kernel()", template:match "__global__[^{]*{%s*([^;]*)")
  end)
end)
