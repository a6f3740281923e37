/* Compares a pair of functions. */
#ifndef DISASM_TWIN_CODE_H
#define DISASM_TWIN_CODE_H

#include "disasm/pairing.h"

/* Compares the pair, and queues what the functions use. Both sides need a decoder. */
void twin_compare_code(twin_pairing *pairing, const twin_pair *pair);

#endif
