/* A search path that is relative starts at the working directory of whoever runs the file. */
#include "rules/engine/phrase.h"

extern const rule rule_relative_runpath;

static bool is_relative(const char *directory)
{
    return *directory != '/' && !text_starts(directory, "$ORIGIN") &&
           !text_starts(directory, "${ORIGIN}");
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->added) {
        const ldso_file *file = (*object)->file;
        const char *list = file->elf.runpath ? file->elf.runpath : file->elf.rpath;
        if (!list || !*list || !file->original ||
            !rules_first_time(pass, &rule_relative_runpath, &file, sizeof file))
            continue;
        const string_vec directories = text_split(pass->memory, list, ":");
        VEC_EACH(directory, &directories)
            if (is_relative(*directory))
                rules_add_case(pass, &rule_relative_runpath, "",
                               (rule_case){.plugin = plugin,
                                           .object = *object,
                                           .subject = **directory ? *directory : "."});
    }
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s for libraries from the working directory",
                            phrase_agree(pass, finding, "looks", "look"));
    for (size_t i = 0;
         i < finding->cases.count && phrase_has_room(pass, finding, "path", i, PHRASE_MOST_ROWS);
         i++) {
        const elf_object *elf = &first[i].object->file->elf;
        phrase_add_row(pass, finding, "path", "the %s of %s has %s",
                       elf->runpath ? "RUNPATH" : "RPATH", phrase_path(pass, first[i].object->path),
                       text_equal(first[i].subject, ".") ? "\".\" or an empty item"
                                                         : SAY("\"%s\"", first[i].subject));
    }
    finding->chains.count = 0;
    finding->when =
        "whenever it runs in a directory that holds such a library, whoever put it there";
    finding->avoid = "do not run it in a directory that others can write to";
    finding->fix = "start each item with / or $ORIGIN, and quote that against make and the shell";
}

const rule rule_relative_runpath = {
    .name = "relative-runpath",
    .summary = "A file's RUNPATH or RPATH depends on the working directory.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_plugin = detect,
    .explain = explain,
    .has_one_cause = true,
    .prefix = PREFIX_ONLY};
