/* An object as code sees it: which addresses are code, constants or variables, and what ld.so puts
 * into which words. All addresses are link-time ones. */
#ifndef DISASM_VIEW_H
#define DISASM_VIEW_H

#include "base/map.h"
#include "disasm/decoder.h"
#include "disasm/unwind.h"
#include "elf/object.h"

typedef enum code_reloc_kind {
    CODE_RELOC_ADDRESS, /* of something in this object: the addend */
    CODE_RELOC_NAME,
    CODE_RELOC_IFUNC, /* what the function at the addend returns */
    CODE_RELOC_TLS    /* a private thread-local variable */
} code_reloc_kind;

/* A word that ld.so fills in, and with what. */
typedef struct code_reloc {
    uint64_t address, addend;
    const Elf64_Sym *symbol; /* of CODE_RELOC_NAME */
    uint32_t type;
    code_reloc_kind kind;
    bool slot; /* an entry of the GOT, which only ld.so writes */
} code_reloc;

typedef struct code_view {
    arena *memory;
    const elf_object *object;
    const code_architecture *architecture;
    unwind_index unwind;
    VEC(code_reloc) relocs; /* by address */
    uint64_t *work;         /* how much may still be done; several views can share it */

    code_decoder *decoder; /* NULL until code_view_attach() */
    uint64_t toc;          /* 0 if there is none, or it was not found */
    map stubs;             /* see code_stub_slot() */
} code_view;

/* Reads the relocations and the unwind index. Returns false, with a clause in `why`, if the
 * relocations are damaged or too many. */
bool code_view_read(arena *memory, const elf_object *object, uint64_t *work, code_view *view,
                    const char **why);

/* Lends the view a decoder, without which only data can be read, and finds the TOC pointer. */
void code_view_attach(code_view *view, code_decoder *decoder);

/* Counts `work` as done. Returns false once the work allowed is used up, or memory has run out. */
bool code_view_spend(const code_view *view, uint64_t work);

bool code_view_decode(const code_view *view, uint64_t address, code_instruction *instruction);

/* Returns the TOC pointer that a function's first two instructions set up, or 0 if they do not. */
uint64_t code_view_toc_at(const code_view *view, uint64_t address);

/* Sweeps all of the object's code. Returns false if candidates may be missing. */
bool code_view_sweep(const code_view *view, code_sweep *sweep);

const Elf64_Phdr *code_view_segment(const code_view *view, uint64_t address); /* or NULL */

bool code_view_is_writable(const code_view *view, uint64_t address); /* once it is relocated */
bool code_view_is_code(const code_view *view, uint64_t address);
bool code_view_is_boundary(const code_view *view, uint64_t address); /* no variable spans it */

/* Returns the end of the linker's list of destructors, which tables of pointers follow. */
uint64_t code_view_lists_end(const code_view *view);

/* Returns code_window(), which is empty in .bss. If the file cannot be read, no more work is
 * allowed. */
elf_span code_view_bytes(const code_view *view, uint64_t address, uint64_t least);

/* Returns the first relocation at or after the address, or NULL. */
const code_reloc *code_view_next_reloc(const code_view *view, uint64_t address);
/* Returns the relocation at the address, or NULL. */
const code_reloc *code_view_reloc(const code_view *view, uint64_t address);

/* Returns the length of the text at the address, with its terminator; 0 if it is not like text. */
uint64_t code_view_text_size(const code_view *view, uint64_t address);

/* Returns the string at the address if it is read-only and terminated, or NULL. */
const char *code_view_string(const code_view *view, uint64_t address);

#endif
