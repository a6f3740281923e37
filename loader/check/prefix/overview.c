#include "check/prefix/overview.h"

#include "base/words.h"
#include "check/prefix/owners.h"

enum {
    MOST_HOSTS = 5,
    MOST_PACKAGES = 4
};

static const struct {
    const char *name, *noun, *why;
} omissions[] = {
    [OMITTED_STATIC] = {"static", "file", "linked statically, or debug information"},
    [OMITTED_FOREIGN] = {"foreign", "file", "for another processor, system or C library"},
    [OMITTED_UNREADABLE] = {"unreadable", "path", "that cannot be read"},
    [OMITTED_NOT_ELF] = {"not-elf", "file", "named like a shared object, and not ELF"},
    [OMITTED_DANGLING] = {"dangling", "link", "to a program or library that is gone"},
    [OMITTED_LINK] = {"link", "link", "to a directory outside"},
    [OMITTED_STUBS] = {"stubs", "folder", "of stubs, which are only for linking"},
    [OMITTED_INSTALLATION] = {"installation", "folder", "with other installations"},
    [OMITTED_NO_SOFTWARE] = {"no-software", "folder", "not meant for installed software"}};

static const char *inner_path(const prefix_check *check, const char *path)
{
    const char *below = path_below(check->files.shared.path, path);
    return below ? below + (*below == '/') : path;
}

static const char *list_some(const report *made, const prefix_check *check, const string_vec *paths,
                             size_t most)
{
    string_vec inner = {0};
    VEC_EACH(path, paths)
        VEC_PUSH(made->memory, &inner, inner_path(check, *path));
    return words_list(made->memory, &inner, made->verbose ? inner.count : most);
}

static void add_hosts(const report *made, const prefix_check *check, report_rows *rows)
{
    arena *memory = made->memory;
    size_t count = 0;
    VEC_EACH(slot, &check->targets) {
        const check_target *target = *slot;
        const process *model = &target->files.model;
        if (target->is_trees || made->verbose || count++ >= MOST_HOSTS)
            continue;
        const size_t more = target->part->directories.count - 1;
        VEC_PUSH(memory, rows,
                 (report_row){"plugins",
                              text_format(memory, "%zu in %s%s, %s%s",
                                          model->plugins.count - target->providers.count,
                                          inner_path(check, target->part->directories.items[0]),
                                          more ? text_format(memory, " and %zu more", more) : "",
                                          model->host_roots.count ? "host " : "no host found",
                                          model->host_roots.count
                                              ? path_name(model->host_roots.items[0]->path)
                                              : "")});
    }
    if (count > MOST_HOSTS)
        VEC_PUSH(memory, rows,
                 (report_row){"plugins",
                              text_format(memory, "and %s, which --verbose shows",
                                          words_count(memory, count - MOST_HOSTS, "more host"))});
}

static void add_omission(const report *made, report_prefix *prefix, const prefix_check *check,
                         report_omission omission, const char *words)
{
    if (!omission.paths.count)
        return;
    VEC_PUSH(made->memory, &prefix->omissions, omission);
    VEC_PUSH(made->memory, &prefix->words.rows,
             (report_row){"unjudged", text_format(made->memory, "%s: %s", words,
                                                  list_some(made, check, &omission.paths, 1))});
}

static report_prefix describe(const report *made, const prefix_check *check)
{
    arena *memory = made->memory;
    report_prefix prefix = {.path = check->files.shared.path,
                            .programs = check->programs,
                            .libraries = check->libraries,
                            .plugins = check->plugins + check->hostless.count};
    prefix.words.line =
        text_format(memory, "checked the prefix %s: %s, %zu %s and %s", prefix.path,
                    words_count(memory, prefix.programs, "program"), prefix.libraries,
                    prefix.libraries == 1 ? "library" : "libraries",
                    words_count(memory, prefix.plugins, "plugin"));
    add_hosts(made, check, &prefix.words.rows);
    add_omission(made, &prefix, check, (report_omission){"hostless", check->hostless},
                 text_format(memory,
                             "%s against a host, since none was found; each was judged alone",
                             words_count(memory, check->hostless.count, "plugin")));
    for (size_t i = 0; i < OMITTED_KINDS; i++) {
        const string_vec *paths = &check->files.omitted.paths[i];
        add_omission(made, &prefix, check, (report_omission){omissions[i].name, *paths},
                     text_format(memory, "%s %s",
                                 words_count(memory, paths->count, omissions[i].noun),
                                 omissions[i].why));
    }
    return prefix;
}

static void ask(arena *memory, owner_questions *all, owner_questions *own, const char *file)
{
    owner_question *question = ARENA_NEW(memory, owner_question);
    if (!question)
        return;
    question->file = file;
    VEC_PUSH(memory, all, question);
    VEC_PUSH(memory, own, question);
}

static void add_packages(const report *made, report_finding *finding, const owner_questions *own)
{
    arena *memory = made->memory;
    map seen = {0};
    VEC_EACH(question, own) {
        const char *package = (*question)->package, *file = (*question)->file;
        if (package && !strchr(file, '/'))
            VEC_PUSH(
                memory, &finding->evidence,
                (report_row){"package", text_format(memory, "%s installed a %s", package, file)});
        else if (package && map_add_string(memory, &seen, package))
            VEC_PUSH(memory, &finding->packages, package);
    }
    if (finding->packages.count)
        VEC_PUSH(memory, &finding->evidence,
                 (report_row){"owner",
                              words_list(memory, &finding->packages,
                                         made->verbose ? finding->packages.count : MOST_PACKAGES)});
}

void overview_add(report *made, const prefix_check *check)
{
    arena *memory = made->memory;
    const report_prefix prefix = describe(made, check);
    VEC_PUSH(memory, &made->prefixes, prefix);
    owner_questions all = {0}, *asked = ARENA_ARRAY(memory, owner_questions, made->findings.count);
    for (size_t i = 0; asked && i < made->findings.count; i++) {
        const report_finding *finding = &made->findings.items[i];
        if (finding->severity == MCALOAD_SEVERITY_NOTE || finding->packages.count)
            continue;
        VEC_EACH(name, &finding->missing)
            ask(memory, &all, &asked[i], *name);
        VEC_EACH(path, &finding->files)
            ask(memory, &all, &asked[i], *path);
    }
    owners_find(memory, &check->bare.machine, prefix.path, &all);
    for (size_t i = 0; asked && i < made->findings.count; i++)
        if (asked[i].count)
            add_packages(made, &made->findings.items[i], &asked[i]);
}
