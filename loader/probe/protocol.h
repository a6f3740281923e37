/* What passes between the command and a child of --probe, which is the command run again:
 *
 *     mcaload --probe-child RECORDS PLAN FLAGS
 *
 * The first two are descriptors, and FLAGS are for dlopen, without the scope. The child loads the
 * plan's files in order and then unloads them in reverse. It announces each step on standard error,
 * as "--probe-child STAGE FILE", and writes lines of "KIND FILE TEXT" to RECORDS. FILE counts the
 * plan's files from 0. */
#ifndef PROBE_PROTOCOL_H
#define PROBE_PROTOCOL_H

#define PROBE_CHILD_FLAG "--probe-child"

/* A plan is a series of strings, each starting with one of these. */
typedef enum probe_item {
    ITEM_HOST_LIBRARY = 'h',
    ITEM_FUNCTION = 'f', /* this and the next are names that only the host program could supply */
    ITEM_VARIABLE = 'v',
    ITEM_LOCAL_FILE = 'l',
    ITEM_GLOBAL_FILE = 'g'
} probe_item;

typedef enum probe_stage {
    STAGE_HOST,
    STAGE_OPEN,
    STAGE_CLOSE,
    STAGE_DONE
} probe_stage;

typedef enum probe_record {
    RECORD_TROUBLE = 't',      /* why nothing can be probed on this machine */
    RECORD_NO_HOST = 'n',      /* why the host's libraries did not load */
    RECORD_USED_PROGRAM = 'p', /* and the child has ended */
    RECORD_REFUSED = 'r',      /* what dlerror() says */
    RECORD_GLOBAL = 'g',       /* a path */
    RECORD_HANDLER = 's',      /* a signal's number, and a path */
    RECORD_FLOAT = 'f'         /* what changed */
} probe_record;

#endif
