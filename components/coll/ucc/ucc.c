/* Collectives from UCC. Each communicator is a team, in the job's context or in one of its own. */
#include "common/trees.h"
#include "ucc/calls.h"
#include "ucc/context.h"

#include <stdlib.h>

MCALOAD_MANIFEST(coll, ucc, COLL_RELEASE, MCALOAD_COLL_INTERFACE, 0,
                 "The Unified Collective Communication library");
MCALOAD_PARAM_SIZE(coll, ucc, progress_ms, "10",
                   "Milliseconds between the turns of the thread that moves UCC's traffic outside "
                   "collectives; 1 or more");
MCALOAD_PER_RANK(coll, ucc, progress_ms);

typedef struct ucc_module {
    mcaload_coll_module interface;
    struct ucc_state *state;
    ucc_caller caller;
    context *context;
    bool owns_context;
    int team_id;
    struct ucc_module *next_founder;
} ucc_module;

typedef struct ucc_state {
    int64_t pause_ms;
    pthread_mutex_t lock;
    /* The modules of the job's communicator: several if ranks are threads of this process. */
    ucc_module *founders;
} ucc_state;

static const int *job_ranks_of(const mcaload_coll_transport *transport)
{
    return MCALOAD_COLL_HAS(mcaload_coll_transport, transport, job_ranks) ? transport->job_ranks
                                                                          : NULL;
}

static context *find_job_context(const ucc_module *self)
{
    const mcaload_coll_transport *transport = self->caller.transport;
    const int *job_ranks = job_ranks_of(transport);
    if (!job_ranks || transport->is_job)
        return NULL;
    pthread_mutex_lock(&self->state->lock);
    const ucc_module *founder = self->state->founders;
    while (founder && founder->caller.transport->rank != job_ranks[transport->rank])
        founder = founder->next_founder;
    context *found = founder ? founder->context : NULL;
    pthread_mutex_unlock(&self->state->lock);
    return found;
}

static void add_founder(ucc_module *self)
{
    pthread_mutex_lock(&self->state->lock);
    self->next_founder = self->state->founders;
    self->state->founders = self;
    pthread_mutex_unlock(&self->state->lock);
}

static void remove_founder(const ucc_module *self)
{
    pthread_mutex_lock(&self->state->lock);
    ucc_module **place = &self->state->founders;
    while (*place && *place != self)
        place = &(*place)->next_founder;
    if (*place)
        *place = self->next_founder;
    pthread_mutex_unlock(&self->state->lock);
}

/* Collective. Finds an id that is free on every rank; UCC's own way is not safe among threads. */
static bool agree_on_team_id(ucc_module *self, const team *all)
{
    numbers *pool = &self->context->team_ids;
    for (int least = 1; least < NUMBERS_END;) {
        const int own = numbers_take(pool, least);
        int64_t bounds[] = {own, -own};
        const bool connected = team_minimum(all, bounds, 2);
        if (connected && bounds[0] == -bounds[1] && own != NUMBERS_END) {
            self->team_id = own;
            return true;
        }
        numbers_return(pool, own);
        least = connected ? (int)-bounds[1] : NUMBERS_END;
    }
    return false;
}

static ucc_ep_map_t members_of(const ucc_module *self)
{
    const mcaload_coll_transport *transport = self->caller.transport;
    ucc_ep_map_t map = {.type = UCC_EP_MAP_FULL, .ep_num = (uint64_t)transport->ranks};
    if (!self->owns_context) {
        map.type = UCC_EP_MAP_ARRAY;
        map.array.map = (void *)(uintptr_t)transport->job_ranks;
        map.array.elem_size = sizeof *transport->job_ranks;
    }
    return map;
}

static ucc_status_t create_team(ucc_module *self)
{
    const ucc_team_params_t params = {.mask = UCC_TEAM_PARAM_FIELD_EP |
                                              UCC_TEAM_PARAM_FIELD_EP_RANGE |
                                              UCC_TEAM_PARAM_FIELD_EP_MAP | UCC_TEAM_PARAM_FIELD_ID,
                                      .ep = (uint64_t)self->caller.transport->rank,
                                      .ep_range = UCC_COLLECTIVE_EP_RANGE_CONTIG,
                                      .ep_map = members_of(self),
                                      .id = (uint64_t)self->team_id};
    pthread_mutex_t *lock = &self->context->lock;
    ucc_team_h made;
    self->caller.context = self->context->handle;
    pthread_mutex_lock(lock);
    ucc_status_t status = ucc_team_create_post(&self->caller.context, 1, &params, &made);
    for (uint64_t turn = 1; status >= 0 && (status = ucc_team_create_test(made)) > 0; turn++) {
        pthread_mutex_unlock(lock);
        calls_wait(&self->caller, turn);
        pthread_mutex_lock(lock);
    }
    pthread_mutex_unlock(lock);
    if (status == UCC_OK)
        self->caller.team = made;
    return status;
}

