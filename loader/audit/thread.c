#include "audit/thread.h"

#include "audit/arch.h"
#include "audit/kernel.h"
#include "audit/start.h"

#include <linux/prctl.h>
#include <string.h>

enum {
    LEAST_CONTROL_BLOCK = 1536,
    LARGEST_CONTROL_BLOCK = 4096,
    SPARE_MODULES = 14, /* as ld.so leaves in a dtv */
    SPECIFIC_ENTRIES = 32,
    SPECIFIC_BLOCK_BYTES = 512,
    ROBUST_HEAD_BYTES = 24,
    ROBUST_MOST_OFFSET = 64,
    RSEQ_UNREGISTER = 1
};

/* An entry of a dtv. The thread points at the second; the first holds the number of modules. */
typedef struct dtv_entry {
    uintptr_t value, allocation;
} dtv_entry;

static const loader_state *loader;
static uintptr_t origin;
static size_t before, after; /* the control block's bytes on each side of the origin */
static size_t room;          /* for static TLS */
static thread_layout layout;
static intptr_t *rseq_offset; /* from the thread pointer; NULL if this glibc has no rseq */
static uint32_t rseq_size;    /* 0 if the area is not registered */

/* Addresses from `old_start` to the control block's end, which is the origin on ppc64le, are to be
 * moved by `shift`. Both are kept off the stack, which is searched for such addresses. */
static uintptr_t old_start, shift;

static uintptr_t *dtv_word(void)
{
    return (uintptr_t *)origin + ARCH_DTV_WORD;
}

/* An empty list of robust mutexes is a word that points at itself, and a small negative offset. */
static bool is_robust_list(const uintptr_t *word)
{
    return word[0] == (uintptr_t)word && word[1] >= (uintptr_t)-ROBUST_MOST_OFFSET;
}

/* ld.so keeps the address of the whole allocation at the control block's far end, which so shows
 * the block's size. Below the least size, the block's pointers into itself could pass for that. */
static bool measure_control_block(size_t static_size, size_t alignment)
{
    for (size_t size = LEAST_CONTROL_BLOCK; size <= LARGEST_CONTROL_BLOCK; size += sizeof origin) {
        const uintptr_t *allocation =
            (const uintptr_t *)(ARCH_TLS_BELOW ? origin + size : origin - size);
        if (ARCH_TLS_BELOW ? round_up(*allocation, alignment) + static_size == origin + size
                           : round_up(*allocation + size, alignment) == origin &&
                                 !is_robust_list(allocation)) {
            before = ARCH_TLS_BELOW ? 0 : size;
            after = ARCH_TLS_BELOW ? size : ARCH_FIRST_OFFSET;
            layout.counted_size = ARCH_TLS_BELOW ? after : 0;
            room = static_size - layout.counted_size;
            return true;
        }
    }
    return false;
}

const thread_layout *thread_inspect(const loader_state *state, size_t static_size, size_t alignment)
{
    loader = state;
    origin = arch_thread_pointer() - ARCH_POINTER_BIAS;
    rseq_offset = (intptr_t *)loader_symbol("__rseq_offset");
    const uint32_t *size = (const uint32_t *)loader_symbol("__rseq_size");
    rseq_size = !size || !*size ? 0 : *size < RSEQ_LEAST_BYTES ? RSEQ_LEAST_BYTES : *size;
    for (uintptr_t *word = loader->global.first; word < loader->global.end; word++)
        if (*word == *dtv_word())
            layout.first_dtv = word;
    if (!layout.first_dtv || !measure_control_block(static_size, alignment))
        return NULL;
    layout.rseq_in_tls =
        rseq_offset && (uintptr_t)(*rseq_offset + ARCH_POINTER_BIAS) + before >= before + after;
    return &layout;
}

/* Makes the dtv long enough. ld.so would replace a short one with memory of its own early
 * allocator, and later hand that to the program's realloc. No entry is in use yet. */
static bool provide_dtv(size_t modules)
{
    static size_t capacity;
    const size_t length = modules + SPARE_MODULES;
    if (length > capacity) {
        dtv_entry *entries = kernel_allocate((4 * length + 2) * sizeof *entries);
        if (!entries)
            return false;
        capacity = 4 * length;
        *layout.first_dtv = *dtv_word() = (uintptr_t)&entries[1];
    }
    ((dtv_entry *)*layout.first_dtv)[-1].value = length;
    return true;
}

static void redirect_words(uintptr_t start, uintptr_t end)
{
    for (uintptr_t *word = (uintptr_t *)round_up(start, sizeof *word); (uintptr_t)(word + 1) <= end;
         word++)
        if (*word - old_start <= before + after)
            *word += shift;
}

__attribute__((noinline)) static void redirect_callers(void)
{
    redirect_words((uintptr_t)__builtin_frame_address(0), (uintptr_t)at_start->arguments);
}

