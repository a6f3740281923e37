#include "ldso/world.h"

#include <stdlib.h>

struct ldso_likeness {
    const ldso_file *other;
    bool alike;
};

/* What every call returns once memory has run out. Nothing writes to a file with a defect. */
static ldso_file no_memory = {
    .path = "",
    .defect = {.kind = ELF_NO_RESOURCES,
               .cause = "could not be read: out of memory",
               .cure = "allow more memory"},
};

static ldso_file *new_file(ldso_world *world, const char *path)
{
    ldso_file *file = ARENA_NEW(world->memory, ldso_file);
    if (!file || !VEC_PUSH(world->memory, &world->files, file))
        return NULL;
    file->number = world->files.count - 1;
    file->path = text_copy(world->memory, path);
    file->source.descriptor = -1;
    return file;
}

void ldso_file_parse(arena *memory, const elf_arch *arch, const elf_defect **late_defect,
                     ldso_file *file)
{
    elf_defect *defect = &file->defect;
    elf_image image;
    if (elf_source_keep(memory, &file->source, file->source.path, late_defect, defect) &&
        elf_image_read(memory, &file->source, arch, &image, defect) &&
        elf_object_read(memory, &image, &file->elf, defect) &&
        elf_read_references(memory, &file->elf, &file->references, defect))
        file->likeness = ARENA_NEW(memory, struct ldso_likeness);
    /* If the file was being written, that replaces any other defect. */
    elf_source_is_steady(memory, &file->source, defect);
    file->source.descriptor = -1;
}

void ldso_shelve(arena *memory, ldso_shelf *shelf, const char *path, ldso_file *file)
{
    const uint64_t identity[] = {file->source.device, file->source.inode};
    map_put(memory, &shelf->by_inode, identity, sizeof identity, file);
    map_put_string(memory, &shelf->by_path, path, file);
}

/* Returns the world's copy of a file that is parsed already; NULL if memory ran out. */
static ldso_file *take_copy(ldso_world *world, const char *path, const ldso_file *original,
                            bool is_shelved)
{
    const uint64_t identity[] = {original->source.device, original->source.inode};
    ldso_file *file = map_get(&world->by_inode, identity, sizeof identity);
    if (file || !(file = new_file(world, path)))
        return file;
    *file = (ldso_file){.number = file->number,
                        .path = file->path,
                        .source = original->source,
                        .elf = original->elf,
                        .references = original->references,
                        .likeness = ARENA_NEW(world->memory, struct ldso_likeness),
                        .original = is_shelved ? original : NULL};
    file->elf.image.source = &file->source;
    return elf_source_branch(world->memory, &file->source, &world->late_defect) &&
                   map_put(world->memory, &world->by_inode, identity, sizeof identity, file)
               ? file
               : NULL;
}

static ldso_file *open_uncached(ldso_world *world, const char *path)
{
    const ldso_file *shelved = world->shelf ? map_get_string(&world->shelf->by_path, path) : NULL;
    if (shelved)
        return take_copy(world, path, shelved, true);
    elf_source source;
    elf_defect defect = {0};
    const bool opened = machine_open(world->memory, &world->machine, path, &source, &defect);
    if (defect.kind == ELF_MISSING && world->missing)
        return world->missing;
    const uint64_t identity[] = {source.device, source.inode};
    ldso_file *file = opened ? map_get(&world->by_inode, identity, sizeof identity) : NULL;
    shelved =
        opened && world->shelf ? map_get(&world->shelf->by_inode, identity, sizeof identity) : NULL;
    const ldso_file *lent =
        opened && world->parsed ? map_get(world->parsed, identity, sizeof identity) : NULL;
    if (shelved && elf_source_is_same(&shelved->source, &source)) {
        file = take_copy(world, path, shelved, true);
    } else if (lent && elf_source_is_same(&lent->source, &source)) {
        file = take_copy(world, path, lent, false);
    } else if (!file && (file = new_file(world, path))) {
        file->defect = defect;
        if (opened) {
            file->source = source;
            file->source.path = source.path == path ? file->path : source.path;
            ldso_file_parse(world->memory, world->arch, &world->late_defect, file);
            map_put(world->memory, &world->by_inode, identity, sizeof identity, file);
            if (world->parsed && !file->defect.kind)
                map_put(world->memory, world->parsed, identity, sizeof identity, file);
        } else if (defect.kind == ELF_MISSING) {
            world->missing = file;
        }
    }
    elf_source_close(&source);
    return file;
}

ldso_file *ldso_file_open(ldso_world *world, const char *path)
{
    ldso_file *file = map_get_string(&world->by_path, path);
    if (file)
        return file;
    file = open_uncached(world, path);
    if (!file || !map_put_string(world->memory, &world->by_path, path, file))
        return &no_memory;
    if (file->defect.kind == ELF_NO_RESOURCES && !world->late_defect)
        world->late_defect = &file->defect;
    return file;
}

ldso_file *ldso_file_blank(ldso_world *world, const char *name)
{
    ldso_file *file = new_file(world, name);
    if (!file)
        return &no_memory;
    file->elf.image.arch = world->arch;
    file->elf.program = true;
    return file;
}

/* An object that was read from memory has no inode, so its path is asked if the headers match. */
bool ldso_was_loaded_from(const ldso_file *live, const elf_image *stored)
{
    const elf_image *image = &live->elf.image;
    struct stat facts;
    return image->loaded && image->segment_count == stored->segment_count &&
           memcmp(image->segments, stored->segments, image->segment_count * sizeof(Elf64_Phdr)) ==
               0 &&
           machine_stat(&(machine){0}, live->path, &facts) &&
           facts.st_dev == stored->source->device && facts.st_ino == stored->source->inode;
}

