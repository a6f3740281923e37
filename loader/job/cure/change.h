/* One change to what ld.so does, with what a user needs to know of it. */
#ifndef JOB_CURE_CHANGE_H
#define JOB_CURE_CHANGE_H

#include "job/weigh.h"
#include "pins/plan.h"

typedef struct cure_change {
    pin_verb verb; /* for `file`; 0 if the change is `pins` */
    const ldso_file *file;
    const char *path;
    planned_pins pins; /* all for one symbol, since a variable must not become two */

    const char *key;         /* equal for equal changes */
    const char *does;        /* "never load /opt/libx.so" */
    const char *loses;       /* what the job then lacks, or NULL */
    const char *beware;      /* what it may do to other programs, or NULL */
    const char *avoid, *fix; /* the same without pins: for a user, and for an author; may be NULL */
    const rule_finding *finding; /* that suggested it, or NULL */
} cure_change;

typedef VEC(const cure_change *) cure_changes;

/* A process in which changes are sought. */
typedef struct change_source {
    rules_pass *pass; /* for searches and words */
    const job_group *group;
    const rule_finding *finding; /* may be NULL */
} change_source;

/* Each of these appends changes to `changes`, if any apply to the object and are not there yet. */

/* Skips the copies of a library that kept out the one which the source's finding names. */
void change_add_better_copy(const change_source *source, cure_changes *changes);

/* Skips a library and its other builds, up to the one with that place among those that lost. */
void change_add_other_copy(const change_source *source, const ldso_object *object, size_t place,
                           cure_changes *changes);

/* Gives the dlopen that brought the object the other mode, if that is among `modes`. */
void change_add_mode(const change_source *source, const ldso_object *object, unsigned modes,
                     cure_changes *changes);

/* Keeps an object that was unloaded. */
void change_add_keep(const change_source *source, const ldso_object *object, cure_changes *changes);

/* Skips the preload or the plugin that brought the object. */
void change_add_removal(const change_source *source, const ldso_object *object,
                        cure_changes *changes);

/* Pins the references of the source's finding, which was made by `pass`. */
void change_add_pins(const change_source *source, rules_pass *pass, cure_changes *changes);

/* Appends those of `more` that `changes` lacks. */
void changes_merge(arena *memory, cure_changes *changes, const cure_changes *more);

/* Returns the text of a pins file with the changes, and with the pins of `earlier` unless that is
 * NULL. */
text changes_compose(arena *memory, const cure_changes *changes, const ldso_pins *earlier);

/* Returns what the first few of them do, as one phrase. */
const char *changes_phrase(arena *memory, const cure_changes *changes);

#endif
