/* The wording of the rules about symbols. */
#include "check/judge.h"
#include "check/words.h"

#include <inttypes.h>

/* The case to tell: best of all, a library that loses its own function to a plugin. */
static const check_case *example_of(const check_finding *finding)
{
    const check_case *best = finding->cases.items;
    int best_score = -1;
    VEC_EACH(one, &finding->cases) {
        const int score = 4 * ((one->modes & IN_LOCAL) != 0) + 2 * (one->object->loader != NULL) +
                          (one->landed.object->loader == NULL);
        if (score > best_score) {
            best = one;
            best_score = score;
        }
    }
    return best;
}

static string_vec definers_of(const check_analysis *analysis, const check_finding *finding)
{
    string_vec names = {0};
    map seen = {0};
    VEC_EACH(one, &finding->cases) {
        const link_object *both[] = {one->meant.object, one->landed.object};
        for (size_t i = 0; i < COUNT_OF(both); i++)
            if (map_add(analysis->memory, &seen, &both[i]->file, sizeof both[i]->file))
                VEC_PUSH(analysis->memory, &names, path_name(both[i]->path));
    }
    return names;
}

/* A mismatch of type or size turns a wrong answer into a crash. */
static void add_mismatch(const check_analysis *analysis, check_finding *finding)
{
    VEC_EACH(one, &finding->cases) {
        const Elf64_Sym *meant = one->meant.symbol, *landed = one->landed.symbol;
        if (!check_shapes_differ(meant, landed))
            continue;
        const char *name = words_readable(analysis, one->subject);
        if (elf_symbol_is_code(meant) != elf_symbol_is_code(landed))
            words_row(analysis, finding, "differs", "%s is %s in %s but %s in %s", name,
                      elf_symbol_is_code(meant) ? "code" : "data", pick_meant(one),
                      elf_symbol_is_code(landed) ? "code" : "data", pick_landed(one));
        else
            words_row(analysis, finding, "differs",
                      "%s has %" PRIu64 " bytes in %s but %" PRIu64 " in %s", name, meant->st_size,
                      pick_meant(one), landed->st_size, pick_landed(one));
        return;
    }
}

static const char *sibling_order(const check_analysis *analysis, const check_case *one)
{
    const char *order = SAY("with %s loaded before %s", one->other->name, one->plugin->name);
    if (!(one->modes & IN_LOCAL))
        return SAY("RTLD_GLOBAL, %s; safe under RTLD_LOCAL", order);
    if (link_scope_has(&one->other->exposed, one->landed.object))
        return SAY(
            "even under RTLD_LOCAL, %s, since %s is made global as it loads; safe in a namespace",
            order, pick_landed(one));
    return SAY("even under RTLD_LOCAL, %s, since both share %s; safe in a namespace", order,
               pick_file(one));
}

static const char *capture_fix(const check_analysis *analysis, const check_finding *finding,
                               const check_case *example, size_t definer_count)
{
    static const char how[] = "(-fvisibility=hidden or a version script)";
    const char *them = finding->symbols.count == 1 ? "the symbol" : "the symbols";
    bool all_internal = true, all_plugins = true;
    VEC_EACH(one, &finding->cases) {
        all_internal &= one->meant.object == one->object;
        all_plugins &= !one->object->loader && !one->landed.object->loader;
    }
    if (all_internal && example->landed.object->resident)
        return SAY("hide %s in %s %s", them,
                   definer_count > 2 ? "each plugin's files" : pick_meant(example), how);
    if (all_internal)
        return SAY("hide %s in %s %s%s", them, definer_count > 2 ? "every file" : "both files", how,
                   all_plugins ? "; for an entry point, link each with -Wl,-Bsymbolic instead"
                               : "");
    return SAY("rename %s in one file; or version %s, each under a name of its own, and relink "
               "their users",
               them, definer_count > 2 ? "every file" : "both files");
}

