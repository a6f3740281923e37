#include "report/render_why.h"

#include "base/words.h"
#include "report/layout.h"

#include <inttypes.h>

#define SAY(...) text_format(out->memory, __VA_ARGS__)

static const char *list_some(const report *shown, const string_vec *names)
{
    return words_list(shown->memory, names, layout_shown(shown, names->count, 6));
}

static void render_library(text *out, const report *shown, const why_library *library)
{
    text_add(out, "\nwhy %s\n",
             text_printable(out->memory, library->path ? library->path
                                                       : SAY("%s was not loaded", library->asked)));
    layout_row(out, "via", words_join(out->memory, &library->chain, " -> "));
    if (library->path && library->step)
        layout_row(out, "found", SAY("by %s", library->step));
    else if (library->path)
        layout_row(out, "found",
                   library->asked
                       ? SAY("as %s, by a search that leads elsewhere now", library->asked)
                       : "by a dlopen, whose caller and name only --run can see");
    VEC_EACH(row, &library->searched)
        layout_row(out, row == library->searched.items ? "searched" : "", *row);
    VEC_EACH(loser, &library->losers)
        layout_row(out, loser == library->losers.items ? "lost" : "",
                   SAY("%s: %s", loser->path, loser->cause));
    if (library->users.count > 1)
        layout_row(out, "users", list_some(shown, &library->users));
}

static void render_landing(text *out, const report *shown, const why_landing *landing)
{
    string_vec names = {0};
    VEC_EACH(path, &landing->referrers)
        VEC_PUSH(out->memory, &names, path_name(*path));
    layout_row(out, "wins",
               SAY("%s, for %s (%s%s%s)", landing->winner ? landing->winner : "nothing",
                   list_some(shown, &names), landing->observed ? "observed" : "predicted",
                   landing->condition ? ", " : "", landing->condition ? landing->condition : ""));
}

static void render_symbol(text *out, const report *shown, const why_answer *answer)
{
    text_add(out, "\nwhy %s\n", text_printable(out->memory, answer->name));
    VEC_EACH(one, &answer->definers)
        layout_row(out, one == answer->definers.items ? "defined" : "",
                   SAY("%s: %s of %" PRIu64 " bytes%s%s", one->path, one->kind, one->size,
                       one->version ? ", version " : "", one->version ? one->version : ""));
    if (!answer->definers.count)
        layout_row(out, "defined", "nowhere");
    VEC_EACH(landing, &answer->landings)
        render_landing(out, shown, *landing);
    if (!answer->landings.count)
        layout_row(out, "wins", "no file refers to it; dlsym may");
}

void render_why(text *out, const report *shown)
{
    const why_answer *answer = &shown->why;
    VEC_EACH(library, &answer->libraries)
        render_library(out, shown, *library);
    if (answer->definers.count || answer->landings.count)
        render_symbol(out, shown, answer);
    else if (answer->name && !answer->libraries.count)
        text_add(out,
                 "\nwhy %s: no library has that name, and none defines or uses such a symbol%s\n",
                 text_printable(out->memory, answer->name),
                 strpbrk(answer->name, ":(") ? "; give a C++ name mangled" : "");
}
