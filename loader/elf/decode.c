#include "elf/decode.h"

#include <dlfcn.h>
#include <errno.h>
#include <gelf.h>
#include <stdatomic.h>
#include <string.h>

/* libelf is opened RTLD_LOCAL and never closed. Linked in the usual way, it would put its names and
 * those of libz into the host's global scope, where they capture a plugin's own. */
typedef struct libelf {
    __typeof__(elf_version) *version;
    __typeof__(elf_memory) *memory;
    __typeof__(elf_end) *end;
    __typeof__(gelf_getehdr) *header;
    __typeof__(elf64_xlatetom) *translate;
} libelf;

#define RESOLVE(handle, member, name)                                                              \
    (member = __extension__(__typeof__(name) *) dlsym(handle, #name))

/* Takes no lock: a caller inside a constructor already holds the loader's. */
static bool open_libelf(arena *memory, libelf *library, elf_problem *problem)
{
    static libelf shared;
    static atomic_flag claimed = ATOMIC_FLAG_INIT;
    static atomic_bool ready;
    if (atomic_load(&ready)) {
        *library = shared;
        return true;
    }
    errno = 0;
    void *handle = dlopen("libelf.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!handle && errno == ENOMEM)
        return elf_refuse_memory(memory, problem);
    if (!handle || !RESOLVE(handle, library->version, elf_version) ||
        !RESOLVE(handle, library->memory, elf_memory) || !RESOLVE(handle, library->end, elf_end) ||
        !RESOLVE(handle, library->header, gelf_getehdr) ||
        !RESOLVE(handle, library->translate, elf64_xlatetom)) {
        const char *why = dlerror();
        return elf_refuse(
            problem, ELF_NO_RESOURCES,
            text_format(memory, "cannot be read without libelf (%s)", why ? why : "?"),
            "install libelf1 (apt) or elfutils-libelf (dnf)");
    }
    library->version(EV_CURRENT);
    if (!atomic_flag_test_and_set(&claimed)) {
        shared = *library;
        atomic_store(&ready, true);
    }
    return true;
}

bool elf_decode_header(arena *memory, const unsigned char *bytes, Elf64_Ehdr *header,
                       elf_problem *problem)
{
    libelf library;
    if (!open_libelf(memory, &library, problem))
        return false;
    /* Shown the header alone, libelf cannot object to section headers, which ld.so never reads. */
    Elf64_Ehdr alone;
    memcpy(&alone, bytes, sizeof alone);
    errno = 0;
    Elf *elf = library.memory((char *)&alone, sizeof alone);
    if (!elf && errno == ENOMEM)
        return elf_refuse_memory(memory, problem);
    const bool decoded = elf && library.header(elf, header);
    library.end(elf);
    return decoded || elf_refuse_damaged(memory, problem, "ELF header");
}

static const void *decode_array(arena *memory, const unsigned char *bytes, size_t size,
                                Elf_Type type, elf_problem *problem)
{
    libelf library;
    if (!open_libelf(memory, &library, problem))
        return NULL;
    Elf_Data from = {
        .d_buf = (void *)(uintptr_t)bytes, .d_type = type, .d_size = size, .d_version = EV_CURRENT};
    Elf_Data to = {.d_buf = arena_alloc(memory, 1, size), .d_size = size, .d_version = EV_CURRENT};
    if (!to.d_buf)
        elf_refuse_memory(memory, problem);
    else if (!library.translate(&to, &from, ELFDATA2LSB))
        elf_refuse_damaged(memory, problem, "header table");
    else
        return to.d_buf;
    return NULL;
}

const Elf64_Phdr *elf_decode_segments(arena *memory, const unsigned char *bytes, size_t count,
                                      elf_problem *problem)
{
    return decode_array(memory, bytes, count * sizeof(Elf64_Phdr), ELF_T_PHDR, problem);
}

const Elf64_Dyn *elf_decode_dynamic(arena *memory, const unsigned char *bytes, size_t count,
                                    elf_problem *problem)
{
    return decode_array(memory, bytes, count * sizeof(Elf64_Dyn), ELF_T_DYN, problem);
}
