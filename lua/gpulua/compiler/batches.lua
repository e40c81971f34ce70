-- Checks keep a C compiler from unrolling a gpu.each loop, which would then have only one load
-- under way. So such a loop reads several turns' elements at once, where nothing can change them
-- meanwhile.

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
  for _, line in ipairs(has_checks and reads or {}) do
    line.code = line.batched.code
  end
end

---@param lines gpulua.Line[]
return function(lines)
  for _, span in ipairs(repeated_spans(lines)) do
    batch_span(lines, span)
  end
end
