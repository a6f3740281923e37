#include "job/record/write.h"

#include "base/file.h"
#include "report/render_json.h"

#include <pwd.h>
#include <unistd.h>

static void write_index(json *out, const char *key, long index)
{
    if (index == RECORD_NONE)
        json_null(out, key);
    else
        json_integer(out, key, index);
}

static void write_file(json *out, const record_file *file)
{
    json_begin_object(out, NULL);
    json_string(out, "path", file->path);
    json_string(out, "target", file->target);
    json_string(out, "build", file->build);
    json_integer(out, "size", file->size);
    write_index(out, "asked_by", file->asker);
    json_bool(out, "opened", file->opened);
    json_string(out, "mode", record_mode_names[file->mode]);
    json_bool(out, "deepbind", file->deepbind);
    json_string(out, "found_by", file->found);
    json_string(out, "serves", file->serves);
    json_begin_array(out, "lost");
    VEC_EACH(copy, &file->lost) {
        json_begin_object(out, NULL);
        json_string(out, "path", copy->path);
        json_string(out, "build", copy->build);
        json_string(out, "found_by", copy->found);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_failure(json *out, const record_failure *failure)
{
    json_begin_object(out, NULL);
    json_string(out, "name", failure->name);
    write_index(out, "asked_by", failure->asker);
    json_string(out, "missing", failure->missing);
    json_string(out, "cause", failure->cause);
    json_end_object(out);
}

static void write_contest(json *out, const record_contest *contest)
{
    json_begin_object(out, NULL);
    json_strings(out, "names", &contest->names);
    json_bool(out, "weak", contest->weak);
    json_integers(out, "definers", contest->definers.items, contest->definers.count);
    json_begin_array(out, "served");
    VEC_EACH(service, &contest->services) {
        json_begin_object(out, NULL);
        json_integer(out, "by", service->server);
        json_integers(out, "users", service->users.items, service->users.count);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_process(json *out, const record_process *each)
{
    json_begin_object(out, NULL);
    json_string(out, "program", each->program);
    json_string(out, "stuck_in", each->stuck);
    json_begin_array(out, "variables");
    VEC_EACH(setting, &each->settings) {
        json_begin_object(out, NULL);
        json_string(out, "name", setting->name);
        json_string(out, "value", setting->value);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "files");
    VEC_EACH(file, &each->files)
        write_file(out, file);
    json_end_array(out);
    json_begin_array(out, "failed_loads");
    VEC_EACH(failure, &each->failures)
        write_failure(out, failure);
    json_end_array(out);
    json_begin_array(out, "contested");
    VEC_EACH(contest, &each->contests)
        write_contest(out, contest);
    json_end_array(out);
    json_end_object(out);
}

/* Writes the words of the text report that its JSON document lacks. */
static void write_words(json *out, const report *shown)
{
    json_begin_object(out, "words");
    json_begin_array(out, "headings");
    VEC_EACH(heading, &shown->headings) {
        json_begin_object(out, NULL);
        render_json_heading(out, heading);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "or_pin");
    VEC_EACH(finding, &shown->findings)
        json_string(out, NULL, finding->or_pin);
    json_end_array(out);
    json_string(out, "would_pass", shown->would_pass.words);
    json_string(out, "offer", shown->offer);
    json_string(out, "baseline", shown->baseline);
    json_bool(out, "strict", shown->strict);
    json_end_object(out);
}

/* Paths are spelt both with and without their links. */
static void add_home(arena *memory, string_vec *homes, const char *given)
{
    size_t length = given && *given == '/' ? strlen(given) : 0;
    while (length && given[length - 1] == '/')
        length--;
    if (!length)
        return;
    const char *home = text_slice(memory, given, length), *real = file_real_path(memory, home);
    VEC_PUSH(memory, homes, home);
    if (real[1])
        VEC_PUSH(memory, homes, real);
}

/* Asks the user database only if it must: on a cluster that is a server, and each rank would. */
static const char *own_home(void)
{
    const char *home = getenv("HOME");
    const struct passwd *user = home && *home ? NULL : getpwuid(getuid());
    return user ? user->pw_dir : home;
}

text record_compose(const record *whole, const string_vec *homes)
{
    arena *memory = whole->shown.memory;
    text content = {.memory = memory};
    json out = {.stream = text_open(&content)};
    if (!out.stream)
        return content;
    VEC_EACH(home, homes)
        add_home(memory, &out.homes, *home);
    add_home(memory, &out.homes, own_home());
    json_begin_object(&out, NULL);
    json_integer(&out, RECORD_MEMBER, RECORD_FORMAT);
    for (size_t i = 0; i < RECORD_FACTS; i++)
        json_string(&out, record_fact_names[i], whole->facts[i]);
    write_index(&out, "rank", whole->rank);
    write_index(&out, "rank_count", whole->rank_count ? whole->rank_count : RECORD_NONE);
    json_string(&out, "job", whole->job);
    json_string(&out, "end", record_end_names[whole->end]);
    render_json_members(&out, &whole->shown);
    write_words(&out, &whole->shown);
    json_begin_array(&out, "loading");
    VEC_EACH(each, &whole->processes)
        write_process(&out, each);
    json_end_array(&out);
    json_end_object(&out);
    memory->failed |= fclose(out.stream) != 0;
    return content;
}
