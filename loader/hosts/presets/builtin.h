/* The text of this folder's presets. The build makes the source file. */
#ifndef HOSTS_PRESETS_BUILTIN_H
#define HOSTS_PRESETS_BUILTIN_H

typedef struct builtin_preset {
    const char *name, *text;
} builtin_preset;

extern const builtin_preset builtin_presets[]; /* the last has no name */

#endif
