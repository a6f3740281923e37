#include "elf/core.h"

#include "base/outside.h"
#include "elf/notes.h"

#include <dlfcn.h>
#include <gelf.h>
#include <inttypes.h>

#define DUMP_AGAIN "dump it again, with `ulimit -c unlimited` and room on the disk, or with gcore"

enum {
    MOST_SEGMENTS = 1 << 22,
    MOST_NOTE_BYTES = 1 << 28,
    /* Offsets in NT_PRSTATUS and NT_PRPSINFO, which are alike on every supported arch. */
    STATUS_SIGNAL = 12,
    STATUS_REGISTERS = 112,
    INFO_PID = 24
};

/* libelf is opened when needed. Linking it would put it and libz into every host's global scope. */
typedef struct libelf {
    __typeof__(elf_version) *elf_version;
    __typeof__(elf_begin) *elf_begin;
    __typeof__(elf_end) *elf_end;
    __typeof__(elf_getphdrnum) *elf_getphdrnum;
    __typeof__(gelf_getehdr) *gelf_getehdr;
    __typeof__(gelf_getphdr) *gelf_getphdr;
} libelf;

#define RESOLVE(name) (library->name = __extension__(__typeof__(name) *) dlsym(handle, #name))

typedef struct core_file {
    arena *memory;
    elf_source source;
    elf_defect *defect;
    libelf library;
    Elf *elf;
    uint64_t note_bytes;
    bool saw_thread;
} core_file;

static bool open_libelf(core_file *file)
{
    libelf *library = &file->library;
    void *handle = outside_open("libelf.so.1");
    if (handle && RESOLVE(elf_version) && RESOLVE(elf_begin) && RESOLVE(elf_end) &&
        RESOLVE(elf_getphdrnum) && RESOLVE(gelf_getehdr) && RESOLVE(gelf_getphdr)) {
        library->elf_version(EV_CURRENT);
        return true;
    }
    const char *why = dlerror();
    elf_refuse(file->defect, ELF_NO_RESOURCES,
               text_format(file->memory, "cannot be read without libelf (%s)", why ? why : "?"),
               "install libelf1 (apt) or elfutils-libelf (dnf)");
    return false;
}

static bool refuse_truncated(const core_file *file, uint64_t offset, uint64_t size)
{
    return elf_refuse(file->defect, ELF_CORRUPT,
                      text_format(file->memory,
                                  "is truncated: it has %" PRIu64
                                  " bytes, and its headers describe at least %" PRIu64,
                                  file->source.size,
                                  offset + size < offset ? UINT64_MAX : offset + size),
                      "copy it again, or " DUMP_AGAIN);
}

static bool refuse_damaged(const core_file *file, const char *part)
{
    return elf_refuse(file->defect, ELF_CORRUPT,
                      text_format(file->memory, "has a damaged %s", part), DUMP_AGAIN);
}

static uint64_t number_at(elf_span bytes, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (elf_range_fits(offset, size, bytes.size))
        memcpy(&value, bytes.bytes + offset, size);
    return value;
}

