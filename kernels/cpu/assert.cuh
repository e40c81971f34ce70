// Follows the user's defines, since it depends on NDEBUG. Like <assert.h>, it may be read again.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __gpulua_assertion(#__VA_ARGS__, __LINE__))
#endif
