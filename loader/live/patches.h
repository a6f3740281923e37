/* Finds and undoes patches: places where the loaded C library's text differs from its file. */
#ifndef LIVE_PATCHES_H
#define LIVE_PATCHES_H

#include "base/text.h"

typedef struct patch {
    uintptr_t address;
    size_t size;
    const unsigned char *bytes, *original;
} patch;

typedef struct patch_list {
    VEC(patch) patches;
    bool known; /* false if the file has been replaced or cannot be opened */
} patch_list;

/* Returns the patches that are in place now, without a debugger's breakpoints. */
patch_list patches_find(arena *memory);

/* Adding a patch and copying a list both copy the bytes. */
void patches_add(arena *memory, patch_list *list, patch change);
patch_list patches_copy(arena *memory, const patch_list *list);

/* Returns the patch in the list that touches the same bytes as `change`, or NULL. */
const patch *patches_find_overlap(const patch_list *list, const patch *change);
bool patch_equal(const patch *a, const patch *b);

/* Returns the name of the function that the patch lies in, or else its offset. */
const char *patch_name(arena *memory, const patch *change);

/* Takes out `newer`, which may be NULL, and puts `older` back. False if the system forbids it. */
bool patch_restore(const patch *older, const patch *newer);

#endif
