// What only a GPU can run gets a compile error that says so, at the line that uses it.
#pragma once

#define GPULUA_PRAGMA(text) _Pragma(#text)
#define GPULUA_REFUSE(message) GPULUA_PRAGMA(GCC error message)

#define asm __asm__
#define __asm __asm__
#define __asm__                                                                                    \
  GPULUA_REFUSE("inline PTX cannot run on the CPU device; put it under #ifndef GPULUA_CPU") __asm__

#define cudaTextureObject_t GPULUA_REFUSE("textures cannot run on the CPU device; use a GPU") long
#define cudaSurfaceObject_t GPULUA_REFUSE("surfaces cannot run on the CPU device; use a GPU") long
#define __cluster_dims__(...) GPULUA_REFUSE("clusters cannot run on the CPU device; use a GPU")
