/* What ld.so does differently once it has an auditor, apart from static TLS, and how that is
 * undone. "Old auditing" is the interface before glibc 2.35. Enterprise Linux 8 and 9 have the new
 * one. */
#ifndef AUDIT_QUIRKS_H
#define AUDIT_QUIRKS_H

#include "audit/loader.h"

/* Old auditing binds calls lazily even in a file that was linked with -z now, and then crashes
 * if that has TLS descriptors. Call this before the object is relocated. */
void quirk_keep_binding_now(audit_map *object);

/* Old auditing crashes in dlmopen, so it has to end before the first call. */
typedef enum quirk_dlmopen {
    QUIRK_NO_DLMOPEN,
    QUIRK_LAZY_DLMOPEN, /* if the object is bound lazily, la_symbind64 comes before that call */
    QUIRK_EAGER_DLMOPEN
} quirk_dlmopen;

quirk_dlmopen quirk_use_of_dlmopen(audit_map *object);

/* From glibc 2.35, ld.so lists an auditor for unwinders in a block of its early allocator. libc's
 * clean-up, which Valgrind and heap profilers call at exit, would give that block to free. */
void quirk_forget_early_block(const loader_state *loader);

/* glibc 2.40, and earlier releases that have its mend, let malloc use the TLS of a start-up library
 * while ld.so is updating a dtv. They count those libraries' modules when they lay static TLS out.
 * This gives the word that holds the count, or NULL. Call it before that has been changed. */
uintptr_t *quirk_find_module_count(const loader_state *loader);

/* For an auditor of bindings, ld.so allocates a table for each object, and never frees it. Call
 * this when dlclose is about to unload the object. */
void quirk_free_bindings(audit_map *program, audit_map *object);

#endif
