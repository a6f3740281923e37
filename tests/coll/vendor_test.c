/* What the framework does for a vendor's module: `disable`, `progress` and the ranks of the job. */
#include "job.h"
#include "support.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#define VENDOR "coll_vendor_priority=90 "
#define STACK "vendor sm sm sm sm sm sm sm"

static void disable_and_go_on(member *self)
{
    mcaload_coll_comm_disable(self->comm);
    mcaload_coll_comm_progress(self->comm);
    expect(self,
           mcaload_coll_barrier(self->comm, &self->error) == MCALOAD_ERR_USAGE &&
               strstr(self->error.message, "is disabled"),
           "it still works");
}

TEST(a_module_is_disabled_once_and_then_left_alone)
{
    job work = {.ranks = 3, .settings = VENDOR, .body = disable_and_go_on};
    run_job_on(&work, STACK);
    assert_string_equal(work.log, "warning: coll/vendor: disabled\n");
    mcaload_coll_comm_disable(NULL);
    mcaload_coll_comm_progress(NULL);
}

TEST(freeing_alone_communicates_with_nobody)
{
    job work = {.ranks = 3, .settings = VENDOR, .only_frees = true};
    run_job_on(&work, STACK);
    assert_string_equal(work.log, "");
}

TEST(a_module_is_disabled_if_one_beneath_it_fails_the_communicator)
{
    job work = {.ranks = 3,
                .settings = VENDOR "coll=vendor,moody coll_moody_priority=80",
                .odd_settings = "coll_moody_mood=enable_fails"};
    run_job(&work);
    assert_int_equal(work.members[2].status, MCALOAD_ERR_COMPONENT);
    assert_int_equal(count_of(work.log, "disabled"), 1);
}

static void ask_for_progress_on_rank_1(member *self)
{
    mcaload_coll_barrier(self->comm, NULL);
    if (self->rank == 1)
        mcaload_coll_comm_progress(self->comm);
}

TEST(a_host_can_move_a_module_which_its_own_waiting_does_not)
{
    job work = {.ranks = 3, .settings = VENDOR, .body = ask_for_progress_on_rank_1};
    run_job_on(&work, STACK);
    assert_int_equal(count_of(work.log, "moved"), 1);
}

static atomic_bool host_has_moved;

static void note_progress(void *data)
{
    (void)data;
    host_has_moved = true;
}

static void add_progress(member *self)
{
    self->transport.progress = note_progress;
}

static void keep_rank_1_waiting(member *self)
{
    char byte = 0;
    while (!self->rank && !host_has_moved)
        sched_yield();
    mcaload_coll_bcast(self->comm, &byte, 1, 0, NULL);
}

TEST(waiting_in_one_module_moves_the_host_and_the_other_modules)
{
    job work = {
        .ranks = 2, .settings = VENDOR, .prepare = add_progress, .body = keep_rank_1_waiting};
    run_job_on(&work, STACK);
    assert_int_equal(count_of(work.log, "moved"), 1);
}

static mcaload_coll_transport job_facts;

static void add_job(member *self)
{
    self->transport.job_size = job_facts.job_size;
    self->transport.is_job = job_facts.is_job;
    self->transport.job_ranks = job_facts.job_ranks;
}

TEST(a_module_learns_the_ranks_of_the_job)
{
    job work = {.ranks = 2, .settings = VENDOR, .prepare = add_job};
    job_facts = (mcaload_coll_transport){.job_size = 5, .job_ranks = (const int[]){4, 1}};
    run_job_on(&work, STACK);
    assert_has(work.log, "disabled on job ranks 4 1 of 5\n");
}

TEST(a_job_that_cannot_be_is_refused)
{
    const mcaload_coll_transport impossible[] = {
        {.job_size = 2, .job_ranks = (const int[]){0, 2}},
        {.job_size = 2, .job_ranks = (const int[]){-1, 1}},
        {.job_size = 2, .is_job = true},
        {.job_size = 2, .is_job = true, .job_ranks = (const int[]){1, 0}},
        {.job_size = 3, .is_job = true, .job_ranks = (const int[]){0, 1}},
    };
    for (size_t i = 0; i < sizeof impossible / sizeof *impossible; i++) {
        job work = {.ranks = 2, .prepare = add_job};
        job_facts = impossible[i];
        run_job(&work);
        assert_int_equal(work.members[1].status, MCALOAD_ERR_USAGE);
        assert_has(work.members[1].error.message, "job_ranks");
    }
}
