// This folder holds the headers that differ from NVRTC's, or that it takes from the toolkit.
#pragma once

#define offsetof(type, member) __builtin_offsetof(type, member)
