#include "ldso/processor.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#ifdef __x86_64__
#include <cpuid.h>

static bool has_all(unsigned word, unsigned bits)
{
    return (word & bits) == bits;
}

static void ask_processor(arena *memory, processor *cpu)
{
    unsigned vendor = 0, basic = 0, extended = 0, a, b, c, d;
    __get_cpuid(0, &a, &vendor, &c, &d);
    __get_cpuid(1, &a, &b, &basic, &d);
    __get_cpuid_count(7, 0, &a, &extended, &c, &d);
    const bool v2 = has_all(basic, bit_SSSE3 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B);
    const bool v3 = v2 && has_all(basic, bit_FMA | bit_MOVBE | bit_F16C | bit_OSXSAVE) &&
                    has_all(extended, bit_AVX2 | bit_BMI | bit_BMI2);
    const bool v4 = v3 && has_all(extended, bit_AVX512F | bit_AVX512BW | bit_AVX512CD |
                                                bit_AVX512DQ | bit_AVX512VL);
    if (v4)
        VEC_PUSH(memory, &cpu->levels, "x86-64-v4");
    if (v3)
        VEC_PUSH(memory, &cpu->levels, "x86-64-v3");
    if (v2)
        VEC_PUSH(memory, &cpu->levels, "x86-64-v2");
    if (v3 && vendor == signature_INTEL_ebx)
        cpu->platform = "haswell";
}
#else
static void ask_processor(arena *memory, processor *cpu)
{
    const unsigned long power9 = 0x00800000, power10 = 0x00040000; /* bits of AT_HWCAP2 */
    const unsigned long features = elf_arch_native()->number == EM_PPC64 ? getauxval(AT_HWCAP2) : 0;
    if (features & power10)
        VEC_PUSH(memory, &cpu->levels, "power10");
    if (features & power9)
        VEC_PUSH(memory, &cpu->levels, "power9");
    if (getauxval(AT_PLATFORM))
        cpu->platform = (const char *)getauxval(AT_PLATFORM);
}
#endif

processor processor_describe(arena *memory, const elf_arch *arch)
{
    processor cpu = {.platform = arch->platform};
    if (arch == elf_arch_native())
        ask_processor(memory, &cpu);
    return cpu;
}

unsigned long processor_page_size(const elf_arch *arch)
{
    return arch == elf_arch_native() ? getauxval(AT_PAGESZ) : 0;
}

static uint32_t release_number(const uint32_t parts[3])
{
    return (parts[0] & 0xff) << 16 | (parts[1] & 0xff) << 8 | (parts[2] & 0xff);
}

bool processor_kernel_is_older_than(const uint32_t release[3])
{
    /* No glibc that is supported runs on anything older, and most tags ask for just this. */
    static const uint32_t oldest[3] = {3, 2, 0};
    struct utsname system;
    if (release_number(release) <= release_number(oldest) || uname(&system) != 0)
        return false;
    uint32_t running[3] = {0};
    char *at = system.release;
    for (size_t i = 0; i < COUNT_OF(running) && (i == 0 || *at++ == '.'); i++) {
        const unsigned long part = strtoul(at, &at, 10);
        running[i] = part < UINT8_MAX ? (uint32_t)part : UINT8_MAX;
    }
    return release_number(running) < release_number(release);
}
