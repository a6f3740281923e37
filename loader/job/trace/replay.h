/* Builds the model of a real process from its trace. The loads are made again in the model, one at
 * a time and in the order in which they happened, with the files that ld.so really chose. */
#ifndef JOB_TRACE_REPLAY_H
#define JOB_TRACE_REPLAY_H

#include "job/trace/global_index.h"
#include "job/trace/identity.h"
#include "job/trace/landing.h"
#include "ldso/dlopen.h"
#include "model/process.h"

/* A namespace, from its first load until it is empty. */
typedef struct replay_space {
    process model;
    ldso_space host;
    global_index globals;
    size_t number; /* in the replay's `spaces`; the main one is first */
} replay_space;

typedef struct replay_load replay_load;

/* What became of an object of the trace. */
typedef struct replay_object {
    const trace_object *traced;
    identity_result identity;
    ldso_object *object; /* NULL until it is loaded, and in an auditor's namespace */
    replay_load *load;
    bool ours;        /* the recorder, or the library that applies pins */
    string_vec names; /* by which it was asked for */
    struct replay_object *first_child, *next_sibling;
} replay_object;

struct replay_load {
    const trace_step *step;
    size_t at; /* the place of that step, from 1 */
    replay_space *space;
    ldso_load *load;
    const replay_object *opener; /* NULL if it is not known */
    bool is_start;               /* of the program, so it is no dlopen */
    bool first;                  /* of its namespace, so it is the host */
    bool failed;
    bool is_blind; /* one of its searches led out of reach, so why it failed is not known */
    VEC(replay_object *) added;   /* none if it failed */
    ldso_scope constructor_order; /* set only if the process was stuck in ld.so */
};

/* A replay points into itself, so it must not move. */
typedef struct replay {
    ldso_search_replay searches; /* first, so that its callback can find the rest */
    ldso_world *world;
    const trace *trace;
    replay_object *objects; /* by number */
    map by_link;            /* the same, by ldso_object */
    landing_map layout;
    VEC(replay_space *) spaces;
    VEC(replay_load *) loads;
    bool has_blanks; /* some files cannot be read, so a name may be defined unseen */
    const char
        *out_of_reach; /* the first path in a container that was needed and could not be read */

    replay_space *open[LAYOUT_MOST_SPACES];
    size_t next, end;     /* the next step, and the one after the last load */
    replay_load *pending; /* made, and not yet committed */
} replay;

/* Sets the world's environment to the process's. Fails if memory ran out or no object was seen. */
bool replay_begin(ldso_world *world, const trace *traced, replay *replayed);

/* Commits the previous load unless it failed, and returns the next, or NULL. What was closed after
 * the last load stays loaded. */
replay_load *replay_next(replay *replayed);

/* Returns the entry of an object of the model, or NULL if the model only predicts that object. */
replay_object *replay_object_of(const replay *replayed, const ldso_object *object);

#endif
