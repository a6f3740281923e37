#include "live/patches.h"

#include "base/fork_gate.h"
#include "elf/image.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WIDEST_GAP = 8,      /* of bytes in one patch that happen to equal the file's */
    IDENTITY_SIZE = 1024 /* the headers and the build id */
};

static const unsigned char breakpoint[] = {
#if defined(__x86_64__)
    0xcc
#elif defined(__aarch64__)
    0x00, 0x00, 0x20, 0xd4
#elif defined(__powerpc64__)
    0x08, 0x00, 0xe0, 0x7f
#endif
};

typedef struct comparison {
    arena *memory;
    elf_image image;
    const char *path;
    elf_source file; /* opened when the first page needs it */
    patch_list found;
} comparison;

static int find_libc(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    comparison *state = data;
    state->image = elf_image_loaded(info);
    state->path = info->dlpi_name;
    return elf_image_holds(&state->image, (uintptr_t)gnu_get_libc_version());
}

static bool open_file(comparison *state)
{
    elf_defect defect;
    unsigned char head[IDENTITY_SIZE];
    const elf_span loaded = elf_image_part(&state->image, 0, sizeof head);
    return state->file.descriptor >= 0 ||
           (elf_source_open(state->memory, state->path, &state->file, &defect) &&
            loaded.size == sizeof head && elf_source_copy(&state->file, 0, sizeof head, head) &&
            memcmp(head, loaded.bytes, sizeof head) == 0);
}

static const unsigned char *copy_bytes(arena *memory, const void *bytes, size_t size)
{
    void *copy = arena_alloc_unset(memory, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

void patches_add(arena *memory, patch_list *list, patch change)
{
    change.bytes = copy_bytes(memory, change.bytes, change.size);
    change.original = copy_bytes(memory, change.original, change.size);
    if (change.bytes && change.original)
        VEC_PUSH(memory, &list->patches, change);
}

static void compare(comparison *state, uintptr_t address, uint64_t offset, size_t size)
{
    const unsigned char *now = (const unsigned char *)address;
    const unsigned char *stored =
        open_file(state) ? elf_source_read(state->memory, &state->file, offset, size) : NULL;
    state->found.known = stored != NULL;
    if (!stored || memcmp(now, stored, size) == 0)
        return;
    for (size_t at = 0; at < size; at++) {
        if (now[at] == stored[at])
            continue;
        const size_t start = at - at % sizeof breakpoint;
        for (size_t next = at; next < size && next <= at + WIDEST_GAP; next++)
            at = now[next] != stored[next] ? next : at;
        if (at - start >= sizeof breakpoint ||
            memcmp(now + start, breakpoint, sizeof breakpoint) != 0)
            patches_add(state->memory, &state->found,
                        (patch){address + start, at + 1 - start, now + start, stored + start});
    }
}

/* Returns the kernel's word on which pages are still the file's. With NULL, all are compared. */
static uint64_t *read_page_states(arena *memory, uintptr_t first_page, size_t count)
{
    uint64_t *states = ARENA_ARRAY(memory, uint64_t, count);
    const int descriptor = states ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    const ssize_t got =
        pread(descriptor, states, count * sizeof *states, (off_t)(first_page * sizeof *states));
    close(descriptor);
    return got == (ssize_t)(count * sizeof *states) ? states : NULL;
}

static bool is_private_copy(uint64_t state)
{
    const uint64_t present = UINT64_C(1) << 63, swapped = UINT64_C(1) << 62,
                   of_file = UINT64_C(1) << 61;
    return (state & (present | swapped)) && !(state & of_file);
}

static void compare_segment(comparison *state, const Elf64_Phdr *segment)
{
    const uintptr_t page = (uintptr_t)getpagesize(), start = state->image.base + segment->p_vaddr,
                    end = start + segment->p_filesz;
    const size_t first = start / page, count = (end + page - 1) / page - first;
    const uint64_t *states = read_page_states(state->memory, first, count);
    for (size_t at = 0; at < count && state->found.known; at++) {
        const uintptr_t from = at ? (first + at) * page : start;
        if (states && !is_private_copy(states[at]))
            continue;
        while (at + 1 < count && (!states || is_private_copy(states[at + 1])))
            at++;
        compare(state, from, segment->p_offset + (from - start),
                (at + 1 < count ? (first + at + 1) * page : end) - from);
    }
}

patch_list patches_find(arena *memory)
{
    comparison state = {.memory = memory, .file.descriptor = -1};
    state.found.known = gated_iterate_phdr(find_libc, &state);
    for (size_t i = 0; i < state.image.segment_count && state.found.known; i++) {
        const Elf64_Phdr *segment = &state.image.segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && (segment->p_flags & PF_R))
            compare_segment(&state, segment);
    }
    elf_source_close(&state.file);
    return state.found;
}

patch_list patches_copy(arena *memory, const patch_list *list)
{
    patch_list copy = {.known = list->known};
    VEC_EACH(change, &list->patches)
        patches_add(memory, &copy, *change);
    return copy;
}

const patch *patches_find_overlap(const patch_list *list, const patch *change)
{
    VEC_EACH(other, &list->patches)
        if (other->address < change->address + change->size &&
            change->address < other->address + other->size)
            return other;
    return NULL;
}

bool patch_equal(const patch *a, const patch *b)
{
    return a->address == b->address && a->size == b->size &&
           memcmp(a->bytes, b->bytes, a->size) == 0;
}

const char *patch_name(arena *memory, const patch *change)
{
    Dl_info where = {0};
    if (dladdr((const void *)change->address, &where) && where.dli_sname)
        return where.dli_sname + strspn(where.dli_sname, "_");
    return text_format(memory, "the code at +%#jx",
                       (uintmax_t)(change->address - (uintptr_t)where.dli_fbase));
}

/* ThreadSanitizer keeps no state for text, and would crash on the write. */
__attribute__((no_sanitize("thread"))) bool patch_restore(const patch *older, const patch *newer)
{
    newer = newer ? newer : older;
    const uintptr_t start = older->address < newer->address ? older->address : newer->address;
    const uintptr_t older_end = older->address + older->size,
                    newer_end = newer->address + newer->size;
    const uintptr_t end = older_end > newer_end ? older_end : newer_end;
    const uintptr_t page = start - start % (uintptr_t)getpagesize();
    if (mprotect((void *)page, end - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    /* Each byte is written once, so that no thread meets the function without a hook. */
    for (uintptr_t at = start; at < end; at++)
        *(volatile unsigned char *)at = at - older->address < older->size
                                            ? older->bytes[at - older->address]
                                            : newer->original[at - newer->address];
    __builtin___clear_cache((char *)start, (char *)end);
    (void)mprotect((void *)page, end - page, PROT_READ | PROT_EXEC);
    return true;
}
