/* The nodes that `ml` takes from the topo framework. */
#include "job.h"
#include "support.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define ML "coll=ml coll_ml_priority=1 topo_base_verbose=1 "

enum {
    RANKS = 4
};

static int processors[2];

/* Each rank's real transport, and whom it has last received from. */
static struct listener {
    mcaload_coll_transport real;
    int source;
} listeners[RANKS];

static bool note_and_exchange(void *data, int to, const void *send, size_t send_bytes, int from,
                              void *receive, size_t receive_bytes)
{
    struct listener *own = data;
    own->source = from == MCALOAD_COLL_NOBODY ? own->source : from;
    return own->real.exchange(own->real.data, to, send, send_bytes, from, receive, receive_bytes);
}

/* Even ranks run on one processor, and odd ranks on another. */
static void bind_and_listen(member *self)
{
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(processors[self->rank % 2], &own);
    expect(self, sched_setaffinity(0, sizeof own, &own) == 0, "cannot bind");
    listeners[self->rank].real = self->transport;
    self->transport.data = &listeners[self->rank];
    self->transport.exchange = note_and_exchange;
}

static void bcast(member *self)
{
    char data = 0;
    self->status = mcaload_coll_bcast(self->comm, &data, 1, 0, &self->error);
}

/* Describes a machine to hwloc, with one `part` for each processor of this one. */
static void pretend(const char *part)
{
    if (access(BUILD_DIR "/lib/mcaload/mca_topo_hwloc.so", F_OK) != 0)
        skip_without("hwloc");
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    if (CPU_COUNT(&allowed) < 2)
        skip_without("two processors");
    for (int found = 0, each = 0; found < 2; each++)
        if (CPU_ISSET(each, &allowed))
            processors[found++] = each;
    setenv("HWLOC_SYNTHETIC", formatted("%s:%d pu:1", part, processors[1] + 1), 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
}

/* Rank 3 gets a bcast from its leader, rank 1, only if the odd ranks are a node. Else from rank 2.
 */
static void assert_source(job work, const char *component, int source)
{
    work.ranks = RANKS;
    work.prepare = bind_and_listen;
    work.body = bcast;
    run_job_on(&work, "ml ml ml ml ml ml ml ml");
    assert_has(work.log, formatted("topo/%s: selected", component));
    assert_int_equal(listeners[3].source, source);
}

TEST(within_one_machine_the_nodes_are_the_parts_that_hwloc_finds)
{
    static const char *const parts[] = {"pack", "pack:1 numa", "pack:1 l3"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        pretend(parts[i]);
        assert_source((job){.settings = ML}, "hwloc", 1);
    }
    pretend("pack:1 l3:1 core");
    assert_source((job){.settings = ML}, "hwloc", 2);
}

TEST(the_plain_component_knows_only_machines)
{
    pretend("pack");
    assert_source((job){.settings = ML "topo=^hwloc"}, "plain", 2);
}

TEST(across_machines_the_nodes_are_the_machines)
{
    pretend("pack");
    assert_source((job){.settings = ML, .node_of = two_to_a_node}, "hwloc", 2);
}

TEST(without_ml_no_topology_is_read_and_without_a_topology_ml_is_left_out)
{
    job work = {.ranks = 2, .settings = "topo_base_verbose=1"};
    run_job_on(&work, "sm sm sm sm sm sm sm sm");
    assert_lacks(work.log, "topo");
    assert_has(must("mcaload --list coll coll_ml_priority=90 topo=^hwloc,plain 2>&1"),
               "ml     unmet     it requires the framework topo");
}
