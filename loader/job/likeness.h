/* Tells which recorded processes are alike, so that one can be judged for all. Neither key covers a
 * container's files, which the caller tells apart. */
#ifndef JOB_LIKENESS_H
#define JOB_LIKENESS_H

#include "job/trace/trace.h"

/* Appends what decides which files a search finds, and what they bind to. */
void likeness_of_world(text *key, const trace *traced);

/* Appends what is equal for processes that loaded and bound the same, at whatever addresses. */
void likeness_of_process(text *key, const trace *traced);

#endif
