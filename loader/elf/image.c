#include "elf/image.h"

#include "elf/bounds.h"

#include <inttypes.h>

static bool refuse_truncated(arena *memory, const elf_source *source, elf_defect *defect)
{
    return elf_refuse(defect, ELF_CORRUPT,
                      text_format(memory,
                                  "is truncated: it ends after %" PRIu64
                                  " bytes, short of what its headers describe",
                                  source->size),
                      "copy or install the file again");
}

static bool refuse_foreign(arena *memory, const Elf64_Ehdr *header, const elf_arch *wanted,
                           elf_defect *defect)
{
    const elf_arch *arch = elf_arch_find(header->e_machine);
    const char *kind = header->e_ident[EI_CLASS] == ELFCLASS32   ? "a 32-bit machine"
                       : header->e_ident[EI_DATA] == ELFDATA2MSB ? "a big-endian machine"
                       : header->e_ident[EI_CLASS] != ELFCLASS64 ? "an unknown kind of machine"
                       : arch && arch == wanted                  ? "the older ELF ABI"
                       : arch                                    ? arch->name
                              : text_format(memory, "ELF machine %u", header->e_machine);
    const char *name = (wanted ? wanted : elf_arch_native())->name;
    return elf_refuse(defect, ELF_FOREIGN,
                      text_format(memory, "is built for %s, not for %s", kind, name),
                      text_format(memory, "install or build it for %s", name));
}

static bool read_header(arena *memory, const elf_source *source, Elf64_Ehdr *header,
                        elf_defect *defect)
{
    const size_t size = source->size < sizeof *header ? source->size : sizeof *header;
    const unsigned char *bytes = elf_source_read(memory, source, 0, size);
    if (!bytes || size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return elf_refuse(defect, ELF_NOT_ELF, size ? "is not an ELF file" : "is empty",
                          "replace it with the real shared object, or remove it");
    if (size < sizeof *header)
        return refuse_truncated(memory, source, defect);
    /* Every machine that runs this is 64-bit and little-endian, like every file that it accepts. */
    memcpy(header, bytes, sizeof *header);
    return true;
}

static bool is_for_linux(const Elf64_Ehdr *header)
{
    enum {
        NEWEST_GNU_ABI = 3
    };
    const unsigned char system = header->e_ident[EI_OSABI], abi = header->e_ident[EI_ABIVERSION];
    return system == ELFOSABI_GNU ? abi <= NEWEST_GNU_ABI : system == ELFOSABI_SYSV && !abi;
}

static bool check_header(arena *memory, const Elf64_Ehdr *header, const elf_arch *wanted,
                         elf_defect *defect)
{
    const elf_arch *arch = elf_arch_find(header->e_machine);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || !arch || (wanted && arch != wanted) ||
        (arch->number == EM_PPC64 && (header->e_flags & 1)))
        return refuse_foreign(memory, header, wanted, defect);
    if (header->e_ident[EI_DATA] != ELFDATA2LSB || header->e_ident[EI_VERSION] != EV_CURRENT)
        return elf_refuse_damaged(memory, defect, "ELF header");
    if (!is_for_linux(header)) {
        elf_refuse(defect, ELF_FOREIGN, "is built for another operating system",
                   "install or build it for Linux");
        defect->ends_search = true;
        return false;
    }
    if (header->e_type != ET_DYN && header->e_type != ET_EXEC)
        return elf_refuse(defect, ELF_CORRUPT, "is an object or core file, not a shared object",
                          "link it with -shared");
    if (header->e_version != EV_CURRENT || header->e_phentsize != sizeof(Elf64_Phdr) ||
        header->e_phnum == 0)
        return elf_refuse_damaged(memory, defect, "ELF header");
    return header->e_phnum <= ELF_MOST_SEGMENTS ||
           elf_refuse_limit(memory, defect, ELF_MOST_SEGMENTS, "segments");
}

bool elf_image_check_segments(arena *memory, const elf_image *image, elf_defect *defect)
{
    enum {
        SMALLEST_PAGE = 4096
    };
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_filesz &&
            !elf_range_fits(segment->p_offset, segment->p_filesz, image->source->size)) {
            refuse_truncated(memory, image->source, defect);
            defect->cut_short = true;
            return false;
        }
        const bool misplaced = (segment->p_vaddr - segment->p_offset) % SMALLEST_PAGE != 0;
        if (misplaced && segment->p_align < SMALLEST_PAGE)
            return elf_refuse(defect, ELF_CORRUPT, "is laid out for pages smaller than 4 KiB",
                              "link it without -n, -N or a small -z max-page-size");
        if (misplaced || segment->p_filesz > segment->p_memsz)
            return elf_refuse_damaged(memory, defect, "program header");
    }
    return true;
}

