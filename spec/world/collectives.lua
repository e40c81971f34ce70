-- Run by every rank of a job. It raises at the first wrong result, and else prints one line.
local gpu = require "gpulua"
local model = dofile "spec/world/model.lua"

local world = gpu.world()
local rank, size = world.rank, world.size
local array, check, numbered = model.array, model.check, model.numbered

local cases = {}
local function case(name, run)
  cases[#cases + 1] = { name = name, run = run }
end

local function of_each_rank(make)
  local all = {}
  for other = 1, size do
    all[other] = make(other)
  end
  return all
end

local function everyones(shape)
  return of_each_rank(function(other)
    return numbered(shape, other)
  end)
end

local function part_of(m, axis, whose)
  local length = m.shape[axis] // size
  return model.slice(m, axis, (whose - 1) * length + 1, length)
end

local function add(a, b)
  return a + b
end

local function multiply(a, b)
  return a * b
end

local function total(shape)
  return model.fold(everyones(shape), add)
end

local function refused(fragment, call, ...)
  local ok, message = pcall(call, world, ...)
  assert(not ok, "it was not refused")
  assert(message:find(fragment, 1, true), message)
end

local OPS = { sum = add, prod = multiply, min = math.min, max = math.max }
local OP_NAMES = { "sum", "prod", "min", "max" }
local SIGNED = { "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64" }
local UNSIGNED = { "uint8", "uint16", "uint32", "uint64" }
-- Short enough to ride with the agreement, long enough not to, and too long to be packed.
local SHORT, MIDDLING, LONG = 6, 8400, 300000

-- The three reductions, on every rank's `values(rank, position)`.
local function check_reductions(dtype, op, combine, length, values)
  local parts = of_each_rank(function(other)
    return model.new({ length }, function(i)
      return values(other, i)
    end)
  end)
  local expected = model.fold(parts, combine)
  check(expected, world:allreduce(array(parts[rank], dtype), { op = op }), dtype)
  local reduced = world:reduce(array(parts[rank], dtype), { op = op, root = size })
  check(rank == size and expected or parts[rank], reduced, dtype)
  local scattered = world:reducescatter(array(parts[rank], dtype), { op = op })
  check(part_of(expected, 1, rank), scattered, dtype)
end

case("reductions of every real dtype", function()
  for _, dtypes in ipairs { SIGNED, UNSIGNED } do
    local values = dtypes == SIGNED and { -2, -1, 1, 3 } or { 0, 1, 2, 3 }
    for _, dtype in ipairs(dtypes) do
      for _, op in ipairs(OP_NAMES) do
        check_reductions(dtype, op, OPS[op], SHORT * size, function(other, i)
          return values[(other * 3 + i) % 4 + 1]
        end)
      end
    end
  end
end)

case("reductions by the library", function()
  for _, dtype in ipairs { "int8", "uint16", "float16", "float32", "int64", "float64" } do
    for _, op in ipairs { "sum", "max" } do
      check_reductions(dtype, op, OPS[op], MIDDLING, function(other, i)
        return (other * 3 + i) % 7
      end)
    end
  end
end)

case("reductions that ride in one, two and three messages", function()
  for _, length in ipairs { 996, 997, 1996, 1997, 2048 } do
    check(total { length }, world:allreduce(array(numbered({ length }, rank))))
  end
end)

case("a reduction in several pieces", function()
  local piece = (8 << 20) // 8
  local a, places = gpu.empty(piece + 3, "float64"), { 1, piece, piece + 1, piece + 3 }
  for _, place in ipairs(places) do
    a[place] = place
  end
  world:reduce(world:allreduce(a), { root = size })
  for _, place in ipairs(places) do
    assert(a[place] == place * size * (rank == size and size or 1))
  end
end)

case("integers wrap, and unsigned ones compare as unsigned", function()
  for _, length in ipairs { SHORT * size, MIDDLING } do
    local function wrapping_add(a, b)
      return (a + b) % 256
    end
    check_reductions("uint8", "sum", wrapping_add, length, function()
      return 200
    end)
    local function unsigned_max(a, b)
      return math.ult(a, b) and b or a
    end
    check_reductions("uint64", "max", unsigned_max, length, function(other)
      return other == 1 and -1 or other
    end)
  end
end)

case("booleans", function()
  for _, op in ipairs(OP_NAMES) do
    local function combine(a, b)
      if op == "sum" or op == "max" then return a or b end
      return a and b
    end
    check_reductions("bool", op, combine, 8 * size, function(other, i)
      return i >> (other - 1) & 1 == 1
    end)
  end
end)

case("complex numbers", function()
  local function values(other, i)
    return gpu.complex(other, i % 3 + 1)
  end
  for _, dtype in ipairs { "complex64", "complex128" } do
    for _, length in ipairs { SHORT * size, 1200 } do
      check_reductions(dtype, "sum", add, length, values)
      check_reductions(dtype, "prod", multiply, length, values)
    end
    refused('complex numbers have no "max"', world.allreduce, gpu.empty(1, dtype), { op = "max" })
  end
end)

case("numbers", function()
  local sum = world:allreduce(rank)
  assert(sum == size * (size + 1) // 2 and math.type(sum) == "integer")
  assert(world:allreduce(rank == size and 0.5 or 1) == size - 0.5)
  assert(world:allreduce(math.maxinteger - rank, { op = "max" }) == math.maxinteger - 1)
  assert(world:reduce(rank + 0.5, { op = "min", root = size }) == 1.5)
  assert(world:allreduce(2, { op = "prod" }) == 1 << size)
  local greatest = world:allreduce(rank == size and 0 / 0 or 1, { op = "max" })
  assert(greatest ~= greatest)
  assert(world:broadcast(rank == size and math.mininteger or 0.5, { root = size }) == 1 << 63)
  assert(1 / world:broadcast(rank == 1 and -0.0 or 7) == -math.huge)
end)

case("broadcast", function()
  for _, length in ipairs { 0, SHORT, LONG } do
    local a = array(numbered({ length }, rank))
    assert(world:broadcast(a, { root = size }) == a)
    check(numbered({ length }, size), a)
  end
  local one = gpu.full({}, rank, "int32")
  assert(world:broadcast(one):item() == 1)
end)

-- `wrap` puts the array in a message, and `unwrap` finds it in the answer.
local function check_moves(shape, axis, wrap, unwrap)
  local all, options = everyones(shape), { axis = axis }
  local at_root = { axis = axis, root = size }
  axis = axis < 0 and axis + #shape + 1 or axis
  local given = wrap(array(all[rank]))
  local joined = model.join(all, axis)
  check(joined, unwrap(world:allgather(given, options)))
  local gathered = world:gather(given, at_root)
  assert((gathered ~= nil) == (rank == size))
  if gathered then check(joined, unwrap(gathered)) end
  check(part_of(all[size], axis, rank), unwrap(world:scatter(given, at_root)))
  local from_root_alone = world:scatter(rank == size and given or nil, at_root)
  check(part_of(all[size], axis, rank), unwrap(from_root_alone))
  check(part_of(total(shape), axis, rank), unwrap(world:reducescatter(given, options)))
  local mine = of_each_rank(function(other)
    return part_of(all[other], axis, rank)
  end)
  check(model.join(mine, axis), unwrap(world:alltoall(given, options)))
end

local function itself(x)
  return x
end

case("cutting and joining along each axis", function()
  for _, axis in ipairs { 1, 2, -1 } do
    check_moves({ size, 2 * size, 4 * size }, axis, itself, itself)
  end
  check_moves({ 3, 3000 * size }, 2, itself, itself)
  check_moves({ 0, size }, 2, itself, itself)
end)

case("cutting and joining tables and lists", function()
  check_moves({ size, 3 * size }, 2, function(a)
    local other = gpu.empty({ 3, size }, "uint8")
    return { first = gpu.empty({ 1, size }, "int32"), [7] = { other, a, other }, empty = {} }
  end, function(result)
    assert(next(result.empty) == nil and result[7][3].dtype == "uint8")
    return result[7][2]
  end)
  check_moves({ 2 * size }, 1, function(a)
    return gpu.list { gpu.empty(size, "int32"), a }
  end, function(result)
    assert(type(result) == "userdata" and #result == 2)
    return result[2]
  end)
end)

case("a table is one message", function()
  local shapes, arrays = { { LONG }, { 0 }, {} }, {}
  for i = 4, 50 do
    shapes[i] = { i % 5 + 1, i }
  end
  for i, shape in ipairs(shapes) do
    arrays[i] = array(numbered(shape, rank), i % 2 == 0 and "float64" or "int32")
  end
  local before = gpu.stats().launches
  assert(world:allreduce(arrays) == arrays)
  assert(gpu.stats().launches - before <= 5) -- the exchange, and each dtype's packing and unpacking
  for i, shape in ipairs(shapes) do
    check(total(shape), arrays[i], arrays[i].dtype)
  end
end)

case("keys in any order", function()
  local fields = {}
  for i = 1, 20 do
    local key = rank % 2 == 0 and i or 21 - i
    fields[key % 3 == 0 and key or "w" .. key] = array(numbered({ key }, rank))
  end
  world:allreduce { model = fields }
  check(total { 19 }, fields.w19)
  check(total { 3 }, fields[3])
end)

case("an array that is in a table twice", function()
  local long, short = array(numbered({ LONG }, rank)), array(numbered({ SHORT }, rank))
  world:allreduce { long, short, long, short, long:slice(1, 4) }
  check(total { LONG }, long)
  check(total { SHORT }, short)
end)

case("views", function()
  local all = everyones { 4, 3 }
  local a = array(all[rank])
  world:allreduce(a[{ {}, 2 }])
  local function column(m, j)
    return model.slice(m, 2, j, 1)
  end
  local mine = all[rank]
  check(model.join({ column(mine, 1), column(total { 4, 3 }, 2), column(mine, 3) }, 2), a)
  world:broadcast(a[{ {}, 3 }])
  check(model.join({ column(mine, 1), column(total { 4, 3 }, 2), column(all[1], 3) }, 2), a)
  local firsts = of_each_rank(function(other)
    return column(all[other], 1)
  end)
  check(model.join(firsts, 2), world:allgather(a[{ {}, { 1, 1 } }], { axis = 2 }))
  refused("read-only", world.allreduce, a:broadcast { 2, 4, 3 })
end)

case("pending arrays, and their pending readers", function()
  local a = array(numbered({ SHORT }, rank))
  local doubled, earlier = a + a, a + a
  world:allreduce(doubled)
  world:allreduce(a)
  check(model.fold({ total { SHORT }, total { SHORT } }, add), doubled)
  check(model.fold({ numbered({ SHORT }, rank), numbered({ SHORT }, rank) }, add), earlier)
end)

case("views of pending arrays", function()
  local mine = numbered({ SHORT }, rank)
  local a, twice = array(mine), model.fold({ mine, mine }, add)
  local doubled = a + a
  world:allreduce(doubled:slice(1, 2))
  local summed = model.fold({ total { 2 }, total { 2 } }, add)
  check(model.join({ summed, model.slice(twice, 1, 3, SHORT - 2) }, 1), doubled)
  doubled = a + a
  local earlier = doubled + a
  local previous = (rank - 2) % size + 1
  world:halo(doubled, { periodic = true })
  assert(doubled[1] == 2 * numbered({ SHORT }, previous)[SHORT - 1])
  check(model.fold({ twice, mine }, add), earlier)
end)

case("elements written and read on the host", function()
  local a = array(numbered({ SHORT }, rank))
  a[2] = 1
  assert(world:allreduce(a)[2] == size)
end)

case("the current stream", function()
  local a, stream = array(numbered({ LONG }, rank)), gpu.stream()
  local doubled = (a + a):eval()
  stream:run(function()
    world:allreduce(doubled)
  end)
  check(model.fold({ total { LONG }, total { LONG } }, add), doubled)
end)

local function check_halo(axis, width, periodic)
  -- The parts differ in length along the axis.
  local all = of_each_rank(function(other)
    local shape = { 3, 4 }
    shape[axis] = 3 * width + other - 1
    return numbered(shape, other)
  end)
  local mine, length = all[rank], all[rank].shape[axis]
  local before = all[periodic and (rank - 2) % size + 1 or rank - 1]
  local after = all[periodic and rank % size + 1 or rank + 1]
  local expected = model.join({
    before and model.slice(before, axis, before.shape[axis] - 2 * width + 1, width)
    or model.slice(mine, axis, 1, width),
    model.slice(mine, axis, width + 1, length - 2 * width),
    after and model.slice(after, axis, width + 1, width)
    or model.slice(mine, axis, length - width + 1, width),
  }, axis)
  local options = { axis = axis, width = width, periodic = periodic }
  check(expected, world:halo(array(mine), options))
  local fields = world:halo({ u = array(mine), v = array(mine) }, options)
  check(expected, fields.u)
  check(expected, fields.v)
end

case("halos", function()
  for axis = 1, 2 do
    for width = 1, 2 do
      check_halo(axis, width, false)
      check_halo(axis, width, true)
    end
  end
end)

case("send and recv", function()
  if size == 1 then return end
  if rank == 1 then
    world:send(array(numbered({ LONG }, 1)), size)
    world:send({ w = array(numbered({ 2, 3 }, 1), "float64"), list = gpu.list { gpu.empty(0) } },
      size)
    world:send(array(numbered({ 4 }, 1)), size)
  elseif rank == size then
    local a = gpu.empty(LONG, "int32")
    assert(world:recv(a, 1) == a)
    check(numbered({ LONG }, 1), a)
    local got = world:recv(1)
    check(numbered({ 2, 3 }, 1), got.w, "float64")
    assert(got.w.device == gpu.device().id and #got.list == 1)
    check(numbered({ 4 }, 1), world:recv(gpu.empty({ 4, 2 }, "int32")[{ {}, 1 }], 1))
  end
end)

case("split", function()
  local odd = world:split(rank % 2)
  assert(odd.rank == (rank + 1) // 2 and odd.size == (size + rank % 2) // 2)
  local members = {}
  for other = 2 - rank % 2, size, 2 do
    members[#members + 1] = numbered({ SHORT }, other)
  end
  check(model.fold(members, add), odd:allreduce(array(numbered({ SHORT }, rank))))
  local reversed = world:split(0, -rank)
  assert(reversed.rank == size + 1 - rank and reversed:broadcast(rank) == size)
  for _ = 1, 3 do
    assert(world:split(0).size == size)
  end
  world:barrier()
end)

case("disagreements", function()
  if size == 1 then return end
  local last = rank == size
  local others = size == 2 and "rank 1" or size == 3 and "ranks 1 and 2" or " and " .. size - 1
  local function disagree(most, odd_one, ...)
    refused(("%s called %s, but rank %d called %s;"):format(others, most, size, odd_one), ...)
  end
  local sum = 'allreduce {op = "sum"} with '
  for _, length in ipairs { 3, 1000, LONG } do
    local a = array(numbered({ length }, rank), last and "float64" or "float32")
    local shape = (" {%d}"):format(length)
    disagree(sum .. "float32" .. shape, sum .. "float64" .. shape, world.allreduce, a)
    check(numbered({ length }, rank), a, a.dtype)
  end
  local a, b = gpu.empty { 2, 3 }, gpu.empty { 3, 2 }
  disagree(sum .. "float32 {2, 3}", sum .. "float32 {3, 2}", world.allreduce, last and b or a)
  local nested = { layers = { a, last and b or a } }
  disagree(
    sum .. "float32 {2, 3} at .layers[2]",
    sum .. "float32 {3, 2} at .layers[2]",
    world.allreduce,
    nested
  )
  local longer = { a, last and a or nil }
  disagree(sum .. "fewer arrays", sum .. "float32 {2, 3} at [2]", world.allreduce, longer)
  disagree(sum .. "float32 {2, 3}", sum .. "a number", world.allreduce, last and 1 or a)
  local options = { op = last and "max" or "sum" }
  disagree('allreduce {op = "sum"}', 'allreduce {op = "max"}', world.allreduce, a, options)
  local root = { root = last and size or 1 }
  disagree("broadcast {root = 1}", "broadcast {root = " .. size .. "}", world.broadcast, a, root)
  disagree(sum .. "float32 {2, 3}", "barrier", last and world.barrier or world.allreduce,
    not last and a or nil)
  refused("cannot cut axis 1", world.scatter, rank == 1 and gpu.empty(size + 1) or nil)
  if rank == 1 or last then
    local other = last and 1 or size
    local text =
    "rank 1 called send with float32 {2, 3}, but rank %d called recv with float32 {3, 2}"
    refused(text:format(size), last and world.recv or world.send, last and b or a, other)
    refused(("rank 1 called send, but rank %d called send"):format(size), world.send, a, other)
    refused(("rank 1 called recv, but rank %d called recv"):format(size), world.recv, other)
  end
  assert(world:allreduce(1) == size)
end)

collectgarbage()
local live_bytes = gpu.stats().live_bytes
for _, each in ipairs(cases) do
  local ok, message = xpcall(each.run, debug.traceback)
  if not ok then error(each.name .. ": " .. message, 0) end
end
collectgarbage()
collectgarbage()
assert(gpu.stats().live_bytes == live_bytes, "memory was kept")
io.write(("%s: %d cases passed\n"):format(world, #cases))
