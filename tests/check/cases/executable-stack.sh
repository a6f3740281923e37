# A plugin asks for an executable stack. Before glibc 2.41 it gets one, for the whole process.
#
# rules: executable-stack
# names: mca_coll_asm.so
# global: warning error
# local: warning error
# namespace: warning error

plugin asm -Wl,-z,execstack <<'EOF'
#include <stdio.h>
#include <string.h>
int mca_coll_asm_probe(void)
{
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, " rwxp "))
            return 1;
    return 0;
}
EOF

bites local 'wrong answer' || bites local 'executable stack'
