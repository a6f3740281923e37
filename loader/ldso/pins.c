#include "ldso/pins.h"

#include "audit/pin/build.h"
#include "audit/pin/variables.h"
#include "elf/notes.h"

/* Resolves the path of a program, which may have many links. */
static const char *path_as_loaded(arena *memory, const ldso_file *file, const char *path)
{
    return file->elf.program ? file_real_path(memory, file->source.path ? file->source.path : path)
                             : path;
}

const char *ldso_pins_name(arena *memory, const ldso_file *file, const char *path)
{
    const char *soname = file->elf.soname;
    return soname && *soname ? soname : path_name(path_as_loaded(memory, file, path));
}

static bool digest_file(arena *scratch, const ldso_file *file, pin_identity *identity)
{
    elf_source source;
    elf_defect defect;
    if (!elf_source_open(scratch, file->source.path ? file->source.path : file->path, &source,
                         &defect))
        return false;
    const unsigned char *bytes = elf_source_read(scratch, &source, 0, source.size);
    elf_source_close(&source);
    pin_image image;
    if (!bytes || !pin_image_read(bytes, source.size, &image))
        return false;
    pin_identity_read(&image, identity);
    return true;
}

const char *ldso_pins_identity(arena *memory, const ldso_file *file)
{
    if (file->defect.kind || !file->elf.image.segment_count)
        return NULL;
    const elf_span build_id = elf_build_id(&file->elf.image);
    pin_identity identity;
    arena scratch = {0};
    const bool found =
        pin_identity_of_build((note_contents){build_id.bytes, build_id.size}, &identity) ||
        digest_file(&scratch, file, &identity);
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return found ? text_copy(memory, identity.text) : NULL;
}

/* The library reads a file only if its name, or its directory, suggests a build with verbs. */
unsigned ldso_pins_verbs(ldso_world *world, const ldso_file *file, const char *path)
{
    const pin_set *set = world->pins ? &world->pins->set : NULL;
    for (size_t i = 0; set && set->verbs && !file->defect.kind && i < set->file_count; i++) {
        const pin_file *listed = &set->files[i];
        if (listed->verbs &&
            (pin_file_is_suggested(listed, path) ||
             (text_equal(listed->name, file->elf.soname) && pin_file_is_beside(listed, path))))
            return pin_set_verbs(set, ldso_pins_identity(world->memory, file));
    }
    return 0;
}

bool ldso_pins_is_stale(ldso_world *world, const pin_file *file)
{
    if (file->place) {
        const char *identity =
            ldso_pins_identity(world->memory, ldso_file_open(world, ldso_path(world, file->place)));
        return identity && !text_equal(identity, file->identity);
    }
    /* Another build of that name is what a skip is for. */
    if (file->verbs & PIN_SKIP)
        return false;
    bool named = false;
    VEC_EACH(slot, &world->files) {
        const ldso_file *candidate = *slot;
        if (candidate->defect.kind ||
            !pin_file_is_named(file, path_as_loaded(world->memory, candidate, candidate->path),
                               candidate->elf.soname))
            continue;
        if (text_equal(ldso_pins_identity(world->memory, candidate), file->identity))
            return false;
        named = true;
    }
    return named;
}

/* Returns the pins' entry for the object's build, or NULL. */
static const pin_file *build_of(ldso_pins *pins, arena *memory, const ldso_object *object)
{
    const ldso_file *file = object->file;
    bool fresh;
    const pin_file **build =
        map_obtain(memory, &pins->builds, &file, sizeof file, sizeof *build, &fresh);
    if (!fresh)
        return build ? *build : NULL;
    const char *path = path_as_loaded(memory, file, object->path);
    /* A digest takes the whole file, and a build with a soname has it wherever it is copied. */
    if (elf_build_id(&file->elf.image).size || (pins->set.has_digests && !file->elf.soname) ||
        pin_set_names(&pins->set, path, file->elf.soname))
        *build =
            pin_set_match(&pins->set, path, file->elf.soname, ldso_pins_identity(memory, file));
    return *build;
}

static const char *version_of(const elf_object *elf, const Elf64_Sym *symbol)
{
    const elf_version *version = elf_symbol_version(elf, symbol);
    return version ? version->name : NULL;
}

static const Elf64_Sym *definition_in(const elf_object *elf, const pin_entry *pin)
{
    const elf_version version = {.name = pin->definition_version};
    const elf_query query = {.name = pin->symbol,
                             .version = version.name ? &version : NULL,
                             .hash = pin->hash,
                             .real_only = true};
    const Elf64_Sym *found = elf_lookup(elf, &query);
    return found && text_equal(version_of(elf, found), version.name) ? found : NULL;
}

