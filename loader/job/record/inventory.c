#include "job/record/inventory.h"

#include "job/record/builds.h"
#include "model/known.h"
#include "model/name_index.h"
#include "rules/engine/pass.h"
#include "rules/engine/phrase.h"
#include "rules/engine/search_steps.h"
#include "rules/evidence/copies.h"

typedef struct inventory_name {
    const char *name;
    record_contest contest; /* with no `names` */
} inventory_name;

inventory inventory_begin(process *model, map *builds)
{
    return (inventory){.pass = rules_begin(model), .builds = builds};
}

static long index_of(const inventory *list, const ldso_file *file)
{
    const long *index = map_get(&list->indexes, &file, sizeof file);
    return index ? *index : RECORD_NONE;
}

/* Returns the path as a process on that machine spells it. */
static const char *spell(inventory *list, const char *path)
{
    return machine_inner_path(&list->pass.process->world->machine, phrase_path(&list->pass, path));
}

static const char *name_asked_for(const ldso_object *object, const inventory_arrival *arrival)
{
    if (!object->loader)
        return arrival->asked;
    VEC_EACH(edge, &object->loader->needs)
        if (edge->object == object)
            return edge->dependency->name;
    return NULL;
}

static void add_search(inventory *list, record_file *entry, const ldso_object *object,
                       const inventory_arrival *arrival)
{
    arena *memory = list->pass.memory;
    const char *name = name_asked_for(object, arrival);
    const library_origin *origin =
        name ? copies_find(&list->pass, arrival->load->space,
                           object->loader ? object->loader : arrival->opener, name, object)
             : NULL;
    if (!origin)
        return;
    entry->found = origin->arrival == COPY_PRELOADED  ? RECORD_BY_PRELOAD
                   : strchr(name, '/')                ? RECORD_BY_PATH
                   : origin->arrival == COPY_SEARCHED ? search_route_name(memory, origin->route)
                                                      : NULL;
    VEC_EACH(copy, &origin->lost)
        VEC_PUSH(memory, &entry->lost,
                 (record_copy){spell(list, copy->path),
                               builds_name(memory, list->builds, copy->file),
                               search_route_name(memory, copy->route)});
}

record_file *inventory_add_file(inventory *list, const ldso_object *object,
                                const inventory_arrival *arrival)
{
    arena *memory = list->pass.memory;
    if (!*object->path)
        return NULL;
    bool fresh;
    long *index = map_obtain(memory, &list->indexes, &object->file, sizeof object->file,
                             sizeof *index, &fresh);
    if (fresh)
        *index = (long)list->made.files.count;
    if (!index || (fresh && !VEC_PUSH(memory, &list->made.files, (record_file){0})) ||
        memory->failed)
        return NULL;
    record_file *entry = &list->made.files.items[*index];
    if (!fresh && (entry->mode != RECORD_FAILED || arrival->mode == RECORD_FAILED))
        return NULL;
    const ldso_object *asker = object->loader ? object->loader : arrival->opener;
    const char *real = ldso_real_path(list->pass.process->world, object->path),
               *target = path_name(real);
    /* ld.so is named through a link in a directory of its own, and belongs with the C library. */
    const char *path =
        runtime_is_loader(&object->file->elf)
            ? path_join(memory, path_directory(memory, real), path_name(object->path))
            : object->path;
    *entry = (record_file){.path = spell(list, path),
                           .target = text_equal(target, path_name(object->path)) ? NULL : target,
                           .build = builds_name(memory, list->builds, object->file),
                           .size = (long)object->file->source.size,
                           .asker = asker ? index_of(list, asker->file) : RECORD_NONE,
                           .mode = arrival->mode,
                           .opened = arrival->is_dlopen && object == arrival->load->root,
                           .deepbind = arrival->load->deepbind};
    add_search(list, entry, object, arrival);
    return entry;
}

static void describe_fault(inventory *list, const ldso_fault *fault, record_failure *failure)
{
    const rules_pass *pass = &list->pass;
    if (fault->kind == LDSO_MISSING_LIBRARY) {
        failure->missing = fault->name;
        failure->cause = SAY("%s was not found", fault->name);
    } else if (fault->kind == LDSO_MISSING_VERSION) {
        failure->cause = SAY("%s lacks the version %s", fault->name, fault->version);
    } else if (fault->kind == LDSO_BAD_FILE) {
        failure->cause = SAY("%s %s", spell(list, fault->path), fault->defect.cause);
    }
}

