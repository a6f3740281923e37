/* What differs between architectures. Each defines a code_architecture in a file of its name. */
#ifndef DISASM_ARCHITECTURE_H
#define DISASM_ARCHITECTURE_H

#include "base/arena.h"
#include "disasm/instruction.h"

#include <capstone/capstone.h>
#include <string.h>

/* An address whose bytes look like a use of `target`. Only decoding can confirm that. */
typedef struct code_candidate {
    uint64_t site, target;
    bool is_exact; /* if it is a use at all, it is one of `target` itself, with no slack */
} code_candidate;

typedef enum code_sought {
    CODE_SEEK_BRANCHES,  /* calls and jumps into the range */
    CODE_SEEK_ADDRESSES, /* addresses in the range, to within the architecture's `slack` */
    CODE_SEEK_LOADS      /* loads of the word at `low` */
} code_sought;

/* Decoding a large program takes seconds, so a sweep first picks the functions worth decoding. */
typedef struct code_sweep {
    code_sought sought;
    uint64_t low, high;
    uint64_t toc;
    arena *memory;
    VEC(code_candidate) candidates;
    size_t room; /* for more candidates; 0 afterwards if some may be missing */
} code_sweep;

static inline void code_sweep_add(code_sweep *sweep, code_candidate found)
{
    if (found.target >= sweep->low && found.target < sweep->high && sweep->room &&
        VEC_PUSH(sweep->memory, &sweep->candidates, found))
        sweep->room--;
}

static inline void code_sweep_offer(code_sweep *sweep, uint64_t site, uint64_t target)
{
    code_sweep_add(sweep, (code_candidate){.site = site, .target = target});
}

static inline uint32_t code_word_at(const unsigned char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t code_extend_sign(uint64_t value, unsigned bits)
{
    const uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (sign * 2 - 1)) ^ sign) - sign;
}

/* Capstone's description of one instruction. */
typedef struct code_decoded {
    const cs_insn *insn;
    cs_regs written; /* only if the architecture has `lists_writes` */
    uint8_t written_count;
} code_decoded;

typedef struct code_architecture {
    uint16_t number; /* e_machine */
    cs_arch arch;
    cs_mode mode;
    bool lists_writes;
    uint8_t width; /* of every instruction, or 0 */

    code_place stack, frame, toc, arguments[6];
    uint64_t preserved; /* the registers that outlast a call */
    uint64_t scratch;   /* those that a PLT entry may use */
    uint32_t relative_relocation, ifunc_relocation;
    uint32_t slack;

    /* Fills in an instruction that has its address, size and text, and is otherwise blank. */
    void (*lift)(const code_decoded *decoded, code_instruction *instruction);
    /* Returns true if a word that Capstone does not know surely holds no address. May be NULL. */
    bool (*is_plain)(uint32_t word);
    /* Returns the length of a function that only returns, at most with a constant; otherwise 0. May
     * be NULL. */
    uint64_t (*trivial_size)(const unsigned char *bytes, uint64_t size);
    void (*sweep)(code_sweep *sweep, const unsigned char *bytes, uint64_t size, uint64_t address);
    size_t sweep_overlap; /* of consecutive pieces, so that each site is met exactly once */
} code_architecture;

extern const code_architecture code_x86_64, code_aarch64, code_ppc64le;

#endif
