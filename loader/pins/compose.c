#include "pins/compose.h"

typedef struct draft_file {
    const char *name, *identity;
    const char *place; /* may be NULL */
    unsigned verbs;
    const char *label; /* as written; set last */
} draft_file;

typedef struct draft_verb {
    pin_verb verb;
    draft_file *file;
    const char *remark; /* may be NULL */
} draft_verb;

typedef struct draft_pin {
    draft_file *referrer, *definer;
    const char *reference, *definition_version; /* as written */
    const char *remark;
} draft_pin;

static const char *escaped(arena *memory, const char *mark, const char *name)
{
    text out = {.memory = memory};
    text_add(&out, "%s", name ? mark : "");
    for (; name && *name; name++)
        if (pin_byte_is_escaped((unsigned char)*name))
            text_add(&out, "\\x%02x", (unsigned char)*name);
        else
            text_append(&out, name, 1);
    return text_string(&out);
}

static draft_file *file_named(pins_draft *draft, const char *name, const char *identity)
{
    const char *key = text_format(draft->memory, "%s %s", identity, name);
    draft_file *file =
        map_obtain(draft->memory, &draft->file_by_build, key, strlen(key), sizeof *file, NULL);
    if (file && !file->name)
        *file = (draft_file){.name = name, .identity = identity};
    return file;
}

/* Returns NULL if the object's build cannot be read. */
static draft_file *file_of(pins_draft *draft, const ldso_object *object)
{
    draft_file *file = map_get(&draft->draft_by_file, &object->file, sizeof object->file);
    const char *identity = file ? NULL : ldso_pins_identity(draft->memory, object->file);
    if (identity &&
        (file = file_named(draft, ldso_pins_name(draft->memory, object->file, object->path),
                           identity)))
        map_put(draft->memory, &draft->draft_by_file, &object->file, sizeof object->file, file);
    return file;
}

/* Returns the pin that the reference has from now on, which may be an earlier one. */
static const draft_pin *add(pins_draft *draft, draft_file *referrer, draft_file *definer,
                            const pin_entry *names, const char *remark)
{
    arena *memory = draft->memory;
    const char *reference = text_format(memory, "%s%s", escaped(memory, "", names->symbol),
                                        escaped(memory, "@", names->reference_version));
    const char *key =
        text_format(memory, "%s %s %s", reference, referrer->identity, referrer->name);
    bool fresh;
    draft_pin *pin =
        map_obtain(memory, &draft->pin_by_reference, key, strlen(key), sizeof *pin, &fresh);
    if (!fresh)
        return pin;
    *pin = (draft_pin){referrer, definer, reference,
                       escaped(memory, "@", names->definition_version), remark};
    VEC_PUSH(memory, &draft->pins, pin);
    return pin;
}

const char *pins_draft_add(pins_draft *draft, const planned_pin *planned, const char *remark)
{
    draft_file *referrer = file_of(draft, planned->referrer),
               *definer = file_of(draft, planned->meant.object);
    if (!referrer || !definer)
        return "one of the files cannot be read to identify its build";
    const elf_version *version =
        elf_symbol_version(&planned->meant.object->file->elf, planned->meant.symbol);
    const pin_entry names = {.symbol = planned->symbol,
                             .reference_version = planned->version,
                             .definition_version = version ? version->name : NULL};
    const draft_pin *pin = add(draft, referrer, definer, &names, remark);
    return pin && pin->definer != definer
               ? "its user gets different builds of the file meant, and a reference has one pin"
               : NULL;
}

const char *pins_place(const ldso_world *world, const char *path)
{
    const char *directory = ldso_real_path(world, path_directory(world->memory, path));
    return machine_inner_path(&world->machine,
                              path_join(world->memory, directory, path_name(path)));
}

static void add_verb(pins_draft *draft, draft_verb added, const char *place)
{
    draft_file *file = added.file;
    if (!file || (file->verbs & (added.verb & PIN_MODES ? PIN_MODES : added.verb)))
        return;
    file->verbs |= added.verb;
    file->place = file->place ? file->place : place;
    VEC_PUSH(draft->memory, &draft->verbs, added);
}

const char *pins_draft_add_verb(pins_draft *draft, pin_verb verb, const ldso_file *file,
                                const char *place, const char *remark)
{
    const char *identity = ldso_pins_identity(draft->memory, file);
    if (!identity)
        return "the file cannot be read to identify its build";
    draft_file *listed = file_named(draft, ldso_pins_name(draft->memory, file, place), identity);
    add_verb(draft, (draft_verb){verb, listed, remark}, place);
    return NULL;
}