bool elf_image_read(arena *memory, const elf_source *source, const elf_arch *arch, elf_image *image,
                    elf_defect *defect)
{
    Elf64_Ehdr header;
    if (!read_header(memory, source, &header, defect) ||
        !check_header(memory, &header, arch, defect))
        return false;
    const size_t size = header.e_phnum * sizeof(Elf64_Phdr);
    const unsigned char *table = elf_source_read(memory, source, header.e_phoff, size);
    if (!table)
        return refuse_truncated(memory, source, defect);
    Elf64_Phdr *segments = arena_alloc_unset(memory, size);
    if (!segments)
        return elf_refuse_memory(memory, defect);
    static const unsigned char zeroes[EI_NIDENT - EI_PAD];
    *image = (elf_image){
        .arch = elf_arch_find(header.e_machine),
        .segments = memcpy(segments, table, size),
        .segment_count = header.e_phnum,
        .fixed_address = header.e_type == ET_EXEC,
        .marked_padding = memcmp(header.e_ident + EI_PAD, zeroes, sizeof zeroes) != 0,
        .source = source,
    };
    return elf_image_check_segments(memory, image, defect);
}

elf_image elf_image_loaded(const struct dl_phdr_info *info)
{
    return (elf_image){
        .arch = elf_arch_native(),
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
        .fixed_address = info->dlpi_addr == 0,
        .loaded = true,
        .base = info->dlpi_addr,
    };
}

const Elf64_Phdr *elf_image_segment(const elf_image *image, uint32_t type)
{
    for (size_t i = image->segment_count; i-- > 0;)
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    return NULL;
}

bool elf_image_holds(const elf_image *image, uintptr_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD &&
            address - image->base - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

const Elf64_Phdr *elf_image_segment_at(const elf_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

elf_span elf_image_part(const elf_image *image, uint64_t address, uint64_t most)
{
    const Elf64_Phdr *segment = elf_image_segment_at(image, address);
    if (!segment)
        return (elf_span){0};
    const uint64_t within = address - segment->p_vaddr, left = segment->p_filesz - within;
    const uint64_t size = left < most ? left : most;
    const unsigned char *bytes =
        image->loaded ? (const unsigned char *)(image->base + address)
                      : elf_source_fetch(image->source, segment->p_offset + within, size);
    return (elf_span){bytes, bytes ? size : 0};
}

elf_span elf_image_span(const elf_image *image, uint64_t address, size_t alignment)
{
    const Elf64_Phdr *segment = elf_image_segment_at(image, address);
    if (!segment || address % alignment != 0)
        return (elf_span){0};
    /* From the segment's start, so that one copy serves every address in it. */
    const elf_span contents = elf_image_part(image, segment->p_vaddr, segment->p_filesz);
    const uint64_t within = address - segment->p_vaddr;
    return within < contents.size ? (elf_span){contents.bytes + within, contents.size - within}
                                  : (elf_span){0};
}

bool elf_image_is_writable(const elf_image *image, uint64_t address)
{
    bool writable = false;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (address - segment->p_vaddr >= segment->p_memsz)
            continue;
        if (segment->p_type == PT_GNU_RELRO)
            return false;
        writable |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
    }
    return writable;
}

__attribute__((no_sanitize("address"))) bool
elf_image_bytes_equal(const unsigned char *a, const unsigned char *b, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

__attribute__((no_sanitize("address"))) bool elf_image_holds_text(const elf_image *image,
                                                                  const char *words, size_t length)
{
    for (size_t index = 0; index < image->segment_count; index++) {
        const Elf64_Phdr *segment = &image->segments[index];
        const unsigned char *bytes = (const unsigned char *)(image->base + segment->p_vaddr);
        const bool constant =
            segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R;
        for (size_t i = 0; constant && i + length <= segment->p_filesz; i++)
            if (elf_image_bytes_equal(bytes + i, (const unsigned char *)words, length))
                return true;
    }
    return false;
}
