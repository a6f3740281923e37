#include "check/preset.h"

#include <fnmatch.h>
#include <string.h>

const check_preset check_no_preset = {
    .name = "none",
    .patterns = "*.so *.so.[0-9]*",
    .prefixes = "mca_",
    .mode = MCALOAD_MODE_GLOBAL,
    .project = "mcaload",
};

static const check_preset presets[] = {
    {.name = "openmpi",
     .title = "Open MPI",
     .patterns = "mca_*.so",
     .prefixes = "mca_",
     .entry_prefix = "mca_",
     .entry_suffix = "_component",
     .libraries = "libmpi.so. libopen-pal.so. libopen-rte.so. liboshmem.so.",
     .symbol_prefixes = "ompi_ orte_ opal_output opal_class_ mca_base_",
     .host = "libmpi.so.40",
     .mode = MCALOAD_MODE_GLOBAL,
     .project = "openmpi",
     .variable_prefix = "OMPI"},
    {.name = "pmix",
     .title = "PMIx",
     .patterns = "pmix_mca_*.so mca_*.so",
     .prefixes = "pmix_mca_ mca_",
     .entry_prefix = "pmix_mca_ mca_",
     .entry_suffix = "_component",
     .libraries = "libpmix.so.",
     .symbol_prefixes = "pmix_",
     .host = "libpmix.so.2",
     .mode = MCALOAD_MODE_GLOBAL,
     .project = "pmix",
     .variable_prefix = "PMIX"},
    {.name = "ucc",
     .title = "UCC",
     .patterns = "libucc_*_*.so libucc_*_*.so.[0-9]*",
     .prefixes = "libucc_",
     .entry_prefix = "ucc_",
     .entry_suffix = "",
     .libraries = "libucc.so.",
     .symbol_prefixes = "ucc_",
     .host = "libucc.so.1",
     .mode = MCALOAD_MODE_LOCAL},
    {.name = "ucx",
     .title = "UCX",
     .patterns = "libuc[mpst]_*.so libuc[mpst]_*.so.[0-9]*",
     .prefixes = "lib",
     .libraries = "libuct.so. libucs.so. libucm.so.",
     .host = "libuct.so.0",
     .mode = MCALOAD_MODE_LOCAL,
     .global_framework = "ucs",
     .list_variable = "UCX_MODULES"},
    {.name = "libibverbs",
     .title = "libibverbs",
     .patterns = "lib*-rdmav[0-9]*.so",
     .prefixes = "lib",
     .framework = "verbs",
     .libraries = "libibverbs.so.",
     .host = "libibverbs.so.1",
     .mode = MCALOAD_MODE_LOCAL},
    {.name = "hwloc",
     .title = "hwloc",
     .patterns = "hwloc_*.so",
     .prefixes = "hwloc_",
     .framework = "hwloc",
     .entry_prefix = "hwloc_",
     .entry_suffix = "_component",
     .libraries = "libhwloc.so.",
     .symbol_prefixes = "hwloc_",
     .host = "libhwloc.so.15",
     .mode = MCALOAD_MODE_LOCAL,
     .list_variable = "HWLOC_PLUGINS_BLACKLIST",
     .list_prefix = "hwloc_"},
};

const check_preset *check_preset_at(size_t index)
{
    return index < COUNT_OF(presets) ? &presets[index] : NULL;
}

const check_preset *check_preset_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        if (text_equal(presets[i].name, name))
            return &presets[i];
    return text_equal(name, check_no_preset.name) ? &check_no_preset : NULL;
}

typedef struct word {
    char text[32];
} word;

static bool next_word(const char **list, word *out)
{
    if (!*list || !**list)
        return false;
    const size_t length = strcspn(*list, " ");
    *out = (word){0};
    memcpy(out->text, *list, length < sizeof out->text ? length : sizeof out->text - 1);
    *list += length + ((*list)[length] == ' ');
    return true;
}

/* What follows the first of the prefixes that `name` has, or NULL. */
static const char *after_prefix(const char *name, const char *prefixes)
{
    for (word prefix; next_word(&prefixes, &prefix);)
        if (text_starts(name, prefix.text))
            return name + strlen(prefix.text);
    return NULL;
}

bool check_preset_takes(const check_preset *preset, const char *file_name)
{
    /* libx.so.1 is a library; libx.so.1.debug and libx.so.1-gdb.py are not. */
    const char *version = strstr(file_name, ".so.");
    if (version && !text_ends(file_name, ".so") && version[4 + strspn(version + 4, "0123456789.")])
        return false;
    const char *patterns = preset->patterns;
    for (word pattern; next_word(&patterns, &pattern);)
        if (fnmatch(pattern.text, file_name, FNM_PERIOD) == 0)
            return true;
    return false;
}

static const char *stem_of(arena *memory, const check_preset *preset, const char *file_name)
{
    const char *start = after_prefix(file_name, preset->prefixes);
    const char *end = start ? strstr(start, "-rdmav") : NULL;
    end = start && !end ? strstr(start, ".so") : end;
    return end ? text_slice(memory, start, (size_t)(end - start)) : NULL;
}

check_component check_preset_component(arena *memory, const check_preset *preset,
                                       const char *file_name)
{
    const char *stem = stem_of(memory, preset, file_name);
    if (stem && *stem && preset->framework)
        return (check_component){preset->framework, stem};
    const char *gap = stem ? strchr(stem, '_') : NULL;
    if (!gap || gap == stem || !gap[1])
        return (check_component){0};
    return (check_component){text_slice(memory, stem, (size_t)(gap - stem)), gap + 1};
}

static bool has_entry(arena *memory, const check_preset *preset, const char *stem,
                      const link_file *file)
{
    const char *prefixes = preset->entry_prefix;
    for (word prefix; next_word(&prefixes, &prefix);) {
        const char *name = text_format(memory, "%s%s%s", prefix.text, stem, preset->entry_suffix);
        if (elf_lookup_name(&file->elf, name))
            return true;
    }
    return !preset->entry_prefix;
}

bool check_preset_recognises(arena *memory, const check_preset *preset, const char *file_name,
                             const link_file *file)
{
    const char *stem = stem_of(memory, preset, file_name);
    if (!stem || file->problem.fault || !has_entry(memory, preset, stem, file))
        return false;
    VEC_EACH(dependency, &file->elf.dependencies)
        if (after_prefix(dependency->name, preset->libraries))
            return true;
    VEC_EACH(reference, &file->references)
        if (reference->symbol->st_shndx == SHN_UNDEF &&
            after_prefix(reference->query.name, preset->symbol_prefixes))
            return true;
    return false;
}
