#include "elf/core.h"

#include "elf/decode.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define AGAIN "dump it again, with `ulimit -c unlimited` and room on the disk, or with gcore"

enum {
    MOST_SEGMENTS = 1 << 22,
    MOST_NOTE_BYTES = 1 << 28,
    /* In NT_PRSTATUS and NT_PRPSINFO, which are alike on every supported machine. */
    STATUS_SIGNAL = 12,
    STATUS_REGISTERS = 112,
    INFO_PID = 24
};

typedef struct core_file {
    arena *memory;
    int descriptor;
    uint64_t size;
    elf_problem *problem;
    bool saw_thread;
} core_file;

static bool refuse_truncated(const core_file *file, uint64_t offset, uint64_t size)
{
    return elf_refuse(file->problem, ELF_CORRUPT,
                      text_format(file->memory,
                                  "is truncated: it has %" PRIu64
                                  " bytes, and its headers describe at least %" PRIu64,
                                  file->size, offset + size < offset ? UINT64_MAX : offset + size),
                      "copy it again, or " AGAIN);
}

static bool refuse_damaged(const core_file *file, const char *part)
{
    return elf_refuse(file->problem, ELF_CORRUPT,
                      text_format(file->memory, "has a damaged %s", part), AGAIN);
}

static const unsigned char *read_part(const core_file *file, uint64_t offset, uint64_t size)
{
    unsigned char *bytes = NULL;
    if (elf_range_fits(offset, size, file->size) &&
        !(bytes = ARENA_ARRAY(file->memory, unsigned char, size + 1)))
        elf_refuse_memory(file->memory, file->problem);
    else if (bytes && pread(file->descriptor, bytes, size, (off_t)offset) == (ssize_t)size)
        return bytes;
    else
        refuse_truncated(file, offset, size);
    return NULL;
}

static uint64_t number_at(elf_span bytes, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (elf_range_fits(offset, size, bytes.size))
        memcpy(&value, bytes.bytes + offset, size);
    return value;
}

