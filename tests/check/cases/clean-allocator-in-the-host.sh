# The program replaces malloc for the whole process, so the plugin's calls leave libc by design.
#
# global: none note
# local: none note

plugin heap <<'EOF'
#include <stdlib.h>
int mca_coll_heap_probe(void) { void *p = malloc(8); free(p); return !p; }
EOF
host -rdynamic <<'EOF'
extern void *__libc_malloc(unsigned long);
void *malloc(unsigned long size) { return __libc_malloc(size); }
EOF

safe global
safe local