bool ldso_path_holds(ldso_world *world, const char *path, const ldso_file *live)
{
    if (!live->elf.image.loaded || map_get_string(&world->by_path, path))
        return false;
    if (map_get_string(&world->live_by_path, path) == live)
        return true;
    struct stat facts;
    if (!live->inode || stat(path, &facts) != 0)
        return false;
    elf_source source = {.descriptor = -1};
    elf_image stored;
    elf_defect defect;
    if (!live->inode->number && elf_source_open(world->memory, path, &source, &defect) &&
        elf_image_read(world->memory, &source, world->arch, &stored, &defect) &&
        ldso_was_loaded_from(live, &stored))
        *live->inode = (ldso_inode){source.device, source.inode};
    elf_source_close(&source);
    return live->inode->number == facts.st_ino && live->inode->device == facts.st_dev &&
           map_put_string(world->memory, &world->live_by_path, path,
                          world->files.items[live->number]);
}

/* Reads an image piece by piece, so that comparing large files keeps nothing. */
typedef struct image_reader {
    const elf_image *image;
    elf_source open; /* unless the image is loaded */
    unsigned char buffer[8192];
} image_reader;

/* Returns NULL if the file cannot be read. */
static const unsigned char *read_piece(image_reader *reader, const Elf64_Phdr *segment,
                                       uint64_t within, uint64_t size)
{
    if (reader->image->loaded || !reader->image->source->store)
        return elf_image_part(reader->image, segment->p_vaddr + within, size).bytes;
    if (reader->open.descriptor < 0 && !elf_source_reopen(reader->image->source, &reader->open))
        return NULL;
    if (elf_source_copy(&reader->open, segment->p_offset + within, size, reader->buffer))
        return reader->buffer;
    /* Reopening notices that the file has changed, and tells the world. */
    elf_source_close(&reader->open);
    elf_source_reopen(reader->image->source, &reader->open);
    return NULL;
}

/* Relocation changes writable segments, so a loaded object is compared by the others. */
static bool same_segment(image_reader *a, image_reader *b, const Elf64_Phdr *segment)
{
    const bool either_loaded = a->image->loaded || b->image->loaded;
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R) ||
        (either_loaded && (segment->p_flags & PF_W)))
        return true;
    /* The ELF header locates the section headers, which strip rewrites. */
    for (uint64_t at = segment->p_offset ? 0 : sizeof(Elf64_Ehdr); at < segment->p_filesz;
         at += sizeof a->buffer) {
        const uint64_t rest = segment->p_filesz - at;
        const uint64_t size = rest < sizeof a->buffer ? rest : sizeof a->buffer;
        const unsigned char *left = read_piece(a, segment, at, size),
                            *right = read_piece(b, segment, at, size);
        if (!left || !right ||
            (either_loaded ? !elf_image_bytes_equal(left, right, size)
                           : memcmp(left, right, size) != 0))
            return false;
    }
    return true;
}

static bool same_content(const elf_image *a, const elf_image *b)
{
    image_reader left = {.image = a, .open.descriptor = -1},
                 right = {.image = b, .open.descriptor = -1};
    bool same = true;
    for (size_t i = 0; same && i < a->segment_count; i++)
        same = same_segment(&left, &right, &a->segments[i]);
    elf_source_close(&left.open);
    elf_source_close(&right.open);
    return same;
}

bool ldso_files_alike(const ldso_file *a, const ldso_file *b)
{
    if (a == b)
        return true;
    const elf_image *left = &a->elf.image, *right = &b->elf.image;
    if (a->defect.kind || b->defect.kind || !left->segment_count ||
        left->segment_count != right->segment_count ||
        memcmp(left->segments, right->segments, left->segment_count * sizeof(Elf64_Phdr)) != 0 ||
        a->elf.string_size != b->elf.string_size ||
        memcmp(a->elf.strings, b->elf.strings, a->elf.string_size) != 0)
        return false;
    if (a->likeness && a->likeness->other == b)
        return a->likeness->alike;
    const bool alike = same_content(left, right);
    if (a->likeness)
        *a->likeness = (struct ldso_likeness){b, alike};
    return alike;
}

const char *ldso_path(const ldso_world *world, const char *inner)
{
    return machine_path(world->memory, &world->machine, inner);
}

const char *ldso_real_path(const ldso_world *world, const char *path)
{
    return machine_real_path(world->memory, &world->machine, path);
}

uint64_t ldso_tunable(const ldso_world *world, const char *name, uint64_t usual)
{
    const size_t length = strlen(name);
    uint64_t value = usual;
    for (const char *at = world->tunables; at && *at; at += strspn(at, ":")) {
        if (strncmp(at, name, length) == 0 && at[length] == '=')
            value = strtoull(at + length + 1, NULL, 0) % UINT32_MAX;
        at += strcspn(at, ":");
    }
    return value;
}

mcaload_status ldso_status(const ldso_world *world, mcaload_error *error)
{
    const elf_defect *defect = world->late_defect;
    if (world->memory->failed)
        return FAIL_MEMORY(error);
    return defect ? FAIL(error, MCALOAD_ERR_SYSTEM, "a file %s; %s", defect->cause, defect->cure)
                  : MCALOAD_OK;
}
