/* One name that was two objects in a real process. This is a capture's opposite: RTLD_LOCAL, or a
 * program that exports nothing, kept apart what the files mean to share. */
#include "elf/symtab.h"
#include "model/known.h"
#include "rules/duplicate.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/interposition.h"

extern const rule rule_split_object;

/* Why the two should be one. A case's `meant` is the other object. */
typedef enum split_kind {
    LINKED,     /* the file links the other definer, so that in another order they would be */
    BY_CXX,     /* C++ promises one such object in a program */
    SAME_CODE,  /* both files call one function too, as if one static library were in both */
    UNEXPORTED, /* the program has one too, but does not export it */
    KEPT_APART  /* a library binds to its own when it is linked, by -Bsymbolic or by hiding it */
} split_kind;

static bool is_type_information(const char *name)
{
    return text_starts(name, "_ZTI");
}

/* libstdc++ compares types by name, and libc++ by address. */
static bool compares_addresses(ldso_world *world, ldso_object *object)
{
    VEC_EACH(member, ldso_closure(world, object))
        if ((*member)->file->elf.soname && text_starts((*member)->file->elf.soname, "libc++"))
            return true;
    return false;
}

static bool has_identity(const rules_pass *pass, const history_binding *binding)
{
    const char *name = binding->reference->query.name;
    const Elf64_Sym *symbol = binding->landed.symbol;
    if (elf_symbol_is_code(symbol) || !symbol->st_size || harmless_is_standard_cxx(name) ||
        text_starts(name, "_ZG"))
        return false;
    return is_type_information(name)
               ? compares_addresses(pass->process->world, binding->referrer)
               : ELF64_ST_TYPE(symbol->st_info) == STT_TLS || evidence_is_variable(binding->landed);
}

/* Whether each file calls its own copy of one strong function. Entry points are called by the host.
 */
static bool share_a_function(rules_pass *pass, const ldso_file *a, const ldso_file *b)
{
    const ldso_file *const key[] = {a, b};
    bool fresh,
        *shared = rules_memo(pass, &rule_split_object, key, sizeof key, sizeof *shared, &fresh);
    map own = {0};
    for (size_t i = 0; fresh && i < COUNT_OF(key); i++)
        VEC_EACH(reference, &key[i]->references) {
            const Elf64_Sym *symbol = reference->symbol;
            if (symbol->st_shndx != SHN_UNDEF && elf_symbol_is_code(symbol) &&
                !elf_symbol_is_weak(symbol))
                *shared |= !map_add_string(pass->memory, &own, reference->query.name) && i;
        }
    return shared && *shared;
}

static void compare(rules_pass *pass, const history_binding *first, const history_binding *binding)
{
    ldso_world *world = pass->process->world;
    const ldso_definition own = binding->landed, other = first->landed;
    const char *name = binding->reference->query.name;
    const elf_version *versions[] = {elf_symbol_version(&own.object->file->elf, own.symbol),
                                     elf_symbol_version(&other.object->file->elf, other.symbol)};
    if (own.object->file == other.object->file ||
        known_are_relatives(&own.object->file->elf, &other.object->file->elf) ||
        own.symbol->st_size != other.symbol->st_size ||
        (versions[0] && versions[1] && !text_equal(versions[0]->name, versions[1]->name)))
        return;
    rule_case the_case = {.object = binding->referrer,
                          .subject = name,
                          .meant = other,
                          .landed = own,
                          .observed = true};
    bool is_runtime;
    if (ldso_closure_has(world, own.object, other.object->file) ||
        ldso_closure_has(world, other.object, own.object->file))
        the_case.kind = LINKED;
    else if (harmless_is_vague_linkage(name, own.symbol, other.symbol))
        the_case.kind = BY_CXX;
    else if (share_a_function(pass, own.object->file, other.object->file) &&
             !duplicate_are_related(pass, own.object, other.object, &is_runtime))
        the_case.kind = SAME_CODE;
    else
        return;
    if (rules_first_time(pass, &rule_split_object, &own.symbol, sizeof own.symbol))
        rules_add_clash(pass, &rule_split_object, the_case);
}

/* Whether the object's own variable, which no relocation leads to, should be the one that `user`
 * got. */
static bool is_meant_to_be_shared(const rules_pass *pass, ldso_object *object, bool is_program,
                                  const Elf64_Sym *symbol, const history_binding *user)
{
    const elf_query *query = &user->reference->query;
    const bool is_cxx =
        harmless_is_vague_linkage(query->name, user->landed.symbol, user->landed.symbol);
    if (elf_lookup(&object->file->elf, query))
        return is_cxx && !is_program && object->file->elf.symbolic;
    if (is_program)
        return is_cxx || ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
    return is_cxx && ldso_closure_has(pass->process->world, object, user->landed.object->file);
}

