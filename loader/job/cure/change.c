#include "job/cure/change.h"

#include "base/shell.h"
#include "base/words.h"
#include "job/diagnosis.h"
#include "model/runtime.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/copies.h"

static const history_object *history_of(const change_source *source, const ldso_object *object)
{
    return history_find(&source->group->examined->history, object);
}

static bool is_opened_by_job(const history_object *item)
{
    return item->is_opened && !history_is_libcs(item);
}

void changes_merge(arena *memory, cure_changes *changes, const cure_changes *more)
{
    arena scratch = {0};
    map keys = {0};
    VEC_EACH(change, changes)
        map_add_string(&scratch, &keys, (*change)->key);
    VEC_EACH(change, more)
        if (map_add_string(&scratch, &keys, (*change)->key))
            VEC_PUSH(memory, changes, *change);
    memory->failed |= scratch.failed;
    arena_free(&scratch);
}

static void add_verb(const change_source *source, const ldso_file *file, const char *path,
                     cure_change change, cure_changes *changes)
{
    rules_pass *pass = source->pass;
    change.file = file;
    change.path = pins_place(pass->process->world, path);
    change.key = SAY("%d %s", change.verb, change.path);
    change.finding = source->finding;
    VEC_EACH(other, changes)
        if (text_equal((*other)->key, change.key))
            return;
    /* Only now, since a file with no build id is read whole. */
    cure_change *kept =
        ldso_pins_identity(pass->memory, file) ? ARENA_NEW(pass->memory, cure_change) : NULL;
    if (!kept)
        return;
    *kept = change;
    VEC_PUSH(pass->memory, changes, kept);
}

/* A program that brings its own ld.so can use no other C library than the one that comes with that.
 */
static bool is_loaders_own(const library_origin *origin)
{
    return runtime_is_c(&origin->loaded->file->elf) && origin->arrival != COPY_PRELOADED &&
           origin->route.kind != LDSO_BY_LIBRARY_PATH;
}

/* Skips every copy that comes before `better` in the search. */
static void add_copies_before(const change_source *source, const library_origin *origin,
                              const lost_copy *better, cure_changes *changes)
{
    rules_pass *pass = source->pass;
    const bool is_private =
        better->route.kind == LDSO_BY_RPATH || better->route.kind == LDSO_BY_RUNPATH;
    for (size_t i = 0; origin->lost.items + i <= better; i++) {
        const lost_copy skipped =
            i ? origin->lost.items[i - 1]
              : (lost_copy){origin->loaded->file, origin->loaded->path, origin->route};
        const char *path = phrase_path(pass, skipped.path);
        add_verb(source, skipped.file, skipped.path,
                 (cure_change){
                     .verb = PIN_SKIP,
                     .does = SAY("skip %s, so that ld.so goes on to %s", path,
                                 phrase_path(pass, origin->lost.items[i].path)),
                     .avoid = copies_advise(pass, origin, better),
                     .beware = is_private
                                   ? SAY("a program with no RUNPATH to another copy cannot load %s "
                                         "under these pins, so set them for this job alone",
                                         path_name(path))
                                   : NULL},
                 changes);
    }
}

void change_add_better_copy(const change_source *source, cure_changes *changes)
{
    if (source->finding->wrong_copy)
        add_copies_before(source, source->finding->wrong_copy, source->finding->better_copy,
                          changes);
}

void change_add_other_copy(const change_source *source, const ldso_object *object, size_t place,
                           cure_changes *changes)
{
    const history_object *item = history_of(source, object);
    const library_origin *origin = item ? copies_of(source->pass, item) : NULL;
    if (origin && place < origin->lost.count && !is_loaders_own(origin))
        add_copies_before(source, origin, &origin->lost.items[place], changes);
}

void change_add_mode(const change_source *source, const ldso_object *object, unsigned modes,
                     cure_changes *changes)
{
    rules_pass *pass = source->pass;
    const history_object *item = history_of(source, object);
    const history_object *root = item ? history_of(source, item->load->root) : NULL;
    if (!root || !is_opened_by_job(root))
        return;
    /* A library may have been made global by a later dlopen of its own. */
    const ldso_object *opened = item->was_global && !root->was_global ? object : root->object;
    const char *name = process_name_of(opened),
               *mode = item->was_global ? "RTLD_LOCAL" : "RTLD_GLOBAL";
    const cure_change change = {
        .verb = item->was_global ? PIN_LOCAL : PIN_GLOBAL,
        .does = SAY("open %s with %s", name, mode),
        .fix = SAY("pass %s where %s is opened%s", mode, name,
                   root->opener && opened == root->object
                       ? SAY(", by %s or by a script that uses it", process_name_of(root->opener))
                       : "")};
    if (change.verb & modes)
        add_verb(source, opened->file, opened->path, change, changes);
}

