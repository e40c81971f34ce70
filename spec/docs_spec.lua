-- Holds the manual to the product: its code runs and prints what it says, and its links lead
-- somewhere.
local support = require "spec.support"

local function lines_of(text)
  local lines = {}
  for line in text:gmatch "([^\n]*)\n" do
    lines[#lines + 1] = line
  end
  return lines
end

-- Splits a page into its Lua blocks, each with the line of its opening fence, and its prose.
local function read_page(path)
  local blocks, prose, open = {}, {}, nil
  for number, line in ipairs(lines_of(support.read(path) .. "\n")) do
    local language = line:match "^%s*```(%S*)"
    if language and open then
      open = nil
    elseif language then
      open = { line = number, source = "" }
      if language == "lua" then blocks[#blocks + 1] = open end
    elseif open then
      open.source = open.source .. line .. "\n"
    else
      prose[#prose + 1] = line
    end
  end
  assert(not open, path .. " ends inside a code block")
  return { path = path, blocks = blocks, prose = "\n" .. table.concat(prose, "\n") }
end

local function squeeze(line)
  return (line:gsub("%s+", " "):match "^ ?(.-) ?$")
end

-- The text of each `-->` comment must be a line of the output, in order. Returns the first that
-- is not.
local function first_unprinted(source, output)
  local printed = output:gmatch "([^\n]*)\n"
  for promised in source:gmatch "%-%->([^\n]*)" do
    repeat
      local line = printed()
      if not line then return squeeze(promised) end
    until squeeze(line) == squeeze(promised)
  end
end

-- Blank lines come first, so that an error gives the line in the page.
local function run_block(block)
  local folder <close> = support.folder()
  local command = support.run({ "realpath", support.command }).out:match "[^\n]+"
  support.write(folder.path .. "/block.lua", ("\n"):rep(block.line) .. block.source)
  return support.run { "env", "-C", folder.path, command, "block.lua" }
end

-- The anchors that GitHub gives a page's headings.
local function anchors_of(page)
  local anchors = {}
  for heading in page.prose:gmatch "\n#+ ([^\n]+)" do
    anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

local function leads_somewhere(page, link)
  local file, anchor = link:match "^([^#]*)#?(.*)$"
  local path = file == "" and page.path or page.path:gsub("[^/]*$", "") .. file
  local target <close> = io.open(path)
  return target ~= nil and (anchor == "" or anchors_of(read_page(path))[anchor] == true)
end

local pages = { read_page "README.md" }
for _, path in ipairs(lines_of(support.run({ "find", "docs", "-name", "*.md" }).out)) do
  pages[#pages + 1] = read_page(path)
end
table.sort(pages, function(a, b)
  return a.path < b.path
end)

describe("the manual's code #heavy", function()
  local count = 0
  for _, page in ipairs(pages) do
    for _, block in ipairs(page.blocks) do
      count = count + 1
      it(("runs at %s:%d"):format(page.path, block.line), function()
        local result = run_block(block)
        assert.equal(0, result.code, result.err)
        assert.is_nil(first_unprinted(block.source, result.out), "it printed:\n" .. result.out)
      end)
    end
  end

  it("is found", function()
    assert.is_true(#pages[1].blocks > 0 and count > #pages[1].blocks)
  end)

  it("would fail for a wrong value, or values out of order", function()
    local source = "print(1, 2) --> 1 2\nprint(3) --> 3\n"
    assert.is_nil(first_unprinted(source, "1\t2\n3\n"))
    assert.equal("3", first_unprinted(source, "1\t2\n30\n"))
    assert.equal("3", first_unprinted(source, "3\n1\t2\n"))
  end)
end)

describe("the manual", function()
  it("links only to files and headings that exist", function()
    local broken, count = {}, 0
    for _, page in ipairs(pages) do
      for link in page.prose:gmatch "%]%(([^%s):]+)%)" do -- a link with a colon is not relative
        count = count + 1
        if not leads_somewhere(page, link) then broken[#broken + 1] = page.path .. ": " .. link end
      end
    end
    assert.same({}, broken)
    assert.is_true(count >= #pages)
    assert.is_false(leads_somewhere(pages[1], "docs/absent.md"))
    assert.is_false(leads_somewhere(pages[1], "docs/arrays.md#absent"))
  end)

  it("has every page in the README's table", function()
    for i = 2, #pages do
      assert.is_truthy(pages[1].prose:find("(" .. pages[i].path .. ") |", 1, true), pages[i].path)
    end
  end)

  it("lists every environment variable that the library reads", function()
    local listed = support.read "docs/command.md"
    local names = lines_of(support.run({ "grep", "-rhoE", '"GPULUA_[A-Z_]+"', "src" }).out)
    assert.is_true(#names > 0)
    for _, name in ipairs(names) do
      assert.is_truthy(listed:find("| `" .. name:sub(2, -2) .. "`", 1, true), name)
    end
  end)
end)
