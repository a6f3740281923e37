#include "link/refusal.h"

#include "elf/notes.h"
#include "link/system.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

enum {
    FIRST_WITH_X86_LEVELS = 33,
    LAST_WITH_ABI_TAGS = 35
};

static uint32_t release_number(const uint32_t parts[3])
{
    return (parts[0] & 0xff) << 16 | (parts[1] & 0xff) << 8 | (parts[2] & 0xff);
}

static bool kernel_is_older_than(const uint32_t release[3])
{
    /* No glibc that is supported runs on anything older, and most tags ask for just this. */
    static const uint32_t oldest[3] = {3, 2, 0};
    struct utsname system;
    if (release_number(release) <= release_number(oldest) || uname(&system) != 0)
        return false;
    uint32_t running[3] = {0};
    char *at = system.release;
    for (size_t i = 0; i < COUNT_OF(running) && (i == 0 || *at++ == '.'); i++) {
        const unsigned long part = strtoul(at, &at, 10);
        running[i] = part < UINT8_MAX ? (uint32_t)part : UINT8_MAX;
    }
    return release_number(running) < release_number(release);
}

void link_refuse_unsuited(link_world *world, link_file *file)
{
    if (file->problem.fault || file->suited || !world->loader)
        return;
    const elf_abi_tag tag = elf_abi_tag_of(&file->elf.image);
    file->suited = (tag.system == ELF_NOTE_OS_LINUX && !kernel_is_older_than(tag.release)) ||
                   link_system_glibc(world) > LAST_WITH_ABI_TAGS;
    if (file->suited)
        return;
    elf_refuse(&file->problem, ELF_FOREIGN,
               tag.system == ELF_NOTE_OS_LINUX
                   ? text_format(world->memory, "is marked for Linux %u.%u.%u or later",
                                 tag.release[0], tag.release[1], tag.release[2])
                   : "is marked for another operating system",
               "use a build for this system, or strip its .note.ABI-tag section");
}

static bool fits_pages(const elf_image *image, uint64_t page_size)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_vaddr - segment->p_offset) % page_size != 0)
            return false;
    }
    return true;
}

static elf_problem refusal_by_machine(link_world *world, const elf_image *image)
{
    elf_problem problem = {0};
    if (world->machine != elf_machine_native())
        return problem;
    const unsigned long page_size = getauxval(AT_PAGESZ);
    const unsigned level = elf_x86_level(image);
    if (page_size && !fits_pages(image, page_size))
        elf_refuse(&problem, ELF_FOREIGN,
                   text_format(world->memory,
                               "is laid out for pages smaller than this machine's %lu KiB",
                               page_size / 1024),
                   text_format(world->memory, "link it with -z max-page-size=%lu", page_size));
    else if (level > 1 && link_system_glibc(world) >= FIRST_WITH_X86_LEVELS &&
             level > link_system_x86_level(world))
        elf_refuse(&problem, ELF_FOREIGN,
                   text_format(world->memory,
                               "needs a processor of level x86-64-v%u, and this one is v%u", level,
                               link_system_x86_level(world)),
                   "build it with a lower -march, or use it on a newer processor");
    return problem;
}

elf_problem link_refusal_to_map(link_world *world, const link_file *file, bool at_start)
{
    elf_problem problem = file->problem;
    if (problem.fault)
        return problem;
    if (file->elf.program)
        elf_refuse(&problem, ELF_CORRUPT, "is an executable, which dlopen refuses",
                   "link it with -shared, or move it away");
    else if (file->elf.no_open && !at_start)
        elf_refuse(&problem, ELF_CORRUPT, "is marked as not for dlopen",
                   "link it without -z nodlopen");
    else if (file->elf.image.marked_padding)
        elf_refuse_damaged(world->memory, &problem, "ELF header");
    else
        problem = refusal_by_machine(world, &file->elf.image);
    return problem;
}

static bool needs_version(const elf_object *elf, const char *name)
{
    for (size_t i = 0; i < elf->version_count; i++)
        if (elf->versions[i].library && text_equal(elf->versions[i].name, name))
            return true;
    return false;
}

static bool links_libc(const elf_object *elf)
{
    VEC_EACH(dependency, &elf->dependencies)
        if (text_starts(dependency->name, "libc.so."))
            return true;
    return false;
}

/* A file that asks libc for this version is refused by an older glibc for the lack of it. One that
 * does not ask would be left half relocated there, so newer ones insist. */
elf_problem link_refusal_to_relocate(const link_file *file, const link_file *libc)
{
    static const char mark[] = "GLIBC_ABI_DT_RELR";
    const elf_object *elf = &file->elf;
    elf_problem problem = {0};
    if (!libc || !libc->elf.defines_versions || !elf_dynamic_entry(elf, ELF_DT_RELR) ||
        needs_version(elf, mark))
        return problem;
    if (!elf_defines_version(&libc->elf, mark))
        elf_refuse(&problem, ELF_CORRUPT,
                   "has packed relocations (DT_RELR), which glibc before 2.36 leaves undone",
                   "link it without --pack-dyn-relocs=relr or -z pack-relative-relocs");
    else if (links_libc(elf) && elf_dynamic_entry(elf, DT_VERNEED))
        elf_refuse(&problem, ELF_CORRUPT,
                   "has packed relocations (DT_RELR) but does not ask for GLIBC_ABI_DT_RELR",
                   "link it with -z pack-relative-relocs in place of --pack-dyn-relocs=relr");
    return problem;
}
