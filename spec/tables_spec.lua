local files = require "spec.support.files"
local gpu = require "gpulua"
local support = require "spec.support"

local function load_text(text, options, name)
  local folder <close> = support.folder()
  return gpu.load(support.write(folder.path .. "/" .. (name or "t.csv"), text), options)
end

local function saved_text(value, options, name)
  local folder <close> = support.folder()
  local path = folder.path .. "/" .. (name or "t.csv")
  gpu.save(path, value, options)
  return support.read(path)
end

describe("a table of text", function()
  for form, text in pairs {
    clean = "x,y,z\n1.5,-2,3000\n4,0.25,6\n",
    ["with semicolons and decimal commas"] = "x;y;z\n1,5;-2;3.000\n4;0,25;6\n",
    ["with tabs"] = "x\ty\tz\n1.5\t-2\t3000\n4\t0.25\t6",
    ["with bars"] = "x|y|z\n1.5|-2|3000\n4|0.25|6\n",
    ["aligned by spaces"] = "   x     y     z\n 1.5    -2  3D+3\n   4   .25    +6\n",
    ["from Windows"] = "\u{feff}x,y,z\r\n1.5,-2,3000\r\n4,0.25,6\r\n",
    ["from an old Mac"] = "x,y,z\r1.5,-2,3000\r4,0.25,6\r",
    ["with blank rows"] = "\n\nx,y,z\n\n1.5,-2,3000\n,,\n  \n4,0.25,6\n\n",
    ["under titles"] = "Run 12; May 2024\nYear,2024\n\nx,y,z\n1.5,-2,3000\n4,0.25,6\n",
    ["in the middle of a sheet"] = ",Results,,,\n,,,,\n,x,y,z,\n,1.5,-2,3000,\n,4,0.25,6,\n",
    ["with quotes and spaces"] = '"x", "y" ,z\n"1.5", \u{2212}2 ,"3,000"\n4, 2.5E-1, 6\n',
    ["with quoted decimal commas"] = 'x,y,z\n"1,5",-2,3\u{a0}000\n4,"0,25",6\n',
    ["with comments"] = "# made today\n# x,y,z\n1.5,-2,3000\n# a pause\n4,0.25,6\n",
    ["with units"] = "x,y,z\n(kg),-,[m/s]\n1.5,-2,3000\n4,0.25,6\n",
    ["from savetxt"] = "# x y z\n1.5e+00 -2.0e+00 3.0e+03\n4.0e+00 2.5e-01 6.0e+00\n",
    ["with quoted blank rows"] = '""\nx,y,z\n"1.5","-2","3000"\n"","",""\n4,.25,6\n""',
    ["with Excel's hint"] = "sep=;\nx;y;z\n1.5;-2;3000\n4;0.25;6\n",
  } do
    it("loads " .. form, function()
      local values, names = load_text(text, nil, "T.CSV")
      assert.same({ { 1.5, -2, 3000 }, { 4, 0.25, 6 } }, values:totable())
      assert.same({ "x", "y", "z" }, names)
    end)
  end

  it("needs no header, and gives a vector for one column", function()
    local values, names = load_text "Readings\n1,2,3\n4,5,6\n"
    assert.same({ { { 1, 2, 3 }, { 4, 5, 6 } } }, { values:totable(), names })
    assert.same({ "Sales 2024" }, select(2, load_text "Report\nSales 2024\n1\n2\n"))
    assert.same({ 1.5, 2 }, load_text("sepal length\n1.5\n2\n"):totable())
    assert.same({ 1.5, 2.25 }, load_text("depth\n1,5\n2,25\n", { decimal = "," }):totable())
    assert.same({ 0, 2 }, load_text("a,b\n").shape)
  end)

  it("takes the first dtype that loses nothing, or the one asked for", function()
    for text, dtype in pairs {
      ["TRUE,false"] = "bool",
      ["9007199254740993,1"] = "int64",
      ["18446744073709551615,1"] = "uint64",
      ["1.0,2"] = "float64",
      ["(1+2j),3"] = "complex128",
    } do
      assert.equal(dtype, load_text(text).dtype)
    end
    assert.equal(9007199254740993, load_text "9007199254740993"[1])
    assert.equal("float16", load_text("1,2", { dtype = "float16" }).dtype)
  end)

  it("makes NaN of what is missing, in the first row too", function()
    local nan = 0 / 0
    support.near({ { nan, nan }, { 1, nan }, { nan, -1 / 0 } },
      (load_text "a,b\nNA,?\n1,\n#N/A,-Inf"))
    support.near({ nan, 1 }, (load_text "NA\n1\n"))
    support.near({ nan, 1, nan }, (load_text 'pandas\n""\n1\n\n""'))
  end)

  it("leaves R's column of row labels without a name", function()
    local columns = load_text('"a" "b"\n"1" 1.5 2\n"2" 3.5 4\n', { named = true })
    assert.same({ { 1.5, 3.5 }, { 2, 4 } }, { columns.a:totable(), columns.b:totable() })
  end)

  it("takes rows of years for values, where the next row holds years too", function()
    local born = load_text("a,1912,1954\nb,1906,1992", { columns = { 2 } })
    assert.same({ 1912, 1906 }, born:totable())
  end)

  it("gives chosen columns, or each under its name", function()
    local text = ',Name,Mass,Count\n0,"Ada, ""A""\nL",1.5,2\n1,Bo,2.5,3\n'
    local values, names = load_text(text, { columns = { "count", 3 } })
    assert.same({ { { 2, 1.5 }, { 3, 2.5 } }, { "Count", "Mass" } }, { values:totable(), names })
    local columns = load_text(text, { named = true })
    assert.same({ 'Ada, "A"\nL', "Bo" }, columns.Name)
    assert.same({ "int64", "float64" }, { columns.Count.dtype, columns.Mass.dtype })
    assert.same({ 0, 1 }, columns[1]:totable())
  end)

  it("does as its options say", function()
    local values, names = load_text("x\n2020:2021\n1:2\nend",
      { separator = ":", header = true, lines = { 2, 3 } }, "t")
    assert.same({ { { 1, 2 } }, { "2020", "2021" } }, { values:totable(), names })
    assert.same({ { 1234, 2 } }, load_text("1.234;2", { decimal = "," }):totable())
  end)

  it("fails with the line and the cause, and never guesses", function()
    for _, case in ipairs {
      { "a,b\n1,2\n\n3,4x\n5,6", "line 4, column 2 ('b') holds '4x': that is not a number" },
      { "1,2x\n3,4\n5,6", "line 1, column 2 holds '2x'" },
      { "a,b\n1,2\n3,4\nTotal,6", "line 4, column 1 ('a') holds 'Total'" },
      { "a,b\nx,2\ny,4\nTotal,6", "line 4 looks like a row of totals", { named = true } },
      { "a,b\nx,2\ny,4\nTotals:,6", "line 4 looks like a row of totals", { named = true } },
      { "a\n<0.1\n<0.1\n2\n4", "line 2, column 1 ('a') holds '<0.1'" },
      { "a,b\nx,61 kg\ny,72", "line 2, column 2 ('b') holds '61 kg'", { columns = { 2 } } },
      { "a,b\n#DIV/0!,#N/A\n1,2", "line 2, column 1 ('a') holds '#DIV/0!'" },
      { "a,b\nx,about 61\ny,72", "holds 'about 61'", { named = true } },
      { "a\n\u{ff16}\n2", "line 2, column 1 ('a')" },
      { "a\n(5)\n2", "line 2, column 1 ('a') holds '(5)'" },
      { "People\nland,2020,2021\nx,1.5,2.5", "line 2 may be a header", { columns = { 2 } } },
      { ",0,1\n0,1.5,2.5", "line 1 may be a header whose names are numbers" },
      { "a,b\n-,-\n1,2", "line 2 may give units" },
      { "a,b\n1,cat\n2,dog", "{named = true}" },
      { "a,b,c\n1,2,3\n4,5\n", "line 3 has 2 cells, and the table has 3 columns" },
      { "a,b\n1,2\n3,4,5\n", "line 3 has 3 cells" },
      { "a;b\n1.234;5\n", "line 2, column 1 ('a') holds '1.234': its mark may be decimal" },
      { "a;b\n1.5;2,5\n", "the other numbers have a decimal point" },
      { "depth\n1,5\n2,25\n", "may part two columns or be a decimal mark" },
      { 'a,b\n1,2\n"3,4\n', "line 3 opens a quote" },
      { "\xff\xfe1\0,\0002\0", "not UTF-8" },
      { "\n \n", "holds no table" },
      { "# shape 2 2 2\n1,2\n", "gives the shape {2, 2, 2}" },
      { "1,\n2,3", "needs a float dtype", { dtype = "int32" } },
      { "1,300", "300 does not fit int8", { dtype = "int8" } },
      { "a,b\n1,2", "no column 'c'; use 'a', 'b'", { columns = { "c" } } },
      { "a,a\n1,2", "two columns are named 'a'", { named = true } },
      { "1,2", "a position from 1 to 2", { columns = { 3 } } },
      { "1,2", "unknown option 'sep'", { sep = "," } },
      { "1,2", "lines must be", { lines = { 3, 2 } } },
    } do
      support.refuses(function()
        load_text(case[1], case[3])
      end, case[2])
    end
  end)
end)

