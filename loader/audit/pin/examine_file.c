#include "audit/pin/examine_file.h"

#include "audit/kernel.h"
#include "audit/pin/build.h"
#include "audit/pin/message.h"
#include "audit/start.h"

#include <errno.h>

/* A file that is read from its start on, since ld.so itself does not seek. */
typedef struct file_source {
    pin_source source;
    const char *path;
    long file; /* or a negated errno */
    uint64_t offset;
} file_source;

static const unsigned char *read_piece(pin_source *source, uint64_t offset, size_t size)
{
    static unsigned char piece[PIN_PIECE_BYTES];
    file_source *from = (file_source *)source;
    if (from->file >= 0 && offset < from->offset) {
        KERNEL(close, from->file);
        from->file = kernel_open(from->path);
        from->offset = 0;
    }
    while (from->file >= 0 && from->offset < offset + size) {
        const uint64_t skipped = offset - from->offset;
        const size_t wanted = !skipped ? size : skipped < sizeof piece ? skipped : sizeof piece;
        if (kernel_read(from->file, piece, wanted) != (long)wanted)
            return NULL;
        from->offset += wanted;
    }
    return from->file >= 0 ? piece : NULL;
}

/* Gives NULL, or why the file cannot be read. The program's path may be that of its script. */
static const char *digest_file(const pin_object *object, pin_identity *identity)
{
    const bool is_running = !*object->map->l_name && start_value(AT_BASE);
    file_source from = {{read_piece}, is_running ? "/proc/self/exe" : object->path, -1, 0};
    if ((from.file = kernel_open(from.path)) == -ENOENT && is_running)
        from.file = kernel_open(from.path = object->path);
    const map_segments all = map_all_segments(object->map);
    const bool whole = pin_identity_of_contents(all.items, all.count, &from.source, identity);
    if (from.file >= 0)
        KERNEL(close, from.file);
    return whole ? NULL : from.file < 0 ? pin_message_cause((int)-from.file) : "it is cut short";
}

static bool has_digest(const pin_file *file)
{
    return string_after(file->identity, "digest:");
}

/* A build keeps its soname wherever it is copied. One with none shows by its symbols. */
static bool may_have_listed_digest(const pin_set *set, const pin_object *object)
{
    const dynamic_tables *tables = &object->tables;
    for (const pin_file *file = set->files; file < set->files + set->file_count; file++) {
        const pin_entry *pin = tables->soname ? NULL : file->one_to_it;
        if (has_digest(file) &&
            (pin_object_is_named(object, file) ||
             (pin && tables_find(tables, pin->symbol, pin->definition_version))))
            return true;
    }
    for (size_t i = 0; !tables->soname && i < tables_reference_count(tables); i++) {
        const char *name = tables->strings + tables_reference(tables, i)->st_name;
        for (const pin_entry *pin = NULL; (pin = pin_set_next(set, name, pin));)
            if (has_digest(pin->referrer))
                return true;
    }
    return false;
}

static bool has_code(audit_map *map)
{
    const map_segments all = map_all_segments(map);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].p_type == PT_LOAD && (all.items[i].p_flags & PF_X))
            return true;
    return false;
}

void pin_inspect_object(const pin_set *set, pin_object *object)
{
    pin_identity identity;
    if (pin_identity_of_build(map_find_note(object->map, NT_GNU_BUILD_ID), &identity) ||
        (set->has_digests && may_have_listed_digest(set, object) &&
         !(object->unreadable = digest_file(object, &identity))))
        object->file = pin_set_match(set, object->path, object->tables.soname, identity.text);
    if (object->file)
        return;
    object->stand_in = object->space != LM_ID_BASE && !has_code(object->map);
    for (size_t i = 0; i < set->file_count && !object->stand_in; i++)
        object->is_namesake |= set->files[i].first && pin_object_is_named(object, &set->files[i]);
}
