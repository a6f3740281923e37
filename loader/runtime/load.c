#include "runtime/load.h"

#include "runtime/plan.h"
#include "runtime/unload.h"
#include "runtime/verify.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct load_state {
    const load_request *request;
    resident *record;
};

typedef struct attempt {
    arena *memory;
    const load_request *request;
    resident *record;
    load_plan plan;
    mcaload_error *error;
} attempt;

#define STEP(job, ...) LOAD_LOG((job)->request, MCALOAD_LOG_INFO, __VA_ARGS__)

static bool out_of_memory(const attempt *job)
{
    return job->memory->failed || job->record->memory.failed;
}

static mcaload_status refuse(const attempt *job, const char *reason)
{
    return out_of_memory(job) ? FAIL_MEMORY(job->error)
                              : FAIL(job->error, MCALOAD_ERR_COMPONENT, "%s", reason);
}

static void add_warning(const attempt *job, const char *prefix, const concern *one)
{
    resident *record = job->record;
    const char *line = concern_text(job->memory, one);
    VEC_EACH(known, &record->warnings)
        if (strstr(*known, one->text))
            return;
    VEC_PUSH(&record->memory, &record->warnings,
             text_format(&record->memory, "%s%s", prefix, line));
}

/* The model may not know every place where the loader looks, and a dlopen that fails for want of a
 * library does no harm. So for that alone, the loader has the last word. */
static bool only_lacks_libraries(const load_plan *plan)
{
    VEC_EACH(one, &plan->found.concerns)
        if (one->weight >= WEIGHT_ERROR && one->rule != RULE_MISSING_LIBRARY)
            return false;
    return true;
}

static mcaload_status accept_plan(const attempt *job)
{
    const load_plan *plan = &job->plan;
    const verify_policy policy = job->request->verify;
    if (plan->refusal && !only_lacks_libraries(plan) &&
        (policy == VERIFY_REFUSE || assessment_worst(&plan->found, WEIGHT_FATAL)))
        return refuse(job, plan->refusal);
    VEC_EACH(one, &plan->found.concerns) {
        if (one->weight == WEIGHT_NOTE)
            STEP(job, "%s", concern_text(job->memory, one));
        else if (policy != VERIFY_OFF && one->rule != RULE_MISSING_LIBRARY)
            add_warning(job, "", one);
    }
    return out_of_memory(job) ? FAIL_MEMORY(job->error) : MCALOAD_OK;
}

/* Gives NULL, or why it failed. */
static const char *open_locally(const attempt *job)
{
    const string_vec *first = &job->plan.first;
    void **handles = ARENA_ARRAY(job->memory, void *, first->count);
    size_t opened = 0;
    if (!handles)
        return "";
    for (; opened < first->count; opened++) {
        STEP(job, "opening %s by itself", first->items[opened]);
        if (!(handles[opened] = dlopen(first->items[opened], RTLD_NOW | RTLD_LOCAL)))
            break;
    }
    if (opened == first->count) {
        STEP(job, "loading %s with RTLD_LOCAL", job->request->path);
        job->record->handle = dlopen(job->request->path, RTLD_NOW | RTLD_LOCAL);
    }
    const char *failure = job->record->handle ? NULL : live_error(job->memory);
    while (opened)
        live_close(handles[--opened]);
    return failure;
}

static const char *open_in_namespace(const attempt *job, const live_view *view)
{
    VEC_EACH(library, &job->plan.shared)
        LOAD_LOG(job->request, MCALOAD_LOG_DEBUG, "sharing %s", library->path);
    STEP(job, "loading %s in a namespace: %s", job->request->path, job->plan.reason);
    return namespace_open(&job->record->memory, view, job->request->path, &job->plan.shared,
                          &job->record->space);
}

/* The loader's own words for these two send people the wrong way. They are translated, so the
 * number of namespaces in use is taken as a sign too. */
static const char *explain(const attempt *job, const char *failure)
{
    text holders = {.memory = job->memory};
    const size_t held = residents_in_namespaces(&holders);
    if (job->plan.isolation == MCALOAD_ISOLATION_NAMESPACE &&
        (held >= NAMESPACE_COUNT || strstr(failure, "no more namespaces")))
        return text_format(
            job->memory,
            "it needs a namespace (%s), but all %d of glibc's namespaces are in "
            "use; release or exclude a component that has one. mcaload holds %zu: %s",
            job->plan.reason, NAMESPACE_COUNT, held, text_string(&holders));
    if (strstr(failure, "static TLS"))
        return text_format(job->memory,
                           "%s [%s]; it and the libraries loaded before it need more initial-exec "
                           "TLS than glibc sets aside: raise glibc.rtld.optional_static_tls in "
                           "GLIBC_TUNABLES, or compile without -ftls-model=initial-exec",
                           failure, check_rule_name(RULE_STATIC_TLS));
    return job->plan.refusal ? job->plan.refusal : failure;
}

