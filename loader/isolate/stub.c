#include "isolate/stub.h"

#include "base/file.h"
#include "elf/symbols.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* `FEATURES` claims every control-flow protection of the machine. That is true of an object without
 * code, and a process that enforces one rejects objects that do not claim it. */
#if defined(__x86_64__)
#define MACHINE_FLAGS 0
#define FEATURE_PROPERTY 0xc0000002U
#define FEATURES 3U /* IBT, SHSTK */
#elif defined(__aarch64__)
#define MACHINE_FLAGS 0
#define FEATURE_PROPERTY 0xc0000000U
#define FEATURES 7U /* BTI, PAC, GCS */
#elif defined(__powerpc64__)
#define MACHINE_FLAGS 2 /* ELFv2 */
#define FEATURE_PROPERTY 0U
#define FEATURES 0U
#endif

#ifndef PT_GNU_PROPERTY
#define PT_GNU_PROPERTY 0x6474e553
#endif

enum {
    PROPERTY_NOTE = 5,
    FIXED_TAGS = 10, /* the most dynamic entries besides DT_NEEDED, with DT_NULL */
    BLOOM_SHIFT = 6
};

typedef struct stub_head {
    Elf64_Ehdr file;
    Elf64_Phdr segments[5];
    struct {
        Elf64_Nhdr header;
        char owner[4];
        uint32_t type, size, features, padding;
    } note;
} stub_head;

typedef struct version_entry {
    Elf64_Verdef definition;
    Elf64_Verdaux name;
} version_entry;

/* Where each table starts. File offsets and addresses are the same. */
typedef struct layout {
    size_t dynamic, symbols, hash, definitions, versions, strings, end;
    uint32_t buckets, bloom_words;
} layout;

typedef struct writer {
    const stub_content *content;
    layout at;
    char *bytes;
    uint32_t strings_used;
} writer;

static void *place(const writer *out, size_t offset)
{
    return out->bytes + offset;
}

static size_t strings_size(const stub_content *content)
{
    size_t size = 1 + strlen(content->soname) + 1;
    VEC_EACH(name, &content->needed)
        size += strlen(*name) + 1;
    VEC_EACH(version, &content->versions)
        size += strlen(version->name) + 1;
    VEC_EACH(symbol, &content->symbols)
        size += strlen(symbol->name) + 1;
    return size;
}

static layout lay_out(const stub_content *content)
{
    const size_t count = content->symbols.count;
    layout at = {.dynamic = sizeof(stub_head), .buckets = (uint32_t)(count / 2) | 1};
    for (at.bloom_words = 1; at.bloom_words < count / 8;)
        at.bloom_words *= 2;
    at.symbols = at.dynamic + (content->needed.count + FIXED_TAGS) * sizeof(Elf64_Dyn);
    at.hash = at.symbols + (count + 1) * sizeof(Elf64_Sym);
    at.definitions = at.hash + (4 + 2 * at.bloom_words + at.buckets + count) * sizeof(uint32_t);
    at.versions = at.definitions + (content->versions.count + 1) * sizeof(version_entry);
    at.strings = at.versions + (count + 1) * sizeof(Elf64_Versym);
    at.end = at.strings + strings_size(content);
    return at;
}

static uint32_t add_string(writer *out, const char *string)
{
    const uint32_t offset = out->strings_used;
    const size_t size = strlen(string) + 1;
    memcpy(place(out, out->at.strings + offset), string, size);
    out->strings_used += (uint32_t)size;
    return offset;
}

static Elf64_Phdr segment(uint32_t type, uint32_t flags, size_t start, size_t size, size_t align)
{
    return (Elf64_Phdr){type, flags, start, start, start, size, size, align};
}

static void write_head(const writer *out)
{
    stub_head *head = place(out, 0);
    const size_t note = offsetof(stub_head, note);
    *head = (stub_head){
        .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                             EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_machine = elf_arch_native()->number,
                 .e_version = EV_CURRENT,
                 .e_phoff = offsetof(stub_head, segments),
                 .e_flags = MACHINE_FLAGS,
                 .e_ehsize = sizeof head->file,
                 .e_phentsize = sizeof head->segments[0],
                 .e_phnum = FEATURES ? 5 : 3},
        /* Writable, since the loader relocates the dynamic section in place. */
        .segments = {segment(PT_LOAD, PF_R | PF_W, 0, out->at.end, (size_t)getpagesize()),
                     segment(PT_DYNAMIC, PF_R | PF_W, out->at.dynamic,
                             out->at.symbols - out->at.dynamic, 8),
                     segment(PT_GNU_STACK, PF_R | PF_W, 0, 0, 16),
                     segment(PT_NOTE, PF_R, note, sizeof head->note, 8),
                     segment(PT_GNU_PROPERTY, PF_R, note, sizeof head->note, 8)},
        .note = {{4, 16, PROPERTY_NOTE}, "GNU", FEATURE_PROPERTY, 4, FEATURES, 0}};
}

