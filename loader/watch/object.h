/* What the recorder reads from a link map of this process. */
#ifndef WATCH_OBJECT_H
#define WATCH_OBJECT_H

#include "watch/layout.h"
#include "watch/record.h"

#include <link.h>
#include <stdbool.h>

typedef const struct link_map watch_object;

/* Finds the private members, from the program's map and ld.so's, as they are when an auditor first
 * sees them. If it returns false, nothing else here may be called. */
bool object_learn_layout(watch_object *program, watch_object *loader, char *const *environment);

const layout_body *object_body(watch_object *object);
const Elf64_Phdr *object_segment(watch_object *object, uint32_t type); /* or NULL */
bool object_is_relocated(watch_object *object);
bool object_is_deepbound(watch_object *object, watch_object *head);

/* Its size, or 0 if there is none. */
uint32_t object_build_id(watch_object *object, unsigned char id[WATCH_MOST_BUILD_ID]);

#endif
