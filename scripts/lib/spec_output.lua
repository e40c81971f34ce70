-- A busted output handler for run_specs.py. Each event is flushed, so that a crash loses none.
return function()
  local busted = require "busted"
  local handler = require("busted.outputHandlers.base")()
  local write = require("pl.pretty").write
  local stdout = io.stdout

  local function emit(event, text)
    stdout:write("\n@", event, " ", text, "\n")
    stdout:flush()
    return nil, true
  end

  local function failed(element, _, message, trace)
    if type(message) ~= "string" then message = write(message) end
    local traceback = trace and trace.traceback or ""
    return emit("failed", ("%s\n%s%s"):format(handler.getFullName(element), message, traceback))
  end

  busted.subscribe({ "failure" }, failed)
  busted.subscribe({ "error" }, failed)
  busted.subscribe({ "test", "start" }, function(element)
    return emit("started", handler.getFullName(element))
  end)
  busted.subscribe({ "test", "end" }, function(element, _, status)
    local name = handler.getFullName(element)
    if status == "success" then return emit("passed", name) end
    if status ~= "pending" then return nil, true end
    local reason = handler.pendings[#handler.pendings].message
    reason = reason and reason:gsub("^.-:%d+: ", ""):match "[^\n]*"
    return emit("skipped", reason and ("%s (%s)"):format(name, reason) or name)
  end)
  busted.subscribe({ "suite", "end" }, function()
    return emit("finished", "")
  end)
  return handler
end