/* libelf gives one error for a short file and for a foreign one, and would open an archive. */
static bool check_start(const core_file *file)
{
    unsigned char magic[SELFMAG];
    if (!file->source.size)
        return elf_refuse(file->defect, ELF_NOT_ELF, "is empty", DUMP_AGAIN);
    if (!elf_source_copy(&file->source, 0, SELFMAG, magic) || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return elf_refuse(file->defect, ELF_NOT_ELF, "is not an ELF file",
                          "if it is a packed core, unpack it first (coredumpctl dump, "
                          "apport-unpack or zstd -d)");
    return file->source.size >= sizeof(Elf64_Ehdr) || refuse_truncated(file, 0, sizeof(Elf64_Ehdr));
}

static bool read_header(const core_file *file, elf_core *core, size_t *count)
{
    GElf_Ehdr header;
    if (!file->elf || !file->library.gelf_getehdr(file->elf, &header))
        return refuse_damaged(file, "ELF header");
    if (header.e_type != ET_CORE)
        return elf_refuse(file->defect, ELF_CORRUPT, "is not a core file",
                          "use --check for a program or a library");
    core->arch = elf_arch_find(header.e_machine);
    if (!core->arch || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return elf_refuse(file->defect, ELF_FOREIGN, "is of a machine that mcaload does not know",
                          "give a core of x86-64, aarch64 or ppc64le");
    if (!elf_range_fits(header.e_phoff, header.e_phnum * sizeof(GElf_Phdr), file->source.size))
        return refuse_truncated(file, header.e_phoff, header.e_phnum * sizeof(GElf_Phdr));
    return (file->library.elf_getphdrnum(file->elf, count) == 0 && *count <= MOST_SEGMENTS) ||
           refuse_damaged(file, "ELF header");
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
        const elf_region range = {number_at(note, row, word), number_at(note, row + word, word),
                                  number_at(note, row + 2 * word, word) *
                                      number_at(note, word, word)};
        VEC_PUSH(file->memory, &core->mappings, (elf_mapping){range, path});
    }
    return true;
}

static bool read_note(core_file *file, uint32_t type, elf_span note, elf_core *core)
{
    if (type == NT_PRSTATUS && !file->saw_thread) {
        const uint64_t counter = core->arch->number == EM_X86_64 ? 16 : 32;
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

static bool read_notes(core_file *file, const GElf_Phdr *segment, elf_core *core)
{
    file->note_bytes += segment->p_filesz;
    elf_note_walk walk = {.segment.size = segment->p_filesz, .owner = "CORE"};
    if (file->note_bytes <= MOST_NOTE_BYTES)
        walk.segment.bytes =
            elf_source_read(file->memory, &file->source, segment->p_offset, segment->p_filesz);
    if (!walk.segment.bytes)
        return file->memory->failed ? elf_refuse_memory(file->memory, file->defect)
                                    : refuse_damaged(file, "note");
    while (elf_note_next(&walk))
        if (!read_note(file, walk.type, walk.body, core))
            return false;
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    const elf_region *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

static bool read_segments(core_file *file, size_t count, elf_core *core)
{
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!file->library.gelf_getphdr(file->elf, (int)i, &segment) ||
            segment.p_offset + segment.p_filesz < segment.p_offset)
            return refuse_damaged(file, "program header");
        if (segment.p_filesz && segment.p_offset + segment.p_filesz > end)
            end = segment.p_offset + segment.p_filesz;
        if (!segment.p_filesz || end > file->source.size)
            continue;
        if (segment.p_type == PT_LOAD)
            VEC_PUSH(file->memory, &core->ranges,
                     (elf_region){segment.p_vaddr, segment.p_vaddr + segment.p_filesz,
                                  segment.p_offset});
        if (segment.p_type == PT_NOTE && !read_notes(file, &segment, core))
            return false;
    }
    if (end > file->source.size)
        return refuse_truncated(file, 0, end);
    VEC_SORT(&core->ranges, compare_starts);
    VEC_SORT(&core->mappings, compare_starts);
    return core->ranges.count ||
           elf_refuse(file->defect, ELF_CORRUPT, "has no link map: it holds no memory",
                      "set /proc/PID/coredump_filter to 0x33, and dump it again");
}

bool elf_core_read(arena *memory, int descriptor, uint64_t size, elf_core *core, elf_defect *defect)
{
    core_file file = {
        .memory = memory, .source = {.size = size, .descriptor = descriptor}, .defect = defect};
    *core = (elf_core){0};
    if (!check_start(&file) || !open_libelf(&file))
        return false;
    file.elf = file.library.elf_begin(descriptor, ELF_C_READ, NULL);
    size_t count = 0;
    const bool sound = read_header(&file, core, &count) && read_segments(&file, count, core);
    file.library.elf_end(file.elf);
    return sound;
}