void word_capture(check_analysis *analysis, check_finding *finding)
{
    const check_case *one = example_of(finding);
    const string_vec definers = definers_of(analysis, finding);
    const bool call = elf_symbol_is_code(one->meant.symbol);
    const char *place =
        one->landed.object == analysis->job->program ? SAY("the host program %s", pick_landed(one))
        : finding->rule == RULE_HOST_CAPTURE         ? SAY("the host's %s", pick_landed(one))
                                                     : pick_landed(one);
    finding->headline =
        SAY("%s would %s %s%s", pick_file(one), call ? "call into" : "use data of", place,
            definers.count > 2 ? SAY(", and %zu files clash in all", definers.count) : "");
    words_symbols(
        analysis, finding,
        SAY(one->meant.object == one->object ? "%s defines %s too" : "%s should supply %s",
            pick_meant(one), finding->symbols.count == 1 ? "it" : "them"));
    add_mismatch(analysis, finding);
    words_files(analysis, finding, &definers);
    const string_vec plugins = words_pick(analysis, finding, pick_plugin);
    if (definers.count <= 2 && plugins.count > 2)
        words_row(analysis, finding, "affects", "%s", words_list(analysis, &plugins, 6));

    if (one->other)
        finding->when = sibling_order(analysis, one);
    else if (finding->rule == RULE_TREE_CAPTURE && one->object->loader)
        finding->when = SAY("in every mode, when %s is the first to bring %s; siblings that share "
                            "it then suffer too",
                            one->plugin->name, pick_file(one));
    finding->fix = capture_fix(analysis, finding, one, definers.count);
}

void word_shared_unique(check_analysis *analysis, check_finding *finding)
{
    const string_vec files = words_pick(analysis, finding, pick_file);
    finding->headline = SAY("%s %s", words_agree(analysis, &files, "would share", "would share"),
                            finding->symbols.count == 1 ? "one C++ object that each defines"
                                                        : "C++ objects that each defines");
    words_symbols(analysis, finding, "STB_GNU_UNIQUE makes the first definition serve all");
    add_mismatch(analysis, finding);
    words_files(analysis, finding, &files);
    if (!(finding->modes & IN_NAMESPACE))
        finding->when = "even under RTLD_LOCAL, once both are loaded; safe in a namespace";
    finding->fix =
        "build each with -fvisibility=hidden, or with -fno-gnu-unique and -Wl,-Bsymbolic";
}

void word_needs_sibling(check_analysis *analysis, check_finding *finding)
{
    const check_case *one = finding->cases.items;
    const string_vec files = words_pick(analysis, finding, pick_file);
    finding->headline = SAY("%s %s, which only a sibling brings",
                            words_agree(analysis, &files, "uses", "use"), pick_landed(one));
    words_symbols(analysis, finding, NULL);
    words_files(analysis, finding, &files);
    if (!analysis->job->host_roots.count)
        words_row(analysis, finding, "host",
                  "none was given; if the host supplies these symbols, name it with --host");
    finding->when =
        SAY("dlopen fails unless a sibling such as %s was loaded before, with RTLD_GLOBAL",
            one->other->name);
    finding->fix = SAY("link %s against %s, and with -z defs",
                       files.count == 1 ? files.items[0] : "each", pick_landed(one));
}

static const char *pick_remark(const check_case *one)
{
    return one->remark;
}

void word_undefined(check_analysis *analysis, check_finding *finding)
{
    const string_vec files = words_pick(analysis, finding, pick_file);
    const string_vec hosts = words_pick(analysis, finding, pick_landed);
    const string_vec libraries = words_pick(analysis, finding, pick_remark);
    finding->headline =
        SAY("%s %s that %s", words_agree(analysis, &files, "uses", "use"),
            finding->symbols.count == 1 ? "a symbol" : "symbols",
            finding->modes == IN_NAMESPACE ? "only the host defines" : "nothing defines");
    words_symbols(analysis, finding,
                  hosts.count       ? SAY("see %s", words_list(analysis, &hosts, 3))
                  : libraries.count ? SAY("expected in %s", words_list(analysis, &libraries, 3))
                                    : NULL);
    words_files(analysis, finding, &files);
    finding->fix = "rebuild against the libraries that are installed, and link with -z defs";
}

