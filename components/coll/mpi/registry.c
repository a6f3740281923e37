#include "mpi/registry.h"

#include "mpi/hidden.h"

#include <stdatomic.h>
#include <string.h>

static atomic_bool active;
static int keyval = MPI_KEYVAL_INVALID; /* its value is a binding, or NULL for none yet */

/* Stands for a communicator that every rank knows to be a session's. */
static binding of_session;

/* These two need no attribute, and keep their bindings while MPI_Finalize deletes attributes. */
static binding *world_binding, *self_binding;

/* Looking up an attribute costs as much as a whole barrier in shared memory, so each thread keeps
 * its last answer. MPI reuses handles: freeing any communicator starts a new epoch. */
static _Atomic uint64_t epoch = 1;
static _Thread_local struct {
    uint64_t epoch;
    MPI_Comm comm;
    const binding *bound;
} last;

/* A communicator that this thread is freeing. The program's delete callbacks may still call
 * collectives on it, before or after our attribute goes and in another order on each rank. So its
 * binding waits here until they have all run. */
typedef struct departure {
    MPI_Comm comm;
    binding *bound;
    bool deleted; /* our attribute has been */
    struct departure *outer;
} departure;
static _Thread_local departure *departures;

/* MPICH deletes the attributes of a freed communicator only when its last request ends, and then
 * ours first. The binding waits here for the program's callbacks, since other ranks may have run
 * theirs at once. Nothing tells when they are over, so it stays until the handle is used again or
 * another takes its place. */
static _Thread_local struct {
    MPI_Comm comm;
    binding *bound;
} late = {MPI_COMM_NULL, NULL};

static departure *departure_of(MPI_Comm comm)
{
    departure *leaving = departures;
    while (leaving && leaving->comm != comm)
        leaving = leaving->outer;
    return leaving;
}

/* A communicator whose attributes are being deleted can take no new one. So it is told from a later
 * one with the same handle by spaces that fill its name, which MPI counts as no part of it. */
static void mark_as_late(MPI_Comm comm)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    PMPI_Comm_get_name(comm, name, &length);
    memset(name + length, ' ', sizeof name - (size_t)length);
    name[sizeof name - 2] = ' ';
    name[sizeof name - 1] = '\0';
    PMPI_Comm_set_name(comm, name);
}

static bool is_marked_as_late(MPI_Comm comm)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    PMPI_Comm_get_name(comm, name, &length);
    return length == (int)sizeof name - 1 && name[length - 1] == ' ';
}

static void replace_late(MPI_Comm comm, binding *bound)
{
    binding_release(late.bound);
    late.comm = comm;
    late.bound = bound;
}

/* A binding whose modules may wait for the other ranks to release theirs cannot be kept. */
static bool may_linger(const binding *bound)
{
    return !bound || !mcaload_coll_comm_needs_disable(bound->coll);
}

static int forget(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)key, (void)extra;
    atomic_fetch_add(&epoch, 1);
    departure *leaving = departure_of(comm);
    if (leaving) {
        leaving->deleted = true;
    } else if (active) {
        const bool kept = may_linger(value);
        if (!kept)
            binding_release(value);
        mark_as_late(comm);
        replace_late(comm, kept ? value : &binding_unserved);
    }
    return MPI_SUCCESS;
}

/* The copy of a session's communicator belongs to the session too. */
static int inherit(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)extra;
    *(void **)copy = value;
    *copied = value == &of_session;
    return MPI_SUCCESS;
}

static void stop(void)
{
    if (!atomic_exchange(&active, false))
        return;
    atomic_fetch_add(&epoch, 1);
    bindings_stop();
    PMPI_Comm_free_keyval(&keyval);
}

static int stop_on_delete(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    stop();
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, newest first, and all of MPI
 * still works then. This one is the oldest, so the program's own callbacks are served. */
static void stop_when_finalizing(void)
{
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop_on_delete, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

void registry_start(void)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    int initialized = 0; /* not so if the program's MPI_Init is a serial stub's */
    PMPI_Initialized(&initialized);
    if (!initialized || atomic_flag_test_and_set(&started) || !bindings_start())
        return;
    hidden_start();
    PMPI_Comm_create_keyval(inherit, forget, &keyval, NULL);
    stop_when_finalizing();
    active = true;
}

static bool read_attribute(MPI_Comm comm, binding **bound)
{
    int found = 0;
    const int code = PMPI_Comm_get_attr(comm, keyval, bound, &found);
    if (!found)
        *bound = NULL;
    return code == MPI_SUCCESS;
}

static binding *bind_once(MPI_Comm comm, binding **place)
{
    if (!*place)
        *place = binding_make(comm);
    return *place;
}

static bool is_predefined(MPI_Comm comm)
{
    return comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF;
}

static const binding *look_up(MPI_Comm comm)
{
    const uint64_t now = atomic_load(&epoch);
    if (!active || comm == MPI_COMM_NULL)
        return &binding_unserved;
    departure *leaving = departure_of(comm);
    if (leaving)
        return bind_once(comm, &leaving->bound);
    if (comm == late.comm) {
        if (is_marked_as_late(comm))
            return bind_once(comm, &late.bound);
        replace_late(MPI_COMM_NULL, NULL);
    }
    binding *bound;
    if (is_predefined(comm))
        bound = bind_once(comm, comm == MPI_COMM_WORLD ? &world_binding : &self_binding);
    else if (!read_attribute(comm, &bound))
        return &binding_unserved;
    else if (!bound && PMPI_Comm_set_attr(comm, keyval, bind_once(comm, &bound)) != MPI_SUCCESS)
        return &binding_failed;
    last.epoch = now;
    last.comm = comm;
    last.bound = bound;
    return bound;
}

const binding *registry_find(MPI_Comm comm)
{
    const bool known =
        last.epoch == atomic_load_explicit(&epoch, memory_order_acquire) && last.comm == comm;
    const binding *bound = known ? last.bound : look_up(comm);
    return bound == &binding_unserved || bound == &of_session ? NULL : bound;
}

void registry_note_session_comm(MPI_Comm comm)
{
    if (active && comm != MPI_COMM_NULL)
        PMPI_Comm_set_attr(comm, keyval, &of_session);
}

int registry_free_comm(MPI_Comm *comm, int (*free_comm)(MPI_Comm *))
{
    if (!active || !comm || *comm == MPI_COMM_NULL || is_predefined(*comm) || departure_of(*comm))
        return free_comm(comm);
    departure leaving = {.comm = *comm, .outer = departures};
    if (!read_attribute(leaving.comm, &leaving.bound))
        return MPI_ERR_COMM; /* and the error handler has been called */
    departures = &leaving;
    atomic_fetch_add(&epoch, 1);
    /* Set anew, ours is deleted first. MPICH reports only the last callback's error. */
    if (leaving.bound)
        PMPI_Comm_delete_attr(leaving.comm, keyval);
    const bool handed_on = may_linger(leaving.bound);
    PMPI_Comm_set_attr(leaving.comm, keyval, handed_on ? leaving.bound : &binding_unserved);
    leaving.deleted = false;
    const int code = free_comm(comm);
    if (code != MPI_SUCCESS)
        PMPI_Comm_set_attr(leaving.comm, keyval, leaving.bound);
    departures = leaving.outer;
    if (code == MPI_SUCCESS && (leaving.deleted || !handed_on))
        binding_release(leaving.bound);
    return code;
}

/* While a session is open, MPICH's MPI_Finalize deletes no attribute and takes nothing down. */
void registry_close(void)
{
    stop();
    bindings_close();
}
