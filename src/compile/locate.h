// Finds where a kernel string stands in the script that holds it, so that messages can give the
// script's own lines. The string may be anywhere, not only in the call that compiles it.
#pragma once

#include "base/text.h"

// The script's line on which the source starts, or 0. Of several, the one nearest to `near_line`.
// Both texts have plain line breaks. A line with a % or $ may differ, having been filled in.
int locate_source(const Text *script, const Text *source, int near_line);
