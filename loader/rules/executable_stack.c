/* A library that asks for an executable stack gets one for the whole process, or is refused. */
#include "rules/engine/phrase.h"

extern const rule rule_executable_stack;

/* From glibc 2.41 on, dlopen no longer makes the stack executable for a library that asks. */
static bool is_refused(const process *model)
{
    const ldso_object *libc = map_get_string(&model->host->by_name, "libc.so.6");
    return libc && elf_defines_version(&libc->file->elf, "GLIBC_2.41") &&
           ldso_tunable(model->world, "glibc.rtld.execstack", 1) != 2;
}

static bool is_executable_already(const process *model)
{
    VEC_EACH(object, &model->host->objects)
        if ((*object)->resident && (*object)->file->elf.executable_stack)
            return true;
    return false;
}

/* Adds a case for each such file of the plugin. The key is always "", so all share a finding. */
static void detect(rules_pass *pass, process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->added) {
        const elf_object *elf = &(*object)->file->elf;
        if (!elf->executable_stack || elf->program || is_executable_already(pass->process))
            continue;
        rule_case the_case = {.plugin = plugin, .object = *object};
        if (!plugin->observed && is_refused(pass->process))
            the_case.verdict = VERDICT_CERTAIN;
        rules_add_case(pass, &rule_executable_stack, "", the_case);
    }
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s asks for an executable stack; link it with -z noexecstack", pick_file(the_case));
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s an executable stack", phrase_agree(pass, finding, "needs", "need"));
    phrase_add_row(pass, finding, "effect",
                   first->verdict == VERDICT_CERTAIN
                       ? "this glibc's dlopen refuses that"
                       : "every thread's stack becomes executable; SELinux "
                         "may refuse that, and glibc 2.41 does");
    phrase_add_files(pass, finding);
    finding->fix =
        "link with -Wl,-z,noexecstack, and give assembly sources a .note.GNU-stack section";
}

const rule rule_executable_stack = {.name = "executable-stack",
                                    .summary = "A file asks for an executable stack.",
                                    .severity = MCALOAD_SEVERITY_WARNING,
                                    .on_plugin = detect,
                                    .explain = explain,
                                    .has_one_cause = true,
                                    .loading = {.line = case_line, .loader_decides = true},
                                    .job = {.weight = JOB_LEFT_OUT, .explains_failure = true}};
