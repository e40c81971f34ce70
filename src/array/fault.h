// Words for what went wrong on a device.
#pragma once

#include "array/context.h"

// Reports the fault in the mailbox, and readies the device for the next one.
Status fault_report(Context *context);

// Explains a lost device: the first time from the driver's message, afterwards by citing that.
Status fault_report_lost(Context *context);
