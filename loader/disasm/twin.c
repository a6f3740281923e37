#include "disasm/twin.h"

#include "disasm/limits.h"
#include "disasm/twin_code.h"
#include "disasm/twin_data.h"
#include "elf/dynamic.h"
#include "elf/symbols.h"

#include <inttypes.h>

typedef struct opened_decoder {
    const code_architecture *architecture;
    code_decoder *decoder; /* NULL if it could not be opened */
    const char *why;
} opened_decoder;

struct twin_comparer {
    arena *memory;
    VEC(opened_decoder) decoders;
    map sides;    /* by the address of the object */
    map verdicts; /* by the addresses of the symbols */
    uint64_t work, total_work;
};

static const twin_verdict no_memory = {.kind = TWIN_UNKNOWN, .fact = "memory ran out"};

twin_comparer *twin_comparer_new(arena *memory)
{
    twin_comparer *comparer = ARENA_NEW(memory, twin_comparer);
    if (comparer)
        *comparer = (twin_comparer){.memory = memory, .total_work = CODE_MOST_COMPARER_WORK};
    return comparer;
}

void twin_comparer_close(twin_comparer *comparer)
{
    if (!comparer)
        return;
    VEC_EACH(opened, &comparer->decoders)
        code_decoder_close(opened->decoder);
    *comparer = (twin_comparer){.memory = comparer->memory};
}

static twin_side *side_of(twin_comparer *comparer, const elf_object *object)
{
    twin_side *side = map_get(&comparer->sides, &object, sizeof object);
    if (side || !(side = ARENA_NEW(comparer->memory, twin_side)))
        return side;
    code_view_read(comparer->memory, object, &comparer->work, &side->view, &side->failure);
    side->extents.view = &side->view;
    map_put(comparer->memory, &comparer->sides, &object, sizeof object, side);
    return side;
}

static opened_decoder decoder_for(twin_comparer *comparer, const code_architecture *architecture)
{
    VEC_EACH(opened_before, &comparer->decoders)
        if (opened_before->architecture == architecture)
            return *opened_before;
    opened_decoder opened = {.architecture = architecture};
    opened.decoder = code_decoder_open(comparer->memory, architecture, &opened.why);
    if (VEC_PUSH(comparer->memory, &comparer->decoders, opened))
        return opened;
    code_decoder_close(opened.decoder);
    return (opened_decoder){.why = no_memory.fact};
}

static bool attach_decoder(twin_comparer *comparer, twin_pairing *pairing)
{
    const opened_decoder opened = decoder_for(comparer, pairing->sides[0]->view.architecture);
    if (!opened.decoder)
        twin_conclude(pairing, TWIN_UNKNOWN, "%s", opened.why);
    for (size_t i = 0; i < 2 && opened.decoder; i++)
        if (!pairing->sides[i]->view.decoder)
            code_view_attach(&pairing->sides[i]->view, opened.decoder);
    return opened.decoder;
}

static void compare_pair(twin_comparer *comparer, twin_pairing *pairing, const twin_pair *pair)
{
    const code_view *first = &pairing->sides[0]->view, *second = &pairing->sides[1]->view;
    if (pair->reach == TWIN_BYTES) {
        twin_compare_data(pairing, pair);
        return;
    }
    if (!attach_decoder(comparer, pairing))
        return;
    if (pair->reach == TWIN_ENTRY || pair->reach == TWIN_LABEL ||
        (pair->reach != TWIN_EARLIER && code_view_is_code(first, pair->at[0]) &&
         code_view_is_code(second, pair->at[1])))
        twin_compare_code(pairing, pair);
    else
        twin_compare_data(pairing, pair);
}

/* A thread-local variable starts as a copy of part of the TLS segment, or as zeroes. */
static void require_thread_locals(twin_pairing *pairing, twin_pair pair)
{
    bool blank[2];
    for (size_t i = 0; i < 2; i++) {
        const Elf64_Phdr *segment =
            elf_image_segment(&pairing->sides[i]->view.object->image, PT_TLS);
        blank[i] = !segment || pair.at[i] >= segment->p_filesz;
        pair.at[i] += segment ? segment->p_vaddr : 0;
    }
    twin_conclude(pairing, TWIN_STATEFUL, "each is a thread-local variable");
    if (blank[0] != blank[1])
        twin_conclude(pairing, TWIN_DIFFERENT, "only one starts as zero");
    else if (!blank[0])
        twin_require(pairing, pair);
}

static bool has_changed(const code_view *view, uint64_t address)
{
    return view->object->image.loaded && code_view_is_writable(view, address) &&
           code_view_bytes(view, address, 1).size;
}

static bool is_copy(const code_view *view, const Elf64_Sym *symbol)
{
    const code_reloc *reloc = code_view_reloc(view, symbol->st_value);
    return reloc && elf_relocation_use(view->object->image.arch, reloc->type) == ELF_USE_COPY;
}

