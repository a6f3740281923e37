#include "ldso/dlopen.h"

#include "ldso/refusal.h"
#include "ldso/system.h"

static void add_fault(ldso_load *load, ldso_fault fault)
{
    load->broken |= fault.kind != LDSO_RIVAL;
    VEC_PUSH(load->space->world->memory, &load->faults, fault);
}

static ldso_object *loaded_as(const ldso_load *load, const char *name)
{
    ldso_object *resident = map_get_string(&load->space->by_name, name);
    return resident ? resident : map_get_string(&load->by_name, name);
}

static ldso_object *loaded_from(const ldso_load *load, const ldso_file *file)
{
    const ldso_space *space = load->space;
    ldso_object *object = map_get(&space->by_file, &file, sizeof file);
    if (!object)
        object = map_get(&load->by_file, &file, sizeof file);
    const bool live = space->objects.count && space->objects.items[0]->file->elf.image.loaded;
    for (size_t i = 0; live && !object && i < space->objects.count; i++)
        if (ldso_was_loaded_from(space->objects.items[i]->file, &file->elf.image))
            object = space->objects.items[i];
    return object;
}

static void add_name(ldso_load *load, const char *name, ldso_object *object)
{
    if (name && !loaded_as(load, name))
        map_put_string(load->space->world->memory, &load->by_name, name, object);
}

static ldso_object *add_object(ldso_load *load, const ldso_object *loader, ldso_found found)
{
    arena *memory = load->space->world->memory;
    ldso_object *object = ARENA_NEW(memory, ldso_object);
    if (!object || !VEC_PUSH(memory, &load->added, object))
        return NULL;
    *object = (ldso_object){.file = found.file,
                            .path = found.path,
                            .loader = loader,
                            .route = found.route,
                            .depth = loader ? loader->depth + 1 : 0};
    map_put(memory, &load->by_file, &found.file, sizeof found.file, object);
    add_name(load, found.file->elf.soname, object);
    return object;
}

static elf_defect why_unloadable(const ldso_load *load, const ldso_object *loader,
                                 const ldso_file *file)
{
    arena *memory = load->space->world->memory;
    elf_defect defect = ldso_refusal_to_map(load->space->world, file,
                                            load->root && load->root == load->space->program);
    if (defect.kind)
        return defect;
    if (loader && loader->depth >= LDSO_MOST_DEPTH)
        elf_refuse_limit(memory, &defect, LDSO_MOST_DEPTH, "levels of dependencies");
    else if (load->added.count >= LDSO_MOST_LIBRARIES)
        elf_refuse_limit(memory, &defect, LDSO_MOST_LIBRARIES, "libraries for one plugin");
    return defect;
}

static ldso_object *load_found(ldso_load *load, const ldso_object *loader,
                               const elf_dependency *wanted, ldso_found found)
{
    ldso_refuse_unsuited(load->space->world, found.file);
    ldso_object *object = found.file->defect.kind ? NULL : loaded_from(load, found.file);
    /* The kernel mapped the program, so ld.so does not know its inode, and tries to load it. */
    if (loader && object == load->space->program && found.file->elf.program &&
        !load->space->search_replay)
        object = NULL;
    const elf_defect defect = object ? (elf_defect){0} : why_unloadable(load, loader, found.file);
    if (defect.kind) {
        if (!wanted->optional || defect.cut_short)
            add_fault(load, (ldso_fault){.kind = LDSO_BAD_FILE,
                                         .requester = loader,
                                         .name = wanted->name,
                                         .path = found.path,
                                         .defect = defect});
        return NULL;
    }
    if (!object)
        object = add_object(load, loader, found);
    /* A name with a token means another file to each requester. */
    if (object && !strchr(wanted->name, '$'))
        add_name(load, wanted->name, object);
    return object;
}

static void look_for_rival(ldso_load *load, const ldso_object *requester, const char *name,
                           const ldso_object *provider)
{
    const ldso_found own = ldso_search_own(load->space, requester, name, provider);
    if (own.file && !own.file->defect.kind && loaded_from(load, own.file) != provider &&
        !ldso_files_alike(own.file, provider->file))
        add_fault(load, (ldso_fault){.kind = LDSO_RIVAL,
                                     .requester = requester,
                                     .name = name,
                                     .path = own.path,
                                     .provider = provider,
                                     .rival = own.file});
}

