/* What differs between archs for the auditors: TLS, relocation types, and all inline assembly. */
#ifndef AUDIT_ARCH_H
#define AUDIT_ARCH_H

#include <elf.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Offsets in static TLS count from the "origin", which is at or near the thread pointer. On x86-64
 * the blocks lie below it, and the control block above. Elsewhere it is the other way round. */
#if defined(__x86_64__)
#define ARCH EM_X86_64
#define ARCH_TLS_BELOW 1
#define ARCH_FIRST_OFFSET 0 /* where the first block may start */
#define ARCH_POINTER_BIAS 0 /* from the origin to the thread pointer */
#define ARCH_DTV_WORD 1     /* from the origin to the address of the dtv */
#define ARCH_FIRST_VERSION "GLIBC_2.2.5"
#define ARCH_RSEQ_CALL 334 /* older headers lack it */
#define ARCH_RSEQ_SIGNATURE 0x53053053
#define ARCH_GOT_RELOCATION R_X86_64_GLOB_DAT
#define ARCH_PLT_RELOCATION R_X86_64_JUMP_SLOT
#define ARCH_WORD_RELOCATION R_X86_64_64
#define ARCH_COPY_RELOCATION R_X86_64_COPY
#elif defined(__aarch64__)
#define ARCH EM_AARCH64
#define ARCH_TLS_BELOW 0
#define ARCH_FIRST_OFFSET 16
#define ARCH_POINTER_BIAS 0
#define ARCH_DTV_WORD 0
#define ARCH_FIRST_VERSION "GLIBC_2.17"
#define ARCH_RSEQ_CALL 293
#define ARCH_RSEQ_SIGNATURE 0xd428bc00
#define ARCH_GOT_RELOCATION R_AARCH64_GLOB_DAT
#define ARCH_PLT_RELOCATION R_AARCH64_JUMP_SLOT
#define ARCH_WORD_RELOCATION R_AARCH64_ABS64
#define ARCH_COPY_RELOCATION R_AARCH64_COPY
#elif defined(__powerpc64__)
#define ARCH EM_PPC64
#define ARCH_TLS_BELOW 0
#define ARCH_FIRST_OFFSET 0
#define ARCH_POINTER_BIAS 0x7000
#define ARCH_DTV_WORD (-1)
#define ARCH_FIRST_VERSION "GLIBC_2.17"
#define ARCH_RSEQ_CALL 387
#define ARCH_RSEQ_SIGNATURE 0x0fe5000b
#define ARCH_GOT_RELOCATION R_PPC64_GLOB_DAT
#define ARCH_PLT_RELOCATION R_PPC64_JMP_SLOT
#define ARCH_WORD_RELOCATION R_PPC64_ADDR64
#define ARCH_COPY_RELOCATION R_PPC64_COPY
#else
#error "The auditors support x86-64, aarch64 and ppc64le"
#endif

/* KERNEL(read, file, bytes, size) makes a system call, and returns its result or a negated errno.
 * Linking libc instead would cost every process a second libc and its TLS. */
#define KERNEL(name, ...) KERNEL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
    register long r0 __asm__("r0") = number, r3 __asm__("r3") = a, r4 __asm__("r4") = b;
    register long r5 __asm__("r5") = c, r6 __asm__("r6") = d, r7 __asm__("r7") = e;
    register long r8 __asm__("r8") = f;
    __asm__ volatile("sc\n\tbns+ 1f\n\tneg %1, %1\n1:"
                     : "+r"(r0), "+r"(r3), "+r"(r4), "+r"(r5), "+r"(r6), "+r"(r7), "+r"(r8)
                     :
                     : "r9", "r10", "r11", "r12", "cr0", "ctr", "xer", "memory");
    return r3;
#endif
}

static inline uintptr_t arch_thread_pointer(void)
{
    uintptr_t pointer;
#if defined(__x86_64__)
    __asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
#else
    __asm__ volatile("mr %0, 13" : "=r"(pointer));
#endif
    return pointer;
}

static inline void arch_set_thread_pointer(uintptr_t pointer)
{
#if defined(__x86_64__)
    const int set_fs = 0x1002;
    KERNEL(arch_prctl, set_fs, pointer);
#elif defined(__aarch64__)
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
#else
    __asm__ volatile("mr 13, %0" : : "r"(pointer) : "memory");
#endif
}

/* Turns Valgrind's error reports off for a `change` of 1, and on again for -1. Valgrind knows a
 * request by these instructions, which do nothing on a real processor. */
static inline void arch_mute_valgrind(long change)
{
    const volatile long request[6] = {0x1801, change};
#if defined(__x86_64__)
    long answer = 0;
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(request)
                     : "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("mov x4, %0; ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51;"
                     "ror x12, x12, #61; orr x10, x10, x10"
                     :
                     : "r"(request)
                     : "x3", "x4", "memory");
#else
    __asm__ volatile("mr 4, %0; rotldi 0, 0, 3; rotldi 0, 0, 13; rotldi 0, 0, 61; rotldi 0, 0, 51;"
                     "or 1, 1, 1"
                     :
                     : "b"(request)
                     : "r3", "r4", "memory");
#endif
}

#endif
