-- Where the stand-in driver of spec/standin is.
local support = require "spec.support"

local DRIVER = support.build .. "/spec/standin"

-- The loader's folders stay, but for those that would bring a CUDA of their own.
local library_path = { DRIVER }
for folder in (os.getenv "LD_LIBRARY_PATH" or ""):gmatch "[^:]+" do
  if not folder:find "cuda" then library_path[#library_path + 1] = folder end
end

return {
  folder = DRIVER,
  library_path = table.concat(library_path, ":"),
  is_built = support.run { "test", "-e", DRIVER .. "/libcuda.so.1" }.code == 0,
}