static ldso_object *find_needed(ldso_load *load, const ldso_object *requester,
                                const elf_dependency *wanted)
{
    ldso_object *object = strchr(wanted->name, '$') ? NULL : loaded_as(load, wanted->name);
    if (object && requester)
        look_for_rival(load, requester, wanted->name, object);
    if (object)
        return object;
    const ldso_space *space = load->space;
    const ldso_found found =
        space->search_replay
            ? space->search_replay->search(space->search_replay, requester, wanted->name)
            : ldso_search(space, requester ? requester : space->program, wanted->name);
    if (found.file)
        return load_found(load, requester, wanted, found);
    if (!wanted->optional)
        add_fault(load, (ldso_fault){.kind = LDSO_MISSING_LIBRARY,
                                     .requester = requester,
                                     .name = wanted->name});
    return NULL;
}

/* Loads a path that already starts with the root of the machine, with no search. */
static ldso_object *load_path(ldso_load *load, const ldso_object *loader,
                              const elf_dependency *wanted)
{
    ldso_object *loaded = loaded_as(load, wanted->name);
    if (loaded)
        return loaded;
    ldso_file *file = ldso_file_open(load->space->world, wanted->name);
    return load_found(load, loader, wanted, (ldso_found){.file = file, .path = wanted->name});
}

/* A library that defines no version satisfies any. But if it has no version table at all, ld.so
 * before 2.41 stops the process with a failed assertion when a versioned reference lands in it. */
static bool may_lack_version(ldso_world *world, const ldso_object *provider,
                             const ldso_object *requester, const elf_version *version)
{
    enum {
        FIRST_WITHOUT_ASSERTION = 41
    };
    const elf_object *elf = &provider->file->elf;
    if (elf->defines_versions)
        return version->weak;
    const elf_references *references = &requester->file->references;
    for (size_t i = 0; !elf->symbol_versions && i < references->count; i++)
        if (references->items[i].query.version == version &&
            elf_lookup(elf, &references->items[i].query))
            return ldso_system_glibc(world) >= FIRST_WITHOUT_ASSERTION;
    return true;
}

static void refuse_object(ldso_load *load, const ldso_object *object, elf_defect defect)
{
    add_fault(load, (ldso_fault){.kind = LDSO_BAD_FILE,
                                 .requester = object->loader,
                                 .name = path_name(object->path),
                                 .path = object->path,
                                 .defect = defect});
}

/* ld.so compares the hashes that the files state, so a name that was edited never matches. */
static void check_version_hash(ldso_load *load, const ldso_object *requester,
                               const elf_version *needed, const ldso_object *provider,
                               const elf_version *offered)
{
    if (needed->hash == offered->hash || needed->weak)
        return;
    elf_defect defect;
    elf_refuse(
        &defect, ELF_CORRUPT,
        text_format(load->space->world->memory,
                    "has a version that was renamed %s without its hash, which ld.so refuses",
                    needed->name),
        "use the file as it was built, or rebuild it against the libraries that are installed");
    refuse_object(load, needed->hash == elf_sysv_hash(needed->name) ? provider : requester, defect);
}

static void check_versions(ldso_load *load, const ldso_object *object)
{
    const elf_object *elf = &object->file->elf;
    for (size_t i = 0; i < elf->version_count; i++) {
        const elf_version *version = &elf->versions[i];
        const ldso_object *provider = version->library ? loaded_as(load, version->library) : NULL;
        const elf_version *offered =
            provider ? elf_find_version(&provider->file->elf, version->name) : NULL;
        if (offered)
            check_version_hash(load, object, version, provider, offered);
        else if (provider && !may_lack_version(load->space->world, provider, object, version))
            add_fault(load, (ldso_fault){.kind = LDSO_MISSING_VERSION,
                                         .requester = object,
                                         .name = version->library,
                                         .version = version->name,
                                         .provider = provider});
    }
}

