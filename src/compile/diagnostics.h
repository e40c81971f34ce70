// Puts a compiler's messages in terms of the user's own file.
#pragma once

#include "compile/source.h"

// Sets the failure's message to `headline`, then the errors in `log`, each with its source line.
Status fail_compile(const Source *source, const char *headline, const Text *log);
