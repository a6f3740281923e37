#include "live/loaded.h"

#include "elf/object.h"

#include <stdatomic.h>
#include <sys/auxv.h>

/* A load takes the table away, so one on another thread, or in a constructor, makes its own. */
static _Atomic(loaded_table *) kept;
static arena_pool pool;

static void free_table(loaded_table *table)
{
    if (table)
        arena_free(&table->memory);
}

loaded_table *loaded_take(void)
{
    loaded_table *table = atomic_exchange(&kept, NULL);
    arena memory = {.is_brief = true};
    if (!table && (table = ARENA_NEW(&memory, loaded_table)))
        table->memory = memory;
    return table;
}

void loaded_give_back(loaded_table *table)
{
    if (table && !table->has_waste && !table->memory.failed)
        table = atomic_exchange(&kept, table);
    free_table(table);
    if (!pool.users)
        free_table(atomic_exchange(&kept, NULL));
}

arena loaded_scratch(void)
{
    return (arena){.pool = &pool};
}

void loaded_begin_keeping(void)
{
    pool.users++;
}

void loaded_end_keeping(void)
{
    pool.users--;
    arena_pool_trim(&pool);
    loaded_give_back(NULL);
}

READS_LINK_MAPS const char *loaded_copy_name(arena *memory, const volatile char *name)
{
    size_t length = 0;
    while (name[length])
        length++;
    char *copy = arena_alloc(memory, length + 1, 1);
    for (size_t i = 0; copy && i < length; i++)
        copy[i] = name[i];
    return copy ? copy : "";
}

READS_LINK_MAPS bool loaded_is_name(const char *ours, const volatile char *name)
{
    for (; *ours && *ours == *name; name++)
        ours++;
    return *ours == *name;
}

const loaded_name *loaded_named(const loaded_table *table, const char *path)
{
    return map_get_string(&table->names, path_name(path));
}

static loaded_name *obtain_name(loaded_table *table, const char *path)
{
    const char *name = path_name(path);
    return map_obtain(&table->memory, &table->names, name, strlen(name), sizeof(loaded_name), NULL);
}

static const loaded_name *add_name(loaded_table *table, loaded_object *object, const char *path)
{
    loaded_name *name = obtain_name(table, path);
    const size_t count = name ? name->bearers.count : 0;
    if (name && (!count || name->bearers.items[count - 1] != object))
        VEC_PUSH(&table->memory, &name->bearers, object);
    return name;
}

static void add_need(loaded_table *table, loaded_object *object, const char *path)
{
    loaded_name *name = obtain_name(table, path);
    if (name && VEC_PUSH(&table->memory, &object->needs, name) && !name->needer)
        name->needer = object;
}

/* ld.so has added the base, unless the dynamic segment is read-only. */
static const void *table_of(const elf_image *image, const Elf64_Dyn *tag)
{
    const uintptr_t address = tag->d_un.d_ptr;
    return (const void *)(elf_image_holds(image, address) ? address : image->base + address);
}

/* Reads an object's names and tables with no checks, since ld.so has read them all before. */
static void read_dynamic(loaded_table *table, loaded_object *object, const Elf64_Dyn *tags)
{
    for (const Elf64_Dyn *tag = tags; tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag == DT_STRTAB)
            object->strings = table_of(&object->image, tag);
        else if (tag->d_tag == DT_STRSZ)
            object->string_size = tag->d_un.d_val;
        else if (tag->d_tag == DT_GNU_HASH)
            object->symbol_hashes = table_of(&object->image, tag);
    }
    for (const Elf64_Dyn *tag = tags; object->strings && tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag == DT_SONAME)
            add_name(table, object, object->strings + tag->d_un.d_val);
        else if (tag->d_tag == DT_NEEDED || tag->d_tag == DT_FILTER || tag->d_tag == DT_AUXILIARY)
            add_need(table, object, object->strings + tag->d_un.d_val);
    }
}

