#include "link/world.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What every call gives once memory has run out. Nothing writes to a file that has a problem. */
static link_file no_memory = {
    .path = "",
    .problem = {ELF_NO_RESOURCES, "could not be read: out of memory", "allow more memory", 0},
};

static link_file *new_file(link_world *world, const char *path)
{
    link_file *file = ARENA_NEW(world->memory, link_file);
    if (!file || !VEC_PUSH(world->memory, &world->files, file))
        return NULL;
    file->number = world->files.count - 1;
    file->path = text_copy(world->memory, path);
    file->source.descriptor = -1;
    return file;
}

static void parse(link_world *world, link_file *file)
{
    arena *memory = world->memory;
    elf_image image;
    if (!elf_source_map(memory, &file->source, &file->problem) ||
        !elf_image_read(memory, &file->source, world->machine, &image, &file->problem) ||
        !elf_object_read(memory, &image, &file->elf, &file->problem) ||
        !elf_read_references(memory, &file->elf, &file->references, &file->problem))
        elf_source_unmap(&file->source);
}

static link_file *open_unseen(link_world *world, const char *path)
{
    elf_source source;
    elf_problem problem = {0};
    const bool opened = elf_source_open(world->memory, path, &source, &problem);
    if (problem.fault == ELF_MISSING) {
        /* Searches meet these by the thousand, so they share one record. */
        link_file *missing = map_get_string(&world->by_inode, "");
        if (missing)
            return missing;
    }
    const uint64_t identity[] = {source.device, source.inode};
    link_file *file = opened ? map_get(&world->by_inode, identity, sizeof identity) : NULL;
    if (!file && (file = new_file(world, path))) {
        file->problem = problem;
        if (opened) {
            file->source = source;
            parse(world, file);
            file->source.descriptor = -1;
            map_put(world->memory, &world->by_inode, identity, sizeof identity, file);
        } else if (problem.fault == ELF_MISSING) {
            map_put_string(world->memory, &world->by_inode, "", file);
        }
    }
    elf_source_close(&source);
    return file;
}

link_file *link_file_open(link_world *world, const char *path)
{
    link_file *file = map_get_string(&world->by_path, path);
    if (file)
        return file;
    file = open_unseen(world, path);
    if (!file || !map_put_string(world->memory, &world->by_path, path, file))
        return &no_memory;
    if (file->problem.fault == ELF_NO_RESOURCES && !world->trouble)
        world->trouble = &file->problem;
    return file;
}

link_file *link_file_blank(link_world *world, const char *name)
{
    link_file *file = new_file(world, name);
    if (!file)
        return &no_memory;
    file->elf.image.machine = world->machine;
    file->elf.program = true;
    return file;
}

/* Relocation changes writable segments, so a loaded object is compared by the others. */
static bool same_segment(const elf_image *a, const elf_image *b, const Elf64_Phdr *segment)
{
    const bool either_loaded = a->loaded || b->loaded;
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R) ||
        (either_loaded && (segment->p_flags & PF_W)))
        return true;
    /* The ELF header locates the section headers, which strip rewrites. */
    const uint64_t start = segment->p_vaddr + (segment->p_offset ? 0 : sizeof(Elf64_Ehdr));
    const elf_span left = elf_image_span(a, start, 1), right = elf_image_span(b, start, 1);
    return left.size == right.size &&
           (!left.size || memcmp(left.bytes, right.bytes, left.size) == 0);
}

bool link_files_alike(const link_file *a, const link_file *b)
{
    if (a == b)
        return true;
    const elf_image *left = &a->elf.image, *right = &b->elf.image;
    if (a->problem.fault || b->problem.fault || !left->segment_count ||
        left->segment_count != right->segment_count ||
        memcmp(left->segments, right->segments, left->segment_count * sizeof(Elf64_Phdr)) != 0)
        return false;
    for (size_t i = 0; i < left->segment_count; i++)
        if (!same_segment(left, right, &left->segments[i]))
            return false;
    return true;
}

const char *link_rooted(const link_world *world, const char *path)
{
    if (!world->sysroot || path[0] != '/')
        return path;
    const char *inside = path_join(world->memory, world->sysroot, path + 1);
    return access(inside, F_OK) == 0 ? inside : path;
}

uint64_t link_tunable(const link_world *world, const char *name, uint64_t usual)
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

const char *link_real_path(arena *memory, const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return text_copy(memory, resolved);
    memory->failed |= errno == ENOMEM;
    return path;
}

void link_world_close(link_world *world)
{
    VEC_EACH(file, &world->files)
        elf_source_unmap(&(*file)->source);
    elf_source_unmap(&world->cache);
}