static void write_dynamic(writer *out, uint32_t soname)
{
    const stub_content *content = out->content;
    Elf64_Dyn *entry = place(out, out->at.dynamic);
    VEC_EACH(name, &content->needed)
        *entry++ = (Elf64_Dyn){DT_NEEDED, {add_string(out, *name)}};
    *entry++ = (Elf64_Dyn){DT_SONAME, {soname}};
    *entry++ = (Elf64_Dyn){DT_SYMTAB, {out->at.symbols}};
    *entry++ = (Elf64_Dyn){DT_SYMENT, {sizeof(Elf64_Sym)}};
    *entry++ = (Elf64_Dyn){DT_GNU_HASH, {out->at.hash}};
    *entry++ = (Elf64_Dyn){DT_STRTAB, {out->at.strings}};
    *entry++ = (Elf64_Dyn){DT_STRSZ, {out->at.end - out->at.strings}};
    if (!content->versions.count)
        return;
    *entry++ = (Elf64_Dyn){DT_VERSYM, {out->at.versions}};
    *entry++ = (Elf64_Dyn){DT_VERDEF, {out->at.definitions}};
    *entry = (Elf64_Dyn){DT_VERDEFNUM, {content->versions.count + 1}};
}

static version_entry version_named(const char *name, uint32_t string, uint16_t index)
{
    return (version_entry){.definition = {.vd_version = VER_DEF_CURRENT,
                                          .vd_flags = index == VER_NDX_GLOBAL ? VER_FLG_BASE : 0,
                                          .vd_ndx = index,
                                          .vd_cnt = 1,
                                          .vd_hash = elf_sysv_hash(name),
                                          .vd_aux = sizeof(Elf64_Verdef)},
                           .name = {.vda_name = string}};
}

static void write_versions(writer *out, uint32_t soname)
{
    version_entry *entry = place(out, out->at.definitions);
    *entry = version_named(out->content->soname, soname, VER_NDX_GLOBAL);
    VEC_EACH(version, &out->content->versions) {
        entry->definition.vd_next = sizeof *entry;
        *++entry = version_named(version->name, add_string(out, version->name), version->index);
    }
}

/* A GNU hash table needs the symbols of each bucket in a row. So count each bucket, point it past
 * its last place, and fill it backwards: it ends up pointing at its first. */
static void write_symbols(writer *out)
{
    const stub_symbol *given = out->content->symbols.items;
    const size_t count = out->content->symbols.count;
    uint32_t *header = place(out, out->at.hash);
    uint64_t *bloom = place(out, out->at.hash + 4 * sizeof *header);
    uint32_t *buckets = header + 4 + (size_t)2 * out->at.bloom_words;
    uint32_t *chain = buckets + out->at.buckets;
    Elf64_Sym *symbols = place(out, out->at.symbols);
    Elf64_Versym *versions = place(out, out->at.versions);
    memcpy(header, (uint32_t[]){out->at.buckets, 1, out->at.bloom_words, BLOOM_SHIFT},
           4 * sizeof *header);

    for (size_t i = 0; i < count; i++)
        buckets[elf_name_hash(given[i].name) % out->at.buckets]++;
    for (uint32_t bucket = 0, end = 1; bucket < out->at.buckets; bucket++) {
        if (!buckets[bucket])
            continue;
        buckets[bucket] = end += buckets[bucket];
        chain[end - 2] = 1;
    }
    for (size_t i = count; i--;) {
        const uint32_t hash = elf_name_hash(given[i].name);
        const uint32_t index = --buckets[hash % out->at.buckets];
        bloom[(hash / 64) % out->at.bloom_words] |=
            UINT64_C(1) << (hash % 64) | UINT64_C(1) << ((hash >> BLOOM_SHIFT) % 64);
        chain[index - 1] |= hash & ~1U;
        versions[index] = given[i].version;
        symbols[index] = (Elf64_Sym){.st_name = add_string(out, given[i].name),
                                     .st_info = given[i].info,
                                     .st_shndx = SHN_ABS,
                                     .st_value = given[i].address,
                                     .st_size = given[i].size};
    }
}

stub stub_build(arena *memory, const stub_content *content)
{
    writer out = {.content = content, .at = lay_out(content), .strings_used = 1};
    out.bytes = arena_alloc(memory, out.at.end, 1);
    if (!out.bytes)
        return (stub){0};
    const uint32_t soname = add_string(&out, content->soname);
    write_head(&out);
    write_dynamic(&out, soname);
    write_versions(&out, soname);
    write_symbols(&out);
    return (stub){place(&out, out.at.strings + soname), {.bytes = out.bytes, .length = out.at.end}};
}

int stub_open(const stub *built)
{
    /* A memory file counts as a file, and writing past the limit would raise SIGXFSZ. */
    struct rlimit most;
    if (getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur < built->file.length) {
        errno = EFBIG;
        return -1;
    }
    /* The label shows in /proc/<pid>/maps. */
    char label[128];
    (void)snprintf(label, sizeof label, "mcaload:%s", path_name(built->soname));
    const int descriptor = memfd_create(label, MFD_CLOEXEC);
    const int error = descriptor < 0 ? 0 : file_write(descriptor, &built->file);
    if (!error)
        return descriptor;
    close(descriptor);
    errno = error;
    return -1;
}
