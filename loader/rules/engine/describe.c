#include "rules/engine/describe.h"

#include "elf/demangle.h"
#include "rules/engine/phrase.h"

static const char *kind_of(const Elf64_Sym *symbol)
{
    const unsigned type = symbol ? ELF64_ST_TYPE(symbol->st_info) : STT_NOTYPE;
    if (symbol && elf_symbol_is_code(symbol))
        return "function";
    return type == STT_TLS ? "thread-local" : type == STT_NOTYPE ? NULL : "data";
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
    VEC_SORT(&finding->symbols, text_compare); /* by name, the first member */
}

/* Whether the case involves the same files as the one before it. A file's cases come together, by
 * the hundred, and mostly differ only in their symbol. */
static bool repeats_files(const rule_finding *finding, const rule_case *the_case)
{
    const rule_case *last = the_case == finding->cases.items ? NULL : the_case - 1;
    return last && last->plugin == the_case->plugin && last->object == the_case->object &&
           last->meant.object == the_case->meant.object &&
           last->landed.object == the_case->landed.object && last->fault == the_case->fault &&
           rule_case_path(last) == rule_case_path(the_case);
}

/* Adds the dependency chain from a plugin down to `object`, and on to the name `end` unless that is
 * NULL. A library gets one chain, from the first plugin that brings it. Libraries are told apart by
 * file name, since their paths vary with how they were found. */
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

static void gather_files_and_chains(rules_pass *pass, rule_finding *finding)
{
    arena *memory = pass->memory;
    map seen_names = {0}, seen_paths = {0}, seen_files = {0}, seen_chains = {0};
    string_vec names = {0}, paths = {0};
    VEC_EACH(the_case, &finding->cases) {
        if (repeats_files(finding, the_case))
            continue;
        const ldso_fault *fault = the_case->fault;
        const ldso_object *const definers[] = {the_case->meant.object, the_case->landed.object,
                                               fault ? fault->provider : NULL};
        phrase_add_distinct(memory, &seen_names, &names, pick_file(the_case));
        phrase_add_distinct(memory, &seen_paths, &paths, rule_case_path(the_case));
        for (size_t i = 0; i < COUNT_OF(definers); i++)
            phrase_add_distinct(memory, &seen_paths, &paths,
                                definers[i] ? definers[i]->path : NULL);
        add_chain(memory, finding, &seen_chains, the_case->object, fault ? fault->name : NULL);
        add_chain(memory, finding, &seen_chains, the_case->meant.object, NULL);
        add_chain(memory, finding, &seen_chains, the_case->landed.object, NULL);
    }
    finding->names = names;
    VEC_EACH(path, &paths)
        phrase_add_distinct(memory, &seen_files, &finding->files, phrase_path(pass, *path));
}

void describe_finding(rules_pass *pass, rule_finding *finding)
{
    if (finding->rule->about_symbols)
        gather_symbols(pass, finding);
    gather_files_and_chains(pass, finding);
    if (pass->memory->failed)
        return;
    finding->rule->explain(pass, finding, finding->cases.items);
    if (!finding->when)
        finding->when = finding->modes == IN_NAMESPACE
                            ? "in a namespace, which sees only the libraries that it links"
                        : finding->modes & IN_NAMESPACE
                            ? "in every mode and order"
                            : "RTLD_GLOBAL or RTLD_LOCAL, in every order; safe in a namespace";
}
