/* Puts the questions of loader/disasm to real files, for the tests and for trying it on packages:
 *
 *   disasm_ask twins FILE FILE [NAME...]   a verdict for each name, or for all that both define
 *   disasm_ask loaded FILE FILE [NAME...]  the same, after loading both
 *   disasm_ask dlopen|dlmopen FILE         each call, with its flags and its file
 */
#include "disasm/calls.h"
#include "disasm/twin.h"
#include "elf/symbols.h"

#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CALLS_DLMOPEN ((calls_query){"dlmopen", 2, 1})

static arena memory;

typedef struct input {
    const char *path;
    elf_source source;
    const elf_defect *late_defect;
    elf_image image;
    elf_object object;
} input;

static int find_image(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    input *file = data;
    file->image = elf_image_loaded(info);
    return !strcmp(info->dlpi_name, file->path);
}

static void read_input(input *file, const char *path, bool loaded)
{
    elf_defect defect;
    file->path = path;
    if (loaded && (!dlopen(path, RTLD_NOW) || !dl_iterate_phdr(find_image, file)))
        errx(2, "%s cannot be loaded", path);
    if (!loaded && (!elf_source_open(&memory, path, &file->source, &defect) ||
                    !elf_source_keep(&memory, &file->source, path, &file->late_defect, &defect) ||
                    !elf_image_read(&memory, &file->source, NULL, &file->image, &defect)))
        errx(2, "%s %s", path, defect.cause);
    if (!elf_object_read(&memory, &file->image, &file->object, &defect))
        errx(2, "%s %s", path, defect.cause);
}

static bool print_verdict(twin_comparer *comparer, const input files[2], const char *name)
{
    static const char *const kinds[] = {[TWIN_UNKNOWN] = "unknown",
                                        [TWIN_DIFFERENT] = "different",
                                        [TWIN_STATEFUL] = "stateful",
                                        [TWIN_SAME] = "same"};
    const elf_object *first = &files[0].object, *second = &files[1].object;
    const Elf64_Sym *a = elf_lookup_name(first, name), *b = elf_lookup_name(second, name);
    if (!a || !b)
        return false;
    const twin_verdict verdict = twin_compare(comparer, first, a, second, b);
    printf("%s %s%s%s\n", name, kinds[verdict.kind], verdict.fact ? ": " : "",
           verdict.fact ? text_printable(&memory, verdict.fact) : "");
    return true;
}

static void print_twins(const input files[2], char *const *names)
{
    twin_comparer *comparer = twin_comparer_new(&memory);
    const elf_object *first = &files[0].object;
    for (size_t i = first->hash.first; !*names && i < first->hash.end; i++)
        if (first->symbols[i].st_shndx != SHN_ABS)
            print_verdict(comparer, files, elf_symbol_name(first, &first->symbols[i]));
    for (; *names; names++)
        if (!print_verdict(comparer, files, *names))
            errx(2, "%s is not defined in both", *names);
    twin_comparer_close(comparer);
}

static void print_calls(const input *file, calls_query query)
{
    const calls_result result = calls_find(&memory, &file->object, query);
    size_t not_constant = 0;
    VEC_EACH(site, &result.sites) {
        not_constant += !site->constant;
        printf("%#" PRIx64 " %s", site->address,
               site->string        ? site->string
               : site->null_string ? "NULL"
                                   : "?");
        VEC_EACH(value, &site->values)
            printf(" %#" PRIx32, *value);
        puts(site->constant ? "" : " ?");
    }
    printf("%zu calls, %zu not constant%s%s\n", result.sites.count, not_constant,
           result.gap ? "; " : "", result.gap ? result.gap : "");
}

int main(int count, char **arguments)
{
    static input files[2];
    const char *question = count > 2 ? arguments[1] : "";
    const bool loaded = !strcmp(question, "loaded");
    if (count > 3 && (loaded || !strcmp(question, "twins"))) {
        read_input(files, arguments[2], loaded);
        read_input(files + 1, arguments[3], loaded);
        print_twins(files, arguments + 4);
    } else if (!strcmp(question, "dlopen") || !strcmp(question, "dlmopen")) {
        read_input(files, arguments[2], false);
        print_calls(files, !strcmp(question, "dlopen") ? CALLS_DLOPEN : CALLS_DLMOPEN);
    } else {
        errx(2, "usage: twins|loaded FILE FILE [NAME...], or dlopen|dlmopen FILE");
    }
    const bool failed = memory.failed;
    arena_free(&memory);
    return failed;
}