static bool has_edge_named(const ldso_object *object, const char *name)
{
    VEC_EACH(edge, &object->needs)
        if (text_equal(edge->dependency->name, name))
            return true;
    return false;
}

/* Taking a DT_NEEDED entry out of a file leaves the versions that it asked of that library. */
static elf_defect find_stray_versions(const ldso_load *load, const ldso_object *object)
{
    arena *memory = load->space->world->memory;
    const elf_object *elf = &object->file->elf;
    elf_defect defect = {0};
    for (size_t i = 0; i < elf->version_count && !defect.kind; i++) {
        const char *library = elf->versions[i].library;
        if (!library || (i && library == elf->versions[i - 1].library))
            continue;
        if (ldso_search_has_token(library))
            elf_refuse(&defect, ELF_CORRUPT,
                       text_format(memory,
                                   "asks for versions of %s, a name that ld.so does not "
                                   "expand there, and so kills the process",
                                   library),
                       "give that library a plain soname, and link with a RUNPATH to it");
        else if (!loaded_as(load, library) && !has_edge_named(object, library))
            elf_refuse(
                &defect, ELF_CORRUPT,
                text_format(
                    memory,
                    "asks for versions of %s without linking it, at which ld.so kills the process",
                    library),
                text_format(memory, "link it with %s", library));
    }
    return defect;
}

static ldso_load *load_dependencies(ldso_load *load)
{
    arena *memory = load->space->world->memory;
    for (size_t i = 0; i < load->added.count && !memory->failed; i++) {
        ldso_object *object = load->added.items[i];
        VEC_EACH(wanted, &object->file->elf.dependencies) {
            const ldso_edge edge = {wanted, find_needed(load, object, wanted)};
            VEC_PUSH(memory, &object->needs, edge);
        }
    }
    const ldso_object *libc = loaded_as(load, "libc.so.6");
    VEC_EACH(object, &load->added) {
        check_versions(load, *object);
        elf_defect defect = ldso_refusal_to_relocate((*object)->file, libc ? libc->file : NULL);
        if (!defect.kind && !load->broken)
            defect = find_stray_versions(load, *object);
        if (defect.kind)
            refuse_object(load, *object, defect);
    }
    if (load->root)
        load->scope = *ldso_closure(load->space->world, load->root);
    return memory->failed ? NULL : load;
}

ldso_load *ldso_dlopen(ldso_space *space, const char *name)
{
    ldso_load *load = ARENA_NEW(space->world->memory, ldso_load);
    if (!load)
        return NULL;
    load->space = space;
    const elf_dependency wanted = {.name = text_copy(space->world->memory, name)};
    load->root = !strchr(name, '/') || space->search_replay ? find_needed(load, NULL, &wanted)
                                                            : load_path(load, NULL, &wanted);
    return load_dependencies(load);
}

ldso_load *ldso_start_program(ldso_space *space, ldso_file *program, const string_vec *preloads)
{
    arena *memory = space->world->memory;
    ldso_load *load = ARENA_NEW(memory, ldso_load);
    const string_vec listed = ldso_system_preloads(space->world);
    const size_t count = preloads->count + listed.count;
    elf_dependency *wanted = ARENA_ARRAY(memory, elf_dependency, count);
    if (!load || !wanted)
        return NULL;
    load->space = space;
    space->program = load->root =
        add_object(load, NULL, (ldso_found){.file = program, .path = program->path});
    for (size_t i = 0; load->root && i < count; i++) {
        /* ld.so goes on without a preload that it cannot load, but the caller's must be there. */
        const bool optional = i >= preloads->count;
        const char *name = optional ? listed.items[i - preloads->count] : preloads->items[i];
        wanted[i] = (elf_dependency){.name = name, .optional = optional};
        const bool has_root =
            !optional && space->world->machine.root && !space->search_replay && strchr(name, '/');
        ldso_object *preload = has_root ? load_path(load, load->root, &wanted[i])
                                        : find_needed(load, load->root, &wanted[i]);
        VEC_PUSH(memory, &load->root->needs, (ldso_edge){&wanted[i], preload});
    }
    return load_dependencies(load);
}
