/* Where the text of this process's C library differs from its file. */
#ifndef LIVE_PATCHES_H
#define LIVE_PATCHES_H

#include "base/text.h"

typedef struct patch {
    uintptr_t address;
    size_t size;
    const unsigned char *bytes, *original;
} patch;

typedef struct patch_list {
    VEC(patch) all;
    bool known; /* false if the file has been replaced or cannot be opened */
} patch_list;

/* A debugger's breakpoints are left out. */
patch_list patches_find(arena *memory);

/* Both copy the bytes. */
void patches_add(arena *memory, patch_list *list, patch one);
patch_list patches_copy(arena *memory, const patch_list *list);

/* The patch in the list that touches the same bytes, or NULL. */
const patch *patches_find_overlap(const patch_list *list, const patch *one);
bool patch_equal(const patch *a, const patch *b);

/* The function that it lies in. */
const char *patch_name(arena *memory, const patch *one);

/* Takes out `newer`, which may be NULL, and puts `older` back. False if the system forbids it. */
bool patch_restore(const patch *older, const patch *newer);

#endif
