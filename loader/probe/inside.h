/* The child of --probe, which is the command run again:
 *
 *     mcaload --probe-child CHANNEL PLAN FLAGS
 *
 * The first two are descriptors, and FLAGS are for dlopen, without the scope. The child loads the
 * plan's files in order and then unloads them in reverse. It announces each stage among ld.so's
 * lines on standard error, as "--probe-child STAGE INDEX", and sends what it finds to CHANNEL. An
 * index counts the plan's files from 0. */
#ifndef PROBE_INSIDE_H
#define PROBE_INSIDE_H

#define PROBE_CHILD_FLAG "--probe-child"

/* A plan is a series of strings, each starting with one of these letters. */
typedef enum probe_item {
    ITEM_HOST_LIBRARY = 'h',
    ITEM_FUNCTION = 'f', /* that only the host program could supply */
    ITEM_VARIABLE = 'v', /* likewise */
    ITEM_LOCAL_FILE = 'l',
    ITEM_GLOBAL_FILE = 'g'
} probe_item;

typedef enum probe_stage {
    STAGE_HOST,
    STAGE_OPEN,
    STAGE_CLOSE,
    STAGE_DONE
} probe_stage;

/* The kinds of child_message, and what each carries. */
typedef enum probe_message {
    MESSAGE_CANNOT_PROBE = 't', /* why nothing can be probed on this machine */
    MESSAGE_NO_HOST = 'n',      /* why the host's libraries did not load */
    MESSAGE_USED_PROGRAM = 'p', /* nothing; the child has ended */
    MESSAGE_REFUSED = 'r',      /* what dlerror() says */
    MESSAGE_GLOBAL = 'g',       /* the path of an object that became global */
    MESSAGE_HANDLER = 's',      /* a signal's number, and the unloaded file that handles it */
    MESSAGE_FLOAT = 'f'         /* the floating-point mode that changed */
} probe_message;

/* The child's main(), for the arguments after the flag. */
int probe_child(int count, char *const *arguments);

#endif
