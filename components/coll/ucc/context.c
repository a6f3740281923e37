#include "ucc/context.h"

#include "common/trees.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
    /* What a rank brings to a meeting, other than the length of a block to gather. */
    STEP_FAILED = -2,
    STEP_DONE = -1
};

/* Collective. Whether all ranks are at the same step, and none has failed. Each allgather starts
 * with this, so a rank on which UCC gave up early meets the others wherever they are. */
static bool meet(context *own, int64_t step)
{
    mcaload_reason unused;
    const team all = team_of_all(own->transport, &unused);
    int64_t bounds[] = {step, -step};
    own->cut_off = own->cut_off || !team_minimum(&all, bounds, 2) || bounds[0] != -bounds[1] ||
                   bounds[0] == STEP_FAILED;
    return !own->cut_off;
}

static ucc_status_t run_errand(context *own)
{
    mcaload_reason unused;
    const team all = team_of_all(own->transport, &unused);
    const errand *asked = &own->asked;
    if (!meet(own, (int64_t)asked->bytes))
        return UCC_ERR_NO_RESOURCE;
    copy_unless_same((char *)asked->receive + (size_t)all.self * asked->bytes, asked->send,
                     asked->bytes);
    own->cut_off = !binomial_allgather(&all, asked->receive, asked->bytes);
    return own->cut_off ? UCC_ERR_NO_RESOURCE : UCC_OK;
}

static ucc_status_t start_allgather(void *send, void *receive, size_t bytes, void *data,
                                    void **request)
{
    context *own = data;
    *request = &own->asked;
    pthread_mutex_lock(&own->lock);
    own->asked.send = send;
    own->asked.receive = receive;
    own->asked.bytes = bytes;
    own->asked.status = own->task == KEEPER_DESTROY ? UCC_INPROGRESS : run_errand(own);
    pthread_cond_broadcast(&own->changed);
    pthread_mutex_unlock(&own->lock);
    return UCC_OK;
}

static ucc_status_t test_allgather(void *request)
{
    return ((errand *)request)->status;
}

static ucc_status_t end_allgather(void *request)
{
    (void)request;
    return UCC_OK;
}

static void pause_keeper(context *own)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    const int64_t nanoseconds = until.tv_nsec + own->pause_ms % 1000 * 1000000;
    until.tv_sec += own->pause_ms / 1000 + nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_cond_timedwait(&own->changed, &own->lock, &until);
}

/* Destroying a context ends in an allgather, during which UCC must go on answering its peers. The
 * transport blocks and belongs to the host's thread, so the destroying is done here. */
static void *keep(void *data)
{
    context *own = data;
    pthread_mutex_lock(&own->lock);
    while (own->task == KEEPER_PROGRESS) {
        ucc_context_progress(own->handle);
        pause_keeper(own);
    }
    if (own->task == KEEPER_DESTROY) {
        pthread_mutex_unlock(&own->lock);
        ucc_context_destroy(own->handle);
        pthread_mutex_lock(&own->lock);
        own->handle = NULL;
        pthread_cond_broadcast(&own->changed);
    }
    pthread_mutex_unlock(&own->lock);
    return NULL;
}

/* The host's signals are not for the keeper. */
static bool start_keeper(context *own)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = !pthread_create(&own->keeper, NULL, keep, own);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static void end_keeper(context *own, keeper_task task)
{
    pthread_mutex_lock(&own->lock);
    own->task = task;
    pthread_cond_broadcast(&own->changed);
    while (task == KEEPER_DESTROY && own->handle) {
        if (own->asked.status == UCC_INPROGRESS)
            own->asked.status = run_errand(own);
        else
            pthread_cond_wait(&own->changed, &own->lock);
    }
    pthread_mutex_unlock(&own->lock);
    pthread_join(own->keeper, NULL);
}

