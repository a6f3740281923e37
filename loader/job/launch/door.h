/* Hands the recording to those of the job's processes that cannot open it through /proc, as in a
 * user or pid namespace. audit/watch/knock.h is the other side. */
#ifndef JOB_LAUNCH_DOOR_H
#define JOB_LAUNCH_DOOR_H

typedef struct door {
    int socket; /* readable when a process waits; -1 if there is none, which poll() passes over */
    int recording;
} door;

/* Listens on the abstract socket of that name, if the system allows. */
door door_open(const char *name, int recording);

/* Answers the processes that wait. It never blocks. */
void door_answer(const door *opened);

void door_close(door *opened);

#endif
