std = "lua54"
max_line_length = 100
exclude_files = { "build*/", ".cache/", ".kit/" }
files["spec"] = { std = "+busted" }
-- Stubs declare names and parameters, and use none of them.
files["lua/types"] = { unused_args = false, ignore = { "241" } }
