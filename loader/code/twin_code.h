/* Compares a pair of functions. */
#ifndef CODE_TWIN_CODE_H
#define CODE_TWIN_CODE_H

#include "code/pairing.h"

/* Both sides need a decoder. What the functions use is added to the pairing. */
void twin_compare_code(twin_pairing *pairing, const twin_pair *pair);

#endif
