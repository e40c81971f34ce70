-- Sums of products over named axes. Each pair of arrays becomes one product of batches of matrices.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local subscripts = require "gpulua.functions.subscripts"
local tools = require "gpulua.functions.tools"

-- Choosing the order takes time in the cube of this.
local MOST_OPERANDS = 64

---An array with a label for each axis.
---@class gpulua.Term
---@field array gpulua.Array
---@field labels any[]

---@param labels any[]
---@return table<any, integer>
local function axes_by_label(labels)
  local axes = {}
  for axis, label in ipairs(labels) do
    axes[label] = axis
  end
  return axes
end

---@param term gpulua.Term
---@param labels any[]
---@return integer[]
local function axes_of(term, labels)
  local by_label, axes = axes_by_label(term.labels), {}
  for index, label in ipairs(labels) do
    axes[index] = by_label[label]
  end
  return axes
end

---A view with an axis for each group of labels, or a copy where no view will do.
---@param term gpulua.Term
---@param ... any[] Together they hold each of its labels once.
---@return gpulua.Array
local function grouped(term, ...)
  local shape = {}
  for index, group in ipairs { ... } do
    shape[index] = select(2, tools.lengths(term.array, axes_of(term, group)))
  end
  return term.array:transpose(axes_of(term, tools.joined(...))):reshape(shape)
end

---Sums over the axes whose labels are not wanted.
---@param term gpulua.Term
---@param is_wanted fun(label: any): any
---@return gpulua.Term
local function summed(term, is_wanted)
  local axes, labels = {}, {}
  for axis, label in ipairs(term.labels) do
    table.insert(is_wanted(label) and labels or axes, is_wanted(label) and label or axis)
  end
  if #axes == 0 then return term end
  local total = term.array:sum { axis = axes, keepdims = true }
  return { array = tools.as(total, term.array.dtype):squeeze(axes), labels = labels }
end

---Multiplies two terms, and sums over the labels that they share and nothing later wants.
---@param a gpulua.Term
---@param b gpulua.Term
---@param wanted table<any, any>
---@return gpulua.Term
local function contracted(a, b, wanted)
  local in_a, in_b = axes_by_label(a.labels), axes_by_label(b.labels)
  local batch, rows, inner, columns = {}, {}, {}, {}
  for _, label in ipairs(a.labels) do
    table.insert(not in_b[label] and rows or wanted[label] and batch or inner, label)
  end
  for _, label in ipairs(b.labels) do
    if not in_a[label] then table.insert(columns, label) end
  end
  local left, right = grouped(a, batch, rows, inner), grouped(b, batch, inner, columns)
  local product
  if #inner == 0 then
    product = left * right
  elseif #rows + #columns == 0 then
    product = left:dot(right:transpose { 1, 3, 2 }, { axis = 3, keepdims = true })
  else
    product = left:matmul(right)
  end
  local shape = tools.joined(
    (tools.lengths(a.array, axes_of(a, tools.joined(batch, rows)))),
    (tools.lengths(b.array, axes_of(b, columns)))
  )
  return { array = product:reshape(shape), labels = tools.joined(batch, rows, columns) }
end

