// Loads the system's numerical libraries.
#pragma once

// As dlopen, for good. Threads that the library starts take none of the host's signals.
void *cpu_library_open(const char *name);