static void destroy_team(ucc_module *self)
{
    pthread_mutex_lock(&self->context->lock);
    while (self->caller.team && ucc_team_destroy(self->caller.team) == UCC_INPROGRESS)
        ucc_context_progress(self->caller.context);
    pthread_mutex_unlock(&self->context->lock);
    self->caller.team = NULL;
    if (self->team_id)
        numbers_return(&self->context->team_ids, self->team_id);
}

/* It waits for the others only if the context goes too. */
static void disable(mcaload_coll_module *module)
{
    ucc_module *self = (ucc_module *)module;
    destroy_team(self);
    if (self->owns_context) {
        remove_founder(self);
        context_close(self->context);
    }
    self->context = NULL;
}

/* Collective. It gives the same result on all ranks, so that all can take the context down. */
static mcaload_result join_team(ucc_module *self, const team *all)
{
    if (!agree_on_team_id(self, all))
        return mcaload_decline(all->reason, "UCC has no team id left");
    const ucc_status_t own = create_team(self);
    int64_t worst = own;
    if (!team_minimum(all, &worst, 1))
        return MCALOAD_FAIL;
    if (worst != UCC_OK)
        return mcaload_fail(all->reason,
                            "UCC cannot make a team: %s; UCC_LOG_LEVEL=debug shows why",
                            ucc_status_string((ucc_status_t)worst));
    return MCALOAD_ACCEPT;
}

static mcaload_result enable(mcaload_coll_module *module, mcaload_reason *reason)
{
    ucc_module *self = (ucc_module *)module;
    const mcaload_coll_transport *transport = self->caller.transport;
    const team all = team_of_all(transport, reason);
    context *of_job = find_job_context(self);
    int64_t all_have_it = of_job != NULL;
    if (!team_minimum(&all, &all_have_it, 1))
        return MCALOAD_FAIL;
    self->owns_context = !all_have_it;
    self->context = all_have_it ? of_job : context_open(transport, self->state->pause_ms, reason);
    if (!self->context)
        return MCALOAD_FAIL;
    const mcaload_result joined = join_team(self, &all);
    if (joined != MCALOAD_ACCEPT)
        disable(module);
    else if (job_ranks_of(transport) && transport->is_job)
        add_founder(self);
    return joined;
}

static mcaload_result run(mcaload_coll_module *module, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    return calls_run(&((const ucc_module *)module)->caller, call, reason);
}

static void progress(mcaload_coll_module *module)
{
    ucc_context_progress(((const ucc_module *)module)->caller.context);
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    ucc_module *self = malloc(sizeof *self);
    if (!self)
        return mcaload_fail(reason, "out of memory");
    *self = (ucc_module){.interface = {.size = sizeof self->interface,
                                       .offers = calls_functions(),
                                       .may_decline = calls_functions(),
                                       .enable = enable,
                                       .run = run,
                                       .disable = disable,
                                       .progress = progress},
                         .state = state,
                         .caller.transport = ((const mcaload_coll_request *)request)->transport};
    answer->module = self;
    return MCALOAD_ACCEPT;
}

static void release(void *state, void *module)
{
    (void)state;
    ucc_module *self = module;
    if (self->context)
        destroy_team(self);
    if (self->context && self->owns_context) {
        remove_founder(self);
        context_abandon(self->context);
    }
    free(self);
}

static mcaload_result open_component(const mcaload_services *host, void **state,
                                     mcaload_reason *reason)
{
    const int64_t pause_ms = host->number(host, "progress_ms");
    if (!pause_ms)
        return mcaload_fail(reason, "coll_ucc_progress_ms is 0; set 1 or more");
    /* This makes UCC open its plugins, so that the loader judges them before any is used. */
    ucc_lib_config_h config;
    const ucc_status_t status = ucc_lib_config_read(NULL, NULL, &config);
    if (status != UCC_OK)
        return mcaload_fail(reason, "UCC cannot read its settings: %s; check the UCC_ variables",
                            ucc_status_string(status));
    ucc_lib_config_release(config);
    ucc_state *made = malloc(sizeof *made);
    if (!made)
        return mcaload_fail(reason, "out of memory");
    *made = (ucc_state){.pause_ms = pause_ms};
    pthread_mutex_init(&made->lock, NULL);
    *state = made;
    return MCALOAD_ACCEPT;
}

static void close_component(void *state)
{
    pthread_mutex_destroy(&((ucc_state *)state)->lock);
    free(state);
}

MCALOAD_ENTRY(coll, ucc, open_component, query, release, close_component);
