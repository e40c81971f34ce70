// The last header that <cooperative_groups.h> includes before it defines the grid, however it was
// itself included. This stands in front of the toolkit's, to change how the grid gives up.
#pragma once

#include <cooperative_groups/details/./memory.h>

#ifdef GPULUA_REFUSE_GRID_SYNC
#undef _CG_ABORT
#define _CG_ABORT() GPULUA_REFUSE_GRID_SYNC();
#endif