static void note_brought(resident *record, const live_object *object)
{
    const elf_image *image = &object->elf.image;
    brought_object brought = {text_copy(&record->memory, object->path), object->elf.dynamic,
                              UINTPTR_MAX, 0};
    for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count;
         at++) {
        if (at->p_type != PT_LOAD)
            continue;
        if (brought.start == UINTPTR_MAX)
            brought.start = image->base + at->p_vaddr;
        brought.end = image->base + at->p_vaddr + at->p_memsz;
    }
    VEC_PUSH(&record->memory, &record->brought, brought);
}

static bool is_ours(const attempt *job, const live_view *view, const live_object *root,
                    const live_object *object)
{
    VEC_EACH(path, &job->plan.first)
        if (live_came_with(object, live_named(view, *path)))
            return true;
    return live_came_with(object, root);
}

static mcaload_status judge_slots(const attempt *job, live_model *model, const link_load *load,
                                  const link_scope *ours, const live_view *inside)
{
    assessment found = {model, load->root->path, inside != NULL, {0}};
    size_t count = 0;
    VEC_EACH(object, ours)
        count += verify_object(&found, load, *object, inside);
    const concern *worst = assessment_worst(&found, WEIGHT_ERROR);
    if (worst && job->request->verify == VERIFY_REFUSE)
        return refuse(job, text_format(job->memory,
                                       "after loading, %s; hide the symbol, or try "
                                       "%s_%s_isolation=namespace",
                                       concern_text(job->memory, worst), job->request->framework,
                                       job->request->name));
    VEC_EACH(one, &found.concerns)
        if (one->weight != WEIGHT_NOTE)
            add_warning(job, "after loading, ", one);
    STEP(job, "checked %zu binding%s in %zu file%s", count, count == 1 ? "" : "s", ours->count,
         ours->count == 1 ? "" : "s");
    return MCALOAD_OK;
}

/* Starts from the process as it is now, and takes nothing over from the prediction. */
static mcaload_status inspect(const attempt *job, live_model *model, const live_view *inside)
{
    resident *record = job->record;
    const live_view *view = inside ? inside : &model->view;
    const live_object *root = !inside                 ? live_of_handle(view, record->handle)
                              : inside->objects.count ? inside->objects.items[0]
                                                      : NULL;
    const link_load *load = !root    ? NULL
                            : inside ? sharing_recall(model, &job->plan.shared, inside)
                                     : link_open(model->main, root->path);
    if (!load || !load->root)
        return refuse(job, "it cannot be read back from memory; build or copy the file again");

    link_scope ours = {0};
    VEC_EACH(object, &load->scope) {
        const live_object *live = model_live(view, *object);
        if (!live || !is_ours(job, view, root, live) || !VEC_PUSH(job->memory, &ours, *object))
            continue;
        /* If it has made itself global, that still does not make it the host's. */
        (*object)->sibling = true;
        note_brought(record, live);
    }
    return job->request->verify == VERIFY_OFF ? MCALOAD_OK
                                              : judge_slots(job, model, load, &ours, inside);
}

static mcaload_status verify(const attempt *job, live_model *model)
{
    resident *record = job->record;
    if (job->request->verify != VERIFY_OFF)
        STEP(job, "verifying the bindings of %s", job->request->path);
    live_view inside = {0};
    if (record->space.root) {
        inside = live_view_namespace(job->memory, record->space.root);
        namespace_expose(&record->memory, &inside, &record->space);
    }
    const mcaload_status status = model_refresh(model)
                                      ? inspect(job, model, record->space.root ? &inside : NULL)
                                      : FAIL_MEMORY(job->error);
    live_view_close(&inside);
    return status;
}

