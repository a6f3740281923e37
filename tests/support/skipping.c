/* A test in C that skips; skips_test.sh runs it. */
#include "support.h"

TEST(lacks_a_kernel)
{
    skip_without("another kernel");
    fail();
}
