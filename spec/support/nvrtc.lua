-- Given `it` and `pending`, returns an `it` for specs that need NVRTC, with or without a GPU.
local support = require "spec.support"

local installed = support.run({ support.command, "--info" }).out:find "NVRTC: %d" ~= nil

return function(it, pending)
  return installed and it or function(name)
    pending(name .. " (needs NVRTC)")
  end
end