describe("gpu.save to .csv and .tsv", function()
  it("writes the shortest numbers that read back the same", function()
    local a = gpu.array { { 0.1, 2 }, { 1e20, -1 / 0 } }
    assert.equal("0.1,2.0\n1e+20,-inf\n", saved_text(a))
    assert.equal("u\tv\n0.1\t1e+20\n2.0\t-inf\n",
      saved_text(a.T, { columns = { "u", "v" } }, "t.tsv"))
  end)

  it("keeps every dtype's values, and every shape", function()
    local bytes = ("\1\2\3\4\250\6\7\56"):rep(12)
    local dtypes = "int8 uint16 int64 uint64 float16 bfloat16 float32 float64 complex64"
    for dtype in dtypes:gmatch "%S+" do
      local a = gpu.frombytes(bytes, dtype):reshape { 2, 3, -1 }
      local back = load_text(saved_text(a), { dtype = dtype })
      assert.same({ a.shape, bytes }, { back.shape, back:tobytes() }, dtype)
    end
    for _, shape in ipairs { {}, { 0 }, { 3, 0 }, { 3 }, { 1, 3 } } do
      assert.same(shape, load_text(saved_text(gpu.zeros(shape))).shape)
    end
  end)

  it("keeps text as text, in a spreadsheet and on the way back", function()
    local texts = { "=1+1", "-2", "007", "@a", "'=b", "it's", 'a "b", c', "two\nlines", "NA", "# c",
      " d", "" }
    local text = saved_text({ ["=id"] = gpu.range(1, #texts), note = texts },
      { columns = { "note", "=id" } })
    assert.matches("note,'=id\n'=1+1,1\n'-2,2\n'007,3\n'@a,4\n''=b,5\nit's,6\n", text, 1, true)
    local back = load_text(text, { named = true })
    assert.same({ texts, #texts }, { back.note, #back["=id"] })
  end)

  it("keeps a row whose texts are all empty, or look like units", function()
    local texts = { "(x)", "", "x", "" }
    for _, columns in ipairs { { a = texts }, { a = texts, b = texts } } do
      assert.same(columns, (load_text(saved_text(columns), { named = true })))
    end
  end)

  it("writes no header of empty names", function()
    assert.equal("1,2\n", saved_text(gpu.array { { 1, 2 } }, { columns = { "", "" } }))
  end)

  it("is read by NumPy", function()
    local folder <close> = support.folder()
    gpu.save(folder.path .. "/a.csv", gpu.range(1, 8):reshape { 2, 2, 2 })
    local source = "import numpy, sys; print(numpy.loadtxt(sys.argv[1], delimiter=',').sum(0))"
    assert.equal("[16. 20.]\n", files.python("-c", source, folder.path .. "/a.csv"))
  end)

  it("refuses columns that do not fit, and changes nothing", function()
    local folder <close> = support.folder()
    local path = support.write(folder.path .. "/old.csv", "precious")
    for reason, case in pairs {
      ["1 names were given for 2 columns"] = { gpu.zeros { 2, 2 }, { columns = { "a" } } },
      ["all of one length"] = { { a = gpu.zeros(2), b = { "x" } } },
      ["entry 1 of 'a' is not text"] = { { a = { 1 } } },
      ["no column 'b'"] = { { a = gpu.zeros(2) }, { columns = { "b" } } },
    } do
      support.refuses(function()
        gpu.save(path, case[1], case[2])
      end, reason)
    end
    assert.same({ "precious", "old.csv" }, { support.read(path), files.listing(folder) })
  end)

  it("still saves arrays that are no table, as an archive, and warns", function()
    local folder <close> = support.folder()
    local source = "local path = %q gpu.save(path, {w = gpu.zeros {2, 3}}) print(#gpu.load(path).w)"
    local result = support.script(source:format(folder.path .. "/a.csv"))
    assert.equal("2\n", result.out)
    assert.matches("holds a .npz archive", result.err, 1, true)
  end)
end)

describe("NumPy's bytes under another format's name", function()
  it("load as what they are", function()
    local a = gpu.array({ 1, 2 }, "int16")
    for _, name in ipairs { "a.csv", "a.tsv", "a.txt", "a.safetensors" } do
      assert.equal(a:tobytes(), load_text(saved_text(a, nil, "a"), nil, name):tobytes())
      assert.equal(a:tobytes(), load_text(saved_text({ a = a }, nil, "a"), nil, name).a:tobytes())
      assert.same({}, load_text(saved_text({}, nil, "a"), nil, name))
    end
    assert.same({ "PK", "n" }, select(2, load_text "PK,n\n1,2"))
  end)
end)
