---@meta
-- # Time and memory
-- Launches return at once, and reading a value waits for it. Results are always as if each
-- operation had run in program order.

---@class gpulua
local gpu = {}

---Waits for all launched work, and raises any error that a kernel has reported.
function gpu.sync() end

---The median seconds that `fn` takes, after a warm-up, with the arrays that it returns computed.
---`repeats` is 11 by default.
---@param fn function
---@param repeats? integer
---@return number
function gpu.time(fn, repeats) end

---A queue of work that may overlap with that of other streams.
---@class gpulua.Stream
local Stream = {}

---A new stream on the current device.
---@return gpulua.Stream
function gpu.stream() end

---Calls `fn(...)` with this stream current, and returns its results. An array that changes streams
---waits for its last use by itself.
---@param fn function
---@param ... any
---@return any ...
function Stream:run(fn, ...) end

---Waits for this stream's work.
function Stream:sync() end

---A point in a stream's work.
---@class gpulua.Event
local Event = {}

---A new event on the current device.
---@return gpulua.Event
function gpu.event() end

---Places the event after the work launched so far on the current stream.
---@return gpulua.Event
function Event:record() end

---Waits until the device has reached the event.
function Event:wait() end

---Whether the device has reached the event; it does not wait.
---@return boolean
function Event:done() end

---The seconds of device time from `earlier` to this event.
---@param earlier gpulua.Event
---@return number
function Event:since(earlier) end

---Recorded work, which replays with little cost to the host.
---@class gpulua.Graph
local Graph = {}

---Records the work of `fn` without running it. Lua values are fixed now, while arrays are read and
---random numbers drawn afresh at each run; carry state with `assign`. Reading a value to Lua inside
---`fn` is an error, and so is later use of an array made there.
---@param fn function
---@return gpulua.Graph
function gpu.capture(fn) end

---Replays the work, once by default.
---@param times? integer
function Graph:run(times) end

---Counts of this Lua state's work and memory.
---@class gpulua.Stats
---@field launches integer Kernels launched.
---@field copies integer Memory copies.
---@field compiles integer Runs of the compiler.
---@field cache_hits integer Compiles that the kernel cache saved.
---@field syncs integer Waits for a device.
---@field uploaded_bytes integer Bytes sent to devices.
---@field downloaded_bytes integer Bytes read from devices.
---@field live_bytes integer Device memory in use.
---@field peak_bytes integer The most that `live_bytes` has been.
---@field pooled_bytes integer Free device memory kept for reuse.

---The counts so far.
---@return gpulua.Stats
function gpu.stats() end

---Collects garbage, and gives pooled memory back to the system.
function gpu.trim() end
