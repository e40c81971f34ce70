---@meta gpulua
-- # Sharing with other libraries
-- For a host that passes arrays in and out; see the page on DLPack.

---@class gpulua
---@field version string This release, such as `"0.2.0"`.
local gpu = {}

---@class gpulua.Array
local Array = {}

---The options of `gpu.fromdlpack` and `todlpack`.
---@class gpulua.ExchangeOptions
---@field fuse? boolean Let chains over it fuse. The host calls `gpu.flush` before it writes there.
---@field stream? lightuserdata The other library's `cudaStream_t`; else CUDA's default stream.

---An array over the memory of a `DLManagedTensorVersioned`, which it takes over. Nothing is copied.
---@param tensor lightuserdata
---@param options? gpulua.ExchangeOptions
---@return gpulua.Array
function gpu.fromdlpack(tensor, options) end

---A `DLManagedTensorVersioned` over this array's memory, which lives until its deleter is called.
---@param options? gpulua.ExchangeOptions
---@return lightuserdata
function Array:todlpack(options) end

---Leaves nothing pending that reads memory shared with `fuse`, so that the host may write to it.
function gpu.flush() end

return gpu
