/* Opens the libraries that mcaload uses and does not link: Capstone, libelf and Jansson. */
#ifndef BASE_OUTSIDE_H
#define BASE_OUTSIDE_H

/* Opens `name` with RTLD_LOCAL. A package's own copy is taken by its path, since a run path would
 * also serve every plugin that mcaload opens. Without one, ld.so searches as usual. Returns NULL
 * with the reason in dlerror(). */
void *outside_open(const char *name);

#endif
