#include "rules/evidence/startup.h"

#include "disasm/limits.h"
#include "disasm/routine.h"
#include "rules/engine/cases.h"
#include "rules/evidence/harmless.h"

enum {
    MOST_DEPTH = 4, /* of calls */
    MOST_WORK = 1 << 23
};

/* One use of a variable. All addresses are link-time ones. */
typedef struct use {
    uint64_t address;
    uint64_t through; /* the first exported function on the way there, or 0 */
    bool conditional; /* a branch comes before it */
} use;

typedef VEC(use) uses;

typedef struct file_uses {
    uses set, ended;
} file_uses;

typedef struct walk {
    arena *memory, *scratch;
    code_view view;
    file_uses *found;
    map visited;
    bool sought_decoder;
    bool in_destructor;
    bool conditional; /* a branch comes before the instruction at hand */
} walk;

/* The address of a variable or function of the file. */
typedef struct pointer {
    uint64_t address;      /* 0 if there is none */
    const Elf64_Sym *name; /* if it was looked up, and so may be another file's */
} pointer;

/* Whether the step takes an address from the GOT, or from the TOC, which has plain relocations. */
static bool uses_slot(const walk *state, const code_step *step)
{
    return step->use == CODE_USES_SLOT || (step->use == CODE_USES_BYTES && state->view.toc &&
                                           code_view_reloc(&state->view, step->target) &&
                                           !code_view_is_writable(&state->view, step->target));
}

static pointer target_of(const walk *state, const code_step *step)
{
    if (!uses_slot(state, step))
        return (pointer){step->use ? step->target : 0, NULL};
    const code_reloc *slot = code_view_reloc(&state->view, step->target);
    if (slot && slot->kind == CODE_RELOC_ADDRESS)
        return (pointer){slot->addend, NULL};
    return slot && slot->symbol && slot->symbol->st_shndx != SHN_UNDEF
               ? (pointer){slot->symbol->st_value, slot->symbol}
               : (pointer){0};
}

static bool registers_destructor(const walk *state, const code_step *step)
{
    const code_reloc *slot =
        step->use == CODE_USES_SLOT ? code_view_reloc(&state->view, step->target) : NULL;
    return slot && slot->symbol &&
           text_equal(elf_symbol_name(state->view.object, slot->symbol), "__cxa_atexit");
}

static const use *find_use(const uses *list, uint64_t start, uint64_t size)
{
    VEC_EACH(each, list)
        if (each->address - start < size)
            return each;
    return NULL;
}

/* Notes an access to a variable. Returns false if a constructor reads what the other file's may
 * have written, by which it can tell that the work is done. */
static bool note_access(walk *state, const code_instruction *at, pointer variable, uint64_t through)
{
    enum {
        VECTOR_BYTES = 16
    };
    uses *set = &state->found->set;
    if (state->in_destructor || !variable.address ||
        !code_view_is_writable(&state->view, variable.address))
        return true;
    if ((at->written & CODE_BIT(CODE_MEMORY)) &&
        (at->operation == CODE_COPY || at->access.width >= VECTOR_BYTES))
        return VEC_PUSH(state->memory, set, (use){variable.address, through, state->conditional});
    const bool is_shared =
        variable.name
            ? !harmless_is_vague_linkage(elf_symbol_name(state->view.object, variable.name),
                                         variable.name, variable.name)
            : through != 0;
    return !is_shared ||
           (code_view_spend(&state->view, set->count / 16) && find_use(set, variable.address, 1));
}

/* Updates what the registers point to. Branches are ignored. */
static void track(const code_architecture *architecture, const code_instruction *at, pointer made,
                  pointer registers[CODE_REGISTERS])
{
    if (at->operation == CODE_COPY && code_is_register(at->from))
        made = registers[at->from];
    const uint64_t lost = at->flow == CODE_CALL ? ~architecture->preserved : at->written;
    for (unsigned i = 0; i < CODE_REGISTERS; i++)
        if (lost & CODE_BIT(i))
            registers[i] = i == at->to ? made : (pointer){0};
}

/* Most files have no constructor of their own, and are not worth the loading of Capstone. */
static bool has_decoder(walk *state)
{
    if (!state->sought_decoder) {
        const char *why;
        code_decoder *decoder = code_decoder_open(state->scratch, state->view.architecture, &why);
        state->sought_decoder = true;
        if (decoder)
            code_view_attach(&state->view, decoder);
    }
    return state->view.decoder != NULL;
}