static mcaload_status find_entry(const attempt *job)
{
    resident *record = job->record;
    const char *symbol = text_format(job->memory, "mcaload_entry_%s_%s", job->request->framework,
                                     job->request->name);
    record->entry = live_symbol(record->handle ? record->handle : record->space.root, symbol, NULL);
    record->reason = text_printable(&record->memory, job->plan.reason);
    if (!record->entry || out_of_memory(job))
        return refuse(job,
                      text_format(job->memory, "%s does not export %s; add MCALOAD_ENTRY to it",
                                  job->request->path, symbol));
    return MCALOAD_OK;
}

/* Sets `twin` instead of loading, if another thread has just loaded the same. */
static mcaload_status check_and_open(attempt *job, live_model *model, resident **twin)
{
    const load_request *request = job->request;
    job->plan = plan_choose(model, request);
    const elf_problem *trouble = model->world.trouble;
    if (trouble && !out_of_memory(job))
        return FAIL(job->error, MCALOAD_ERR_SYSTEM, "%s or a library that it needs %s; %s",
                    request->path, trouble->cause, trouble->cure);
    const mcaload_status status = accept_plan(job);
    const bool apart = job->plan.isolation == MCALOAD_ISOLATION_NAMESPACE;
    if (status != MCALOAD_OK || (apart && (*twin = resident_find_or_claim(job->record))))
        return status;

    const char *failure = apart ? open_in_namespace(job, &model->view) : open_locally(job);
    if (failure && job->plan.fallback && !out_of_memory(job)) {
        STEP(job, "doing without a namespace: %s", failure);
        job->plan = *job->plan.fallback;
        failure = accept_plan(job) == MCALOAD_OK ? open_locally(job) : "";
    }
    job->record->isolation = job->plan.isolation;
    return failure ? refuse(job, explain(job, failure)) : MCALOAD_OK;
}

static mcaload_status load_anew(attempt *job, resident **result)
{
    STEP(job, "checking %s", job->request->path);
    live_model model;
    mcaload_status status = model_open(job->memory, &model) ? check_and_open(job, &model, result)
                                                            : FAIL_MEMORY(job->error);
    if (status == MCALOAD_OK && !*result)
        status = verify(job, &model);
    if (status == MCALOAD_OK && !*result)
        status = find_entry(job);
    if (status == MCALOAD_OK && !*result)
        resident_publish(*result = job->record);
    model_close(&model);
    if (*result != job->record)
        unload_record(job->record, job->request);
    return status;
}

static const char *key_of(arena *memory, const load_request *request, const struct stat *file)
{
    text key = {.memory = memory};
    text_add(&key, "%jx %jx %jx.%lx %d %d %s %s", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino,
             (uintmax_t)file->st_mtim.tv_sec, (unsigned long)file->st_mtim.tv_nsec,
             (int)request->isolation, (int)request->verify, request->framework, request->name);
    for (const char *const *name = request->shared_libraries; name && *name; name++)
        text_add(&key, " %s", *name);
    return text_string(&key);
}

static mcaload_status acquire(arena *memory, const load_request *request, resident **record,
                              mcaload_error *error)
{
    struct stat file;
    if (stat(request->path, &file) != 0)
        return FAIL(error, MCALOAD_ERR_COMPONENT, "cannot open %s: %s", request->path,
                    strerror(errno));
    const char *key = key_of(memory, request, &file);
    attempt job = {.memory = memory, .request = request, .error = error};
    if (!memory->failed && (*record = resident_find(key))) {
        STEP(&job, "using %s, which is loaded already", request->path);
        return MCALOAD_OK;
    }
    job.record = memory->failed ? NULL : resident_new(key, request->path);
    return job.record ? load_anew(&job, record) : FAIL_MEMORY(error);
}

mcaload_status load_component(const load_request *request, loaded_component *loaded,
                              mcaload_error *error)
{
    *loaded = (loaded_component){0};
    struct load_state *state = calloc(1, sizeof *state);
    if (!state)
        return FAIL_MEMORY(error);
    arena memory = {0};
    const mcaload_status status = acquire(&memory, request, &state->record, error);
    arena_free(&memory);
    if (status != MCALOAD_OK) {
        free(state);
        return status;
    }
    const resident *record = state->record;
    VEC_EACH(warning, &record->warnings)
        LOAD_LOG(request, MCALOAD_LOG_WARNING, "%s", *warning);
    state->request = request;
    *loaded = (loaded_component){record->entry, record->isolation, record->reason, state};
    return MCALOAD_OK;
}

void unload_component(loaded_component *loaded)
{
    if (loaded->state)
        unload_user(loaded->state->record, loaded->state->request);
    free(loaded->state);
    *loaded = (loaded_component){0};
}
