#include "targets.h"

#include "catalog/judge.h"
#include "check/judge.h"
#include "check/report.h"
#include "link/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void put(const char *path, const uint8_t *bytes, size_t size)
{
    remove(path); /* truncating makes some file systems wait for the disk */
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
}

static void require_printable(const char *text)
{
    for (uint32_t character; *text; text += utf8_decode(text, &character))
        if (!utf8_decode(text, &character) || (utf8_is_control(character) && character != '\n'))
            abort();
}

/* From the heap, where a sanitizer sees one byte too many. */
static bool read_object(arena *memory, const uint8_t *bytes, size_t size, bool *is_program)
{
    const elf_source source = elf_source_of(bytes, size);
    elf_image image;
    elf_object object;
    elf_references references;
    elf_problem problem;
    if (!elf_image_read(memory, &source, NULL, &image, &problem) ||
        !elf_object_read(memory, &image, &object, &problem) ||
        !elf_read_references(memory, &object, &references, &problem))
        return false;
    VEC_EACH(reference, &references)
        elf_lookup(&object, &reference->query);
    for (size_t i = object.hash.first; i < object.hash.end; i++) {
        const Elf64_Sym *symbol = &object.symbols[i];
        elf_lookup(&object, &(elf_query){elf_symbol_name(&object, symbol),
                                         elf_symbol_version(&object, symbol),
                                         elf_symbol_hash(&object, i), false, false});
    }
    *is_program = object.program;
    return true;
}

static void run_check(arena *memory, const check_request *request)
{
    check_job job;
    if (check_job_open(memory, request, &job, NULL) == MCALOAD_OK) {
        const baseline none = {0};
        const check_style style = {.strict = true};
        check_report report;
        check_exclusion exclusion;
        check_report_make(&job, &none, style, &report);
        VEC_EACH(finding, &report.findings)
            require_printable(check_render(&report.analysis, *finding, true));
        check_report_way_out(&job, &none, style, &report, &exclusion);
        link_load *load = job.plugins.items[0]->load;
        const link_bindings bindings =
            load && !load->broken ? link_relocate(load) : (link_bindings){0};
        VEC_EACH(binding, &bindings)
            check_judge(load, binding);
    }
    check_job_close(&job);
}

/* The bytes are two clashing plugins, and also a library that they may need, or the host. */
bool fuzz_elf(const uint8_t *bytes, size_t size)
{
    arena memory = {0};
    bool is_program = false;
    const bool sound = read_object(&memory, bytes, size, &is_program);
    if (sound) {
        mkdir("plugins", 0700);
        mkdir("lib", 0700);
        put("plugins/mca_coll_a.so", bytes, size);
        put("plugins/mca_coll_b.so", bytes, size);
        put("lib/libcore.so.1", bytes, size);
        const char *path = "plugins", *host = "lib/libcore.so.1";
        const unsigned choice = bytes[EI_NIDENT - 1]; /* padding, which the reader ignores */
        run_check(&memory, &(check_request){.paths = {&path, 1, 1},
                                            .hosts = {&host, is_program || (choice & 4), 1},
                                            .mode = (mcaload_mode)(choice % 4)});
    }
    arena_free(&memory);
    return sound;
}

bool fuzz_manifest(const uint8_t *bytes, size_t size)
{
    arena memory = {0};
    const elf_source source = elf_source_of(bytes, size);
    elf_image image;
    elf_problem problem;
    bool sound = false;
    if (elf_image_read(&memory, &source, NULL, &image, &problem)) {
        const manifest_result result = manifest_read_image(&memory, &image, NULL, NULL);
        sound = result.state == MANIFEST_FOUND && !manifest_judge(&memory, &result.found);
    }
    put("component.so", bytes, size);
    manifest_read_file(&memory, "component.so", "coll", "ring");
    arena_free(&memory);
    return sound;
}

bool fuzz_cache(const uint8_t *bytes, size_t size)
{
    const char *levels[] = {"x86-64-v3", "x86-64-v2"};
    const elf_span cache = {bytes, size};
    const char *path =
        link_cache_find(cache, "libcore.so.1", elf_machine_native()->cache_flags,
                        &(string_vec){levels, link_cache_has_levels(cache) ? 2 : 0, 2});
    return path && strlen(path) > 0;
}

static bool read_settings(const char *foreign_host)
{
    arena memory = {0};
    settings all;
    mcaload_error error = {""};
    const settings_origin origin = {
        .project = "fuzz", .sysconfdir = ".", .foreign_host = foreign_host, .site_only = true};
    const bool sound = settings_load(&memory, &origin, NULL, 0, &all, &error) == MCALOAD_OK;
    for (size_t i = 0; sound && i < all.in_force.count; i++) {
        component_list list;
        if (list_read(&memory, &all, all.in_force.items[i]->name, &list, &all.warnings, &error) ==
            MCALOAD_OK)
            list_admits(&list, "ml");
        const mcaload_param params[] = {
            {"a", all.in_force.items[i]->value, "x,y", "", MCALOAD_TYPE_INT + i % 5, false}};
        manifest_judge(&memory,
                       &(manifest){"coll", "ml", "", "", 1, 1, {(mcaload_param *)params, 1, 1}});
    }
    require_printable(error.message);
    arena_free(&memory);
    return sound;
}

bool fuzz_settings(const uint8_t *bytes, size_t size)
{
    put("fuzz-mca-params.conf", bytes, size);
    read_settings("Open MPI");
    return read_settings(NULL);
}

bool fuzz_baseline(const uint8_t *bytes, size_t size)
{
    arena memory = {0};
    baseline parsed;
    mcaload_error error = {""};
    const bool sound =
        baseline_parse(&memory, "known", (const char *)bytes, size, &parsed, &error) == MCALOAD_OK;
    require_printable(error.message);
    arena_free(&memory);
    return sound;
}
