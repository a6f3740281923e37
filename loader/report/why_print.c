#include "report/why_print.h"

#include "report/render_text.h"
#include "rules/engine/phrase.h"

#include <inttypes.h>
#include <string.h>

static const char *joined(arena *memory, const string_vec *chain)
{
    text line = {.memory = memory};
    VEC_EACH(name, chain)
        text_add(&line, "%s%s", line.length ? " -> " : "", *name);
    return text_string(&line);
}

static void render_library(text *out, const rules_pass *pass, const why_library *library)
{
    text_add(out, "\nwhy %s\n",
             text_printable(out->memory, library->path ? library->path
                                                       : SAY("%s was not loaded", library->asked)));
    report_render_row(out, "via", joined(out->memory, &library->chain));
    if (library->path && library->step)
        report_render_row(out, "found", SAY("by %s", library->step));
    else if (library->path)
        report_render_row(out, "found",
                          library->asked
                              ? SAY("as %s, by a search that leads elsewhere now", library->asked)
                              : "by a dlopen, whose caller and name only --run can see");
    VEC_EACH(row, &library->searched)
        report_render_row(out, row == library->searched.items ? "searched" : "", *row);
    VEC_EACH(loser, &library->losers)
        report_render_row(out, loser == library->losers.items ? "lost" : "",
                          SAY("%s: %s", loser->path, loser->cause));
    if (library->users.count > 1)
        report_render_row(out, "users", phrase_list(pass, &library->users, PHRASE_MOST_ROWS));
}

static void render_landing(text *out, const rules_pass *pass, const why_landing *landing)
{
    string_vec names = {0};
    VEC_EACH(path, &landing->referrers)
        VEC_PUSH(out->memory, &names, path_name(*path));
    report_render_row(out, "wins",
                      SAY("%s, for %s (%s%s%s)", landing->winner ? landing->winner : "nothing",
                          phrase_list(pass, &names, PHRASE_MOST_ROWS),
                          landing->observed ? "observed" : "predicted",
                          landing->condition ? ", " : "",
                          landing->condition ? landing->condition : ""));
}

static void render_symbol(text *out, const rules_pass *pass, const why_answer *answer)
{
    text_add(out, "\nwhy %s\n", text_printable(out->memory, answer->name));
    VEC_EACH(one, &answer->definers)
        report_render_row(out, one == answer->definers.items ? "defined" : "",
                          SAY("%s: %s of %" PRIu64 " bytes%s%s", one->path, one->kind, one->size,
                              one->version ? ", version " : "", one->version ? one->version : ""));
    if (!answer->definers.count)
        report_render_row(out, "defined", "nowhere");
    VEC_EACH(landing, &answer->landings)
        render_landing(out, pass, *landing);
    if (!answer->landings.count)
        report_render_row(out, "wins", "no file refers to it; dlsym may");
}

void why_render(text *out, const why_answer *answer, bool verbose)
{
    const rules_pass pass = {.memory = out->memory, .verbose = verbose};
    VEC_EACH(library, &answer->libraries)
        render_library(out, &pass, *library);
    if (answer->definers.count || answer->landings.count)
        render_symbol(out, &pass, answer);
    else if (answer->name && !answer->libraries.count)
        text_add(out,
                 "\nwhy %s: no library has that name, and none defines or uses such a symbol%s\n",
                 text_printable(out->memory, answer->name),
                 strpbrk(answer->name, ":(") ? "; give a C++ name mangled" : "");
}

static void write_library(json *out, const why_library *library)
{
    json_begin_object(out, NULL);
    json_string(out, "path", library->path);
    json_string(out, "asked", library->asked);
    json_strings(out, "via", library->chain.items, library->chain.count);
    json_string(out, "step", library->step);
    json_strings(out, "searched", library->searched.items, library->searched.count);
    json_begin_array(out, "lost");
    VEC_EACH(loser, &library->losers) {
        json_begin_object(out, NULL);
        json_string(out, "path", loser->path);
        json_string(out, "cause", loser->cause);
        json_end_object(out);
    }
    json_end_array(out);
    json_strings(out, "users", library->users.items, library->users.count);
    json_end_object(out);
}

void why_write(json *out, const why_answer *answer)
{
    if (!answer->name)
        return;
    json_begin_object(out, "why");
    json_string(out, "name", answer->name);
    json_begin_array(out, "libraries");
    VEC_EACH(library, &answer->libraries)
        write_library(out, *library);
    json_end_array(out);
    json_begin_array(out, "definers");
    VEC_EACH(one, &answer->definers) {
        json_begin_object(out, NULL);
        json_string(out, "path", one->path);
        json_string(out, "version", one->version);
        json_string(out, "kind", one->kind);
        json_integer(out, "size", (int64_t)one->size);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "bindings");
    VEC_EACH(landing, &answer->landings) {
        json_begin_object(out, NULL);
        json_string(out, "winner", (*landing)->winner);
        json_strings(out, "referrers", (*landing)->referrers.items, (*landing)->referrers.count);
        json_bool(out, "observed", (*landing)->observed);
        json_string(out, "condition", (*landing)->condition);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}
