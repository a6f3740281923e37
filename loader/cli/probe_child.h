/* --probe, in the child, which is the command run again with this flag. */
#ifndef CLI_PROBE_CHILD_H
#define CLI_PROBE_CHILD_H

#define PROBE_CHILD_FLAG "--probe-child"

typedef enum probe_stage {
    STAGE_HOST,
    STAGE_OPEN,
    STAGE_CLOSE,
    STAGE_DONE
} probe_stage;

/* Its main(). */
int probe_child(int count, char *const *arguments);

#endif
