---@meta gpulua
-- # Devices
-- With no choice made, the device is the first GPU, else `cpu`. `require` alone starts no driver.

---@class gpulua
local gpu = {}

---A place where arrays live and kernels run.
---@class gpulua.Device
---@field id string `"cuda:0"`, `"cuda:1"`, ... or `"cpu"`.
---@field name string The hardware's name.
---@field memory integer Its memory, in bytes.
---@field processors integer Its multiprocessors, or the CPU device's worker threads.
---@field capability number Its compute capability, such as 9.0; 0 for the CPU.
---@field shared integer The most shared memory that a block can have, in bytes.
---@field threads integer The most threads that a block can have.

---Every device of this machine.
---@return gpulua.Device[]
function gpu.devices() end

---The current device, where new arrays go.
---@return gpulua.Device
function gpu.device() end

---Makes `"cuda"`, `"cuda:N"` or `"cpu"` the current device, and returns the previous id. A device
---that is absent is an error. `GPULUA_DEVICE` makes the first choice.
---@param id string
---@return string
function gpu.use(id) end

return gpu
