#include "rules/kinds.h"

#include "rules/engine/phrase.h"

extern const rule rule_wrong_kind;

static bool is_thread_local(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_TLS;
}

static bool is_used_as_thread_local(const elf_reference *reference)
{
    return reference->uses & (ELF_USE_TLS | ELF_USE_STATIC_TLS);
}

/* Some compilers mark code as an object, so the segment decides. */
static bool cannot_run(const elf_image *image, const Elf64_Sym *symbol)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_shndx == SHN_ABS)
        return false;
    const Elf64_Phdr *segment = elf_image_segment_at(image, symbol->st_value);
    return !segment || !(segment->p_flags & PF_X);
}

bool kinds_clash(const elf_reference *reference, const elf_object *definer, const Elf64_Sym *symbol)
{
    return is_used_as_thread_local(reference) != is_thread_local(symbol) ||
           ((reference->uses & ELF_USE_CALL) && cannot_run(&definer->image, symbol));
}

/* If another file than the one meant wins, the rules of capture report the mismatch instead. */
static bool detect(rules_pass *pass, const rule_binding *binding)
{
    rule_case the_case = binding->facts;
    const elf_reference *reference = binding->link.reference;
    if ((the_case.meant.object && the_case.meant.object->file != the_case.landed.object->file) ||
        !kinds_clash(reference, &the_case.landed.object->file->elf, the_case.landed.symbol))
        return false;
    the_case.remark = is_thread_local(the_case.landed.symbol)
                          ? "is thread-local, but is not used so"
                      : is_used_as_thread_local(reference) ? "is not thread-local, but is used so"
                                                           : "is a variable, but is called";
    rules_add_by_file(pass, &rule_wrong_kind, the_case.landed.object, the_case);
    return true;
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s takes %s from %s, where it %s", pick_file(the_case), the_case->subject,
               pick_landed(the_case), the_case->remark);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s a symbol of %s for another kind of thing",
                            phrase_agree(pass, finding, "takes", "take"), pick_landed(first));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_row(pass, finding, "differs", "%s %s", phrase_symbol(pass, first->subject),
                   first->remark);
    phrase_add_files(pass, finding);
    finding->when = "the process dies or reads nonsense, at the first use if not in dlopen";
    finding->fix =
        SAY("rebuild %s with the headers of this %s", phrase_each(finding), pick_landed(first));
}

const rule rule_wrong_kind = {
    .name = "wrong-kind",
    .summary =
        "A call binds to a variable, or thread-local and plain data are taken for each other.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect,
    .explain = explain,
    .about_symbols = true,
    .loading = {.line = case_line,
                .cure = "rebuild it with the headers of the libraries that are installed"}};