/* Returns the pin's definition, if the referrer's closure has that build. */
static ldso_definition find_pinned(ldso_pins *pins, ldso_world *world, ldso_object *referrer,
                                   const pin_entry *pin)
{
    ldso_object *member;
    for (size_t i = 0; (member = ldso_closure_member(world, referrer, i)); i++) {
        const Elf64_Sym *definition = definition_in(&member->file->elf, pin);
        const pin_file *build = definition ? build_of(pins, world->memory, member) : NULL;
        if (build && text_equal(build->identity, pin->definer->identity))
            return (ldso_definition){member, definition};
    }
    return (ldso_definition){0};
}

static bool comes_first(ldso_world *world, ldso_object *referrer, const elf_query *query,
                        ldso_definition pinned)
{
    ldso_object *member;
    for (size_t i = 0; (member = ldso_closure_member(world, referrer, i)) != pinned.object; i++) {
        const Elf64_Sym *earlier = elf_lookup(&member->file->elf, query);
        if (earlier && !pin_is_copy(query->name, earlier, pinned.symbol))
            return false;
    }
    return elf_lookup(&member->file->elf, query) == pinned.symbol;
}

static bool links_build(ldso_pins *pins, ldso_world *world, ldso_object *referrer,
                        const pin_file *build)
{
    ldso_object *member;
    for (size_t i = 0; (member = ldso_closure_member(world, referrer, i)); i++)
        if (build_of(pins, world->memory, member) == build)
            return true;
    return false;
}

/* Only a pin of one of its dependencies is sure to be in force when a file is loaded. */
static ldso_definition find_shared(ldso_pins *pins, ldso_world *world, ldso_object *referrer,
                                   const Elf64_Sym *symbol)
{
    const elf_object *elf = &referrer->file->elf;
    const char *name = elf_symbol_name(elf, symbol);
    const elf_query query = {.name = name,
                             .version = elf_symbol_version(elf, symbol),
                             .hash = elf_name_hash(name),
                             .real_only = true};
    for (const pin_entry *pin = NULL; (pin = pin_set_next(&pins->set, name, pin));) {
        const ldso_definition pinned = find_pinned(pins, world, referrer, pin);
        if (pinned.object && pin_is_shared(name, symbol, pinned.symbol) &&
            comes_first(world, referrer, &query, pinned) &&
            links_build(pins, world, referrer, pin->referrer))
            return pinned;
    }
    return (ldso_definition){0};
}

static ldso_definition find_in_set(ldso_pins *pins, ldso_world *world, ldso_object *referrer,
                                   const Elf64_Sym *symbol)
{
    const elf_object *elf = &referrer->file->elf;
    const char *name = elf_symbol_name(elf, symbol);
    if (!pin_set_next(&pins->set, name, NULL))
        return (ldso_definition){0};
    const pin_entry *pin = pin_set_find(&pins->set, build_of(pins, world->memory, referrer), name,
                                        version_of(elf, symbol));
    ldso_definition found = pin ? find_pinned(pins, world, referrer, pin) : (ldso_definition){0};
    if (!found.object)
        found = find_shared(pins, world, referrer, symbol);
    const bool is_others_tls =
        found.object && found.symbol != symbol && ELF64_ST_TYPE(found.symbol->st_info) == STT_TLS;
    return is_others_tls ? (ldso_definition){0} : found;
}

void ldso_pins_add_edit(arena *memory, ldso_pins *pins, const Elf64_Sym *symbol,
                        ldso_pins_edit edit)
{
    ldso_pins_edit *kept =
        map_obtain(memory, &pins->edits, &symbol, sizeof symbol, sizeof edit, NULL);
    if (kept)
        *kept = edit;
}

ldso_definition ldso_pins_find(ldso_pins *pins, ldso_world *world, ldso_object *referrer,
                               const Elf64_Sym *symbol)
{
    const ldso_pins_edit *edit = pins ? map_get(&pins->edits, &symbol, sizeof symbol) : NULL;
    if (!edit)
        return pins && !pins->edits_only ? find_in_set(pins, world, referrer, symbol)
                                         : (ldso_definition){0};
    ldso_object *definer = ldso_scope_member(ldso_closure(world, referrer), edit->definer);
    return (ldso_definition){definer, definer ? edit->definition : NULL};
}