void change_add_keep(const change_source *source, const ldso_object *object, cure_changes *changes)
{
    rules_pass *pass = source->pass;
    const history_object *item = history_of(source, object);
    if (item && item->closed_at)
        add_verb(
            source, object->file, object->path,
            (cure_change){.verb = PIN_KEEP,
                          .does = SAY("never unload %s", process_name_of(object)),
                          .avoid = SAY("add %s to LD_PRELOAD",
                                       shell_quote(pass->memory, phrase_path(pass, object->path))),
                          .fix = SAY("link %s with -Wl,-z,nodelete, or open it with RTLD_NODELETE",
                                     process_name_of(object))},
            changes);
}

void change_add_removal(const change_source *source, const ldso_object *object,
                        cure_changes *changes)
{
    rules_pass *pass = source->pass;
    const ldso_space *host = &source->group->examined->replay.spaces.items[0]->host;
    while (object->loader && !process_space_preloads(host, object))
        object = object->loader;
    const bool is_preload = process_space_preloads(host, object);
    const history_object *item = history_of(source, object);
    if (object->file->elf.program || runtime_is_c(&object->file->elf) ||
        (!is_preload && item && !is_opened_by_job(item)))
        return;
    const char *name = process_name_of(object), *path = phrase_path(pass, object->path);
    const char *exclusion = is_preload ? SAY("take %s out of LD_PRELOAD", path)
                                       : diagnosis_exclusion(source->group, object);
    add_verb(
        source, object->file, object->path,
        (cure_change){
            .verb = PIN_SKIP,
            .does = SAY("skip %s", path),
            .loses = SAY("the job runs without %s%s", name,
                         is_preload ? ", which LD_PRELOAD names" : ", and whatever that does"),
            .avoid = exclusion
                         ? exclusion
                         : SAY("have the job not open %s, or move it out of its directory", name)},
        changes);
}

void change_add_pins(const change_source *source, rules_pass *pass, cure_changes *changes)
{
    const rule_finding *finding = source->finding;
    const planned_pins pins = pins_plan_to_try(pass, finding);
    cure_changes found = {0};
    map by_subject = {0};
    VEC_EACH(pin, &pins) {
        bool fresh;
        cure_change *change = map_obtain(pass->memory, &by_subject, pin->subject,
                                         strlen(pin->subject), sizeof *change, &fresh);
        if (fresh) {
            const char *user = process_name_of(pin->referrer);
            *change = (cure_change){.key = SAY("%s %s", pin->subject, pin->referrer->path),
                                    .does = SAY("send %s's use of %s to %s", user,
                                                phrase_symbol(pass, pin->subject),
                                                pin->meant.object->file == pin->referrer->file
                                                    ? "its own definition"
                                                    : process_name_of(pin->meant.object)),
                                    .avoid = finding->avoid,
                                    .fix = finding->fix,
                                    .finding = finding};
            VEC_PUSH(pass->memory, &found, change);
        }
        if (change)
            VEC_PUSH(pass->memory, &change->pins, *pin);
    }
    changes_merge(pass->memory, changes, &found);
}

text changes_compose(arena *memory, const cure_changes *changes, const ldso_pins *earlier)
{
    pins_draft draft = {.memory = memory};
    VEC_EACH(slot, changes) {
        const cure_change *change = *slot;
        const rule_finding *finding = change->finding;
        const char *remark =
            finding ? text_format(memory, "[%s] %s", finding->rule->name, finding->headline)
                    : change->does;
        if (change->verb)
            pins_draft_add_verb(&draft, change->verb, change->file, change->path, remark);
        VEC_EACH(pin, &change->pins)
            pins_draft_add(&draft, pin, remark);
    }
    if (earlier)
        pins_draft_keep(&draft, &earlier->set, NULL);
    return pins_draft_compose(&draft);
}

const char *changes_phrase(arena *memory, const cure_changes *changes)
{
    const size_t more = changes->count - 1;
    return more ? text_format(memory, "%s, and %s", changes->items[0]->does,
                              words_count(memory, more, "more change"))
                : changes->items[0]->does;
}
