/* The release of the library that is running. */
#include <mcaload/mcaload.h>

#define SPELL(number) #number
#define RELEASE(major, minor, patch) SPELL(major) "." SPELL(minor) "." SPELL(patch)

const char *mcaload_version(void)
{
    return RELEASE(MCALOAD_VERSION_MAJOR, MCALOAD_VERSION_MINOR, MCALOAD_VERSION_PATCH);
}
