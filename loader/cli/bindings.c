#include "cli/bindings.h"

#include "base/json.h"
#include "cli/request.h"
#include "ldso/static_tls.h"
#include "rules/unloadable.h"
#include "rules/unresolved.h"

#include <inttypes.h>

typedef struct prediction {
    check_target target;
    json *document; /* NULL for rows of text */
    map real_paths, printed;
    ldso_tls_room tls;
    VEC(assignment) refusals; /* a file and the reason */
} prediction;

static const char *real_path_of(prediction *state, const ldso_object *object)
{
    arena *memory = state->target.memory;
    bool fresh;
    const char **path =
        map_obtain(memory, &state->real_paths, &object, sizeof object, sizeof *path, &fresh);
    if (fresh)
        *path = ldso_real_path(&state->target.files.world, object->path);
    return path ? *path : "";
}

static void print_binding(prediction *state, const ldso_binding *binding)
{
    arena *memory = state->target.memory;
    const char *referrer = real_path_of(state, binding->referrer), *name = binding->query.name;
    const char *definer = real_path_of(state, binding->landed.object);
    const char *version = binding->query.version ? binding->query.version->name : NULL;
    const char *row = text_format(
        memory, "%s\t%s\t%s\t%s", text_printable(memory, referrer), text_printable(memory, name),
        version ? text_printable(memory, version) : "-", text_printable(memory, definer));
    if (!map_add_string(memory, &state->printed, row))
        return;
    if (!state->document) {
        puts(row);
        return;
    }
    json_begin_object(state->document, NULL);
    json_string(state->document, "referrer", referrer);
    json_string(state->document, "symbol", name);
    json_string(state->document, "version", version);
    json_string(state->document, "definer", definer);
    json_end_object(state->document);
}

/* Returns why dlopen would refuse the load; or returns NULL and sets `bindings`. */
static const char *relocate(prediction *state, ldso_load *load, ldso_bindings *bindings)
{
    arena *memory = state->target.memory;
    VEC_EACH(fault, &load->faults)
        if (fault->kind != LDSO_RIVAL)
            return unloadable_text(memory, fault);
    *bindings = ldso_relocate(load);
    VEC_EACH(binding, bindings)
        if (ldso_is_fatal(binding) &&
            !(state->target.files.model.habits.lazy && ldso_is_lazy(binding)))
            return unresolved_text(memory, binding);
    const ldso_object *unplaced = ldso_tls_place(&state->tls, load);
    if (!unplaced)
        return NULL;
    if (ldso_tls_alignment(unplaced) > state->tls.alignment)
        return text_format(memory, "%s needs static TLS aligned to more than %" PRIu64 " bytes",
                           path_name(unplaced->path), state->tls.alignment);
    return text_format(memory, "%s needs %" PRIu64 " bytes of static TLS, and too few are left",
                       path_name(unplaced->path), unplaced->file->elf.tls_size);
}

static void predict(prediction *state, const char *path)
{
    check_target *target = &state->target;
    const bool isolated = target->files.model.mode == MCALOAD_MODE_NAMESPACE;
    ldso_load *load = files_predict(&target->files, path_explicit(target->memory, path));
    ldso_bindings bindings = {0};
    const char *refusal = load ? relocate(state, load, &bindings) : NULL;
    if (refusal)
        VEC_PUSH(target->memory, &state->refusals, (assignment){path, refusal});
    if (refusal || !load)
        return;
    VEC_EACH(binding, &bindings)
        if (binding->landed.object)
            print_binding(state, binding);
    if (!isolated)
        ldso_commit(load, target->files.model.mode == MCALOAD_MODE_GLOBAL);
}

static void print_refusals(const prediction *state)
{
    json *document = state->document;
    VEC_EACH(refusal, &state->refusals)
        cli_error("dlopen would refuse %s: %s", refusal->name, refusal->value);
    if (!document)
        return;
    json_end_array(document);
    json_begin_array(document, "refused");
    VEC_EACH(refusal, &state->refusals) {
        json_begin_object(document, NULL);
        json_string(document, "path", refusal->name);
        json_string(document, "reason", refusal->value);
        json_end_object(document);
    }
    json_end_array(document);
    json_end_object(document);
}

static void predict_all(prediction *state, const string_vec *paths)
{
    state->tls = ldso_tls_room_of(&state->target.files.host);
    if (state->document) {
        json_begin_object(state->document, NULL);
        json_integer(state->document, "schema", 1);
        json_begin_array(state->document, "bindings");
    }
    VEC_EACH(path, paths)
        predict(state, *path);
    print_refusals(state);
}

exit_status cli_bindings(arena *memory, const cli_options *options)
{
    target_request request;
    if (!cli_request(memory, options, &request))
        return EXIT_TROUBLE;
    VEC_EACH(path, &request.paths)
        if (machine_has_directory(&request.machine, *path))
            return cli_error("%s is a directory; --bindings takes files, in the order of loading",
                             *path);
    json document = {.stream = stdout};
    prediction state = {.document = options->json ? &document : NULL};
    mcaload_error error;
    mcaload_status status = prepare_host(memory, &request, &state.target, &error);
    if (!status) {
        predict_all(&state, &request.paths);
        status = ldso_status(state.target.world, &error);
    }
    if (status)
        return cli_error("%s", error.message);
    return state.refusals.count ? EXIT_FINDINGS : EXIT_CLEAN;
}
