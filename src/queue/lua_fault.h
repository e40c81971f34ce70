// The error of a failed check in code that was compiled from Lua.
#pragma once

#include "base/status.h"
#include "fault_record.h"

// `messages` are those of all its checks, with a byte 3 between them. In each, the bytes 1 and 2
// stand for the fault's two integers.
Status fail_in_lua(const char *messages, const FaultRecord *fault);
