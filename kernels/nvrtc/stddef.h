// NVRTC has no standard headers, so this folder holds the parts of them that kernels use.
// size_t, ptrdiff_t and NULL are built in.

#undef offsetof // libcu++'s is not a constant
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