static ucc_status_t open_library(context *own)
{
    const ucc_lib_params_t params = {.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE,
                                     .thread_mode = UCC_THREAD_MULTIPLE};
    ucc_lib_attr_t granted = {.mask = UCC_LIB_ATTR_FIELD_THREAD_MODE};
    ucc_lib_config_h config;
    ucc_lib_h library;
    ucc_status_t status = ucc_lib_config_read(NULL, NULL, &config);
    if (status != UCC_OK)
        return status;
    status = ucc_init(&params, config, &library);
    ucc_lib_config_release(config);
    if (status != UCC_OK)
        return status;
    own->library = library;
    status = ucc_lib_get_attr(library, &granted);
    return granted.thread_mode == UCC_THREAD_MULTIPLE ? status : UCC_ERR_NOT_SUPPORTED;
}

static ucc_status_t connect_ranks(context *own)
{
    const ucc_context_params_t params = {.mask = UCC_CONTEXT_PARAM_FIELD_OOB,
                                         .oob = {.allgather = start_allgather,
                                                 .req_test = test_allgather,
                                                 .req_free = end_allgather,
                                                 .coll_info = own,
                                                 .n_oob_eps = (uint32_t)own->transport->ranks,
                                                 .oob_ep = (uint32_t)own->transport->rank}};
    ucc_context_config_h config;
    ucc_context_h handle;
    ucc_status_t status = ucc_context_config_read(own->library, NULL, &config);
    if (status != UCC_OK)
        return status;
    /* UCC's own set-up messages have one tag, so two threads could not make teams at once. */
    status = ucc_context_config_modify(config, NULL, "INTERNAL_OOB", "0");
    /* Otherwise an idle context ignores most calls for progress. */
    if (status == UCC_OK)
        status = ucc_context_config_modify(config, NULL, "THROTTLE_PROGRESS", "0");
    if (status == UCC_OK)
        status = ucc_context_create(own->library, &params, config, &handle);
    ucc_context_config_release(config);
    if (status == UCC_OK)
        own->handle = handle;
    return status;
}

static context *context_new(const mcaload_coll_transport *transport, int64_t pause_ms)
{
    context *own = calloc(1, sizeof *own);
    if (!own)
        return NULL;
    own->transport = transport;
    own->pause_ms = pause_ms;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&own->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&own->lock, NULL);
    return own;
}

static void context_free(context *own)
{
    if (own->library)
        ucc_finalize(own->library);
    pthread_cond_destroy(&own->changed);
    pthread_mutex_destroy(&own->lock);
    free(own);
}

context *context_open(const mcaload_coll_transport *transport, int64_t pause_ms,
                      mcaload_reason *reason)
{
    context *own = context_new(transport, pause_ms);
    if (!own) {
        meet(&(context){.transport = transport}, STEP_FAILED);
        (void)mcaload_fail(reason, "out of memory");
        return NULL;
    }
    ucc_status_t status = open_library(own);
    if (status == UCC_OK)
        status = connect_ranks(own);
    const bool kept = status == UCC_OK && start_keeper(own);
    const bool failed_here = !kept && !own->cut_off;
    if (meet(own, kept ? STEP_DONE : STEP_FAILED))
        return own;
    (void)mcaload_fail(reason, "UCC did not start%s%s; UCC_LOG_LEVEL=debug shows why",
                       failed_here ? ": " : " on another rank",
                       !failed_here       ? ""
                       : status == UCC_OK ? "no thread could be made"
                                          : ucc_status_string(status));
    if (kept)
        end_keeper(own, KEEPER_DESTROY);
    else if (own->handle)
        ucc_context_destroy(own->handle);
    context_free(own);
    return NULL;
}

void context_close(context *own)
{
    end_keeper(own, KEEPER_DESTROY);
    meet(own, STEP_DONE); /* a rank on which UCX did not start has asked for no allgather */
    context_free(own);
}

void context_abandon(context *own)
{
    end_keeper(own, KEEPER_LEAVE);
    own->library = NULL;
    context_free(own);
}
