#include "audit/tls.h"

#include "audit/arch.h"
#include "audit/quirks.h"
#include "audit/start.h"
#include "audit/thread.h"

enum {
    USUAL_SURPLUS = 1664,
    USUAL_OPTIONAL = 512,
    USUAL_SPACES = 4,
    LARGEST_CONTROL_ALIGNMENT = 32, /* where the blocks lie above it */
    AUXV_RSEQ_SIZE = 27,
    AUXV_RSEQ_ALIGNMENT = 28
};

/* The members of a link map about its TLS. */
typedef struct tls_members {
    uintptr_t image_size, size, alignment, skew, offset, module;
} tls_members;

typedef void static_info_function(size_t *size, size_t *alignment);

typedef struct tls_block {
    size_t size, alignment;
    size_t skew; /* its first byte's address, modulo the alignment */
} tls_block;

/* The layout so far, in distances from the origin. The widest gap is kept for a block that fits. */
typedef struct tls_area {
    size_t end, gap, gap_end, alignment;
} tls_area;

static const thread_layout *thread;
static tls_area area;
static tls_block rseq;   /* comes last; empty if it is not in static TLS */
static size_t surplus;   /* as with no auditor */
static size_t size_unit; /* where the control block's alignment decides it */
static uintptr_t *size_word, *used_word, *alignment_word;
static uintptr_t *module_count; /* NULL if ld.so keeps none */

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static tls_block block_of(const Elf64_Phdr *segment)
{
    const size_t alignment = larger(segment->p_align, 1);
    return (tls_block){segment->p_memsz, alignment, segment->p_vaddr & (alignment - 1)};
}

/* Returns the nearest place for the block that is at least `from` bytes from the origin. */
static size_t first_fit(size_t from, tls_block block)
{
    const size_t padding = ARCH_TLS_BELOW ? -(from + block.size) - block.skew : block.skew - from;
    return from + (padding & (block.alignment - 1));
}

/* ld.so's offsets are those of a block's first byte. */
static size_t offset_at(size_t place, tls_block block)
{
    return ARCH_TLS_BELOW ? place + block.size : place;
}

static size_t append(tls_area *into, tls_block block)
{
    const size_t place = first_fit(into->end, block);
    if (place - into->end > into->gap_end - into->gap) {
        into->gap = into->end;
        into->gap_end = place;
    }
    into->end = place + block.size;
    into->alignment = larger(into->alignment, block.alignment);
    return offset_at(place, block);
}

static size_t insert(tls_area *into, tls_block block)
{
    const size_t place = first_fit(into->gap, block);
    if (place + block.size > into->gap_end)
        return append(into, block);
    into->gap = place + block.size;
    into->alignment = larger(into->alignment, block.alignment);
    return offset_at(place, block);
}

static size_t room_for(const tls_area *total, size_t spare)
{
    return round_up(total->end + spare, ARCH_TLS_BELOW ? total->alignment : size_unit);
}

/* Whether ld.so takes the size and alignment from these words, which is seen by changing them. */
static bool are_size_words(static_info_function *get_info, const size_t reported[2],
                           uintptr_t *size, uintptr_t *alignment)
{
    size_t changed[2];
    if (*size != reported[0] || *alignment != reported[1])
        return false;
    ++*size;
    ++*alignment;
    get_info(&changed[0], &changed[1]);
    --*size;
    --*alignment;
    return changed[0] == reported[0] + 1 && changed[1] == reported[1] + 1;
}

/* Before glibc 2.34 the three figures stand together. From then on the size and alignment are in
 * _rtld_global_ro, and the amount used stands two words before the first dtv. */
static bool find_size_words(const loader_state *loader)
{
    static_info_function *get_info =
        (static_info_function *)loader_symbol("_dl_get_tls_static_info");
    if (!get_info)
        return false;
    size_t reported[2];
    get_info(&reported[0], &reported[1]);
    for (uintptr_t *word = loader->global.first; word + 2 < loader->global.end; word++)
        if (are_size_words(get_info, reported, word, word + 2)) {
            size_word = word;
            used_word = word + 1;
            alignment_word = word + 2;
        }
    for (uintptr_t *word = loader->global_ro.first; word + 1 < loader->global_ro.end; word++)
        if (are_size_words(get_info, reported, word, word + 1)) {
            size_word = word;
            alignment_word = word + 1;
        }
    if (!size_word || !(thread = thread_inspect(loader, *size_word, *alignment_word)))
        return false;
    used_word = used_word ? used_word : thread->first_dtv - 2;
    return true;
}

