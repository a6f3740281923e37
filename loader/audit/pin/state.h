/* What libmcaload-pin.so knows of its process. */
#ifndef AUDIT_PIN_STATE_H
#define AUDIT_PIN_STATE_H

#include "audit/pin/objects.h"

/* A reference of a loaded object to a symbol that some pin names. */
typedef struct pin_site {
    Elf64_Sym *entry;
    Elf64_Sym original;
    const uintptr_t *slot;     /* in the GOT, where ld.so puts the address; NULL if none is known */
    const pin_entry *pin;      /* its own, or else one of that symbol */
    bool is_own;               /* the pin names this build and this reference */
    const pin_object *definer; /* what the entry was last made for, or NULL */
    const char *obstacle;      /* why that definer would not do, or NULL */
} pin_site;

typedef struct pin_progress {
    uint64_t search; /* the last in which it was given a site */
    size_t site;     /* the number of that */
    bool in_force;   /* it has been applied, and others may share it */
    bool reported;
} pin_progress;

typedef struct pin_process {
    const char *path; /* of the pins file */
    pin_set set;
    pin_progress *progress; /* for each pin */
    pin_objects objects;
    uint64_t searches;
    size_t in_force; /* how many pins have been */
} pin_process;

static inline pin_progress *pin_progress_of(const pin_process *process, const pin_entry *pin)
{
    return &process->progress[pin - process->set.pins];
}

#endif
