/* A program that is not position-independent holds its own copy of the libraries' data that it
 * uses, of the size that they had when it was linked. Every other user is then led to that copy. */
#include "rules/phrase.h"

extern const rule rule_copy_size;

/* The program is not in a namespace, but the addresses that are shared with one are its copies'. So
 * the question is put to the main namespace, wherever the binding is. */
static link_definition find_copy(const process *whole, const rule_binding *binding)
{
    const link_definition data = binding->facts.landed;
    if (!whole->program || !data.object->resident ||
        ELF64_ST_TYPE(data.symbol->st_info) != STT_OBJECT)
        return (link_definition){0};
    const link_definition copy = {whole->program,
                                  elf_lookup(&whole->program->file->elf, &binding->link.query)};
    return copy.symbol && copy.symbol != data.symbol &&
                   link_behind_program(whole->host, copy).symbol == data.symbol
               ? copy
               : (link_definition){0};
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    const link_definition data = binding->facts.landed, copy = find_copy(pass->process, binding);
    if (copy.object && copy.symbol->st_size != data.symbol->st_size &&
        rules_see_first(pass, &rule_copy_size, &copy.symbol, sizeof copy.symbol))
        /* With a copy that is too large, only the program can read past the data. */
        rules_record_by_file(pass, &rule_copy_size, data.object,
                             (rule_case){.object = copy.object,
                                         .user = binding->link.referrer,
                                         .subject = binding->facts.subject,
                                         .meant = data,
                                         .landed = copy,
                                         .modes = IN_ANY_MODE,
                                         .verdict = copy.symbol->st_size > data.symbol->st_size
                                                        ? VERDICT_DOUBTFUL
                                                        : VERDICT_USUAL,
                                         .observed = binding->facts.observed});
    return false;
}

static const char *tell_copy_size(const rules_pass *pass, const rule_case *one)
{
    return SAY("%s uses %s, which has %zu bytes in %s but %zu in the copy that %s holds; link the "
               "program again",
               process_name_of(one->user), one->subject, (size_t)one->meant.symbol->st_size,
               pick_meant(one), (size_t)one->landed.symbol->st_size, pick_file(one));
}

static void word_copy_size(rules_pass *pass, rule_finding *finding)
{
    const rule_case *one = finding->cases.items;
    finding->headline = SAY("the host program %s has a copy of the wrong size of data in %s",
                            pick_file(one), pick_meant(one));
    phrase_add_symbols(pass, finding, "the library and every plugin use the program's copy");
    phrase_add_mismatch(pass, finding);
    finding->avoid =
        SAY("run %s with the %s that it was linked against", pick_file(one), pick_meant(one));
    finding->fix =
        SAY("relink %s; give a library a new soname when its data changes size", pick_file(one));
}

const rule rule_copy_size = {.name = "copy-size",
                             .severity = MCALOAD_SEVERITY_ERROR,
                             .on_binding = detect,
                             .word = word_copy_size,
                             .about_symbols = true,
                             .loading = {.line = tell_copy_size}};
