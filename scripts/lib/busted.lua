-- busted, in the interpreter that runs this: the `busted` command may start another Lua version.
require("busted.runner")({ standalone = false })
