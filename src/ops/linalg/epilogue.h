// The operations that a pending product takes on from the expression that uses it.
#pragma once

#include "fuse/recipe.h"
#include "matmul_parameters.h"

// How many of the leading followers make an epilogue, for a result of that dtype and shape. To be
// given the epilogue too, their arrays must be past the gate; else pass NULL.
int epilogue_read(const Array *result, const Follower chain[], int count, Epilogue *epilogue);