---Takes the diagonal of each repeated label, and drops the axes that are only broadcast.
---@param array gpulua.Array
---@param given any[]
---@param lengths table<any, integer>
---@return gpulua.Term
local function simplified(array, given, lengths)
  local labels = tools.joined(given)
  for axis = #labels, 1, -1 do
    local last = axes_by_label(labels)[labels[axis]]
    if last ~= axis then
      array = tools.moved(core.diagonal(array, axis, last, 0), #labels - 1, axis)
      table.remove(labels, last)
    end
  end
  for axis = #labels, 1, -1 do
    if array.shape[axis] ~= lengths[labels[axis]] then
      array = array:squeeze(axis)
      table.remove(labels, axis)
    end
  end
  return { array = array, labels = labels }
end

---@param terms gpulua.Term[]
---@param output any[]
---@return table<any, integer> # How many of the terms, and the output, have each label.
local function uses(terms, output)
  local counts = {}
  for _, term in ipairs(tools.joined(terms, { { labels = output } })) do
    for _, label in ipairs(term.labels) do
      counts[label] = (counts[label] or 0) + 1
    end
  end
  return counts
end

---The two terms whose product frees the most memory, among those that share a label if any do.
---@param terms gpulua.Term[]
---@param output any[]
---@param lengths table<any, integer>
---@return integer first
---@return integer second
local function best_pair(terms, output, lengths)
  local counts, best = uses(terms, output), { 1, 2, shares = false, growth = math.huge }
  for i = 1, #terms - 1 do
    for j = i + 1, #terms do
      local size, shares = 1.0, false
      for label, count in pairs(uses({ terms[i], terms[j] }, {})) do
        if counts[label] > count then size = size * lengths[label] end
        shares = shares or count == 2
      end
      local growth = size - terms[i].array.size - terms[j].array.size
      local is_better = shares == best.shares and growth < best.growth or shares and not best.shares
      if is_better then best = { i, j, shares = shares, growth = growth } end
    end
  end
  return best[1], best[2]
end

local products = {}

---@param text string
---@param ... gpulua.Array
---@return any
function products.einsum(text, ...)
  local check = checks "einsum"
  local arrays = table.pack(...)
  if type(text) ~= "string" then check:mismatch(1, "string of subscripts", text) end
  if arrays.n > MOST_OPERANDS then
    check:refuse(MOST_OPERANDS + 2, "the limit is %d arrays", MOST_OPERANDS)
  end
  local dtype = "bool"
  for index = 1, math.max(arrays.n, 1) do
    dtype = core.promote(dtype, check:array(index + 1, arrays[index]).dtype)
  end
  local inputs, output, lengths = subscripts(check, text, arrays)

  local terms = {}
  for index, labels in ipairs(inputs) do
    terms[index] = simplified(tools.as(arrays[index], dtype), labels, lengths)
  end
  local counts, only = uses(terms, output), terms[1]
  for index, term in ipairs(terms) do
    terms[index] = summed(term, function(label)
      return counts[label] > 1
    end)
  end
  while #terms > 1 do
    local first, second = best_pair(terms, output, lengths)
    local b, a = table.remove(terms, second), table.remove(terms, first)
    table.insert(terms, first, contracted(a, b, uses(terms, output)))
  end
  local result = terms[1].array:transpose(axes_of(terms[1], output))
  return tools.result(terms[1] == only and result:copy() or result)
end

---@param a gpulua.Array
---@param b gpulua.Array
---@param options? integer|gpulua.TensordotOptions
---@return any
function products.tensordot(a, b, options)
  local check = checks "tensordot"
  local a_ndim, b_ndim = check:array(0, a).ndim, check:array(1, b).ndim
  local axes = check:options(2, options, { axes = "any" }, "axes").axes
  local a_axes, b_axes
  if type(axes) == "table" then
    local pair = check:list(2, axes)
    if #pair ~= 2 then check:refuse(2, "'axes' is a count, or a list of axes for each array") end
    a_axes, b_axes = check:axes(2, pair[1], a_ndim), check:axes(2, pair[2], b_ndim)
  else
    local count = check:integer(2, axes == nil and 2 or axes, 0)
    if count > math.min(a_ndim, b_ndim) then
      check:refuse(2, "an array has fewer than %d axes", count)
    end
    a_axes, b_axes = tools.other_axes(a_ndim, tools.sequence(a_ndim - count)), tools.sequence(count)
  end
  local a_lengths = table.concat(tools.lengths(a, a_axes), ", ")
  local b_lengths = table.concat(tools.lengths(b, b_axes), ", ")
  if a_lengths ~= b_lengths then
    check:refuse(1, "the axes to sum have lengths {%s} and {%s}; they must match", a_lengths,
      b_lengths)
  end
  local b_labels = {}
  for axis = 1, b_ndim do
    b_labels[axis] = a_axes[axes_by_label(b_axes)[axis]] or -axis
  end
  local left = { array = a, labels = tools.sequence(a_ndim) }
  return tools.result(contracted(left, { array = b, labels = b_labels }, {}).array)
end

---@param a gpulua.Array
---@param b gpulua.Array
---@param options? integer|{ axis?: integer, keepdims?: boolean }
---@return any
function products.vecdot(a, b, options)
  local check = checks "vecdot"
  check:axes_at_least(0, a, 1)
  check:axes_at_least(1, b, 1)
  local given = check:options(2, options, { axis = "integer", keepdims = "boolean" })
  local a_axis = check:axis(2, given.axis or -1, a.ndim)
  local b_axis = check:axis(2, given.axis or -1, b.ndim)
  if a.shape[a_axis] ~= b.shape[b_axis] then
    check:refuse(1, "vectors of length %d expected, got %d", a.shape[a_axis], b.shape[b_axis])
  end
  local left = tools.moved(tools.conjugate(a), a_axis, a.ndim)
  local dots = left:dot(tools.moved(b, b_axis, b.ndim), { axis = -1, keepdims = given.keepdims })
  if not given.keepdims then return dots end
  return tools.moved(dots, dots.ndim, check:axis(2, given.axis or -1, dots.ndim))
end

return products
