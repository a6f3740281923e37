/* Runs an allreduce on threads and says which component serves each collective.
 *
 *     mcaload-coll-example [RANKS [NODES]]
 *
 * Try it with MCALOAD_MCA_coll=^sm, or with 2 nodes and MCALOAD_MCA_coll_ml_priority=90. */
#include <mcaload/coll.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_RANKS = 256
};

typedef struct worker {
    pthread_t thread;
    mcaload_framework *framework;
    mcaload_coll_transport transport;
    mcaload_status status;
    mcaload_error error;
    int64_t sum;
} worker;

static void print_stack(const mcaload_coll_comm *comm)
{
    const char *name;
    for (mcaload_coll_function which = 0; (name = mcaload_coll_function_name(which)); which++) {
        const char *component = mcaload_coll_comm_component(comm, which);
        printf("%-10s %s\n", name, component ? component : "-");
    }
}

static void *work(void *data)
{
    worker *self = data;
    mcaload_coll_comm *comm;
    self->status = mcaload_coll_comm_new(self->framework, &self->transport, &comm, &self->error);
    if (self->status != MCALOAD_OK)
        return NULL;
    if (self->transport.rank == 0)
        print_stack(comm);
    const int64_t own = self->transport.rank + 1;
    self->status = mcaload_coll_allreduce(comm, &own, &self->sum, 1, MCALOAD_COLL_INT64,
                                          MCALOAD_COLL_SUM, &self->error);
    mcaload_coll_comm_disable(comm);
    mcaload_coll_comm_free(comm);
    return NULL;
}

static int complain(const char *message)
{
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, message);
    return EXIT_FAILURE;
}

static int run(mcaload_framework *framework, const mcaload_coll_threads *threads, int ranks,
               int nodes)
{
    static worker workers[MOST_RANKS];
    for (int rank = 0; rank < ranks; rank++) {
        worker *next = &workers[rank];
        next->framework = framework;
        next->transport = *mcaload_coll_threads_transport(threads, rank);
        next->transport.node = (uint64_t)(rank * nodes / ranks);
        if (pthread_create(&next->thread, NULL, work, next))
            _Exit(complain("cannot start a thread; ask for fewer ranks"));
    }
    for (int rank = 0; rank < ranks; rank++)
        pthread_join(workers[rank].thread, NULL);
    for (int rank = 0; rank < ranks; rank++) {
        if (workers[rank].status != MCALOAD_OK)
            return complain(workers[rank].error.message);
        if (workers[rank].sum != (int64_t)ranks * (ranks + 1) / 2)
            return complain("a rank has the wrong sum");
    }
    printf("every rank has the sum of 1 to %d: %" PRId64 "\n", ranks, workers[0].sum);
    return EXIT_SUCCESS;
}

/* 0 unless `text` is a number from 1 to `most`. */
static int number_up_to(const char *text, int most)
{
    char *end;
    const long number = strtol(text, &end, 10);
    return !*end && number >= 1 && number <= most ? (int)number : 0;
}

int main(int argc, char **argv)
{
    const int ranks = argc > 1 ? number_up_to(argv[1], MOST_RANKS) : 4;
    const int nodes = argc > 2 ? number_up_to(argv[2], ranks) : 1;
    if (argc > 3 || !ranks || !nodes) {
        fprintf(stderr, "usage: mcaload-coll-example [RANKS [NODES]], 1 <= NODES <= RANKS <= %d\n",
                MOST_RANKS);
        return 2;
    }
    const mcaload_context_options options = {.size = sizeof options, .log = mcaload_log_to_stderr};
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_coll_threads *threads = NULL;
    mcaload_error error;
    const bool ready = mcaload_context_new(&options, &context, &error) == MCALOAD_OK &&
                       mcaload_coll_open(context, &framework, &error) == MCALOAD_OK &&
                       mcaload_coll_threads_new(ranks, &threads, &error) == MCALOAD_OK;
    const int status = ready ? run(framework, threads, ranks, nodes) : complain(error.message);
    mcaload_coll_threads_free(threads);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    return status;
}
