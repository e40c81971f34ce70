-- gpulua's side. Its argument is the folder of inputs. For each line "calls expression" that it
-- reads, it prints the processor time of those calls. With 0 calls, it saves the value there.
local gpu = require "gpulua"

local folder = arg[1]

local names = setmetatable({ gpu = gpu }, {
  __index = function(names, name)
    names[name] = gpu.load(("%s/%s.npy"):format(folder, name))
    return names[name]
  end,
})

local function evaluated(result)
  return gpu.isarray(result) and result:eval() or result
end

for line in io.lines() do
  local calls, expression = line:match "^(%d+) (.*)$"
  local compute = assert(load("return " .. expression, expression, "t", names))
  if calls == "0" then
    local result = compute()
    gpu.save(folder .. "/result.npy", gpu.isarray(result) and result or gpu.array(result))
  end
  local start = os.clock()
  for _ = 1, tonumber(calls) do
    evaluated(compute())
  end
  print(os.clock() - start)
  io.flush()
end
