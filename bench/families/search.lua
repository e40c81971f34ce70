-- The workloads of search.py.
local search = {}

function search.topk(a, k)
  local values, positions = a:topk(k)
  return values:eval(), positions:eval()
end

function search.median(a)
  return a:median({ keepdims = true }):eval()
end

function search.unique(a)
  return a:unique():eval()
end

function search.prepare_searchsorted(values, edges)
  local sorted = edges:sort()
  local function step()
    return sorted:searchsorted(values):eval()
  end
  return step, step
end

function search.convolve(a, weights)
  return a:convolve(weights, { mode = "same" }):eval()
end

return search
