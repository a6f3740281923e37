/* What the verbose log says about a communicator. All ranks have one stack, so rank 0 speaks. */
#ifndef COLL_REPORT_H
#define COLL_REPORT_H

#include "base/comm.h"

/* A line for each function, with its components in the order in which they are asked. */
void report_stack(const mcaload_coll_comm *comm);

/* The calls that each component has served since the last such report. */
void report_counts(mcaload_coll_comm *comm);

#endif