/* Adds a case if the object's own variable is not the one that others use. `users` has a binding
 * for each name with an identity. */
static void compare_own(rules_pass *pass, const map *users, ldso_object *object, const char *name,
                        const Elf64_Sym *symbol)
{
    const history_binding *user = symbol->st_shndx == SHN_UNDEF || elf_symbol_is_code(symbol)
                                      ? NULL
                                      : map_get_string(users, name);
    if (!user || user->landed.object->file == object->file ||
        user->landed.symbol->st_size != symbol->st_size)
        return;
    const bool is_program = object == process_history_of(pass->process)->objects.items->object;
    if (!is_meant_to_be_shared(pass, object, is_program, symbol, user))
        return;
    rules_add_by_file(pass, &rule_split_object, object,
                      (rule_case){.object = user->referrer,
                                  .subject = user->reference->query.name,
                                  .meant = {object, NULL},
                                  .landed = user->landed,
                                  .kind = is_program ? UNEXPORTED : KEPT_APART,
                                  .observed = true});
}

/* Looks at the variables that the object reaches with no relocation. */
static void find_own_copies(rules_pass *pass, const history_object *item, const map *users)
{
    const elf_object *elf = &item->object->file->elf;
    for (size_t i = elf->hash.first; elf->symbolic && i < elf->hash.end; i++)
        compare_own(pass, users, item->object, elf_symbol_name(elf, &elf->symbols[i]),
                    &elf->symbols[i]);
    if (item->object != item->load->root)
        return;
    arena scratch = {0};
    const elf_symtab table = elf_symtab_read(&scratch, &elf->image);
    const elf_span names = elf_symtab_names(&scratch, &elf->image, &table);
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym symbol = elf_symtab_symbol(&table, i);
        if (symbol.st_name < names.size)
            compare_own(pass, users, item->object, (const char *)names.bytes + symbol.st_name,
                        &symbol);
    }
    pass->memory->failed |= scratch.failed;
    arena_free(&scratch);
}

static void detect(rules_pass *pass)
{
    const process_history *history = process_history_of(pass->process);
    map users = {0};
    for (size_t i = 0; history && i < history->bindings.count; i++) {
        const history_binding *binding = &history->bindings.items[i];
        if (!has_identity(pass, binding))
            continue;
        const history_binding *first = map_get_string(&users, binding->reference->query.name);
        if (first)
            compare(pass, first, binding);
        else
            map_put_string(pass->memory, &users, binding->reference->query.name,
                           (void *)(uintptr_t)binding);
    }
    for (size_t i = 0; users.entries && i < history->objects.count; i++)
        find_own_copies(pass, &history->objects.items[i], &users);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    static const char *const reasons[] = {
        [LINKED] = "one file links the other, so in another order of loading they would share one",
        [BY_CXX] = "C++ promises one in the whole program, but RTLD_LOCAL gives each file its own",
        [SAME_CODE] =
            "both files hold the same functions too, as if one static library were in each",
        [UNEXPORTED] = "the program does not export its own, so no library can use that",
        [KEPT_APART] = "C++ promises one in all, but -Bsymbolic or hiding gives a file its own"};
    finding->headline =
        SAY("%s is one object in %s and another in %s",
            finding->symbols.count == 1 ? phrase_symbol(pass, first->subject)
                                        : SAY("each of %zu names", finding->symbols.count),
            pick_meant(first), pick_landed(first));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_row(pass, finding, "cause", "%s", reasons[first->kind]);
    phrase_add_row(pass, finding, "settle", "harmless if each file is meant to have its own");
    if (first->kind >= UNEXPORTED) {
        finding->avoid = RULE_ONLY_BY_FIX;
        finding->fix =
            SAY(first->kind == KEPT_APART
                    ? "link %s without -Bsymbolic, and give the object default visibility"
                    : "link %s with -rdynamic, or define the object in one shared library",
                pick_meant(first));
        return;
    }
    finding->avoid = SAY("make %s global from the start: add %s to LD_PRELOAD", pick_meant(first),
                         phrase_path(pass, first->meant.object->path));
    finding->fix =
        SAY("define it in one shared library that both link, or open %s with RTLD_GLOBAL",
            pick_meant(first));
}

const rule rule_split_object = {
    .name = "split-object",
    .summary = "In a job that failed, one name was two objects, where files may have to share it.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_process = detect,
    .explain = explain,
    .about_symbols = true,
    .job = {.weight = JOB_SUSPECT},
    .pins = {.obstacle = "only a run shows whether the files must share it; use --cure"}};
