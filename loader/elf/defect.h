/* Why a file could not be read. */
#ifndef ELF_DEFECT_H
#define ELF_DEFECT_H

#include "base/text.h"

typedef enum elf_defect_kind {
    ELF_SOUND,
    ELF_MISSING, /* a library search goes on past this and the next two */
    ELF_DENIED,
    ELF_FOREIGN,    /* another class, byte order or machine */
    ELF_UNREADABLE, /* not a regular file, or a link that loops */
    ELF_NOT_ELF,
    ELF_CORRUPT,     /* truncated, inconsistent, past a limit, or not a shared object */
    ELF_NO_RESOURCES /* the fault is this process's: no memory or descriptor */
} elf_defect_kind;

typedef struct elf_defect {
    elf_defect_kind kind;
    const char *cause; /* reads on from the file's name: "is truncated: ..." */
    const char *cure;
    int open_error;   /* errno, if it was open() that failed */
    bool ends_search; /* it is foreign in a way that ld.so does not pass over */
    bool cut_short;   /* within a segment, so ld.so maps it and the process dies of SIGBUS */
} elf_defect;

/* These fill in the problem and return false. */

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
