#include "rules/unloading.h"

#include "rules/engine/phrase.h"

extern const rule rule_never_unloads;

static const char *unique_symbol_of(const elf_object *object)
{
    for (size_t i = object->hash.first; i < object->hash.end; i++)
        if (elf_symbol_is_unique(&object->symbols[i]) && object->symbols[i].st_shndx != SHN_UNDEF)
            return elf_symbol_name(object, &object->symbols[i]);
    return NULL;
}

static bool has_thread_destructors(const elf_object *object)
{
    for (size_t table = 0; table < COUNT_OF(object->relocations); table++)
        for (size_t i = 0; i < object->relocations[table].count; i++) {
            const size_t index = ELF64_R_SYM(object->relocations[table].items[i].r_info);
            if (index && index < object->symbol_room &&
                text_starts(elf_symbol_name(object, &object->symbols[index]),
                            "__cxa_thread_atexit"))
                return true;
        }
    return false;
}

/* Returns a hold that lasts for good: -z nodelete, or the symbol `unique` unless that is NULL. */
static unloading_hold find_lasting_hold(const elf_object *object, const char *unique)
{
    return (unloading_hold){.cause = object->no_delete ? STAYS_NO_DELETE
                                     : unique          ? STAYS_UNIQUE
                                                       : STAYS_NOT,
                            .symbol = object->no_delete ? NULL : unique};
}

unloading_hold unloading_find_own_hold(const elf_object *object)
{
    unloading_hold hold = find_lasting_hold(object, unique_symbol_of(object));
    if (!hold.cause && object->tls_size && (elf_dynamic_value(object, DT_FLAGS) & DF_STATIC_TLS))
        hold.cause = STAYS_STATIC_TLS;
    if (!hold.cause && has_thread_destructors(object))
        hold.cause = STAYS_THREAD_DESTRUCTOR;
    return hold;
}

static unloading_hold find_hold_by(const slots_memory *layout, const ldso_object *holder,
                                   const ldso_object *object)
{
    const elf_object *elf = &holder->file->elf;
    VEC_EACH(edge, &holder->needs)
        if (edge->object == object)
            return (unloading_hold){.cause = STAYS_NEEDED, .holder = holder};
    slots_entry slot;
    for (size_t cursor = 0; slots_next(layout, elf, elf->image.base, &cursor, &slot);) {
        const slots_mapping *target = slots_find(layout, slot.address);
        if (target && target->file == object->file)
            return (unloading_hold){STAYS_BOUND, elf_symbol_name(elf, slot.symbol), holder};
    }
    return (unloading_hold){0};
}

unloading_hold unloading_find_hold(const ldso_space *space, const slots_memory *layout,
                                   ldso_object *object)
{
    const elf_object *elf = &object->file->elf;
    const ldso_scope *own = ldso_closure(space->world, object);
    unloading_hold hold = find_lasting_hold(elf, unique_symbol_of(elf));
    /* Its own libraries may stay only because the object does, so other holders are tried first. */
    VEC_EACH(other, &space->objects)
        if (!hold.cause && !ldso_scope_has(own, *other))
            hold = find_hold_by(layout, *other, object);
    if (!hold.cause && has_thread_destructors(elf))
        hold.cause = STAYS_THREAD_DESTRUCTOR;
    VEC_EACH(other, own)
        if (!hold.cause && *other != object)
            hold = find_hold_by(layout, *other, object);
    return hold;
}

const char *unloading_hold_text(arena *memory, unloading_hold hold)
{
    static const char *const plain[] = {
        [STAYS_NOT] = "",
        [STAYS_FROM_START] = "was loaded when the process started",
        [STAYS_NO_DELETE] = "is linked with -z nodelete",
        [STAYS_THREAD_DESTRUCTOR] = "has a thread_local destructor that may not have run yet",
        [STAYS_STATIC_TLS] = "has static TLS, which glibc takes back only in reverse order",
        [STAYS_OPENED] = "is held because something else has opened it with dlopen, or used dlsym"};
    const char *holder = process_name_of(hold.holder);
    if (hold.cause == STAYS_UNIQUE)
        return text_format(memory, "defines the unique symbol %s", hold.symbol);
    if (hold.cause == STAYS_NEEDED)
        return text_format(memory, "is held because %s needs it", holder);
    if (hold.cause == STAYS_BOUND)
        return text_format(memory, "is held because %s is bound to its %s", holder, hold.symbol);
    return plain[hold.cause];
}

/* Returns a unique symbol that the load's root supplies, or NULL. Such a symbol keeps only the file
 * that supplies it, and not every file that defines it. */
static const char *find_unique_supplied(const ldso_load *load)
{
    const elf_references *references = &load->root->file->references;
    for (size_t i = 0; references->any_unique && i < references->count; i++)
        if (elf_symbol_is_unique(references->items[i].symbol) &&
            ldso_bind(load, load->root, &references->items[i], false).landed.object == load->root)
            return references->items[i].query.name;
    return NULL;
}

/* A library that never unloads keeps whatever it has bound to. */
static unloading_hold predict_hold(const ldso_load *load)
{
    const elf_object *elf = &load->root->file->elf;
    const unloading_hold lasting = find_lasting_hold(elf, find_unique_supplied(load));
    for (size_t i = 1; !lasting.cause && i < load->added.count; i++) {
        ldso_object *library = load->added.items[i];
        const ldso_file *file = library->file;
        if (!file->elf.no_delete && !file->references.any_unique)
            continue;
        VEC_EACH(reference, &file->references)
            if (elf_lookup(elf, &reference->query) &&
                ldso_bind(load, library, reference, false).landed.object == load->root)
                return (unloading_hold){STAYS_BOUND, reference->query.name, library};
    }
    return lasting;
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    ldso_object *root = plugin->load->root;
    const unloading_hold hold = root->resident || root->file->elf.program
                                    ? (unloading_hold){0}
                                    : predict_hold(plugin->load);
    const Elf64_Sym *symbol = hold.symbol ? elf_lookup_name(&root->file->elf, hold.symbol) : NULL;
    if (hold.cause)
        rules_add_case(pass, &rule_never_unloads, "",
                       (rule_case){.plugin = plugin,
                                   .object = root,
                                   .user = hold.holder,
                                   .subject = hold.symbol,
                                   .meant = {root, symbol}});
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline =
        SAY("%s mapped after dlclose", phrase_agree(pass, finding, "stays", "stay"));
    for (size_t i = 0;
         i < finding->cases.count && phrase_has_room(pass, finding, "cause", i, PHRASE_MOST_ROWS);
         i++) {
        const rule_case *the_case = &first[i];
        const char *name = the_case->subject ? phrase_symbol(pass, the_case->subject) : NULL;
        phrase_add_row(pass, finding, "cause", "%s %s", pick_file(the_case),
                       the_case->user ? SAY("supplies %s to %s, which never unloads", name,
                                            process_name_of(the_case->user))
                       : name         ? SAY("supplies the STB_GNU_UNIQUE object %s", name)
                                      : "has DF_1_NODELETE");
    }
    finding->fix =
        "build with -fvisibility=hidden and -fno-gnu-unique, and link without -z nodelete";
}

const rule rule_never_unloads = {.name = "never-unloads",
                                 .summary = "A plugin stays mapped after dlclose.",
                                 .severity = MCALOAD_SEVERITY_NOTE,
                                 .on_plugin = detect,
                                 .prefix = PREFIX_LEFT_OUT,
                                 .explain = explain,
                                 .about_symbols = true,
                                 .loading = {.event = EVENT_STAYS_MAPPED},
                                 .job = {.weight = JOB_LEFT_OUT}};
