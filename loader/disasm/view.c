#include "disasm/view.h"

#include "disasm/limits.h"
#include "disasm/window.h"
#include "elf/bounds.h"
#include "elf/pieces.h"

/* Missing from the headers of glibc before 2.36. */
enum {
    TAG_RELR_SIZE = 35,
    TAG_RELR = 36
};

bool code_view_spend(const code_view *view, uint64_t work)
{
    *view->work -= work < *view->work ? work : *view->work;
    return *view->work && !view->memory->failed;
}

const Elf64_Phdr *code_view_segment(const code_view *view, uint64_t address)
{
    const elf_image *image = &view->object->image;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

elf_span code_view_bytes(const code_view *view, uint64_t address, uint64_t least)
{
    const elf_span span = code_window(&view->object->image, address, least);
    if (!span.size && elf_image_segment_at(&view->object->image, address))
        *view->work = 0;
    return span;
}

bool code_view_is_writable(const code_view *view, uint64_t address)
{
    return elf_image_is_writable(&view->object->image, address);
}

bool code_view_is_code(const code_view *view, uint64_t address)
{
    const Elf64_Phdr *segment = code_view_segment(view, address);
    if (!segment || !(segment->p_flags & PF_X))
        return false;
    /* Some linkers put constants into the segment of the code: before it, or between it and the
     * unwind tables. */
    if (code_view_segment(view, view->unwind.address) != segment || !view->unwind.count)
        return view->unwind.count || segment->p_offset;
    unwind_function function;
    const size_t rank = unwind_rank(&view->unwind, address);
    return rank && (rank < view->unwind.count || unwind_find(&view->unwind, address, &function));
}

uint64_t code_view_lists_end(const code_view *view)
{
    return elf_dynamic_value(view->object, DT_FINI_ARRAY) +
           elf_dynamic_value(view->object, DT_FINI_ARRAYSZ);
}

bool code_view_is_boundary(const code_view *view, uint64_t address)
{
    const elf_image *image = &view->object->image;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (address == segment->p_vaddr || address == segment->p_vaddr + segment->p_memsz)
            return true;
    }
    const code_reloc *reloc = code_view_reloc(view, address);
    return (reloc && reloc->slot) || address == code_view_lists_end(view);
}

const char *code_view_string(const code_view *view, uint64_t address)
{
    const elf_span span = code_view_bytes(view, address, CODE_MOST_STRING_BYTES);
    const size_t most = span.size < CODE_MOST_STRING_BYTES ? span.size : CODE_MOST_STRING_BYTES;
    return most && !code_view_is_writable(view, address) && memchr(span.bytes, 0, most)
               ? (const char *)span.bytes
               : NULL;
}

