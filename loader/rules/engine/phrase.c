#include "rules/engine/phrase.h"

#include "base/shell.h"
#include "base/words.h"
#include "elf/demangle.h"
#include "model/name_index.h"

#include <inttypes.h>

enum {
    MOST_SYMBOLS = 3
};

const char *pick_file(const rule_case *the_case)
{
    return path_name(rule_case_path(the_case));
}

const char *pick_plugin(const rule_case *the_case)
{
    return the_case->plugin ? path_name(the_case->plugin->path) : NULL;
}

const char *pick_meant(const rule_case *the_case)
{
    return the_case->meant.object ? path_name(the_case->meant.object->path) : NULL;
}

const char *pick_landed(const rule_case *the_case)
{
    return the_case->landed.object ? path_name(the_case->landed.object->path) : NULL;
}

const char *pick_subject(const rule_case *the_case)
{
    return the_case->subject;
}

const char *pick_remark(const rule_case *the_case)
{
    return the_case->remark;
}

void phrase_add_distinct(arena *memory, map *seen, string_vec *names, const char *name)
{
    if (name && map_add_string(memory, seen, name))
        VEC_PUSH(memory, names, name);
}

string_vec phrase_pick(const rules_pass *pass, const rule_finding *finding, phrase_picker *pick)
{
    string_vec names = {0};
    map seen = {0};
    VEC_EACH(the_case, &finding->cases)
        phrase_add_distinct(pass->memory, &seen, &names, pick(the_case));
    return names;
}

string_vec phrase_plugins(const rules_pass *pass, const rule_finding *finding)
{
    string_vec names = {0};
    map seen = {0};
    VEC_EACH(plugin, &finding->plugins)
        phrase_add_distinct(pass->memory, &seen, &names, path_name((*plugin)->path));
    return names;
}

size_t phrase_shown(const rules_pass *pass, size_t count, size_t most)
{
    return pass->verbose || count <= most ? count : most;
}

const char *phrase_list(const rules_pass *pass, const string_vec *names, size_t most)
{
    return words_list(pass->memory, names, phrase_shown(pass, names->count, most));
}

const char *phrase_agree(const rules_pass *pass, const rule_finding *finding, const char *singular,
                         const char *plural)
{
    const string_vec *names = &finding->names;
    if (names->count > 2)
        return SAY("%zu files %s", names->count, plural);
    return SAY("%s %s", phrase_list(pass, names, 2), names->count == 1 ? singular : plural);
}

const char *phrase_each(const rule_finding *finding)
{
    return finding->names.count == 1 ? finding->names.items[0] : "each";
}

void phrase_add_row(const rules_pass *pass, rule_finding *finding, const char *label,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const rule_evidence row = {label, text_vformat(pass->memory, format, arguments)};
    va_end(arguments);
    VEC_PUSH(pass->memory, &finding->evidence, row);
}

void phrase_add_symbols(const rules_pass *pass, rule_finding *finding, const char *remark)
{
    const size_t total = finding->symbols.count;
    /* A short list is shown in full, so that symbols are never left out by ones and twos. */
    const size_t shown =
        total <= 2 * (size_t)MOST_SYMBOLS ? total : phrase_shown(pass, total, MOST_SYMBOLS);
    string_vec names = {0};
    for (size_t i = 0; i < shown; i++) {
        const rule_symbol *symbol = &finding->symbols.items[i];
        VEC_PUSH(pass->memory, &names,
                 SAY("%s%s%s", symbol->demangled ? symbol->demangled : symbol->name,
                     symbol->version ? SAY("@%s", symbol->version) : "",
                     symbol->kind ? SAY(" (%s)", symbol->kind) : ""));
    }
    const char *list =
        words_list(pass->memory, &(string_vec){.items = names.items, .count = total}, names.count);
    if (total)
        phrase_add_row(pass, finding, "symbols", "%s%s", list, remark ? SAY("; %s", remark) : "");
}

const char *phrase_symbol(const rules_pass *pass, const char *symbol)
{
    const char *demangled = elf_demangle(pass->memory, symbol, pass->demangle);
    return demangled ? demangled : symbol;
}

void phrase_add_files(const rules_pass *pass, rule_finding *finding)
{
    if (finding->names.count > 2)
        phrase_add_row(pass, finding, "files", "%s",
                       phrase_list(pass, &finding->names, PHRASE_MOST_FILES));
}

const char *phrase_path(rules_pass *pass, const char *path)
{
    static const char memo_owner;
    const char *name = path_name(path);
    bool fresh;
    const char **directory =
        rules_memo(pass, &memo_owner, path, (size_t)(name - path), sizeof *directory, &fresh);
    if (fresh)
        *directory = ldso_real_path(pass->process->world, path_directory(pass->memory, path));
    return directory ? path_join(pass->memory, *directory, name) : path;
}

bool phrase_has_room(const rules_pass *pass, rule_finding *finding, const char *label, size_t shown,
                     size_t most)
{
    if (shown == most && !pass->verbose)
        phrase_add_row(pass, finding, label, "and more, which --verbose shows");
    return shown < most || pass->verbose;
}

void phrase_add_affected(const rules_pass *pass, rule_finding *finding)
{
    const string_vec plugins = phrase_plugins(pass, finding);
    if (!pass->process->prefix && plugins.count > 1 && finding->cases.items->object &&
        finding->cases.items->object->loader)
        phrase_add_row(pass, finding, "affects", "%s",
                       phrase_list(pass, &plugins, PHRASE_MOST_ROWS));
}

void phrase_add_mismatch(const rules_pass *pass, rule_finding *finding)
{
    VEC_EACH(the_case, &finding->cases) {
        const Elf64_Sym *meant = the_case->meant.symbol, *landed = the_case->landed.symbol;
        if (!symbol_shapes_differ(meant, landed))
            continue;
        const char *name = phrase_symbol(pass, the_case->subject);
        if (elf_symbol_is_code(meant) != elf_symbol_is_code(landed))
            phrase_add_row(pass, finding, "differs", "%s is %s in %s but %s in %s", name,
                           elf_symbol_is_code(meant) ? "code" : "data", pick_meant(the_case),
                           elf_symbol_is_code(landed) ? "code" : "data", pick_landed(the_case));
        else
            phrase_add_row(
                pass, finding, "differs", "%s has %" PRIu64 " bytes in %s but %" PRIu64 " in %s",
                name, meant->st_size, pick_meant(the_case), landed->st_size, pick_landed(the_case));
        return;
    }
}

const char *phrase_preload(rules_pass *pass, const char *path)
{
    return SAY("LD_PRELOAD=%s", shell_quote(pass->memory, phrase_path(pass, path)));
}
