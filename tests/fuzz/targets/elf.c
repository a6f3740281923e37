#include "../target.h"

#include "check/summary.h"
#include "report/render_text.h"
#include "rules/engine/pass.h"

#include <sys/stat.h>

/* From the heap, where a sanitizer sees one byte too many. */
static bool read_object(arena *memory, const uint8_t *bytes, size_t size, bool *is_program)
{
    const elf_source source = elf_source_of(bytes, size);
    elf_image image;
    elf_object object;
    elf_references references;
    elf_defect defect;
    if (!elf_image_read(memory, &source, NULL, &image, &defect) ||
        !elf_object_read(memory, &image, &object, &defect) ||
        !elf_read_references(memory, &object, &references, &defect))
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

static void run_check(arena *memory, const target_request *request)
{
    check_targets checked;
    const baseline none = {0};
    check_verdict verdict;
    if (targets_open(memory, request, &checked, NULL) != MCALOAD_OK ||
        !verdict_reach(&checked, (review_style){.strict = true, .accepted = &none}, &verdict))
        return;
    verdict_find_way_out(&checked, &verdict);
    const report shown = summary_make(&checked, &verdict);
    VEC_EACH(finding, &shown.findings)
        fuzz_require_printable(render_text_finding(&shown, finding));
    process *model = &checked.targets.items[0]->files.model;
    /* Every binding too, as when loading. */
    rules_pass pass = rules_begin(model);
    rules_apply_to_plugin(&pass, model->plugins.items[0]);
    rules_finish(&pass);
}

/* The bytes are two clashing plugins, and also a library that they may need, or the host. */
FUZZ_TARGET(elf)
{
    arena memory = {0};
    bool is_program = false;
    const bool sound = read_object(&memory, bytes, size, &is_program);
    if (sound) {
        mkdir("plugins", 0700);
        mkdir("lib", 0700);
        fuzz_write_file("plugins/mca_coll_a.so", bytes, size);
        fuzz_write_file("plugins/mca_coll_b.so", bytes, size);
        fuzz_write_file("lib/libcore.so.1", bytes, size);
        const char *path = "plugins", *host = "lib/libcore.so.1";
        const unsigned choice = bytes[offsetof(Elf64_Ehdr, e_entry)]; /* which no check reads */
        run_check(&memory, &(target_request){.paths = {&path, 1, 1},
                                             .hosts = {&host, is_program || (choice & 4), 1},
                                             .mode = (mcaload_mode)(choice % 4)});
    }
    arena_free(&memory);
    return sound;
}
