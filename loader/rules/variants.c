#include "rules/variants.h"

#include "rules/evidence/evidence.h"

#include <string.h>

enum {
    SAMPLES = 64
};

/* Whether it is the plain soname with "-something" after the stem. */
static bool is_marked(const char *soname, const char *plain)
{
    const char *version = soname && plain ? strstr(plain, ".so.") : NULL;
    const size_t stem = version ? (size_t)(version - plain) : 0;
    return version && strncmp(soname, plain, stem) == 0 && soname[stem] == '-' &&
           text_ends(soname, version);
}

static bool are_mostly_twins(rules_pass *pass, ldso_object *a, ldso_object *b)
{
    const elf_object *elf = &a->file->elf;
    const size_t stride = 1 + (elf->hash.end - elf->hash.first) / SAMPLES;
    size_t compared = 0, twins = 0;
    for (size_t i = elf->hash.first; i < elf->hash.end; i += stride) {
        const Elf64_Sym *ours = &elf->symbols[i];
        const char *name = elf_symbol_name(elf, ours);
        const Elf64_Sym *theirs = elf_symbol_is_code(ours) && ours->st_shndx != SHN_UNDEF
                                      ? elf_lookup_name(&b->file->elf, name)
                                      : NULL;
        if (!theirs)
            continue;
        compared++;
        twins += evidence_shows_twins(pass, name, (ldso_definition){a, ours},
                                      (ldso_definition){b, theirs});
    }
    return 4 * twins > 3 * compared;
}

bool variants_of_one_release(rules_pass *pass, ldso_object *a, ldso_object *b)
{
    const char *left = a->file->elf.soname, *right = b->file->elf.soname;
    return (is_marked(left, right) || is_marked(right, left)) && are_mostly_twins(pass, a, b);
}