void word_no_host(check_analysis *analysis, check_finding *finding)
{
    const string_vec files = words_pick(analysis, finding, pick_file);
    finding->headline =
        SAY("%s %s that only a host could supply, and none was given",
            words_agree(analysis, &files, "uses", "use"),
            finding->symbols.count == 1 ? "a symbol" : SAY("%zu symbols", finding->symbols.count));
    words_symbols(analysis, finding, NULL);
    words_files(analysis, finding, &files);
    finding->when = "dlopen fails in a host that lacks them, and always in a namespace";
    finding->avoid = "check again with --host PROGRAM, or --host LIBRARY";
    finding->fix = "link the library that defines them, with -z defs";
}

void word_underlinked(check_analysis *analysis, check_finding *finding)
{
    const string_vec files = words_pick(analysis, finding, pick_file);
    const string_vec plugins = words_pick(analysis, finding, pick_plugin);
    const string_vec libraries = words_pick(analysis, finding, pick_landed);
    const char *list = words_list(analysis, &libraries, 6);
    finding->headline =
        SAY("%s %s without linking %s",
            plugins.count > 2 ? SAY("%zu plugins use", plugins.count)
                              : words_agree(analysis, &files, "uses", "use"),
            libraries.count == 1 ? SAY("the host's %s", list) : "libraries of the host",
            libraries.count == 1 ? "it" : "them");
    words_symbols(analysis, finding, libraries.count == 1 ? NULL : SAY("from %s", list));
    words_files(analysis, finding, plugins.count > 2 ? &plugins : &files);
    finding->when =
        "only where the host's libraries are not global: under Python or Java, or in a namespace";
    const link_scope *roots = &analysis->job->host_roots;
    const link_object *last = roots->count ? roots->items[roots->count - 1] : NULL;
    finding->avoid = SAY("there, open %s with RTLD_GLOBAL first, or put it in LD_PRELOAD",
                         last && last != analysis->job->program ? path_name(last->path) : list);
    finding->fix = SAY("link %s against the libraries that it uses, with -z defs",
                       files.count == 1 ? files.items[0] : "each");
}

void word_old_version(check_analysis *analysis, check_finding *finding)
{
    const check_case *one = finding->cases.items;
    const elf_object *elf = &one->landed.object->file->elf;
    const string_vec files = words_pick(analysis, finding, pick_file);
    const Elf64_Sym *current = elf_lookup_name(elf, one->subject);
    const elf_version *old = elf_symbol_version(elf, one->landed.symbol);
    const elf_version *latest = current ? elf_symbol_version(elf, current) : NULL;
    finding->headline = SAY("%s an outdated version from %s",
                            words_agree(analysis, &files, "gets", "get"), pick_landed(one));
    words_symbols(analysis, finding,
                  SAY("with no version asked for, %s binds to %s and not to %s", one->subject,
                      old ? old->name : "the oldest", latest ? latest->name : "the default"));
    words_files(analysis, finding, &files);
    finding->fix =
        SAY("put %s on the link line, so that the reference records its version", pick_landed(one));
}

void word_copy_size(check_analysis *analysis, check_finding *finding)
{
    const check_case *one = finding->cases.items;
    finding->headline = SAY("the host program %s has a copy of the wrong size of data in %s",
                            pick_file(one), pick_meant(one));
    words_symbols(analysis, finding, "the library and every plugin use the program's copy");
    add_mismatch(analysis, finding);
    finding->avoid =
        SAY("run %s with the %s that it was linked against", pick_file(one), pick_meant(one));
    finding->fix =
        SAY("relink %s; give a library a new soname when its data changes size", pick_file(one));
}

void word_loose_exports(check_analysis *analysis, check_finding *finding)
{
    const string_vec files = words_pick(analysis, finding, pick_file);
    finding->headline = SAY("%s %zu name%s that an application could capture",
                            words_agree(analysis, &files, "exports", "export"),
                            finding->symbols.count, finding->symbols.count == 1 ? "" : "s");
    words_symbols(analysis, finding, NULL);
    words_files(analysis, finding, &files);
    finding->when = "in a program that exports one of these names, as -rdynamic makes it";
    finding->avoid = "check with --host PROGRAM to see whether yours does";
    finding->fix = "build with -fvisibility=hidden, and export the entry symbol alone";
}
