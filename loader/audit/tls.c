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

/* Distances from the origin. The widest padding so far is kept for a block that fits into it. */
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

/* The nearest place for the block that is no nearer than `from`. */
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

static size_t room_for(const tls_area *whole, size_t spare)
{
    return round_up(whole->end + spare, ARCH_TLS_BELOW ? whole->alignment : size_unit);
}

/* Whether ld.so takes the size and alignment from these words, which is seen by changing them. */
static bool are_figures(static_info_function *ask, const size_t told[2], uintptr_t *size,
                        uintptr_t *alignment)
{
    size_t told_after[2];
    if (*size != told[0] || *alignment != told[1])
        return false;
    ++*size;
    ++*alignment;
    ask(&told_after[0], &told_after[1]);
    --*size;
    --*alignment;
    return told_after[0] == told[0] + 1 && told_after[1] == told[1] + 1;
}

/* Before glibc 2.34 the three figures stand together. From then on the size and alignment are among
 * the settled variables, and the amount used stands two words before the first dtv. */
static bool find_figures(const loader_state *loader)
{
    static_info_function *ask = (static_info_function *)loader_symbol("_dl_get_tls_static_info");
    if (!ask)
        return false;
    size_t told[2];
    ask(&told[0], &told[1]);
    for (uintptr_t *word = loader->changing.first; word + 2 < loader->changing.end; word++)
        if (are_figures(ask, told, word, word + 2)) {
            size_word = word;
            used_word = word + 1;
            alignment_word = word + 2;
        }
    for (uintptr_t *word = loader->settled.first; word + 1 < loader->settled.end; word++)
        if (are_figures(ask, told, word, word + 1)) {
            size_word = word;
            alignment_word = word + 1;
        }
    if (!size_word || !(thread = thread_learn(loader, *size_word, *alignment_word)))
        return false;
    used_word = used_word ? used_word : thread->first_dtv - 2;
    return true;
}

/* The area is as the kernel asks, unless a tunable has turned rseq off. */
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

static bool gives_size(size_t spare)
{
    const tls_area whole = {.end = *used_word, .alignment = area.alignment};
    const size_t room = *size_word - thread->counted_size;
    return ARCH_TLS_BELOW ? room_for(&whole, spare) == room
                          : room - (whole.end + spare) < size_unit;
}

/* The last setting counts. */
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

static bool is_settled(const loader_state *loader, uintptr_t value)
{
    const uintptr_t *word = loader->settled.first;
    while (word < loader->settled.end && *word != value)
        word++;
    return word < loader->settled.end;
}

/* From glibc 2.32 two tunables change the surplus, and each auditor adds the share of a namespace,
 * even one that has failed to load. The share has had two sizes. ld.so keeps the sum. */
static bool find_surplus(const loader_state *loader)
{
    static const size_t shares[] = {288, 336};
    const size_t optional = read_tunable("glibc.rtld.optional_static_tls=", USUAL_OPTIONAL);
    const size_t asked = read_tunable("glibc.rtld.nns=", USUAL_SPACES);
    const size_t spaces = asked && asked <= LAYOUT_MOST_SPACES ? asked : USUAL_SPACES;
    for (size_t others = 0; others < LAYOUT_MOST_SPACES; others++)
        for (const size_t *share = shares; share < shares + 2; share++) {
            surplus = USUAL_SURPLUS + optional - USUAL_OPTIONAL +
                      (spaces + others - USUAL_SPACES) * *share;
            const size_t sum = surplus + loader->our_count * *share;
            if (gives_size(sum) && is_settled(loader, sum))
                return true;
        }
    return gives_size(surplus = USUAL_SURPLUS);
}

bool tls_learn(const loader_state *loader, audit_map *program)
{
    if (!find_figures(loader))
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
    const uintptr_t known[] = {segment->p_filesz, segment->p_memsz, segment->p_align};
    tls_members *members = (tls_members *)map_find_words(library, known, 3);
    if (!members || members->skew != block_of(segment).skew)
        return false;
    tls_area grown = area;
    const size_t offset = insert(&grown, block_of(segment));
    tls_area whole = grown;
    const size_t rseq_offset = rseq.size ? append(&whole, rseq) : 0;
    const thread_needs needs = {room_for(&whole, surplus), whole.alignment, members->module,
                                rseq_offset};
    if (!thread_provide(&needs))
        return false;
    area = grown;
    members->offset = offset;
    *used_word = whole.end;
    *size_word = needs.room + thread->counted_size;
    *alignment_word = whole.alignment;
    if (module_count)
        *module_count = members->module;
    return true;
}
