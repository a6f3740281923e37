#include "job.h"

#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 200
};

static mcaload_framework *common_framework;

static void keep_line(void *data, mcaload_log_level level, const char *line)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    job *work = data;
    pthread_mutex_lock(&lock);
    const size_t used = strlen(work->log);
    snprintf(work->log + used, sizeof work->log - used, "%s%s\n",
             level == MCALOAD_LOG_WARNING ? "warning: " : "", line);
    pthread_mutex_unlock(&lock);
}

mcaload_status open_coll(const char *settings, job *work, mcaload_framework **framework,
                         mcaload_error *error)
{
    const mcaload_context_options options = {.size = sizeof options,
                                             .component_path = BUILD_DIR "/lib/mcaload:" BUILD_DIR
                                                                         "/tests/coll/components",
                                             .log = work ? keep_line : NULL,
                                             .log_data = work};
    mcaload_context *context;
    mcaload_status status = mcaload_context_new(&options, &context, error);
    char name[128], value[512];
    for (int used; status == MCALOAD_OK && settings &&
                   sscanf(settings, " %127[^=]=%511s%n", name, value, &used) == 2;
         settings += used)
        status = mcaload_context_set(context, name, value, error);
    *framework = NULL;
    if (status == MCALOAD_OK)
        status = mcaload_coll_open(context, framework, error);
    mcaload_context_free(context);
    return status;
}

void expect(member *self, bool holds, const char *format, ...)
{
    if (holds || *self->mistake)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->mistake, sizeof self->mistake, format, arguments);
    va_end(arguments);
}

static void note_stack(member *self)
{
    for (mcaload_coll_function which = 0; mcaload_coll_function_name(which); which++) {
        const char *name = mcaload_coll_comm_component(self->comm, which);
        const size_t used = strlen(self->stack);
        snprintf(self->stack + used, sizeof self->stack - used, "%s%s", used ? " " : "",
                 name ? name : "-");
    }
}

static void *run_member(void *data)
{
    member *self = data;
    job *work = self->job;
    mcaload_framework *own = NULL;
    if (work->odd_settings && self->rank == work->odd_rank) {
        char settings[1024];
        snprintf(settings, sizeof settings, "%s %s", work->settings ? work->settings : "",
                 work->odd_settings);
        self->status = open_coll(settings, work, &own, &self->error);
    }
    if (work->prepare)
        work->prepare(self);
    if (self->status != MCALOAD_OK) {
        mcaload_coll_comm_refuse(&self->transport, self->error.message);
        return NULL;
    }
    self->status = mcaload_coll_comm_new(own ? own : common_framework, &self->transport,
                                         &self->comm, &self->error);
    mcaload_framework_close(own);
    expect(self, (self->status == MCALOAD_OK) == (self->comm != NULL), "status and result differ");
    note_stack(self);
    if (self->comm && work->body)
        work->body(self);
    if (!work->only_frees)
        mcaload_coll_comm_disable(self->comm);
    mcaload_coll_comm_free(self->comm);
    return NULL;
}

void run_job(job *work)
{
    mcaload_error error;
    mcaload_coll_threads *threads = NULL;
    pthread_t handles[MOST_RANKS];
    const int ranks = work->ranks;
    *work->log = '\0';
    if (open_coll(work->settings, work, &common_framework, &error) != MCALOAD_OK ||
        mcaload_coll_threads_new(ranks, &threads, &error) != MCALOAD_OK)
        fail_msg("%s", error.message);
    alarm(PATIENCE_SECONDS);
    for (int rank = 0; rank < ranks; rank++) {
        member *next = &work->members[rank];
        *next = (member){.job = work,
                         .rank = rank,
                         .ranks = ranks,
                         .transport = *mcaload_coll_threads_transport(threads, rank)};
        next->transport.node = work->node_of ? work->node_of(rank) : 0;
        if (pthread_create(&handles[rank], NULL, run_member, next))
            abort();
    }
    for (int rank = 0; rank < ranks; rank++)
        pthread_join(handles[rank], NULL);
    alarm(0);
    mcaload_coll_threads_free(threads);
    mcaload_framework_close(common_framework);
    for (int rank = 0; rank < ranks; rank++)
        if (*work->members[rank].mistake)
            fail_msg("rank %d of %d: %s", rank, ranks, work->members[rank].mistake);
}

void run_job_on(job *work, const char *stack)
{
    run_job(work);
    for (int rank = 0; rank < work->ranks; rank++) {
        if (work->members[rank].status != MCALOAD_OK)
            fail_msg("rank %d of %d: %s", rank, work->ranks, work->members[rank].error.message);
        assert_string_equal(work->members[rank].stack, stack);
    }
}

void assert_all_fail(job *work, mcaload_status status, const char *part)
{
    run_job(work);
    for (int rank = 0; rank < work->ranks; rank++) {
        assert_has(work->members[rank].error.message, part);
        assert_int_equal(work->members[rank].status, status);
    }
}

uint64_t two_to_a_node(int rank)
{
    return (uint64_t)rank / 2;
}
