/* Weighs a job's findings by how the job went, to find the likeliest cause. */
#ifndef JOB_WEIGH_H
#define JOB_WEIGH_H

#include "job/job.h"
#include "pins/proof.h"

/* Reasons to suspect a finding. A higher bit outweighs all lower ones. */
typedef enum suspicion_bit {
    SUSPECT_ABOUT_THE_JOB = 1 << 0, /* and not about what mcaload could see of it */
    SUSPECT_HAPPENED = 1 << 1,
    SUSPECT_MISBOUND = 1 << 2,
    SUSPECT_AT_THE_CRASH = 1 << 3,
    SUSPECT_FIRST = 1 << 4,
    SUSPECT_AT_THE_END = 1 << 5
} suspicion_bit;

typedef struct weighed {
    examine_finding found;
    const job_group *group; /* NULL if it is about the job as a whole */
    unsigned suspicion;     /* orders findings of one severity */
    size_t distance;        /* in steps, from the load of a suspect's file to the process's last */
    size_t number;
} weighed;

typedef VEC(weighed) weighed_list;

/* Sets each finding's severity, and lists them with the likeliest cause first. Those that say
 * nothing about a process that really ran are left out. Call it once for a job. */
weighed_list weigh_job(job *the_job);

/* Returns the object in which the process died, if a core file shows it; else NULL. */
const replay_object *weigh_crash_site(const job_group *group);

/* Returns a proof that judges the job again under each set of pins. Set its baseline. */
pins_proof weigh_begin_proof(job *the_job);

#endif
