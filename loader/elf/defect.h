/* Defects: why one file cannot be read or loaded. */
#ifndef ELF_DEFECT_H
#define ELF_DEFECT_H

#include "base/text.h"

typedef enum elf_defect_kind {
    ELF_SOUND,
    ELF_MISSING, /* a library search goes on past MISSING, DENIED and FOREIGN */
    ELF_DENIED,
    ELF_FOREIGN,    /* another class, byte order, arch or operating system */
    ELF_UNREADABLE, /* not a regular file, or a link that loops */
    ELF_NOT_ELF,
    ELF_CORRUPT,     /* truncated, inconsistent, past a limit, or not a shared object */
    ELF_NO_RESOURCES /* this process has run out of memory or descriptors */
} elf_defect_kind;

typedef struct elf_defect {
    elf_defect_kind kind;
    const char *cause; /* follows the file's name: "is truncated: ..." */
    const char *cure;
    int open_error;   /* errno, if it was open() that failed */
    bool ends_search; /* the file is foreign in a way that ld.so does not pass over */
    bool is_static;   /* it has no dynamic segment, so ld.so has no part in it */
    bool cut_short;   /* truncated within a segment: ld.so maps it, and the process gets SIGBUS */
} elf_defect;

/* Each elf_refuse function fills in the defect and returns false. */

static inline bool elf_refuse(elf_defect *defect, elf_defect_kind kind, const char *cause,
                              const char *cure)
{
    *defect = (elf_defect){.kind = kind, .cause = cause, .cure = cure};
    return false;
}

static inline bool elf_refuse_memory(arena *memory, elf_defect *defect)
{
    memory->failed = true;
    return elf_refuse(defect, ELF_NO_RESOURCES, "could not be read: out of memory",
                      "allow the process more memory");
}

static inline bool elf_refuse_damaged(arena *memory, elf_defect *defect, const char *part)
{
    return elf_refuse(defect, ELF_CORRUPT, text_format(memory, "has a damaged %s", part),
                      "copy, install or build the file again");
}

static inline bool elf_refuse_limit(arena *memory, elf_defect *defect, unsigned long long most,
                                    const char *things)
{
    return elf_refuse(defect, ELF_CORRUPT,
                      text_format(memory, "is past mcaload's limit of %llu %s", most, things),
                      "if the file is sound, exclude it, or split it into smaller ones");
}

#endif
