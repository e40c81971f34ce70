// What -v, --info and --profile print.
#pragma once

#include "queue/context.h"

void report_version(void);

// Starts the driver, if there is one.
void report_info(const Settings *settings);

// To stderr. Leaves the profile's rows sorted by time.
void report_profile(Runtime *runtime);