/* Finds the rseq area's size and alignment: the kernel's, unless a tunable has turned rseq off. */
static bool find_rseq(void)
{
    const size_t alignment = larger(start_value(AUXV_RSEQ_ALIGNMENT), RSEQ_LEAST_BYTES);
    const tls_block shapes[] = {
        {round_up(larger(start_value(AUXV_RSEQ_SIZE), RSEQ_LEAST_BYTES), alignment), alignment, 0},
        {RSEQ_LEAST_BYTES, RSEQ_LEAST_BYTES, 0}};
    for (const tls_block *shape = shapes; shape < shapes + 2 && !rseq.size; shape++)
        if (first_fit(area.end, *shape) + shape->size == *used_word)
            rseq = *shape;
    return rseq.size;
}

/* Whether ld.so's size of static TLS is what a surplus of `spare` bytes would give. */
static bool explains_size(size_t spare)
{
    const tls_area total = {.end = *used_word, .alignment = area.alignment};
    const size_t room = *size_word - thread->counted_size;
    return ARCH_TLS_BELOW ? room_for(&total, spare) == room
                          : room - (total.end + spare) < size_unit;
}

/* Returns the tunable's last setting, or `value` if it has none. */
static size_t read_tunable(const char *prefix, size_t value)
{
    for (const char *at = start_variable("GLIBC_TUNABLES"); at && *at; at++) {
        const char *digits = string_after(at, prefix);
        if (!digits)
            continue;
        const size_t base = string_after(digits, "0x") ? 16 : *digits == '0' ? 8 : 10;
        for (value = 0, digits += base == 16 ? 2 : 0; hex_value(*digits) >= 0; digits++)
            value = value * base + (size_t)hex_value(*digits);
    }
    return value;
}

static bool is_in_global_ro(const loader_state *loader, uintptr_t value)
{
    const uintptr_t *word = loader->global_ro.first;
    while (word < loader->global_ro.end && *word != value)
        word++;
    return word < loader->global_ro.end;
}

/* From glibc 2.32 two tunables change the surplus, and each auditor adds the share of a namespace,
 * even one that has failed to load. The share has had two sizes. ld.so keeps the sum. */
static bool find_surplus(const loader_state *loader)
{
    static const size_t shares[] = {288, 336};
    const size_t optional = read_tunable("glibc.rtld.optional_static_tls=", USUAL_OPTIONAL);
    const size_t asked = read_tunable("glibc.rtld.nns=", USUAL_SPACES);
    const size_t spaces = asked && asked <= LAYOUT_MOST_SPACES ? asked : USUAL_SPACES;
    for (size_t failed_auditors = 0; failed_auditors < LAYOUT_MOST_SPACES; failed_auditors++)
        for (const size_t *share = shares; share < shares + 2; share++) {
            surplus = USUAL_SURPLUS + optional - USUAL_OPTIONAL +
                      (spaces + failed_auditors - USUAL_SPACES) * *share;
            const size_t sum = surplus + loader->our_count * *share;
            if (explains_size(sum) && is_in_global_ro(loader, sum))
                return true;
        }
    return explains_size(surplus = USUAL_SURPLUS);
}

bool tls_inspect(const loader_state *loader, audit_map *program)
{
    if (!find_size_words(loader))
        return false;
    module_count = quirk_find_module_count(loader);
    area = (tls_area){.end = ARCH_FIRST_OFFSET, .alignment = *alignment_word};
    size_unit =
        area.alignment < LARGEST_CONTROL_ALIGNMENT ? area.alignment : LARGEST_CONTROL_ALIGNMENT;
    const Elf64_Phdr *segment = map_segment(program, PT_TLS, NULL);
    if (segment && segment->p_memsz)
        insert(&area, block_of(segment));
    return (thread->rseq_in_tls ? find_rseq() : area.end == *used_word) && find_surplus(loader);
}

bool tls_add(audit_map *library)
{
    const Elf64_Phdr *segment = map_segment(library, PT_TLS, NULL);
    if (!segment || !segment->p_memsz)
        return true;
    const uintptr_t segment_words[] = {segment->p_filesz, segment->p_memsz, segment->p_align};
    tls_members *members = (tls_members *)map_find_words(library, segment_words, 3);
    if (!members || members->skew != block_of(segment).skew)
        return false;
    tls_area grown = area;
    const size_t offset = insert(&grown, block_of(segment));
    tls_area total = grown;
    const size_t rseq_offset = rseq.size ? append(&total, rseq) : 0;
    const thread_needs needs = {room_for(&total, surplus), total.alignment, members->module,
                                rseq_offset};
    if (!thread_provide(&needs))
        return false;
    area = grown;
    members->offset = offset;
    *used_word = total.end;
    *size_word = needs.room + thread->counted_size;
    *alignment_word = total.alignment;
    if (module_count)
        *module_count = members->module;
    return true;
}