void pins_draft_keep(pins_draft *draft, const pin_set *set, const bool *stale)
{
    for (size_t i = 0; i < set->file_count; i++) {
        const pin_file *file = &set->files[i];
        PIN_EACH_VERB(verb)
            if ((file->verbs & verb) && !(stale && stale[i]))
                add_verb(draft,
                         (draft_verb){verb, file_named(draft, file->name, file->identity), NULL},
                         file->place);
    }
    for (size_t i = 0; i < set->pin_count; i++) {
        const pin_entry *pin = &set->pins[i];
        if (stale && (stale[pin->referrer - set->files] || stale[pin->definer - set->files]))
            continue;
        draft_file *referrer = file_named(draft, pin->referrer->name, pin->referrer->identity);
        draft_file *definer = file_named(draft, pin->definer->name, pin->definer->identity);
        if (referrer && definer)
            add(draft, referrer, definer, pin, "kept from earlier pins");
    }
}

static int compare_builds(const draft_file *left, const draft_file *right)
{
    const int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->identity, right->identity);
}

static int compare_files(const void *a, const void *b)
{
    return compare_builds(*(draft_file *const *)a, *(draft_file *const *)b);
}

static int compare_pins(const void *a, const void *b)
{
    const draft_pin *left = *(draft_pin *const *)a, *right = *(draft_pin *const *)b;
    int order = compare_builds(left->referrer, right->referrer);
    if (!order)
        order = strcmp(left->remark, right->remark);
    return order ? order : strcmp(left->reference, right->reference);
}

static int compare_verbs(const void *a, const void *b)
{
    const draft_verb *left = a, *right = b;
    const int order = compare_builds(left->file, right->file);
    return order ? order : (int)left->verb - (int)right->verb;
}

static void compose_files(pins_draft *draft, text *out)
{
    arena *memory = draft->memory;
    VEC(draft_file *) files = {0};
    VEC_EACH(pin, &draft->pins) {
        VEC_PUSH(memory, &files, (*pin)->referrer);
        VEC_PUSH(memory, &files, (*pin)->definer);
    }
    VEC_EACH(verb, &draft->verbs)
        VEC_PUSH(memory, &files, verb->file);
    VEC_SORT(&files, compare_files);
    size_t builds = 0;
    for (size_t i = 0; i < files.count; i++) {
        draft_file *file = files.items[i];
        if (i && file == files.items[i - 1])
            continue;
        builds = i && text_equal(file->name, files.items[i - 1]->name) ? builds + 1 : 1;
        file->label = escaped(memory, "", file->name);
        if (builds > 1)
            file->label = text_format(memory, "%s#%zu", file->label, builds);
        text_add(out, "%sfile %s %s%s\n", i ? "" : "\n", file->label, file->identity,
                 escaped(memory, " ", file->place));
    }
}

text pins_draft_compose(pins_draft *draft)
{
    text out = {.memory = draft->memory};
    text_add(&out, PIN_FORMAT_NAME " " PIN_FORMAT_VERSION "\n"
                                   "# Each pin is one change to what ld.so does, for the builds "
                                   "that are listed first. They apply\n"
                                   "# when " PIN_VARIABLE
                                   " names this file and LD_AUDIT has " PIN_LIBRARY ".\n");
    compose_files(draft, &out);
    VEC_SORT(&draft->verbs, compare_verbs);
    for (size_t i = 0; i < draft->verbs.count && !draft->memory->failed; i++) {
        const draft_verb *verb = &draft->verbs.items[i];
        if (verb->remark)
            text_add(&out, "\n# %s", text_printable(draft->memory, verb->remark));
        text_add(&out, "\n%s %s\n", pin_verb_name(verb->verb), verb->file->label);
    }
    VEC_SORT(&draft->pins, compare_pins);
    const char *remark = NULL;
    for (size_t i = 0; i < draft->pins.count && !draft->memory->failed; i++) {
        const draft_pin *pin = draft->pins.items[i];
        if (!text_equal(remark, pin->remark))
            text_add(&out, "\n# %s\n", text_printable(draft->memory, remark = pin->remark));
        text_add(&out, "pin %s %s -> %s%s\n", pin->referrer->label, pin->reference,
                 pin->definer->label, pin->definition_version);
    }
    text_add(&out, "\nend\n");
    return out;
}
