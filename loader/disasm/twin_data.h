/* Compares a pair of constants, tables or variables. */
#ifndef DISASM_TWIN_DATA_H
#define DISASM_TWIN_DATA_H

#include "disasm/pairing.h"

/* Compares the pair, and queues what the data points to. */
void twin_compare_data(twin_pairing *pairing, const twin_pair *pair);

#endif
