/* Compares a pair of constants, tables or variables. */
#ifndef DISASM_TWIN_DATA_H
#define DISASM_TWIN_DATA_H

#include "disasm/pairing.h"

/* What they point to is added to the pairing. */
void twin_compare_data(twin_pairing *pairing, const twin_pair *pair);

#endif
