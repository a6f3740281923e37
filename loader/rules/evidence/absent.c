#include "rules/evidence/absent.h"

#include "base/shell.h"
#include "model/known.h"
#include "rules/engine/phrase.h"

#include <fnmatch.h>

static bool is_external(const process *model, const char *name)
{
    VEC_EACH(glob, &model->externals)
        if (fnmatch(*glob, name, 0) == 0)
            return true;
    return false;
}

/* Returns the row of a GPU's driver that the load lacks, or NULL. */
static const known_row *missing_driver(const ldso_load *load)
{
    const known_row *driver = NULL;
    VEC_EACH(fault, &load->faults)
        if (!driver && fault->kind == LDSO_MISSING_LIBRARY)
            driver = known_listing(KNOWN_GPU_DRIVER, path_name(fault->name));
    return driver;
}

static const prefix_library *own_copy(const process *model, const char *name)
{
    return model->prefix ? map_get_string(&model->prefix->libraries, name) : NULL;
}

static void settle(rule_case *the_case, absent_kind kind, rule_verdict verdict, const char *cause)
{
    the_case->kind = (unsigned char)kind;
    the_case->verdict = verdict;
    the_case->remark = cause;
}

/* All that one directory would supply is one cause. A package's own directory is often put on the
 * search path by a script that starts its program, or its libraries are loaded by their user. */
static void weigh_out_of_reach(const rules_pass *pass, rule_case *the_case,
                               const prefix_library *own)
{
    const ldso_load *load = the_case->plugin->load;
    const char *directory = path_directory(pass->memory, own->path);
    const bool is_command = process_is_start(load) &&
                            text_ends(path_directory(pass->memory, the_case->plugin->path), "bin");
    if (process_is_library_alone(load))
        settle(the_case, ABSENT_OUT_OF_REACH, own->is_public ? VERDICT_DOUBTFUL : VERDICT_HARMLESS,
               directory);
    else if (!own->is_public && !is_command)
        settle(the_case, ABSENT_OUT_OF_REACH, VERDICT_DOUBTFUL, directory);
    else
        the_case->remark = directory;
}

void absent_weigh(const rules_pass *pass, rule_case *the_case)
{
    if (pass->loading || the_case->plugin->observed)
        return;
    const ldso_load *load = the_case->plugin->load;
    const char *name = path_name(the_case->subject);
    const known_row *driver = missing_driver(load), *gpu = known_listing(KNOWN_GPU, name);
    const prefix_library *own = own_copy(pass->process, name);
    if (is_external(pass->process, name))
        settle(the_case, ABSENT_EXTERNAL, VERDICT_HARMLESS, "");
    else if (driver && (gpu || known_lists(KNOWN_GPU_DRIVER, name)))
        settle(the_case, ABSENT_GPU, VERDICT_HARMLESS, driver->title);
    else if (gpu && !own)
        settle(the_case, ABSENT_GPU, VERDICT_DOUBTFUL, gpu->title);
    else if (own)
        weigh_out_of_reach(pass, the_case, own);
}

static void explain_loader(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s %s, which cannot be found",
                            phrase_agree(pass, finding, "needs", "need"), first->subject);
    phrase_add_files(pass, finding);
    finding->when = "always: the kernel starts a program through that ld.so, with no search";
    finding->avoid = "put ld.so, or a link to it, at that path";
    finding->fix = "link with the right -Wl,--dynamic-linker, or use patchelf --set-interpreter";
}

bool absent_explain_expected(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    if (first->object && first->subject == first->object->file->elf.interpreter) {
        explain_loader(pass, finding, first);
        return true;
    }
    if (first->kind != ABSENT_GPU && first->kind != ABSENT_EXTERNAL)
        return false;
    const string_vec libraries = phrase_pick(pass, finding, pick_subject);
    const char *list = phrase_list(pass, &libraries, 3);
    const char *need = phrase_agree(pass, finding, "needs", "need");
    finding->headline = first->kind == ABSENT_GPU
                            ? SAY("%s a GPU, with %s: %s", need, first->remark, list)
                            : SAY("%s %s, which the site supplies", need, list);
    phrase_add_files(pass, finding);
    phrase_add_affected(pass, finding);
    finding->when = "it cannot load on this machine, so its symbols were not judged";
    finding->avoid = first->verdict == VERDICT_HARMLESS
                         ? "check again where those libraries are"
                         : SAY("if it is to be used here, install %s; if not, give --external %s",
                               first->remark, shell_quote(pass->memory, path_name(first->subject)));
    finding->fix = "none, if it is only loaded where they are";
    return true;
}

void absent_explain_places(rules_pass *pass, rule_finding *finding, const rule_case *first,
                           const ldso_steps *steps)
{
    const machine *on = &pass->process->world->machine;
    VEC_EACH(step, steps) {
        const char *path = step->outcome == LDSO_ABSENT && step->directory
                               ? path_join(pass->memory, step->directory, first->subject)
                               : NULL;
        if (path && machine_has_entry(pass->memory, on, path)) {
            phrase_add_row(pass, finding, "cause", "%s is a link to a file that is gone",
                           phrase_path(pass, path));
            return;
        }
    }
    const prefix_library *own = own_copy(pass->process, path_name(first->subject));
    if (!own)
        return;
    const bool is_one_of_several = own->copies > 1 && !own->is_public;
    phrase_add_row(pass, finding, "prefix", "it has %s%s, where no search leads", own->path,
                   is_one_of_several ? SAY(" and %zu more of that name", own->copies - 1) : "");
    if (first->kind == ABSENT_OUT_OF_REACH)
        finding->when =
            "unless a script sets the search path for it, or its user has loaded that library";
    finding->avoid =
        SAY("run it, and this check, with %s in LD_LIBRARY_PATH",
            is_one_of_several ? "the directory of the one that it was built with"
                              : machine_inner_path(on, path_directory(pass->memory, own->path)));
}
