#include "report/render_dot.h"

#include "base/words.h"
#include "report/escape.h"
#include "report/graph.h"
#include "report/outcomes.h"

#define SAY(...) text_format(out->memory, __VA_ARGS__)

enum {
    LONGEST_LINE = 200, /* bytes */
    LONGEST_SYMBOL = 40,
    MOST_TITLE_LINES = 6, /* of headings, and again of other outcomes */
    MOST_FOLDED_NAMES = 2,
    MOST_LABELLED = 12, /* findings, beyond which the arrows of notes are bare */
    MOST_USERS = 3      /* of a file, beyond which only its loader has an arrow to it */
};

static const char *const inks[] = {[MCALOAD_SEVERITY_NOTE] = "#4a7fb5",
                                   [MCALOAD_SEVERITY_WARNING] = "#b86e00",
                                   [MCALOAD_SEVERITY_ERROR] = "#c81e1e"};

/* Returns one line of a label. Graphviz reads entities and backslashes even in a quoted string. */
static const char *label_line(const text *out, const char *words)
{
    static escape_table dot = {['"'] = "\\\"", ['\\'] = "\\\\", ['&'] = "&amp;"};
    char line[LONGEST_LINE];
    text_escape_into(line, sizeof line, words);
    return SAY("%s\\l", escape_text(out->memory, line, dot));
}

static void add_file(text *out, const graph_node *node)
{
    const report_finding *worst = node->worst;
    /* Releases of Graphviz differ in how they unescape a tooltip, so it gets nothing to escape. */
    text_add(out, "  f%zu [tooltip=\"%s\", label=\"%s", node->number,
             escape_path(out->memory, node->path), label_line(out, path_name(node->path)));
    if (node->has_namesake)
        text_add(out, "%s", label_line(out, SAY("in %s", path_directory(out->memory, node->path))));
    if (worst && !worst->relations.count)
        text_add(out, "%s", label_line(out, SAY("[%s]", worst->rule)));
    text_add(out, "\"%s", node->is_plugin ? ", style=\"filled,rounded\"" : "");
    if (worst)
        text_add(out, ", color=\"%s\", fillcolor=\"%s20\"", inks[worst->severity],
                 inks[worst->severity]);
    text_add(out, "];\n");
}

static void add_folded(text *out, const char *id, const string_vec *names)
{
    text_add(out, "  %s [shape=folder, color=gray70, fontcolor=gray40, label=\"", id);
    const bool is_cut = names->count > MOST_FOLDED_NAMES;
    for (size_t i = 0; i < (is_cut ? 1 : names->count); i++)
        text_add(out, "%s", label_line(out, names->items[i]));
    text_add(out, "%s\"];\n", is_cut ? SAY("and %zu more files\\l", names->count - 1) : "");
}

static void add_loads(text *out, const graph *files, const graph_node *node)
{
    const graph_node *loader = node->loader;
    if (loader)
        text_add(out, "  f%zu -> f%zu%s;\n", loader->number, node->number,
                 loader->file && is_among(node->path, &loader->file->needs)
                     ? ""
                     : " [style=dashed, headport=w]");
    for (size_t i = 0; node->file && i < node->file->needs.count; i++) {
        const graph_node *needed = graph_find_drawn(files, node->file->needs.items[i]);
        if (needed && needed->loader != node && needed->users <= MOST_USERS)
            text_add(out, "  f%zu -> f%zu [color=gray80];\n", node->number, needed->number);
    }
    if (node->folded.count) {
        add_folded(out, SAY("more%zu", node->number), &node->folded);
        text_add(out, "  f%zu -> more%zu [color=gray80];\n", node->number, node->number);
    }
}

static const char *capture_label(const text *out, const report_finding *finding)
{
    const report_symbol *first = finding->symbols.items;
    if (!finding->symbols.count)
        return label_line(out, finding->rule);
    char name[LONGEST_SYMBOL];
    text_escape_into(name, sizeof name, first->demangled ? first->demangled : first->name);
    const size_t others = finding->symbols.count - 1;
    return SAY("%s%s", label_line(out, finding->rule),
               label_line(out, others ? SAY("%s +%zu", name, others) : name));
}

/* Two files get one arrow each way, which is that of the gravest finding. A bare arrow is pale, has
 * no label and moves no file. Returns how many captures are between files that are not drawn. */
static size_t add_captures(text *out, const graph *files, const report_finding *finding,
                           bool is_bare, map *added)
{
    const char *ink = inks[finding->severity];
    const bool is_note = finding->severity == MCALOAD_SEVERITY_NOTE;
    const char *label = capture_label(out, finding);
    size_t hidden = 0;
    VEC_EACH(relation, &finding->relations) {
        const graph_node *user = graph_find_drawn(files, relation->user),
                         *landed = graph_find_drawn(files, relation->landed),
                         *meant = graph_find_drawn(files, relation->meant);
        if (!user || !landed) {
            hidden++;
            continue;
        }
        const char *arrow = SAY("f%zu -> f%zu", user->number, landed->number);
        if (map_add_string(out->memory, added, arrow)) {
            text_add(out, "  %s [class=capture, color=\"%s%s\", penwidth=%d, %s];\n", arrow, ink,
                     is_bare ? "70" : "", is_note ? 1 : 2,
                     is_bare ? "constraint=false"
                             : SAY("fontcolor=\"%s\", label=\"%s\"", ink, label));
            /* Several symbols are those of the whole finding, so only its first arrow has them. */
            label = finding->symbols.count > 1 ? label_line(out, finding->rule) : label;
        }
        arrow = meant && meant != user ? SAY("f%zu -> f%zu", user->number, meant->number) : NULL;
        if (arrow && !is_note && map_add_string(out->memory, added, SAY("meant %s", arrow)))
            text_add(out, "  %s [class=meant, color=\"%s\", style=dotted, arrowhead=empty];\n",
                     arrow, ink);
    }
    return hidden;
}

