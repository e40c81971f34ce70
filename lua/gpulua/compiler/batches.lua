-- Checks keep a C compiler from unrolling a gpu.each loop, which would then have only one load
-- under way. So such a loop reads several turns' elements at once, where nothing can change them
-- meanwhile.
local values = require "gpulua.compiler.values"

local TURNS = 4 -- as many as a Batch reads
local MOST_UNROLLED_LINES = 80

-- Each run of lines that some loop repeats, with nested and overlapping loops as one.
local function repeated_spans(lines)
  local spans, line_of = {}, {}
  for i = 1, #lines do
    local line = lines[i]
    local first = line.is_jump and line_of[line.label]
    if line.label and not line.is_jump then
      line_of[line.label], line.is_head = i, nil
    end
    if first then
      lines[first].is_head = true
      while spans[1] and spans[#spans].last >= first do
        first = math.min(first, table.remove(spans).first)
      end
      spans[#spans + 1] = { first = first, last = i }
    end
  end
  return spans
end

-- Returns the lines that now read ahead, if any do.
local function batch_span(lines, span)
  local reads, in_innermost, has_checks = {}, {}, false
  for i = span.first, span.last do
    local line = lines[i]
    if line.is_fence then return end
    if line.is_head then in_innermost = {} end
    if line.name then in_innermost[line.name] = true end
    if line.batched and in_innermost[line.batched.stride] then reads[#reads + 1] = line end
    has_checks = has_checks or line.is_check
  end
  if not has_checks or not reads[1] then return end
  for _, line in ipairs(reads) do
    line.code = line.batched.code
  end
  return reads
end

-- Short, with no loop inside it, and left only by jumps.
local function can_unroll(lines, span)
  for i = span.first + 1, span.last do
    if lines[i].is_head then return false end
  end
  return span.last - span.first < MOST_UNROLLED_LINES and not lines[span.last].condition
end

-- Writes the loop out once for each turn of a batch. The C compiler then knows which turn loads,
-- and drops the batches' counting, which would cost as much as a short loop's own work.
local function unroll(output, span, reads)
  local lines, copies = output.lines, {}
  local head = lines[span.first].label
  local heads = { head, [TURNS + 1] = head }
  for turn = 2, TURNS do
    heads[turn] = output:fresh()
  end
  for turn = 1, TURNS do
    local renamed = { [head] = heads[turn + 1] }
    for i = span.first + 1, span.last do
      local label = not lines[i].is_jump and lines[i].label
      if label and turn > 1 then renamed[label] = output:fresh() end
    end
    copies[#copies + 1] = { label = heads[turn] }
    for _, read in ipairs(turn == 1 and reads or {}) do
      copies[#copies + 1] = { code = read.batched.restart }
    end
    for i = span.first + 1, span.last do
      copies[#copies + 1] = values.with(lines[i], { label = renamed[lines[i].label] })
    end
  end
  table.move(lines, span.last + 1, #lines, span.first + #copies)
  table.move(copies, 1, #copies, span.first, lines)
end

---@param output gpulua.Output
return function(output)
  local spans = repeated_spans(output.lines)
  -- The last goes first, since unrolling moves the lines that follow.
  for i = #spans, 1, -1 do
    local reads = batch_span(output.lines, spans[i])
    if reads and can_unroll(output.lines, spans[i]) then unroll(output, spans[i], reads) end
  end
end
