/* An object as code sees it: which addresses are code, constants or variables, and what ld.so puts
 * into which words. All addresses are link-time ones. */
#ifndef DISASM_VIEW_H
#define DISASM_VIEW_H

#include "base/map.h"
#include "disasm/decoder.h"
#include "disasm/unwind.h"
#include "elf/object.h"

typedef enum code_link_kind {
    CODE_LINK_ADDRESS, /* of something in this object: the addend */
    CODE_LINK_NAME,
    CODE_LINK_IFUNC, /* what the function at the addend returns */
    CODE_LINK_THREAD /* a private thread-local variable */
} code_link_kind;

/* A relocation. */
typedef struct code_link {
    uint64_t address, addend;
    const Elf64_Sym *symbol; /* of CODE_LINK_NAME */
    uint32_t type;
    code_link_kind kind;
    bool slot; /* an entry of the GOT, which only ld.so writes */
} code_link;

typedef struct code_view {
    arena *memory;
    const elf_object *object;
    const code_architecture *architecture;
    unwind_index unwind;
    VEC(code_link) links; /* by address */
    uint64_t *work;       /* how much may still be done; several views can share it */

    code_decoder *decoder; /* NULL until code_view_attach() */
    uint64_t toc;          /* 0 if there is none, or it was not found */
    map stubs;             /* see code_stub_slot() */
} code_view;

/* False, with a clause in `why`, if the relocations are damaged or too many. */
bool code_view_read(arena *memory, const elf_object *object, uint64_t *work, code_view *view,
                    const char **why);

/* Lends it a decoder, without which only data can be read. */
void code_view_attach(code_view *view, code_decoder *decoder);

/* False once the work allowed is used up, or memory has run out. */
bool code_view_spend(const code_view *view, uint64_t work);

bool code_view_decode(const code_view *view, uint64_t address, code_instruction *instruction);

/* The TOC pointer that a function's first two instructions set up, or 0 if they do not. */
uint64_t code_view_toc_at(const code_view *view, uint64_t address);

/* Sweeps all of the object's code. False if guesses may be missing. */
bool code_view_sweep(const code_view *view, code_sweep *sweep);

const Elf64_Phdr *code_view_segment(const code_view *view, uint64_t address); /* or NULL */

bool code_view_is_writable(const code_view *view, uint64_t address); /* once it is relocated */
bool code_view_is_code(const code_view *view, uint64_t address);
bool code_view_is_seam(const code_view *view, uint64_t address); /* no variable spans it */

/* As code_window(); empty in .bss. If the file cannot be read, no more work is allowed. */
elf_span code_view_bytes(const code_view *view, uint64_t address, uint64_t least);

/* The first link at or after the address, and the one at it. Either may be NULL. */
const code_link *code_view_next_link(const code_view *view, uint64_t address);
const code_link *code_view_link(const code_view *view, uint64_t address);

/* The length of the text at the address, with its terminator; 0 if it does not look like text. */
uint64_t code_view_text_size(const code_view *view, uint64_t address);

/* The string at the address, if it is read-only and ends. */
const char *code_view_string(const code_view *view, uint64_t address);

#endif