static const char *find_by_name(const string_vec *paths, const char *name)
{
    VEC_EACH(path, paths)
        if (text_equal(path_name(*path), name))
            return *path;
    return NULL;
}

/* A chain that ends in a name which is none of the finding's files ends in a missing library. */
static void add_missing(text *out, const graph *files, const report_finding *finding, map *added)
{
    const char *ink = inks[finding->severity];
    VEC_EACH(chain, &finding->chains) {
        if (chain->count < 2 || find_by_name(&finding->files, chain->items[chain->count - 1]))
            continue;
        const char *name = chain->items[chain->count - 1];
        const char *path = find_by_name(&finding->files, chain->items[chain->count - 2]);
        const graph_node *user = path ? graph_find_drawn(files, path) : NULL;
        const char *id = SAY("\"missing %s\"", escape_path(out->memory, name));
        if (!user || !map_add_string(out->memory, added, SAY("%zu %s", user->number, id)))
            continue;
        if (map_add_string(out->memory, added, id))
            text_add(out, "  %s [style=dashed, color=\"%s\", fontcolor=\"%s\", label=\"%s\"];\n",
                     id, ink, ink, label_line(out, name));
        text_add(out, "  f%zu -> %s [color=\"%s\", arrowhead=tee];\n", user->number, id, ink);
    }
}

static void add_classes(text *out, const report_comparison *comparison)
{
    for (size_t i = 0; i < comparison->classes.count; i++) {
        const report_class *class = &comparison->classes.items[i];
        text_add(out, "  class%zu [shape=note, label=\"%s", i,
                 label_line(out, class->members->words));
        for (size_t j = 0; j < class->differences.count && j <= MOST_TITLE_LINES; j++) {
            const report_difference *each = &class->differences.items[j];
            text_add(out, "%s",
                     label_line(out, j < MOST_TITLE_LINES
                                         ? SAY("%s: %s", each->kind, each->words.line)
                                         : SAY("and %zu more", class->differences.count - j)));
        }
        text_add(out, "\"];\n%s", i ? SAY("  class0 -> class%zu [arrowhead=none];\n", i) : "");
    }
}

static void add_some_lines(text *out, const string_vec *lines)
{
    for (size_t i = 0; i < lines->count && i < MOST_TITLE_LINES; i++)
        text_add(out, "%s", label_line(out, lines->items[i]));
    if (lines->count > MOST_TITLE_LINES)
        text_add(out, "and %zu more\\l", lines->count - MOST_TITLE_LINES);
}

static void add_title(text *out, const report *shown, size_t hidden)
{
    const outcomes all = outcomes_list(shown);
    string_vec headings = {0}, others = {0};
    const report_headings judged = outcomes_headings(shown);
    VEC_EACH(heading, &judged)
        VEC_PUSH(out->memory, &headings, heading->line);
    VEC_EACH(each, &all.list)
        if (!each->finding)
            VEC_PUSH(out->memory, &others, SAY("[%s] %s", each->rule, each->headline));
    text_add(out, "  label=\"%s", label_line(out, all.verdict));
    add_some_lines(out, &headings);
    add_some_lines(out, &others);
    if (hidden)
        text_add(out, "--verbose draws %s among the notes\\l",
                 words_count(out->memory, hidden, "more capture"));
    text_add(out, "grey: links, or opens if dashed; red, amber, blue: a reference lands there, as "
                  "an error, a warning, a note; dotted: where it was meant to\\l\";\n");
}

void render_dot(const report *shown, FILE *stream)
{
    const graph files = graph_make(shown);
    text out = {.memory = shown->memory};
    VEC_EACH(node, &files.nodes)
        if ((*node)->is_drawn) {
            add_file(&out, *node);
            add_loads(&out, &files, *node);
        }
    if (files.folded.count)
        add_folded(&out, "more", &files.folded);
    map added = {0};
    size_t hidden = 0;
    VEC_EACH(finding, &shown->findings) {
        const bool is_bare = finding->severity == MCALOAD_SEVERITY_NOTE && !shown->verbose &&
                             shown->findings.count > MOST_LABELLED;
        hidden += add_captures(&out, &files, finding, is_bare, &added);
        add_missing(&out, &files, finding, &added);
    }
    add_classes(&out, &shown->comparison);
    add_title(&out, shown, hidden);
    (void)fprintf(stream,
                  "digraph mcaload {\n"
                  "  graph [rankdir=LR, nodesep=0.12, ranksep=0.3, labelloc=t, labeljust=l, "
                  "fontname=Helvetica, fontsize=12];\n"
                  "  node [shape=box, style=filled, fillcolor=white, color=gray40, height=0.25, "
                  "fontname=Helvetica, fontsize=11];\n"
                  "  edge [color=gray50, arrowsize=0.7, fontname=Helvetica, fontsize=9];\n"
                  "%s}\n",
                  text_string(&out));
}