/* ld.so's main function holds the control block's address until it fills static TLS, in its frame
 * or in a register. This function saves every such register in its own frame, and loads them from
 * there when it returns. Much of the stack has never been written, which Valgrind would report. */
__attribute__((noinline)) static void redirect_stack(void)
{
    __builtin_unwind_init();
    arch_mute_valgrind(1);
    redirect_callers();
    arch_mute_valgrind(-1);
}

static void move_control_block(void)
{
    memcpy((char *)(old_start + shift), (const char *)old_start, before + after);
    redirect_words(old_start + shift, old_start + shift + before + after);
    redirect_words((uintptr_t)loader->data.first, (uintptr_t)loader->data.end);
    origin += shift;
    arch_set_thread_pointer(origin + ARCH_POINTER_BIAS);
    redirect_stack();
}

/* Returns the thread's list of robust mutexes; 0 before glibc 2.34, where libpthread sets it up. */
static uintptr_t find_robust_list(void)
{
    for (const uintptr_t *word = (const uintptr_t *)(origin - before);
         (uintptr_t)(word + 1) < origin + after; word++)
        if (is_robust_list(word))
            return (uintptr_t)word;
    return 0;
}

/* Up to glibc 2.41, the "classic" layout, the table of thread-specific data is followed by three
 * flags, of which the third is set. Its first entry points at the block just before it. */
static bool has_classic_layout(void)
{
    for (const uintptr_t *word = (const uintptr_t *)(origin - before);
         (uintptr_t)(word + SPECIFIC_ENTRIES) < origin + after; word++)
        if (*word == (uintptr_t)word - SPECIFIC_BLOCK_BYTES)
            return word[SPECIFIC_ENTRIES] == 1 << 16;
    return false;
}

/* Returns the word that the kernel clears when the thread ends, or 0. In the classic layout it is
 * the thread's id, two words before the robust list. Not every kernel or emulator has the prctl. */
static uintptr_t find_exit_word(uintptr_t robust_list)
{
    uintptr_t word = 0;
    if (has_classic_layout())
        return robust_list - 2 * sizeof word;
    return KERNEL(prctl, PR_GET_TID_ADDRESS, &word) == 0 ? word : 0;
}

/* Chooses the new place, and changes nothing yet. `exit_word` is counted from the block's start. */
static bool plan_move(const thread_needs *needs, size_t *new_room, size_t *exit_word)
{
    const uintptr_t robust_list = find_robust_list();
    old_start = origin - before;
    if (robust_list && (*exit_word = find_exit_word(robust_list) - old_start) >= before + after)
        return false;
    /* Pages cost nothing until they are used, and further libraries may then fit. */
    *new_room = needs->room + 4 * at_start->page_size;
    const uintptr_t allocation =
        (uintptr_t)kernel_map(before + after + *new_room + needs->alignment);
    shift = round_up(allocation + (ARCH_TLS_BELOW ? *new_room : before), needs->alignment) - origin;
    return allocation != 0;
}

static long register_rseq(int flags)
{
    const long number = ARCH_RSEQ_CALL;
    return rseq_size ? system_call(number, (long)(origin + ARCH_POINTER_BIAS) + *rseq_offset,
                                   rseq_size, flags, ARCH_RSEQ_SIGNATURE, 0, 0)
                     : 0;
}

/* Writes an unregistered rseq area at `offset`: all zeroes, but for the word that says so. */
static void move_rseq(intptr_t offset)
{
    char *pointer = (char *)origin + ARCH_POINTER_BIAS;
    const int32_t unregistered = -1, refused = -2;
    memset(pointer + offset, 0, rseq_size ? rseq_size : RSEQ_LEAST_BYTES);
    ((int32_t *)(pointer + offset))[1] = rseq_size ? unregistered : refused;
    *rseq_offset = offset;
}

bool thread_provide(const thread_needs *needs)
{
    const bool moves = needs->room > room || origin % needs->alignment;
    size_t new_room = room, exit_word = 0;
    if (!provide_dtv(needs->modules) || (moves && !plan_move(needs, &new_room, &exit_word)))
        return false;
    if (!moves && !needs->rseq_offset)
        return true;
    if (register_rseq(RSEQ_UNREGISTER) != 0)
        return false;
    if (moves) {
        move_control_block();
        room = new_room;
        const uintptr_t robust_list = find_robust_list();
        if (robust_list) {
            KERNEL(set_tid_address, origin - before + exit_word);
            KERNEL(set_robust_list, robust_list, ROBUST_HEAD_BYTES);
        }
    }
    if (needs->rseq_offset)
        move_rseq((intptr_t)needs->rseq_offset * (ARCH_TLS_BELOW ? -1 : 1) - ARCH_POINTER_BIAS);
    register_rseq(0);
    return true;
}
