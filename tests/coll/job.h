/* Runs the ranks of one communicator on threads, and keeps what each of them saw. */
#ifndef TESTS_COLL_JOB_H
#define TESTS_COLL_JOB_H

#include <mcaload/coll.h>

enum {
    MOST_RANKS = 64
};

typedef struct job job;

typedef struct member {
    job *job;
    int rank, ranks;
    mcaload_coll_transport transport;
    mcaload_coll_comm *comm;
    mcaload_status status; /* of making the communicator; a body may store its own */
    mcaload_error error;
    char stack[128];   /* each function's component, as "sm moody sm ..." */
    char mistake[256]; /* the first thing that a body found wrong */
} member;

struct job {
    int ranks;
    const char *settings; /* "name=value name=value" */
    /* Further settings for `odd_rank` alone, which then has a framework of its own. */
    const char *odd_settings;
    int odd_rank;
    uint64_t (*node_of)(int rank); /* NULL puts all on one node */
    void (*prepare)(member *self); /* may change the transport; may be NULL */
    void (*body)(member *self);    /* runs where the communicator was made; may be NULL */
    bool only_frees;               /* the host does not disable the communicator first */
    member members[MOST_RANKS];
    char log[32768];
};

/* Fails the test if a body noted a mistake, or if the ranks hang. */
void run_job(job *work);

/* The same, and every rank must end with MCALOAD_OK and this stack. */
void run_job_on(job *work, const char *stack);

/* The same, and every rank must end with `status` and a message that has `part`. */
void assert_all_fail(job *work, mcaload_status status, const char *part);

/* For a job's `node_of`. */
uint64_t two_to_a_node(int rank);

/* For bodies, since cmocka's assertions work only on the main thread. */
__attribute__((format(printf, 3, 4))) void expect(member *self, bool holds, const char *format,
                                                  ...);

/* Finds the shipped components and the test's own. `work` may be NULL, for no log. */
mcaload_status open_coll(const char *settings, job *work, mcaload_framework **framework,
                         mcaload_error *error);

#endif
