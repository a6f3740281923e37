/* Copy relocations. A program that is not position-independent holds its own copy of the library
 * variables that it uses, at the size that they had when it was linked. ld.so binds every other
 * user to that copy. */
#include "rules/engine/phrase.h"

extern const rule rule_copy_size, rule_split_copy;

/* Returns the program's copy of the variable that the binding lands in, if it has one. Proxies
 * point at these copies, so the main namespace is asked even about a binding in another. */
static ldso_definition find_copy(const process *model, const rule_binding *binding)
{
    const ldso_definition data = binding->facts.landed;
    if (!model->program || (!data.object->resident && !process_is_start(binding->load)) ||
        ELF64_ST_TYPE(data.symbol->st_info) != STT_OBJECT)
        return (ldso_definition){0};
    const ldso_definition copy = {model->program,
                                  elf_lookup(&model->program->file->elf, &binding->link.query)};
    return copy.symbol && copy.symbol != data.symbol &&
                   ldso_behind_program(model->host, copy).symbol == data.symbol
               ? copy
               : (ldso_definition){0};
}

/* Returns the object that bypasses the copy and uses the library's own variable, or NULL. The
 * standard streams do not count: they are variables too, but hardly ever change. */
static const ldso_object *find_bypasser(const rule_binding *binding, ldso_definition copy)
{
    const ldso_definition data = binding->facts.landed;
    const char *name = binding->facts.subject;
    if (!elf_image_is_writable(&data.object->file->elf.image, data.symbol->st_value) ||
        text_equal(name, "stdin") || text_equal(name, "stdout") || text_equal(name, "stderr"))
        return NULL;
    if (data.object->file->elf.symbolic ||
        ELF64_ST_VISIBILITY(data.symbol->st_other) == STV_PROTECTED)
        return data.object;
    return binding->load->deepbind && binding->link.landed.object != copy.object
               ? binding->link.referrer
               : NULL;
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    const ldso_definition data = binding->facts.landed, copy = find_copy(pass->process, binding);
    if (!copy.object)
        return false;
    rule_case the_case = {.object = copy.object,
                          .user = binding->link.referrer,
                          .subject = binding->facts.subject,
                          .meant = data,
                          .landed = copy,
                          .observed = binding->facts.observed};
    const ldso_object *bypasser = find_bypasser(binding, copy);
    if (bypasser && bypasser != data.object) {
        the_case.plugin = binding->facts.plugin;
        the_case.object = bypasser;
        the_case.modes = IN_ONE_NAMESPACE;
        rules_add_case(pass, &rule_split_copy, "", the_case);
    } else if (!rules_first_time(pass, &rule_copy_size, &copy.symbol, sizeof copy.symbol)) {
        return false;
    } else if (copy.symbol->st_size != data.symbol->st_size) {
        /* With a copy that is too large, only the program can read past the data. */
        the_case.verdict =
            copy.symbol->st_size > data.symbol->st_size ? VERDICT_DOUBTFUL : VERDICT_USUAL;
        rules_add_by_file(pass, &rule_copy_size, data.object, the_case);
    } else if (bypasser) {
        the_case.object = bypasser;
        rules_add_by_file(pass, &rule_split_copy, data.object, the_case);
    }
    return false;
}

static const char *case_line_split(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s uses the copy of %s that %s holds, while %s uses its own",
               process_name_of(the_case->user), the_case->subject, pick_landed(the_case),
               pick_file(the_case));
}

static void explain_split(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const bool by_deepbind = first->object != first->meant.object;
    finding->headline = SAY("%s data in %s of which %s has its own copy",
                            phrase_agree(pass, finding, "uses", "use"),
                            by_deepbind ? pick_meant(first) : "itself", pick_landed(first));
    phrase_add_symbols(pass, finding,
                       "the rest of the process uses the copy, so neither sees the other's writes");
    phrase_add_files(pass, finding);
    phrase_add_row(pass, finding, "cause", "%s",
                   by_deepbind ? "RTLD_DEEPBIND looks in the library before the program"
                               : "it is linked with -Bsymbolic, or the variable is protected");
    finding->when = "once the variable is written after start-up";
    if (!by_deepbind)
        finding->avoid = SAY("run a build of %s that is compiled with -fPIC, which copies nothing",
                             pick_landed(first));
    finding->fix =
        by_deepbind
            ? SAY("open plugins without RTLD_DEEPBIND, or compile %s with -fPIC",
                  pick_landed(first))
            : SAY("link %s with -Bsymbolic-functions instead, and leave its data unprotected",
                  pick_file(first));
}

const rule rule_split_copy = {
    .name = "split-copy",
    .summary = "A program and a library each use their own copy of one variable.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .explain = explain_split,
    .about_symbols = true,
    .loading = {.line = case_line_split},
    .pins = {.obstacle =
                 "the library reaches its own variable with no lookup for a pin to change"}};

static const char *case_line_copy_size(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s uses %s, which has %zu bytes in %s but %zu in the copy that %s holds; link the "
               "program again",
               process_name_of(the_case->user), the_case->subject,
               (size_t)the_case->meant.symbol->st_size, pick_meant(the_case),
               (size_t)the_case->landed.symbol->st_size, pick_file(the_case));
}

static void explain_copy_size(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("the host program %s has a copy of the wrong size of data in %s",
                            pick_file(first), pick_meant(first));
    phrase_add_symbols(pass, finding, "the library and every plugin use the program's copy");
    phrase_add_mismatch(pass, finding);
    finding->avoid =
        SAY("run %s with the %s that it was linked against", pick_file(first), pick_meant(first));
    finding->fix =
        SAY("relink %s; give a library a new soname when its data changes size", pick_file(first));
}

const rule rule_copy_size = {
    .name = "copy-size",
    .summary = "A program's copy of a library's variable has another size than the variable.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect,
    .explain = explain_copy_size,
    .about_symbols = true,
    .loading = {.line = case_line_copy_size},
    .pins = {.obstacle = "the program's own code uses its copy of the variable, with no lookup"}};
