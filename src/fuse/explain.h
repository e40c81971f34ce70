// The words of gpu.explain.
#pragma once

#include "base/text.h"
#include "fuse/plan/plan.h"

typedef struct {
  Text *text;
  int kernel_count;
} Explanation;

// Describes the kernel that the planner has decided on, and pretends that it has run.
void explain_kernel(Explanation *explanation, const Planner *planner, const Job *job,
                    const Decision *decision);
