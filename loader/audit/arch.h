/* What differs between machines for the auditors' runtime. */
#ifndef AUDIT_ARCH_H
#define AUDIT_ARCH_H

#include "audit/syscall.h"

#include <stdint.h>

/* Offsets in static TLS count from the "origin", which is at or near the thread pointer. On x86-64
 * the blocks lie below it, and the control block above. Elsewhere it is the other way round. */
#if defined(__x86_64__)
#define MACHINE_TLS_BELOW 1
#define MACHINE_FIRST_OFFSET 0 /* where the first block may start */
#define MACHINE_POINTER_BIAS 0 /* from the origin to the thread pointer */
#define MACHINE_VECTOR_WORD 1  /* from the origin to the address of the dtv */
#define MACHINE_FIRST_VERSION "GLIBC_2.2.5"
#define MACHINE_RSEQ_CALL 334 /* older headers lack it */
#define MACHINE_RSEQ_SIGNATURE 0x53053053
#elif defined(__aarch64__)
#define MACHINE_TLS_BELOW 0
#define MACHINE_FIRST_OFFSET 16
#define MACHINE_POINTER_BIAS 0
#define MACHINE_VECTOR_WORD 0
#define MACHINE_FIRST_VERSION "GLIBC_2.17"
#define MACHINE_RSEQ_CALL 293
#define MACHINE_RSEQ_SIGNATURE 0xd428bc00
#else
#define MACHINE_TLS_BELOW 0
#define MACHINE_FIRST_OFFSET 0
#define MACHINE_POINTER_BIAS 0x7000
#define MACHINE_VECTOR_WORD (-1)
#define MACHINE_FIRST_VERSION "GLIBC_2.17"
#define MACHINE_RSEQ_CALL 387
#define MACHINE_RSEQ_SIGNATURE 0x0fe5000b
#endif

static inline uintptr_t machine_thread_pointer(void)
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

static inline void machine_set_thread_pointer(uintptr_t pointer)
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

/* Valgrind reports no errors from a change of 1 until one of -1. It knows a request by these
 * instructions, which do nothing on a real processor. */
static inline void machine_mute_valgrind(long change)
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
