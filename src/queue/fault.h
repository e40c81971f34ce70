// Words for what went wrong on a device.
#pragma once

#include "queue/context.h"

// Reports the fault in the mailbox, and readies the device for the next one.
Status fault_report(Context *context);

// Explains a lost device: the first time from the driver's message, afterwards by citing that.
Status fault_report_lost(Context *context);

// Pass the status of any direct call on a device through this, so that a lost one is explained.
// If the device was full, the pool gives back its idle blocks, for the sake of the next attempt.
static inline Status fault_check(Context *context, Status status) {
  if (status == DEVICE_FULL) pool_trim(context);
  return status == DEVICE_LOST ? fault_report_lost(context) : status;
}
