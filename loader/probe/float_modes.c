/* C has no call that reads flush-to-zero or the x87's precision, so those are found by arithmetic,
 * which works on every processor. */
#include "probe/float_modes.h"

#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <gnu/lib-names.h>

/* Not linked: libm would then be global, and supply what a plugin's real host may not. */
static struct {
    __typeof__(fegetround) *get_rounding;
    __typeof__(fegetexcept) *get_traps;
    __typeof__(feholdexcept) *hold_traps;
    __typeof__(fesetenv) *restore;
} libm;

bool float_modes_prepare(void)
{
    void *handle = dlopen(LIBM_SO, RTLD_LAZY | RTLD_LOCAL);
    return handle && (*(void **)&libm.get_rounding = dlsym(handle, "fegetround")) &&
           (*(void **)&libm.get_traps = dlsym(handle, "fegetexcept")) &&
           (*(void **)&libm.hold_traps = dlsym(handle, "feholdexcept")) &&
           (*(void **)&libm.restore = dlsym(handle, "fesetenv"));
}

float_modes float_modes_read(void)
{
    float_modes modes = {.rounding = libm.get_rounding(), .traps = libm.get_traps()};
    fenv_t saved;
    libm.hold_traps(&saved);
    /* The half is subnormal, so it is lost if either results or operands are flushed. */
    volatile double tiny = DBL_MIN;
    tiny /= 2;
    tiny *= 2;
    volatile long double sum = 1;
    sum += LDBL_EPSILON;
    sum -= 1;
    const volatile bool flushed = tiny < DBL_MIN, shortened = sum != LDBL_EPSILON;
    libm.restore(&saved);
    modes.flushes_to_zero = flushed;
    modes.short_precision = shortened && LDBL_MANT_DIG == 64; /* only the x87 has such a mode */
    return modes;
}

string_vec float_modes_changes(arena *memory, const float_modes *before)
{
    const float_modes now = float_modes_read();
    string_vec changes = {0};
    if (now.flushes_to_zero != before->flushes_to_zero)
        VEC_PUSH(memory, &changes,
                 now.flushes_to_zero ? "turns on flush-to-zero" : "turns off flush-to-zero");
    if (now.rounding != before->rounding)
        VEC_PUSH(memory, &changes, "changes the rounding direction");
    if (now.traps != before->traps)
        VEC_PUSH(memory, &changes, "changes which exceptions raise SIGFPE");
    if (now.short_precision != before->short_precision)
        VEC_PUSH(memory, &changes, "changes the precision of long double");
    return changes;
}