static void add_object(loaded_table *table, const struct dl_phdr_info *info, loaded_scope scope)
{
    loaded_object *object = ARENA_NEW(&table->memory, loaded_object);
    if (!object || !VEC_PUSH(&table->memory, &table->objects, object))
        return;
    *object = (loaded_object){.number = table->objects.count - 1,
                              .image = elf_image_loaded(info),
                              .ldsos_path = info->dlpi_name,
                              .path = loaded_copy_name(&table->memory, info->dlpi_name),
                              .scope = scope};
    object->file_name = add_name(table, object, object->path);
    const Elf64_Phdr *segment = elf_image_segment(&object->image, PT_DYNAMIC);
    if (segment)
        read_dynamic(table, object, (const Elf64_Dyn *)(object->image.base + segment->p_vaddr));
}

typedef struct update {
    loaded_table *table;
    size_t listed;
    loaded_scope scope; /* of the objects that are new */
} update;

static int add_if_new(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    update *state = data;
    const bool is_vdso =
        (uintptr_t)info->dlpi_phdr - getauxval(AT_SYSINFO_EHDR) < 2 * sizeof(Elf64_Ehdr);
    if (!is_vdso && state->listed++ >= state->table->objects.count)
        add_object(state->table, info, state->scope);
    return state->table->memory.failed;
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info, (void)size;
    ++*(size_t *)count;
    return 0;
}

/* An object gains names while it is loaded, each at the end of its list. */
READS_LINK_MAPS static void add_aliases(loaded_table *table, const struct link_map *node)
{
    VEC_EACH(item, &table->objects) {
        loaded_object *object = *item;
        while (node && node->l_name != object->ldsos_path)
            node = node->l_next;
        const link_map_name *alias = node ? link_map_later_names(node) : NULL;
        for (size_t i = 0; alias; alias = alias->next, i++) {
            if (i < object->aliases.count)
                continue;
            const char *name = loaded_copy_name(&table->memory, alias->name);
            VEC_PUSH(&table->memory, &object->aliases, name);
            add_name(table, object, name);
            table->changes++;
        }
    }
}

/* The program comes first, then what was preloaded, then all that those link. */
static void find_start(loaded_table *table)
{
    size_t count = table->objects.count ? 1 : 0;
    for (size_t at = 0; at < count; at++) {
        table->objects.items[at]->scope = SCOPE_GLOBAL;
        VEC_EACH(name, &table->objects.items[at]->needs)
            if ((*name)->bearers.count && (*name)->bearers.items[0]->number >= count)
                count = (*name)->bearers.items[0]->number + 1;
    }
    table->start_count = count;
}

static void start_anew(loaded_table *table)
{
    table->has_waste |= table->objects.count > 0;
    table->objects = (loaded_objects){0};
    table->names = (map){0};
    table->start_count = table->global_count = 0;
}

/* dlpi_subs would do for `departed`, but glibc counts it wrongly once there are namespaces. While
 * the global scope keeps its size, no object has joined it. */
void loaded_update(loaded_table *table, const struct dl_phdr_info *first,
                   const struct link_map *program)
{
    size_t count = 0;
    dl_iterate_phdr(count_object, &count);
    const unsigned long long departed = first->dlpi_adds - count;
    if (departed != table->departed)
        start_anew(table);
    table->departed = departed;
    const size_t global_count = link_map_count_global(program, first);
    const bool same_scope = global_count && global_count == table->global_count;
    table->global_count = global_count;
    table->changes += !same_scope;
    for (size_t i = 0; !same_scope && i < table->objects.count; i++)
        if (table->objects.items[i]->scope != SCOPE_GLOBAL)
            table->objects.items[i]->scope = SCOPE_UNKNOWN;
    dl_iterate_phdr(add_if_new, &(update){table, 0, same_scope ? SCOPE_LOCAL : SCOPE_UNKNOWN});
    add_aliases(table, program);
    if (!table->start_count)
        find_start(table);
}

const elf_object *loaded_read(loaded_table *table, loaded_object *object)
{
    elf_object *elf = object->elf ? NULL : ARENA_NEW(&table->memory, elf_object);
    elf_defect defect;
    if (elf && elf_object_read(&table->memory, &object->image, elf, &defect))
        object->elf = elf;
    return object->elf;
}
