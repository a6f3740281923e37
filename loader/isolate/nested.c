#include "isolate/nested.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* Named by the assembly below, which link-time optimisation cannot see. */
#define FOR_ASSEMBLY __attribute__((used, visibility("hidden")))
FOR_ASSEMBLY _Atomic uintptr_t mcaload_nested_target;
FOR_ASSEMBLY const char mcaload_nested_root[] = NAMESPACE_ROOT;

__attribute__((visibility("hidden"))) void *mcaload_nested_dlopen(const char *name, int mode);

_Static_assert(RTLD_GLOBAL == 0x100, "the assembly clears this bit");

/* dlopen learns the namespace and the search path from its return address, so the wrapper must end
 * in a jump. No compiler promises one. */
#if defined(__x86_64__)
#define WRAPPER                                                                                    \
    "endbr64\n"                                                                                    \
    "andl $~0x100, %esi\n"                                                                         \
    "testq %rdi, %rdi\n"                                                                           \
    "jnz 1f\n"                                                                                     \
    "leaq mcaload_nested_root(%rip), %rdi\n"                                                       \
    "1: jmp *mcaload_nested_target(%rip)\n"
#elif defined(__aarch64__)
#define WRAPPER                                                                                    \
    "hint 34\n" /* bti c */                                                                        \
    "and w1, w1, #0xfffffeff\n"                                                                    \
    "cbnz x0, 1f\n"                                                                                \
    "adrp x0, mcaload_nested_root\n"                                                               \
    "add x0, x0, :lo12:mcaload_nested_root\n"                                                      \
    "1: adrp x16, mcaload_nested_target\n"                                                         \
    "ldr x16, [x16, :lo12:mcaload_nested_target]\n"                                                \
    "br x16\n"
#elif defined(__powerpc64__)
/* Callers come through a stub that puts this address in r12 and restores their own r2 after. */
#define WRAPPER                                                                                    \
    "addis 2, 12, .TOC.-mcaload_nested_dlopen@ha\n"                                                \
    "addi 2, 2, .TOC.-mcaload_nested_dlopen@l\n"                                                   \
    ".localentry mcaload_nested_dlopen, .-mcaload_nested_dlopen\n"                                 \
    "li 0, 0x100\n"                                                                                \
    "andc 4, 4, 0\n"                                                                               \
    "cmpdi 3, 0\n"                                                                                 \
    "bne 1f\n"                                                                                     \
    "addis 3, 2, mcaload_nested_root@toc@ha\n"                                                     \
    "addi 3, 3, mcaload_nested_root@toc@l\n"                                                       \
    "1: addis 12, 2, mcaload_nested_target@toc@ha\n"                                               \
    "ld 12, mcaload_nested_target@toc@l(12)\n"                                                     \
    "mtctr 12\n"                                                                                   \
    "bctr\n"
#endif

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl mcaload_nested_dlopen\n"
        ".hidden mcaload_nested_dlopen\n"
        ".type mcaload_nested_dlopen, %function\n"
        "mcaload_nested_dlopen:\n" WRAPPER ".size mcaload_nested_dlopen, .-mcaload_nested_dlopen\n"
        ".popsection\n");

uintptr_t nested_dlopen_for(uintptr_t real_dlopen)
{
    atomic_store(&mcaload_nested_target, real_dlopen);
    return (uintptr_t)mcaload_nested_dlopen;
}