static bool read_header(const core_file *file, Elf64_Ehdr *header)
{
    const unsigned char *bytes = read_part(file, 0, SELFMAG);
    if (!bytes || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return elf_refuse(file->problem, ELF_NOT_ELF,
                          file->size ? "is not an ELF file" : "is empty",
                          file->size ? "if it is a compressed core, unpack it first (coredumpctl "
                                       "dump, apport-unpack or zstd -d)"
                                     : AGAIN);
    if (!(bytes = read_part(file, 0, sizeof *header)))
        return false;
    const bool usual = bytes[EI_CLASS] == ELFCLASS64 && bytes[EI_DATA] == ELFDATA2LSB;
    if (usual && !elf_decode_header(file->memory, bytes, header, file->problem))
        return false;
    if (!usual || !elf_machine_find(header->e_machine))
        return elf_refuse(file->problem, ELF_FOREIGN, "is of a machine that mcaload does not know",
                          "give a core of x86-64, aarch64 or ppc64le");
    if (header->e_type != ET_CORE)
        return elf_refuse(file->problem, ELF_CORRUPT, "is not a core file",
                          "use --check for a program or a library");
    return header->e_phentsize == sizeof(Elf64_Phdr) || refuse_damaged(file, "ELF header");
}

/* A count too large for the ELF header is in the first section header. */
static bool count_segments(const core_file *file, const Elf64_Ehdr *header, size_t *count)
{
    *count = header->e_phnum;
    if (*count == PN_XNUM) {
        const elf_span section = {read_part(file, header->e_shoff, sizeof(Elf64_Shdr)),
                                  sizeof(Elf64_Shdr)};
        if (!section.bytes)
            return false;
        *count = number_at(section, offsetof(Elf64_Shdr, sh_info), sizeof(Elf64_Word));
    }
    return (*count && *count <= MOST_SEGMENTS) || refuse_damaged(file, "ELF header");
}

static bool read_mappings(const core_file *file, elf_span note, elf_core *core)
{
    const uint64_t word = sizeof(uint64_t), count = number_at(note, 0, word);
    if (note.size < 2 * word || count > (note.size - 2 * word) / (3 * word))
        return refuse_damaged(file, "list of files");
    for (uint64_t i = 0, name = (2 + 3 * count) * word; i < count; i++) {
        const char *path = (const char *)note.bytes + name;
        if (!memchr(path, 0, note.size - name))
            return refuse_damaged(file, "list of files");
        name += strlen(path) + 1;
        const uint64_t row = (2 + 3 * i) * word;
        const elf_range range = {number_at(note, row, word), number_at(note, row + word, word),
                                 number_at(note, row + 2 * word, word) *
                                     number_at(note, word, word)};
        VEC_PUSH(file->memory, &core->mappings, (elf_mapping){range, path});
    }
    return true;
}

static bool read_note(core_file *file, uint32_t type, elf_span note, elf_core *core)
{
    if (type == NT_PRSTATUS && !file->saw_thread) {
        const uint64_t counter = core->machine->number == EM_X86_64 ? 16 : 32;
        file->saw_thread = true;
        core->signal = (int)number_at(note, STATUS_SIGNAL, sizeof(short));
        core->instruction = number_at(note, STATUS_REGISTERS + 8 * counter, 8);
    } else if (type == NT_PRPSINFO) {
        core->pid = (long)number_at(note, INFO_PID, sizeof(int));
    } else if (type == NT_AUXV) {
        core->vector = note;
    }
    return type != NT_FILE || read_mappings(file, note, core);
}

static bool read_notes(core_file *file, const Elf64_Phdr *segment, elf_core *core)
{
    const elf_span notes = {read_part(file, segment->p_offset, segment->p_filesz),
                            segment->p_filesz};
    if (!notes.bytes)
        return false;
    for (uint64_t at = 0; elf_range_fits(at, sizeof(Elf64_Nhdr), notes.size);) {
        Elf64_Nhdr header;
        memcpy(&header, notes.bytes + at, sizeof header);
        const uint64_t owner = at + sizeof header,
                       body = owner + ((header.n_namesz + 3ULL) & ~3ULL);
        if (!elf_range_fits(body, header.n_descsz, notes.size))
            return refuse_damaged(file, "note");
        if (header.n_namesz == sizeof "CORE" &&
            memcmp(notes.bytes + owner, "CORE", sizeof "CORE") == 0 &&
            !read_note(file, header.n_type, (elf_span){notes.bytes + body, header.n_descsz}, core))
            return false;
        at = body + ((header.n_descsz + 3ULL) & ~3ULL);
    }
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    const elf_range *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

static bool read_segments(core_file *file, const Elf64_Phdr *segments, size_t count, elf_core *core)
{
    uint64_t note_bytes = 0;
    for (const Elf64_Phdr *one = segments + count; one-- > segments;)
        if (one->p_filesz && !elf_range_fits(one->p_offset, one->p_filesz, file->size))
            return refuse_truncated(file, one->p_offset, one->p_filesz);
    for (const Elf64_Phdr *one = segments; one < segments + count; one++) {
        if (one->p_type == PT_LOAD && one->p_filesz)
            VEC_PUSH(file->memory, &core->ranges,
                     (elf_range){one->p_vaddr, one->p_vaddr + one->p_filesz, one->p_offset});
        if (one->p_type != PT_NOTE)
            continue;
        if ((note_bytes += one->p_filesz) > MOST_NOTE_BYTES)
            return refuse_damaged(file, "note");
        if (!read_notes(file, one, core))
            return false;
    }
    VEC_SORT(&core->ranges, compare_starts);
    VEC_SORT(&core->mappings, compare_starts);
    return core->ranges.count ||
           elf_refuse(file->problem, ELF_CORRUPT, "holds none of the process's memory",
                      "set /proc/PID/coredump_filter to 0x33, and " AGAIN);
}

bool elf_core_read(arena *memory, int descriptor, uint64_t size, elf_core *core,
                   elf_problem *problem)
{
    core_file file = {memory, descriptor, size, problem, false};
    Elf64_Ehdr header = {0};
    size_t count;
    if (!read_header(&file, &header) || !count_segments(&file, &header, &count))
        return false;
    *core = (elf_core){.machine = elf_machine_find(header.e_machine)};
    const unsigned char *table = read_part(&file, header.e_phoff, count * sizeof(Elf64_Phdr));
    const Elf64_Phdr *segments = table ? elf_decode_segments(memory, table, count, problem) : NULL;
    return segments && read_segments(&file, segments, count, core);
}