/* Follows a function and its callees. Returns false once nothing more can be shown. */
static bool follow(walk *state, uint64_t address, uint64_t through, int depth)
{
    code_view *view = &state->view;
    unwind_function function;
    if (depth > MOST_DEPTH || !unwind_find(&view->unwind, address, &function) ||
        !has_decoder(state) ||
        !map_add(state->scratch, &state->visited, &function.start, sizeof function.start))
        return true;
    const code_routine routine = code_routine_read(state->scratch, view, function);
    pointer registers[CODE_REGISTERS] = {0};
    bool conditional = state->conditional;
    VEC_EACH(step, &routine.steps) {
        code_instruction at;
        if (!step->size || !code_view_decode(view, step->address, &at))
            continue;
        state->conditional = conditional |= at.flow == CODE_BRANCH;
        const pointer target = target_of(state, step);
        const pointer argument = registers[view->architecture->arguments[1]];
        const bool is_direct = step->use == CODE_USES_BYTES && !uses_slot(state, step);
        const pointer accessed = is_direct                          ? target
                                 : code_is_register(at.access.base) ? registers[at.access.base]
                                                                    : (pointer){0};
        if (at.flow == CODE_NEXT) {
            if (state->in_destructor && target.address)
                VEC_PUSH(state->memory, &state->found->ended, (use){.address = target.address});
            if (at.access.width && !note_access(state, &at, accessed, through))
                return false;
        } else if (argument.address && registers_destructor(state, step)) {
            VEC_PUSH(state->memory, &state->found->set, (use){argument.address, through, false});
            VEC_PUSH(state->memory, &state->found->ended, (use){.address = argument.address});
        } else if (target.address &&
                   !follow(state, target.address,
                           through || !target.name ? through : target.address, depth + 1)) {
            return false;
        }
        track(view->architecture, &at, is_direct ? (pointer){0} : target, registers);
    }
    return true;
}

static void follow_array(walk *state, int64_t tag, int64_t size_tag)
{
    const uint64_t start = elf_dynamic_value(state->view.object, tag),
                   size = elf_dynamic_value(state->view.object, size_tag);
    state->visited = (map){0};
    for (uint64_t offset = 0; offset < size && code_view_spend(&state->view, 4);
         offset += sizeof(uint64_t)) {
        const code_reloc *entry = code_view_reloc(&state->view, start + offset);
        const elf_span word = code_view_bytes(&state->view, start + offset, sizeof(uint64_t));
        uint64_t address = 0;
        if (entry)
            address = entry->addend + (entry->symbol ? entry->symbol->st_value : 0);
        else if (word.size >= sizeof address)
            memcpy(&address, word.bytes, sizeof address);
        state->conditional = false;
        follow(state, address, entry && entry->symbol ? address : 0, 0);
    }
}

static void read_file(arena *memory, const elf_object *elf, file_uses *found)
{
    arena scratch = {.is_brief = true};
    walk state = {.memory = memory, .scratch = &scratch, .found = found};
    uint64_t work = CODE_MOST_QUESTION_WORK;
    const char *why;
    if (code_view_read(&scratch, elf, &work, &state.view, &why)) {
        work = MOST_WORK;
        follow_array(&state, DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
    }
    if (found->set.count) {
        work = MOST_WORK;
        state.in_destructor = true;
        follow_array(&state, DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
    }
    code_decoder_close(state.view.decoder);
    memory->failed |= scratch.failed;
    arena_free(&scratch);
}

startup_effect startup_effect_on(rules_pass *pass, const elf_object *elf, const Elf64_Sym *symbol)
{
    static const char memo_owner;
    bool fresh;
    file_uses *found = rules_memo(pass, &memo_owner, &elf, sizeof elf, sizeof *found, &fresh);
    if (fresh)
        read_file(pass->memory, elf, found);
    if (!found || ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
        return STARTUP_NONE;
    if (!elf_symbol_is_code(symbol)) {
        const use *first = find_use(&found->set, symbol->st_value, symbol->st_size);
        if (first && find_use(&found->ended, symbol->st_value, symbol->st_size))
            return STARTUP_SETS_AND_ENDS;
        return first && !first->conditional ? STARTUP_SETS : STARTUP_NONE;
    }
    VEC_EACH(each, &found->set)
        if (each->through == symbol->st_value && find_use(&found->ended, each->address, 1))
            return STARTUP_SETS_AND_ENDS;
    return STARTUP_NONE;
}
