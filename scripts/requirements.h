/* What the build needs and pkg-config cannot tell. The build passes this through the compiler. */
#include <features.h>
#include <sys/acl.h>

#if !defined __clang__ && !__GNUC_PREREQ(7, 5)
#error "mpicensus needs GCC 7.5 or later"
#endif
#if !__GLIBC_PREREQ(2, 28)
#error "mpicensus needs glibc 2.28 or later"
#endif
