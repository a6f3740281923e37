#include "hosts/preset.h"

#include <fnmatch.h>

static const char *any_object[] = {"*.so", "*.so.[0-9]*"}, *own_prefix[] = {"mca_"};

const host_preset preset_none = {
    .name = "none",
    .files = {any_object, COUNT_OF(any_object), COUNT_OF(any_object)},
    .name_prefixes = {own_prefix, COUNT_OF(own_prefix), COUNT_OF(own_prefix)},
    .project = "mcaload",
    .mca_prefix = "",
};

bool preset_matches(const host_preset *preset, const char *file_name)
{
    /* libx.so.1 is a library; libx.so.1.debug and libx.so.1-gdb.py are not. */
    const char *version = strstr(file_name, ".so.");
    if (version && !text_ends(file_name, ".so") && version[4 + strspn(version + 4, "0123456789.")])
        return false;
    VEC_EACH(pattern, &preset->files)
        if (fnmatch(*pattern, file_name, FNM_PERIOD) == 0)
            return true;
    return false;
}

const char *preset_stem(arena *memory, const host_preset *preset, const char *file_name)
{
    const char *start =
        preset->name_prefixes.count ? text_after_any(file_name, &preset->name_prefixes) : file_name;
    const char *end = start && preset->name_end ? strstr(start, preset->name_end) : NULL;
    end = start && !end ? strstr(start, ".so") : end;
    return end ? text_slice(memory, start, (size_t)(end - start)) : NULL;
}

preset_names preset_names_of(arena *memory, const host_preset *preset, const char *file_name)
{
    const char *stem = preset_stem(memory, preset, file_name);
    if (stem && *stem && preset->framework)
        return (preset_names){preset->framework, stem};
    const char *gap = stem && preset->name_prefixes.count ? strchr(stem, '_') : NULL;
    if (!gap || gap == stem || !gap[1])
        return (preset_names){0};
    return (preset_names){text_slice(memory, stem, (size_t)(gap - stem)), gap + 1};
}

const char *preset_entry_stem(arena *memory, const host_preset *preset, const char *path)
{
    const char *stem = preset_stem(memory, preset, path_name(path));
    return stem && text_equal(stem, preset->directory_stem)
               ? path_name(path_directory(memory, path))
               : stem;
}

bool preset_has_entry(arena *memory, const host_preset *preset, const char *stem,
                      const elf_object *object)
{
    VEC_EACH(form, &preset->entry) {
        const char *mark = strchr(*form, '%');
        if (mark && !stem)
            continue;
        if (elf_lookup_name(object, mark ? text_format(memory, "%.*s%s%s", (int)(mark - *form),
                                                       *form, stem, mark + 1)
                                         : *form))
            return true;
    }
    return !preset->entry.count;
}

bool preset_recognises(arena *memory, const host_preset *preset, const char *path,
                       const ldso_file *file)
{
    if (file->defect.kind ||
        !preset_has_entry(memory, preset, preset_entry_stem(memory, preset, path), &file->elf))
        return false;
    VEC_EACH(dependency, &file->elf.dependencies)
        if (text_after_any(dependency->name, &preset->needed_libraries))
            return true;
    VEC_EACH(reference, &file->references)
        if (reference->symbol->st_shndx == SHN_UNDEF &&
            text_after_any(reference->query.name, &preset->used_symbols))
            return true;
    /* A required entry that is named after the file is proof enough. */
    return preset->entry.count &&
           ((preset->entry_required && strchr(preset->entry.items[0], '%')) ||
            (!preset->needed_libraries.count && !preset->used_symbols.count));
}