void inventory_add_failure(inventory *list, const inventory_arrival *arrival, const char *cause)
{
    const ldso_load *load = arrival->load;
    const char *name = arrival->asked ? arrival->asked
                       : load->root   ? spell(list, load->root->path)
                                      : NULL;
    VEC_EACH(object, &load->added)
        inventory_add_file(list, *object, arrival);
    if (!name || !map_add_string(list->pass.memory, &list->failed_names, name))
        return;
    record_failure failure = {.name = name,
                              .asker = arrival->opener ? index_of(list, arrival->opener->file)
                                                       : RECORD_NONE};
    for (size_t i = 0; i < load->faults.count && !failure.cause; i++)
        describe_fault(list, &load->faults.items[i], &failure);
    failure.cause = failure.cause ? failure.cause : cause;
    VEC_PUSH(list->pass.memory, &list->made.failures, failure);
}

/* Returns NULL unless several of the process's files define the name. */
static record_contest *contest_for(inventory *list, process *model, const elf_query *query)
{
    arena *memory = list->pass.memory;
    name_index *index = name_index_of(model);
    name_definer only;
    if (!index || name_index_count(index, query, &only) < 2)
        return NULL;
    const char *key = text_format(memory, "%p %s %s", (void *)model, query->name,
                                  query->version ? query->version->name : "");
    bool fresh;
    inventory_name *named =
        map_obtain(memory, &list->by_query, key, strlen(key), sizeof *named, &fresh);
    if (fresh) {
        size_t strong = 0;
        const name_definer_list definers = name_index_definers(index, query, SIZE_MAX);
        VEC_EACH(definer, &definers) {
            if (index_of(list, definer->file) == RECORD_NONE)
                continue;
            ranks_add(memory, &named->contest.definers, index_of(list, definer->file));
            strong += ELF64_ST_BIND(definer->symbol->st_info) == STB_GLOBAL;
        }
        named->name = query->name;
        named->contest.weak = !strong;
        if (named->contest.definers.count > 1)
            VEC_PUSH(memory, &list->names, named);
    }
    return named && named->contest.definers.count > 1 ? &named->contest : NULL;
}

static void add_code(inventory *list, long server, const char *name, const Elf64_Sym *symbol)
{
    arena *memory = list->pass.memory;
    text *codes =
        map_add(memory, &list->served, &symbol, sizeof symbol)
            ? map_obtain(memory, &list->codes, &server, sizeof server, sizeof *codes, NULL)
            : NULL;
    if (!codes)
        return;
    const char *code = record_name_code(memory, name);
    codes->memory = memory;
    text_append(codes, code, strlen(code));
    list->made.files.items[server].serves = codes->bytes;
}

void inventory_add_binding(inventory *list, process *model, const ldso_object *user,
                           const elf_query *query, ldso_definition landed)
{
    elf_query real = *query;
    real.real_only = true;
    const long from = index_of(list, user->file), to = index_of(list, landed.object->file);
    if (from == RECORD_NONE || to == RECORD_NONE || list->pass.memory->failed)
        return;
    /* A vendor's files come and go together, and MKL's would be most of NumPy's record. */
    if (from != to && !known_are_relatives(&user->file->elf, &landed.object->file->elf))
        add_code(list, to, query->name, landed.symbol);
    record_contest *contest = contest_for(list, model, &real);
    if (!contest)
        return;
    size_t at = contest->services.count;
    while (at && contest->services.items[at - 1].server != to)
        at--;
    if (!at && VEC_PUSH(list->pass.memory, &contest->services, (record_service){.server = to}))
        at = contest->services.count;
    if (at)
        ranks_add(list->pass.memory, &contest->services.items[at - 1].users, from);
}

static void append_indexes(text *key, long head, const record_indexes *indexes)
{
    text_append(key, (const char *)(long[]){head, (long)indexes->count}, 2 * sizeof head);
    if (indexes->count)
        text_append(key, (const char *)indexes->items, indexes->count * sizeof head);
}

record_process inventory_end(inventory *list)
{
    arena *memory = list->pass.memory;
    map places = {0};
    text key = {.memory = memory};
    VEC_EACH(slot, &list->names) {
        const record_contest *contest = &(*slot)->contest;
        key.length = 0;
        append_indexes(&key, contest->weak, &contest->definers);
        VEC_EACH(service, &contest->services)
            append_indexes(&key, service->server, &service->users);
        bool fresh;
        size_t *place =
            map_obtain(memory, &places, text_string(&key), key.length, sizeof *place, &fresh);
        if (fresh) {
            *place = list->made.contests.count;
            VEC_PUSH(memory, &list->made.contests, *contest);
        }
        if (memory->failed)
            break;
        VEC_PUSH(memory, &list->made.contests.items[*place].names, (*slot)->name);
    }
    return list->made;
}
