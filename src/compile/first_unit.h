// A module's first compile on a device. It finds out whether the source needs its host code taken
// out, and which of the scan's guesses are right; the cache remembers both.
#pragma once

#include "compile/unit.h"

Status first_unit_build(Source *source, Compiler *compiler, Labels *labels, Unit **unit);

// fail_compile, with what the job's extract can add.
Status fail_job(const Job *job, const char *headline, Text *log);