const code_reloc *code_view_next_reloc(const code_view *view, uint64_t address)
{
    size_t low = 0, high = view->relocs.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (view->relocs.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < view->relocs.count ? &view->relocs.items[low] : NULL;
}

const code_reloc *code_view_reloc(const code_view *view, uint64_t address)
{
    const code_reloc *reloc = code_view_next_reloc(view, address);
    return reloc && reloc->address == address ? reloc : NULL;
}

uint64_t code_view_text_size(const code_view *view, uint64_t address)
{
    const elf_span span = code_view_bytes(view, address, CODE_MOST_STRING_BYTES);
    const code_reloc *reloc = code_view_next_reloc(view, address);
    uint64_t most = span.size < CODE_MOST_STRING_BYTES ? span.size : CODE_MOST_STRING_BYTES;
    most = reloc && reloc->address - address < most ? reloc->address - address : most;
    uint64_t length = 0;
    while (length < most && (span.bytes[length] >= ' ' || span.bytes[length] == '\033' ||
                             (span.bytes[length] >= '\a' && span.bytes[length] <= '\r')))
        length++;
    code_view_spend(view, length / 16);
    return length < most && !span.bytes[length] ? length + 1 : 0;
}

static bool add_reloc(code_view *view, code_reloc reloc)
{
    return view->relocs.count < ELF_MOST_RELOCATIONS &&
           VEC_PUSH(view->memory, &view->relocs, reloc);
}

static bool add_rela(code_view *view, const Elf64_Rela *relocation)
{
    const elf_object *object = view->object;
    const elf_arch *arch = object->image.arch;
    const size_t index = ELF64_R_SYM(relocation->r_info);
    code_reloc reloc = {.address = relocation->r_offset,
                        .addend = (uint64_t)relocation->r_addend,
                        .type = (uint32_t)ELF64_R_TYPE(relocation->r_info)};
    if (!reloc.type || index >= object->symbol_room)
        return !reloc.type;
    const Elf64_Sym *symbol = &object->symbols[index];
    const bool is_tls = elf_relocation_use(arch, reloc.type) & (ELF_USE_TLS | ELF_USE_STATIC_TLS);
    const bool binds_locally =
        !index || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        (symbol->st_shndx != SHN_UNDEF &&
         (object->symbolic || ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT));
    const bool is_ifunc = reloc.type == view->architecture->ifunc_relocation ||
                          ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    reloc.slot = is_tls || reloc.type == arch->got_relocation ||
                 reloc.type == arch->plt_relocation ||
                 reloc.type == view->architecture->ifunc_relocation;
    if (binds_locally) {
        reloc.kind = is_tls ? CODE_RELOC_TLS : is_ifunc ? CODE_RELOC_IFUNC : CODE_RELOC_ADDRESS;
        reloc.addend += symbol->st_value;
    } else {
        reloc.kind = CODE_RELOC_NAME;
        reloc.symbol = symbol;
    }
    return add_reloc(view, reloc);
}

static elf_span table_of(const elf_object *object, int64_t tag, int64_t size_tag, bool *valid)
{
    const Elf64_Dyn *size = elf_dynamic_entry(object, size_tag);
    elf_span table = elf_dynamic_span(object, tag, sizeof(uint64_t));
    const uint64_t stated = size && elf_dynamic_entry(object, tag) ? size->d_un.d_val : 0;
    *valid = *valid && stated <= table.size;
    table.size = *valid ? stated : 0;
    return table;
}

/* A packed relocation keeps its addend in place, where ld.so has since added the base. */
static bool add_packed(code_view *view, uint64_t address)
{
    const elf_image *image = &view->object->image;
    const elf_span span = code_view_bytes(view, address, sizeof address);
    code_reloc reloc = {.address = address, .type = view->architecture->relative_relocation};
    if (span.size < sizeof reloc.addend)
        return false;
    memcpy(&reloc.addend, span.bytes, sizeof reloc.addend);
    reloc.addend -= image->loaded ? image->base : 0;
    return add_reloc(view, reloc);
}

static bool read_relocs(code_view *view)
{
    const elf_object *object = view->object;
    bool valid = true;
    const elf_span rela = table_of(object, DT_RELA, DT_RELASZ, &valid);
    const elf_relocations tables[] = {
        {(const Elf64_Rela *)rela.bytes, rela.size / sizeof(Elf64_Rela)}, object->relocations[1]};
    if (valid && tables[0].count + tables[1].count <= ELF_MOST_RELOCATIONS)
        VEC_RESERVE(view->memory, &view->relocs, tables[0].count + tables[1].count);
    for (size_t t = 0; t < COUNT_OF(tables); t++)
        for (size_t i = 0; i < tables[t].count && valid; i++)
            valid = add_rela(view, &tables[t].items[i]);

    const elf_span packed = table_of(object, TAG_RELR, TAG_RELR_SIZE, &valid);
    uint64_t next = 0;
    for (size_t i = 0; i < packed.size / sizeof next && valid; i++) {
        const uint64_t entry = ((const uint64_t *)packed.bytes)[i];
        if (entry % 2 == 0) {
            valid = add_packed(view, entry);
            next = entry + sizeof next;
            continue;
        }
        for (unsigned bit = 1; bit < 64 && valid; bit++, next += sizeof next)
            valid = !(entry >> bit & 1) || add_packed(view, next);
    }
    return valid;
}

static int compare_relocs(const void *a, const void *b)
{
    const code_reloc *first = a, *second = b;
    return (first->address > second->address) - (first->address < second->address);
}

bool code_view_read(arena *memory, const elf_object *object, uint64_t *work, code_view *view,
                    const char **why)
{
    *view = (code_view){
        .memory = memory,
        .object = object,
        .architecture = code_architecture_of(&object->image),
        .unwind = unwind_index_read(&object->image),
    };
    view->work = work;
    if (!read_relocs(view)) {
        *why = "the relocations are damaged, or too many";
        return false;
    }
    VEC_SORT(&view->relocs, compare_relocs);
    return true;
}

bool code_view_decode(const code_view *view, uint64_t address, code_instruction *instruction)
{
    enum {
        LONGEST_INSTRUCTION = 16
    };
    return code_view_spend(view, CODE_DECODING_WORK) &&
           code_decode(view->decoder, code_view_bytes(view, address, LONGEST_INSTRUCTION), address,
                       instruction);
}

uint64_t code_view_toc_at(const code_view *view, uint64_t address)
{
    const code_place toc = view->architecture->toc;
    code_instruction upper, lower;
    if (!code_view_decode(view, address, &upper) || upper.to != toc || !upper.upper ||
        !code_view_decode(view, address + upper.size, &lower) || lower.to != toc ||
        lower.operation != CODE_ADD || lower.from != toc)
        return 0;
    return (upper.operation == CODE_ADD ? address : 0) + upper.number + lower.number;
}

void code_view_attach(code_view *view, code_decoder *decoder)
{
    enum {
        MOST_TRIES = 1024
    };
    view->decoder = decoder;
    if (view->architecture->toc == CODE_NOWHERE)
        return;
    /* No dynamic entry gives the TOC pointer, but each function that needs it computes it. */
    const Elf64_Dyn *init = elf_dynamic_entry(view->object, DT_INIT);
    view->toc = init ? code_view_toc_at(view, init->d_un.d_ptr) : 0;
    for (size_t i = 0; !view->toc && i < view->unwind.count && i < MOST_TRIES; i++)
        view->toc = code_view_toc_at(view, unwind_start(&view->unwind, i));
}

bool code_view_sweep(const code_view *view, code_sweep *sweep)
{
    const elf_image *image = &view->object->image;
    sweep->toc = view->toc;
    sweep->room = CODE_MOST_CANDIDATES;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (!code_view_spend(view, segment->p_filesz / 32))
            return false;
        elf_pieces walk = {
            .image = image, .segment = segment, .overlap = view->architecture->sweep_overlap};
        while (segment->p_flags & PF_R && elf_pieces_next(&walk))
            view->architecture->sweep(sweep, walk.piece.bytes, walk.piece.size,
                                      segment->p_vaddr + walk.offset);
        elf_pieces_end(&walk);
        if (walk.failed || !(segment->p_flags & PF_R)) {
            *view->work = 0;
            return false;
        }
    }
    return sweep->room && !sweep->memory->failed;
}
