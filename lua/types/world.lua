---@meta gpulua
-- # Many GPUs
-- Under `mpirun` or `srun`, each process is a rank. All the ranks of a world must make the same
-- calls in the same order, on the same dtypes and shapes; if they do not, they get an error.

---@class gpulua
local gpu = {}

---An array, a list, or a table of these with string or integer keys. It travels as one message.
---@alias gpulua.Message gpulua.Array|gpulua.List|table

---How ranks' elements are combined.
---@alias gpulua.Combiner "sum"|"prod"|"min"|"max"

---A group of ranks.
---@class gpulua.World
---@field rank integer This process's place in it, from 1.
---@field size integer How many ranks it has.
local World = {}

---All the processes that `mpirun` or `srun` started, or else a world of one. The first call waits
---for the other ranks, and makes this rank's GPU the current device unless one has been named.
---@return gpulua.World
function gpu.world() end

---Replaces each element with its sum over the ranks, and returns `x`; or returns a number's sum.
---@param x gpulua.Message|number
---@param options? {op?: gpulua.Combiner}
---@return any
function World:allreduce(x, options) end

---As `allreduce`, but only the arrays of rank `root` (1) change.
---@param x gpulua.Message|number
---@param options? {op?: gpulua.Combiner, root?: integer}
---@return any
function World:reduce(x, options) end

---Replaces each array's values with those on rank `root` (1), and returns `x`; or returns the
---root's number.
---@param x gpulua.Message|number
---@param options? {root?: integer}
---@return any
function World:broadcast(x, options) end

---Every rank's array, joined in order along `axis` (1). A table gives a table, and a list a list.
---@param x gpulua.Message
---@param options? {axis?: integer}
---@return any
function World:allgather(x, options) end

---As `allgather` on rank `root` (1). The other ranks get nil.
---@param x gpulua.Message
---@param options? {root?: integer, axis?: integer}
---@return any
function World:gather(x, options) end

---Cuts the array of rank `root` (1) into equal parts along `axis` (1), and returns this rank's. The
---other ranks may pass nil.
---@param x? gpulua.Message
---@param options? {root?: integer, axis?: integer}
---@return any
function World:scatter(x, options) end

---This rank's part, along `axis` (1), of the sum over the ranks.
---@param x gpulua.Message
---@param options? {op?: gpulua.Combiner, axis?: integer}
---@return any
function World:reducescatter(x, options) end

---Cuts the array into a part for each rank along `axis` (1), and returns the parts that the ranks
---cut for this one, joined in order.
---@param x gpulua.Message
---@param options? {axis?: integer}
---@return any
function World:alltoall(x, options) end

---Fills the `width` (1) cells at each end of `axis` (1) from the inner cells of the previous and
---the next rank, and returns `x`. The first and last ranks are neighbours only if `periodic`.
---@param x gpulua.Message
---@param options? {axis?: integer, width?: integer, periodic?: boolean}
---@return any
function World:halo(x, options) end

---Sends to another rank. It waits until that rank calls `recv`.
---@param x gpulua.Message
---@param rank integer
function World:send(x, rank) end

---Fills `x` with what another rank sends, and returns it. Given only the rank, it returns new
---arrays of whatever dtypes and shapes were sent.
---@param x gpulua.Message|integer
---@param rank? integer
---@return any
function World:recv(x, rank) end

---Waits until every rank has called it, and has finished the work that it had launched.
function World:barrier() end

---The world of the ranks that give the same `group`, from 0, in the order of their `key`s and then
---of their ranks here.
---@param group integer
---@param key? integer
---@return gpulua.World
function World:split(group, key) end

return gpu
