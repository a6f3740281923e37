/* Who the compared records are of, and sets of them. A record is known by its rank where that is
 * unique in its job, and else by its file. */
#ifndef JOB_COMPARE_ROSTER_H
#define JOB_COMPARE_ROSTER_H

#include "base/map.h"
#include "job/record/record.h"

/* A set of small numbers. All zeroes is the empty set. */
typedef struct roster_set {
    VEC(uint64_t) words;
    size_t count;
} roster_set;

/* The ranks of one launch, as far as they lie in one directory. */
typedef struct roster_job {
    const char *id, *directory;
    const char *first_path;
    long rank_count;
    roster_set ranks;
    struct roster_job *whole; /* the job that this is a part of, or itself */
} roster_job;

/* One record, or several in a row that are of consecutive ranks on one host. */
typedef struct roster_entry {
    size_t first, count; /* their numbers */
    roster_job *job;     /* NULL for a record that goes by its path */
    const char *path;
    long rank;   /* of the first */
    size_t host; /* from 1; 0 if it is not known */
} roster_entry;

/* Start with the first three members set. Records are numbered as they are added. */
typedef struct roster {
    arena *memory;
    bool verbose;
    bool lists_ranks; /* in each report_members; the text of a report needs no such list */
    size_t count;     /* of records */
    VEC(roster_entry) entries;
    VEC(roster_job *) jobs;
    string_vec hosts;
    map job_by_key, host_numbers, named;

} roster;

void roster_set_add(arena *memory, roster_set *set, size_t number);
void roster_set_merge(arena *memory, roster_set *set, const roster_set *more);
void roster_set_remove(roster_set *set, const roster_set *less);
bool roster_set_has(const roster_set *set, size_t number);

/* Returns the record's number. With `by_name` its rank is not used. */
size_t roster_add(roster *all, const char *path, const record *whole, bool by_name);

/* Joins the parts of jobs, after the last record. */
void roster_close(roster *all);

bool roster_shares_directory(const roster *all, const roster_job *own); /* with another job */

const report_members *roster_describe(roster *all, const roster_set *records);

/* Returns the ranks of a whole job that have no record, or NULL if there are none. */
const report_members *roster_missing(roster *all, const roster_job *the_job);

#endif
