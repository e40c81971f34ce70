// All else that device code uses of this is built in.
#pragma once

typedef struct CUtensorMap_st {
  __align__(128) unsigned long long opaque[16];
} CUtensorMap;
