#include "ldso/refusal.h"

#include "elf/notes.h"
#include "ldso/system.h"

#include <sys/statvfs.h>

enum {
    FIRST_WITH_X86_LEVELS = 33,
    LAST_WITH_ABI_TAGS = 35
};

void ldso_refuse_unsuited(ldso_world *world, ldso_file *file)
{
    if (file->defect.kind || file->suited || !world->loader)
        return;
    const elf_abi_tag tag = elf_abi_tag_of(&file->elf.image);
    file->suited =
        (tag.system == ELF_NOTE_OS_LINUX && !processor_kernel_is_older_than(tag.release)) ||
        ldso_system_glibc(world) > LAST_WITH_ABI_TAGS;
    if (file->suited)
        return;
    elf_refuse(&file->defect, ELF_FOREIGN,
               tag.system == ELF_NOTE_OS_LINUX
                   ? text_format(world->memory, "is marked for Linux %u.%u.%u or later",
                                 tag.release[0], tag.release[1], tag.release[2])
                   : "is marked for another operating system",
               "use a build for this system, or strip its .note.ABI-tag section");
}

/* A segment that starts in the last page of the one before gives that page its own permissions. */
static bool takes_permissions(const Elf64_Phdr *before, const Elf64_Phdr *segment,
                              uint64_t page_size)
{
    return before && before->p_memsz && segment->p_filesz &&
           (before->p_flags & ~segment->p_flags) &&
           (before->p_vaddr + before->p_memsz - 1) / page_size == segment->p_vaddr / page_size;
}

static bool fits_pages(const elf_image *image, uint64_t page_size)
{
    const Elf64_Phdr *before = NULL;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if ((segment->p_vaddr - segment->p_offset) % page_size != 0 ||
            takes_permissions(before, segment, page_size))
            return false;
        before = segment;
    }
    return true;
}

/* A network file system may be slow to answer, so it is asked once for a directory. The device
 * alone would not do, since a bind mount has flags of its own. */
static bool is_on_noexec_mount(ldso_world *world, const ldso_file *file)
{
    const size_t length = (size_t)(path_name(file->path) - file->path);
    dev_t *allowed =
        map_obtain(world->memory, &world->runnable, file->path, length, sizeof *allowed, NULL);
    struct statvfs facts;
    if (!allowed || (*allowed && *allowed == file->source.device) ||
        statvfs(file->path, &facts) != 0)
        return false;
    if (!(facts.f_flag & ST_NOEXEC))
        *allowed = file->source.device;
    return facts.f_flag & ST_NOEXEC;
}

static unsigned x86_level(ldso_world *world)
{
    return world->arch->number == EM_X86_64
               ? 1 + (unsigned)ldso_system_processor(world)->levels.count
               : 0;
}

static elf_defect refusal_by_machine(ldso_world *world, const ldso_file *file)
{
    const elf_image *image = &file->elf.image;
    elf_defect defect = {0};
    if (world->arch != elf_arch_native())
        return defect;
    const unsigned long page_size = processor_page_size(world->arch);
    const unsigned level = elf_x86_level(image);
    if (page_size && !fits_pages(image, page_size))
        elf_refuse(&defect, ELF_FOREIGN,
                   text_format(world->memory,
                               "is laid out for pages smaller than this machine's %lu KiB",
                               page_size / 1024),
                   text_format(world->memory, "link it with -z max-page-size=%lu", page_size));
    else if (level > 1 && ldso_system_glibc(world) >= FIRST_WITH_X86_LEVELS &&
             level > x86_level(world))
        elf_refuse(&defect, ELF_FOREIGN,
                   text_format(world->memory,
                               "needs a processor of level x86-64-v%u, and this one is v%u", level,
                               x86_level(world)),
                   "build it with a lower -march, or use it on a newer processor");
    else if (world->heeds_mounts && is_on_noexec_mount(world, file))
        elf_refuse(&defect, ELF_CORRUPT,
                   "is on a file system that is mounted noexec, so ld.so cannot map it",
                   "move it to another file system");
    return defect;
}

elf_defect ldso_refusal_to_map(ldso_world *world, const ldso_file *file, bool at_start)
{
    elf_defect defect = file->defect;
    if (defect.kind)
        return defect;
    if (file->elf.program)
        elf_refuse(&defect, ELF_CORRUPT, "is an executable, which dlopen refuses",
                   "link it with -shared, or move it away");
    else if (file->elf.no_open && !at_start)
        elf_refuse(&defect, ELF_CORRUPT, "is marked as not for dlopen",
                   "link it without -z nodlopen");
    else if (file->elf.image.marked_padding)
        elf_refuse_damaged(world->memory, &defect, "ELF header");
    else
        defect = refusal_by_machine(world, file);
    return defect;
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
elf_defect ldso_refusal_to_relocate(const ldso_file *file, const ldso_file *libc)
{
    static const char mark[] = "GLIBC_ABI_DT_RELR";
    const elf_object *elf = &file->elf;
    elf_defect defect = {0};
    if (!libc || !libc->elf.defines_versions || !elf_dynamic_entry(elf, ELF_DT_RELR) ||
        needs_version(elf, mark))
        return defect;
    if (!elf_defines_version(&libc->elf, mark))
        elf_refuse(&defect, ELF_CORRUPT,
                   "has packed relocations (DT_RELR), which glibc before 2.36 leaves undone",
                   "link it without --pack-dyn-relocs=relr or -z pack-relative-relocs");
    else if (links_libc(elf) && elf_dynamic_entry(elf, DT_VERNEED))
        elf_refuse(&defect, ELF_CORRUPT,
                   "has packed relocations (DT_RELR) but does not ask for GLIBC_ABI_DT_RELR",
                   "link it with -z pack-relative-relocs in place of --pack-dyn-relocs=relr");
    return defect;
}