static void require_symbols(twin_pairing *pairing, const Elf64_Sym *a, const Elf64_Sym *b)
{
    const unsigned type = ELF64_ST_TYPE(a->st_info);
    twin_pair pair = {{a->st_value, b->st_value}, {a->st_size, b->st_size}, .reach = TWIN_BYTES};
    if (a->st_shndx == SHN_UNDEF || b->st_shndx == SHN_UNDEF || a->st_shndx == SHN_ABS ||
        b->st_shndx == SHN_ABS) {
        twin_conclude(pairing, TWIN_UNKNOWN, "one has no code or data of its own");
    } else if (type == STT_NOTYPE || ELF64_ST_TYPE(b->st_info) == STT_NOTYPE) {
        twin_conclude(pairing, TWIN_UNKNOWN, "one is marked as neither code nor data");
    } else if (type != ELF64_ST_TYPE(b->st_info)) {
        twin_conclude(pairing, TWIN_DIFFERENT, "they are different kinds of symbol");
    } else if (elf_symbol_is_code(a)) {
        pair.reach = TWIN_ENTRY;
        twin_require(pairing, pair);
    } else if (a->st_size != b->st_size) {
        twin_conclude(pairing, TWIN_DIFFERENT, "one has %" PRIu64 " bytes and the other %" PRIu64,
                      a->st_size, b->st_size);
    } else if (!a->st_size) {
        twin_conclude(pairing, TWIN_UNKNOWN, "neither states its size");
    } else if (type != STT_TLS &&
               (is_copy(&pairing->sides[0]->view, a) || is_copy(&pairing->sides[1]->view, b))) {
        twin_conclude(pairing, TWIN_UNKNOWN, "one is a program's copy of another definition");
    } else if (type == STT_TLS) {
        require_thread_locals(pairing, pair);
    } else if (has_changed(&pairing->sides[0]->view, a->st_value) ||
               has_changed(&pairing->sides[1]->view, b->st_value)) {
        twin_conclude(pairing, TWIN_UNKNOWN, "a loaded variable no longer shows its first value");
    } else {
        twin_require(pairing, pair);
    }
}

static twin_verdict decide(twin_comparer *comparer, twin_side *first, const Elf64_Sym *first_symbol,
                           twin_side *second, const Elf64_Sym *second_symbol)
{
    if (first->failure || second->failure)
        return (twin_verdict){.kind = TWIN_UNKNOWN,
                              .fact = first->failure ? first->failure : second->failure};
    if (first->view.architecture != second->view.architecture)
        return (twin_verdict){.kind = TWIN_DIFFERENT,
                              .fact = "they are for different architectures"};
    const uint64_t allowed = comparer->total_work < CODE_MOST_QUESTION_WORK
                                 ? comparer->total_work
                                 : CODE_MOST_QUESTION_WORK;
    comparer->work = allowed;

    arena scratch = {.is_brief = true};
    twin_pairing pairing = {&scratch, {first, second}, .verdict = {.kind = TWIN_SAME}};
    require_symbols(&pairing, first_symbol, second_symbol);
    /* Data of unknown size waits, since finding its end takes a search of the whole file, which a
     * difference in the code spares. */
    VEC(twin_pair) waiting = {0};
    for (size_t next = 0, late = 0; (next < pairing.pairs.count || late < waiting.count) &&
                                    pairing.verdict.kind != TWIN_DIFFERENT &&
                                    code_view_spend(&first->view, 1);) {
        const bool is_late = next == pairing.pairs.count;
        const twin_pair pair = is_late ? waiting.items[late++] : pairing.pairs.items[next++];
        if (!is_late && pair.reach == TWIN_POINTEE && !code_view_is_code(&first->view, pair.at[0]))
            VEC_PUSH(&scratch, &waiting, pair);
        else
            compare_pair(comparer, &pairing, &pair);
    }
    comparer->memory->failed |= scratch.failed;
    arena_free(&scratch);
    comparer->total_work -= allowed - comparer->work;
    return comparer->work
               ? pairing.verdict
               : (twin_verdict){
                     .kind = TWIN_UNKNOWN,
                     .fact = "there is too much to compare, or part of a file cannot be read"};
}

/* Returns the code of a function that only returns a constant, or an empty span. In a file that can
 * move, such a constant is no address. */
static elf_span trivial_body(const elf_object *object, const Elf64_Sym *symbol)
{
    enum {
        LONGEST = 16
    };
    const elf_image *image = &object->image;
    const code_architecture *architecture = code_architecture_of(image);
    if (!architecture || !architecture->trivial_size || image->fixed_address ||
        symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
        symbol->st_size > LONGEST || elf_dynamic_entry(object, DT_TEXTREL) ||
        elf_dynamic_value(object, DT_FLAGS) & DF_TEXTREL)
        return (elf_span){0};
    const elf_span code = elf_image_part(image, symbol->st_value, symbol->st_size);
    return (elf_span){code.bytes, architecture->trivial_size(code.bytes, code.size)};
}

/* Trivial functions are common twins, and opening Capstone takes a fifth of the time of a check. */
static bool are_equal_bodies(elf_span a, elf_span b)
{
    return a.size && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

twin_verdict twin_compare(twin_comparer *comparer, const elf_object *first,
                          const Elf64_Sym *first_symbol, const elf_object *second,
                          const Elf64_Sym *second_symbol)
{
    if (!comparer)
        return no_memory;
    const Elf64_Sym *const key[] = {first_symbol, second_symbol};
    twin_verdict *verdict = map_get(&comparer->verdicts, key, sizeof key);
    if (verdict)
        return *verdict;
    if (are_equal_bodies(trivial_body(first, first_symbol), trivial_body(second, second_symbol)))
        return (twin_verdict){.kind = TWIN_SAME};
    twin_side *a = side_of(comparer, first), *b = side_of(comparer, second);
    if (!a || !b || !(verdict = ARENA_NEW(comparer->memory, twin_verdict)))
        return no_memory;
    *verdict = decide(comparer, a, first_symbol, b, second_symbol);
    if (comparer->memory->failed)
        return no_memory;
    map_put(comparer->memory, &comparer->verdicts, key, sizeof key, verdict);
    return *verdict;
}
