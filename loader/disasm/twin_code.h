/* Compares a pair of functions. */
#ifndef DISASM_TWIN_CODE_H
#define DISASM_TWIN_CODE_H

#include "disasm/pairing.h"

/* Both sides need a decoder. What the functions use is added to the pairing. */
void twin_compare_code(twin_pairing *pairing, const twin_pair *pair);

#endif
