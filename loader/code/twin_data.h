/* Compares a pair of constants, tables or variables. */
#ifndef CODE_TWIN_DATA_H
#define CODE_TWIN_DATA_H

#include "code/pairing.h"

/* What they point to is added to the pairing. */
void twin_compare_data(twin_pairing *pairing, const twin_pair *pair);

#endif
