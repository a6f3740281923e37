#include "rules/engine/describe.h"

#include "elf/demangle.h"
#include "rules/engine/phrase.h"

#include <string.h>

static const char *kind_of(const Elf64_Sym *symbol)
{
    const unsigned type = symbol ? ELF64_ST_TYPE(symbol->st_info) : STT_NOTYPE;
    if (symbol && elf_symbol_is_code(symbol))
        return "function";
    return type == STT_TLS ? "thread-local" : type == STT_NOTYPE ? NULL : "data";
}

static int compare_symbols(const void *a, const void *b)
{
    return strcmp(((const rule_symbol *)a)->name, ((const rule_symbol *)b)->name);
}

static void gather_symbols(const rules_pass *pass, rule_finding *finding)
{
    arena *memory = pass->memory;
    map seen = {0};
    VEC_EACH(the_case, &finding->cases)
        if (the_case->subject && map_add_string(memory, &seen, the_case->subject))
            VEC_PUSH(memory, &finding->symbols,
                     (rule_symbol){the_case->subject, the_case->version,
                                   kind_of(the_case->meant.symbol ? the_case->meant.symbol
                                                                  : the_case->landed.symbol),
                                   elf_demangle(memory, the_case->subject, pass->demangle)});
    VEC_SORT(&finding->symbols, compare_symbols);
}

/* A file's cases come together, by the hundred, and mostly differ only in their symbol. */
static bool repeats_files(const rule_finding *finding, const rule_case *the_case)
{
    const rule_case *last = the_case == finding->cases.items ? NULL : the_case - 1;
    return last && last->plugin == the_case->plugin && last->object == the_case->object &&
           last->meant.object == the_case->meant.object &&
           last->landed.object == the_case->landed.object && last->fault == the_case->fault &&
           rule_case_path(last) == rule_case_path(the_case);
}

static void gather_files(rules_pass *pass, rule_finding *finding)
{
    arena *memory = pass->memory;
    map seen = {0}, seen_real = {0};
    string_vec opened = {0};
    VEC_EACH(the_case, &finding->cases) {
        if (repeats_files(finding, the_case))
            continue;
        phrase_add_distinct(memory, &seen, &opened, rule_case_path(the_case));
        phrase_add_distinct(memory, &seen, &opened,
                            the_case->meant.object ? the_case->meant.object->path : NULL);
        phrase_add_distinct(memory, &seen, &opened,
                            the_case->landed.object ? the_case->landed.object->path : NULL);
        phrase_add_distinct(
            memory, &seen, &opened,
            the_case->fault && the_case->fault->provider ? the_case->fault->provider->path : NULL);
    }
    VEC_EACH(path, &opened)
        phrase_add_distinct(memory, &seen_real, &finding->files, phrase_path(pass, *path));
}

/* One chain for each library, from the first plugin that was seen to bring it. Paths differ by how
 * a file was found, so it goes by the name that is shown. */
static void add_chain(arena *memory, rule_finding *finding, map *seen, const ldso_object *object,
                      const char *end)
{
    if (!object || (object->resident && !object->sibling) || (!object->loader && !end))
        return;
    const char *last = text_format(memory, "%s/%s", path_name(object->path), end ? end : "");
    /* A requester and the name that it asks for spell the same chain as the file that it wants. */
    const char *request = end ? NULL
                              : text_format(memory, "%s/%s", path_name(object->loader->path),
                                            path_name(object->path));
    if ((request && map_get_string(seen, request)) || !map_add_string(memory, seen, last))
        return;
    size_t length = end != NULL;
    for (const ldso_object *link = object; link; link = link->loader)
        length++;
    const string_vec chain = {ARENA_ARRAY(memory, const char *, length), length, length};
    if (!chain.items)
        return;
    if (end)
        chain.items[--length] = path_name(end);
    for (; object; object = object->loader)
        chain.items[--length] = process_name_of(object);
    VEC_PUSH(memory, &finding->chains, chain);
}

static void gather_chains(arena *memory, rule_finding *finding)
{
    map seen = {0};
    VEC_EACH(the_case, &finding->cases) {
        if (repeats_files(finding, the_case))
            continue;
        add_chain(memory, finding, &seen, the_case->object,
                  the_case->fault ? the_case->fault->name : NULL);
        add_chain(memory, finding, &seen, the_case->meant.object, NULL);
        add_chain(memory, finding, &seen, the_case->landed.object, NULL);
    }
}

void describe_finding(rules_pass *pass, rule_finding *finding)
{
    if (finding->rule->about_symbols)
        gather_symbols(pass, finding);
    gather_files(pass, finding);
    gather_chains(pass->memory, finding);
    if (pass->memory->failed)
        return;
    finding->rule->word(pass, finding);
    if (!finding->when)
        finding->when = finding->modes == IN_NAMESPACE
                            ? "in a namespace, which sees only the libraries that it links"
                        : finding->modes & IN_NAMESPACE
                            ? "in every mode and order"
                            : "RTLD_GLOBAL or RTLD_LOCAL, in every order; safe in a namespace";
}
