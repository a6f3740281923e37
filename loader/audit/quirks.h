/* What ld.so does differently once it has an auditor, apart from static TLS, and how that is
 * undone. "Old auditing" is the interface before glibc 2.35. Enterprise Linux 8 and 9 have the new
 * one. */
#ifndef AUDIT_QUIRKS_H
#define AUDIT_QUIRKS_H

#include "audit/loader.h"

/* Keeps -z now in force for an object that is not relocated yet. Old auditing binds calls lazily
 * even in such a file, and then crashes if it has TLS descriptors. */
void quirk_keep_binding_now(audit_map *object);

/* Old auditing crashes in dlmopen, so it has to end before the first call. */
typedef enum quirk_dlmopen {
    QUIRK_NO_DLMOPEN,
    QUIRK_LAZY_DLMOPEN, /* if the object is bound lazily, la_symbind64 comes before that call */
    QUIRK_EAGER_DLMOPEN
} quirk_dlmopen;

quirk_dlmopen quirk_use_of_dlmopen(audit_map *object);

/* Keeps libc's clean-up, which Valgrind and heap profilers call at exit, from freeing a block of
 * ld.so's early allocator. From glibc 2.35, ld.so lists an auditor for unwinders in that block. */
void quirk_forget_early_block(const loader_state *loader);

/* Returns the word in which ld.so counts the start-up libraries' TLS modules, or NULL. Call it
 * before that has been changed. glibc 2.40, and earlier releases with its fix, take the count when
 * they lay static TLS out, so that malloc can use such TLS while ld.so is updating a dtv. */
uintptr_t *quirk_find_module_count(const loader_state *loader);

/* Frees the table that ld.so allocates for each object if bindings are audited, and would leak.
 * Call it when dlclose is about to unload the object. */
void quirk_free_bindings(audit_map *program, audit_map *object);

#endif
