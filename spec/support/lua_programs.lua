-- Writes random Lua functions that a kernel can compile, and that never fail. Integers and floats
-- stay in variables of their own, so a compiled one must give exactly what the interpreter does.
local random = math.random

local function pick(list)
  return list[random(#list)]
end

local INTEGERS = {
  "0",
  "1",
  "2",
  "3",
  "7",
  "(-1)",
  "(-5)",
  "16",
  "63",
  "64",
  "255",
  "1000",
  "0x7fffffff",
  "(-0x80000000)",
  "0x40000000",
  "0xffffffff",
  "math.maxinteger",
  "math.mininteger",
  "0x9e3779b97f4a7c15",
  "small",
  "wide",
  "#list",
  "settings.count",
}
local FLOATS = { "0.5", "(-1.25)", "3.0", "0.1", "1e10", "(-0.0)", "scale", "settings.rate" }

-- In these, $i is an integer, $f a float, $b a boolean, $v a vector and $s some statements. $I, $F,
-- $V and $O are variables: the last holds an integer, false or nil. $n is a new integer variable.
local FORMS = {
  i = {
    "($i + $i)",
    "($i - $i)",
    "($i * $i)",
    "($i // ($i | 1))",
    "($i % ($i | 1))",
    "($i // 4)",
    "($i % 8)",
    "($i % 7)",
    "($i // 3)",
    "($i % -3)",
    "($i & $i)",
    "($i | $i)",
    "($i ~ $i)",
    "($i & 255)",
    "($i << $i)",
    "($i >> $i)",
    "($i >> 3)",
    "($i << 5)",
    "($i << ($i & 31))",
    "(- $i)",
    "(~$i)",
    "math.abs($i)",
    "math.min($i, $i)",
    "math.max($i, $i, $i)",
    "math.fmod($i, $i | 1)",
    "($b and $i or $i)",
    "($O or $i)",
    "list[$i % #list + 1]",
    "(list[$i % 9] or -1)",
    "({ $i, $i, $i })[$i % 3 + 1]",
    "({ 3, 1, 4, 1, 5, 9 })[$i % 6 + 1]",
    "$v.x",
    "$v:dot($v)",
    "scratch[$i % 4 + 1]",
    "math.floor(tame($f))",
    "math.ceil(tame($f))",
    "select(2, swap($i, $i))",
    "sum($i, swap($i, $i))",
    "sum(several($i))",
    "bump($i)",
    "gpu.cast($i, 'int16')",
    "gpu.cast($i, 'uint32')",
    "gpu.cast($f, 'int32')",
    "(math.tointeger($f) or 5)",
    "shapes[$i % #shapes + 1]:measure($i)",
  },
  f = {
    "($f + $f)",
    "($f - $i)",
    "($f * $f)",
    "($i / $i)",
    "($f / $f)",
    "($f // $f)",
    "($f % $f)",
    "(- $f)",
    "($f ^ 2)",
    "math.abs($f)",
    "math.sqrt($f)",
    "math.max($f, $f)",
    "math.fmod($f, $f)",
    "($b and $f or $f)",
    "($i + 0.0)",
    "select(2, math.modf($f))",
  },
  b = {
    "($i < $i)",
    "($i <= $i)",
    "($i == $i)",
    "($i > 3)",
    "($i >= 0)",
    "($i ~= 1)",
    "($f < $f)",
    "($f >= $i)",
    "($i < $f)",
    "($i == $f)",
    "(not $b)",
    "($b and $b)",
    "($b or $b)",
    "($O == nil)",
    "(not $O)",
    "same($v, $v)",
    "($v < $v)",
    "math.ult($i, $i)",
    "(type($O) == 'number')",
  },
  v = { "($v + $v)", "($v * $i)", "($i * $v)", "(- $v)", "vector($i, $i)", "($b and $v or $v)" },
  s = {
    "$I = $i",
    "$I = $i",
    "$F = $f",
    "$V = $v",
    "$I, $I = $i, $i",
    "$V, $V = $V, $V",
    "$O = $i",
    "$O = nil",
    "$O = $b and $i",
    "scratch[$i % 4 + 1] = $i",
    "own.x = $i",
    "own[$i % 2 + 1] = $i",
    "if $b then $s end",
    "if $b then $s else $s end",
    "if $I < $I then $s elseif $I > 100 then $s else $s end",
    "if o1 then i1 = i1 + o1 $s end",
    "for $n = 1, $i % 4 do $s end",
    "for $n = $i % 5, 0, -1 do $s if $b then break end end",
    "for $n = $i % 7, $i % 9, ($i % 5 - 2) | 1 do $s end",
    "for $n = math.maxinteger - 2, math.maxinteger, $i % 2 + 1 do $s end",
    "for $n = 1, tame($f) / 300 do $s end",
    "for x = 0.5, $i % 3 do f1 = f1 + x $s end",
    "for _, $n in ipairs(list) do $s end",
    "for _, $n in ipairs { $i, $i } do $s end",
    "for $n in upto($i % 3) do $s end",
    "do local turn = 0 while turn < 3 and $b do turn = turn + 1 $s end i2 = i2 + turn end",
    "do local turn = $i % 3 repeat turn = turn - 1 $s until turn < 0 or $b end",
    "for _ = 1, 2 do if $b then goto $l end do $s end ::$l:: end",
    "do local turn = 0 if $b then goto $lb end ::$la:: do $s end ::$lb:: turn = turn + 1 "
    .. "if turn < 3 then goto $la end end",
    "do local t = {} for $n = 3, 1, -1 do t[$n] = $i if $b then break end $s end "
    .. "i3 = i3 + (t[1] or 5) + t[3] end",
    "do local function change(by) $I = $i + by end change(1) if $b then change($i) end end",
  },
}

local LEAVES = {
  i = { "$I", "$I", "$C", "$k", "own.x", "own[2]" },
  f = { "$F", "$F", "$K" },
  b = { "($I < $I)", "flag" },
  v = { "$V", "$V", "origin" },
  s = { "$I = $I + $C", "$F = $f", "$V = $v", "$I = $i" },
}

local VARIABLES = {
  I = { "i1", "i2", "i3" },
  F = { "f1", "f2" },
  V = { "v1", "v2" },
  O = { "o1", "o2" },
  k = INTEGERS,
  K = FLOATS,
}

local names = 0

local function expand(form, depth, counters)
  names = names + 1
  local id, inner = names, counters
  if form:find "$n" then inner = { "n" .. id, table.unpack(counters) } end
  return (
    form:gsub("%$(%a)", function(letter)
      if VARIABLES[letter] then return pick(VARIABLES[letter]) end
      if letter == "C" then return pick(counters) end
      if letter == "n" or letter == "l" then return letter .. id end
      if letter == "s" then
        local statements = {}
        for i = 1, random(3) do
          local forms = depth > 0 and FORMS.s or LEAVES.s
          statements[i] = expand(pick(forms), depth - 1, inner) .. ";"
        end
        return table.concat(statements, "\n")
      end
      local is_leaf = depth < 0 or random(3) == 1
      return expand(pick((is_leaf and LEAVES or FORMS)[letter]), math.min(depth, 1) - 1, counters)
    end)
  )
end

local PRELUDE = [[
local gpu = ...
local small, wide, scale, list = -3, 1 << 40, 2.5, { 4, -9, 25, 1 << 31 }
local settings = setmetatable({ count = 11 }, { __index = { rate = -0.75 } })
local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector.__mul(a, b)
  if type(a) == "number" then return b * a end
  return vector(a.x * b, a.y * b)
end
function Vector.__unm(a) return a * -1 end
function Vector.__lt(a, b) return a.y < b.y end
function Vector:dot(b) return self.x * b.x + self.y * b.y end
local function same(a, b) return a.x == b.x end
local origin = vector(2, -1)
local shapes = {
  { side = 3, measure = function(self, by) return self.side * by end },
  { corner = vector(5, 6), measure = function(self, by) return (self.corner * by).y end },
}
local function swap(a, b) return b, a end
local function several(n) if n & 1 == 0 then return n, 1 elseif n & 2 == 0 then return n end end
local function sum(...)
  local total = select("#", ...)
  for _, value in ipairs { ... } do total = total + value end
  return total
end
local function tame(x) return x == x and math.max(-1000.0, math.min(1000.0, x)) or 0.0 end
local function upto(last)
  local at = 0
  return function() at = at + 1 if at <= last then return at end end
end
local programs = {}
]]

local PROGRAM = [[
programs[%d] = function(seed, real, integers, floats)
local i1, i2, i3, f1, f2, flag = seed, seed & 15, 0, real, 1.5, seed & 1 == 0
local v1, v2, o1, o2 = vector(1, i2), origin, nil, seed > 0 and 2
local scratch, own, bumps = gpu.zeros(4, "int64"), { 1, 2, x = 3 }, 0
local function bump(by) bumps = bumps + by return bumps end
%s
integers[1], integers[2], integers[3], integers[4] = i1, i2, i3, bumps + (o1 or 7) + (o2 or 9)
integers[5], integers[6] = v1.x + 3 * v1.y + 5 * v2.x + 7 * v2.y, own.x + 3 * own[1] + 5 * own[2]
integers[7] = scratch[1] + 3 * scratch[2] + 5 * scratch[3] + 7 * scratch[4]
floats[1], floats[2] = f1, f2
end
]]

--- The source of a chunk that takes `gpu`, and returns a kernel's function of `(seeds, reals,
--- integers, floats)`. Each thread fills `count` rows of 7 integers, and of 2 floats.
return function(count, depth)
  local parts, calls = { PRELUDE }, {}
  for i = 1, count do
    parts[i + 1] = PROGRAM:format(i, expand("$s\n$s", depth, { "seed" }))
    calls[i] = ("programs[%d](seeds[t], reals[t], integers[t][%d], floats[t][%d])"):format(i, i, i)
  end
  return table.concat(parts)
    .. "return function(seeds, reals, integers, floats)\n"
    .. "for t in gpu.each(#seeds) do\n"
    .. table.concat(calls, "\n")
    .. "\nend\nend\n"
end
