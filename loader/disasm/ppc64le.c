/* Translates Capstone's ppc64le instructions into code_instruction, and sweeps ppc64le code. */
#include "disasm/architecture.h"

#include "base/text.h"

#include <elf.h>

enum {
    STACK = 1,
    TOC = 2,
    FRAME = 31,
    COUNTER = 32,
    TOC_SAVE_OFFSET = 24
};

static code_place register_of(unsigned name)
{
    return name >= PPC_REG_R0 && name <= PPC_REG_R31 ? (code_place)(name - PPC_REG_R0)
                                                     : CODE_NOWHERE;
}

static code_place register_in(const cs_ppc_op *operand)
{
    return operand->type == PPC_OP_REG ? register_of(operand->reg) : CODE_NOWHERE;
}

/* `kind` is the mnemonic without its leading "l" or "st". */
static uint8_t width_of(const char *kind)
{
    static const struct {
        const char *start;
        uint8_t width;
    } widths[] = {{"b", 1},   {"h", 2},   {"w", 4},    {"d", 8},     {"fs", 4},    {"fd", 8},
                  {"fiw", 4}, {"xsd", 8}, {"xvds", 8}, {"xvd2", 16}, {"xvw4", 16}, {"vx", 16}};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (text_starts(kind, widths[i].start))
            return widths[i].width;
    return 0;
}

static void lift_access(const cs_insn *insn, bool loads, code_instruction *out)
{
    const cs_ppc *ppc = &insn->detail->ppc;
    const cs_ppc_op *last = &ppc->operands[ppc->op_count - 1];
    const char *kind = insn->mnemonic + (loads ? 1 : 2), *comma = strchr(out->text, ',');
    const code_place value = register_in(ppc->operands);
    code_access *access = &out->access;
    access->width = width_of(kind);
    if (last->type == PPC_OP_MEM) {
        access->base = register_of(last->mem.base);
        access->offset = last->mem.disp;
    } else {
        /* As the first of two address registers, r0 means none. */
        const code_place first = ppc->op_count == 3 ? register_in(last - 1) : CODE_NOWHERE;
        const bool both = first != CODE_NOWHERE && first != 0;
        access->base = both ? first : register_in(last);
        access->index = both ? register_in(last) : CODE_NOWHERE;
        access->unscaled = true;
    }
    if (comma)
        out->cut_start = (uint8_t)(comma - out->text);
    if (value == TOC && access->base == STACK && access->offset == TOC_SAVE_OFFSET) {
        out->operation = CODE_PADDING;
        return;
    }
    out->written = loads ? 0 : CODE_BIT(CODE_MEMORY);
    code_mark_written(loads ? value : CODE_NOWHERE, out);

    out->narrow = access->width == 4;
    if (text_ends(kind, "u") || text_ends(kind, "ux"))
        code_mark_written(access->base, out);
    else if (last->type == PPC_OP_MEM && access->width >= 4)
        code_set_operation(out, CODE_COPY, loads ? value : CODE_MEMORY, loads ? CODE_MEMORY : value,
                           CODE_NOWHERE);
}

static void lift_branch(const cs_insn *insn, code_instruction *out)
{
    const cs_ppc *ppc = &insn->detail->ppc;
    const char *name = insn->mnemonic;
    const size_t length = strcspn(name, "+-");
    const bool links = name[length - 1] == 'l';
    if (strstr(name, "ctr")) {
        out->from = COUNTER;
        out->flow = links ? CODE_CALL : !strcmp(name, "bctr") ? CODE_JUMP : CODE_BRANCH;
    } else if (strstr(name, "lr")) {
        out->flow = links ? CODE_CALL : !strcmp(name, "blr") ? CODE_STOP : CODE_NEXT;
    } else {
        const cs_ppc_op *last = &ppc->operands[ppc->op_count ? ppc->op_count - 1 : 0];
        const char *space = strrchr(out->text, ' ');
        out->flow = links ? CODE_CALL : !strcmp(name, "b") ? CODE_JUMP : CODE_BRANCH;
        if (ppc->op_count && last->type == PPC_OP_IMM && space) {
            out->target = (uint64_t)last->imm;
            out->cut_start = (uint8_t)(space - out->text);
        }
    }
}

static const struct {
    const char *name;
    code_operation operation;
    bool upper, is_signed; /* of its 16-bit immediate */
} operations[] = {
    {"li", CODE_COPY, false, true},      {"lis", CODE_COPY, true, true},
    {"mr", CODE_COPY, false, false},     {"extsw", CODE_COPY, false, false},
    {"addi", CODE_ADD, false, true},     {"addis", CODE_ADD, true, true},
    {"add", CODE_ADD, false, false},     {"ori", CODE_OR, false, false},
    {"oris", CODE_OR, true, false},      {"or", CODE_OR, false, false},
    {"andi.", CODE_AND, false, false},   {"slwi", CODE_SHIFT, false, false},
    {"isel", CODE_EITHER, false, false},
};

static void lift_arithmetic(const cs_insn *insn, code_instruction *out)
{
    const cs_ppc *ppc = &insn->detail->ppc;
    const code_place to = register_in(ppc->operands);
    const char *comma = strchr(out->text, ',');
    code_mark_written(to, out);
    for (size_t row = 0; row < COUNT_OF(operations) && comma; row++) {
        if (strcmp(insn->mnemonic, operations[row].name) != 0)
            continue;
        code_place sources[2] = {CODE_NOWHERE, CODE_NOWHERE};
        for (size_t i = 0; i < 2 && i + 1 < ppc->op_count; i++) {
            const cs_ppc_op *operand = &ppc->operands[i + 1];
            sources[i] = operand->type == PPC_OP_IMM ? CODE_NUMBER : register_in(operand);
            if (operand->type == PPC_OP_IMM)
                out->number = operations[row].is_signed
                                  ? code_extend_sign((uint64_t)operand->imm, 16)
                                  : (uint64_t)operand->imm & 0xffff;
        }
        out->upper = operations[row].upper;
        out->number <<= out->upper ? 16 : 0;
        out->cut_start = (uint8_t)(comma - out->text);
        code_set_operation(out, operations[row].operation, to, sources[0], sources[1]);
    }
}

static bool only_reads(const char *name)
{
    static const char *const starts[] = {"cmp", "mt", "tw", "td", "dcb", "icb", "cr", "mcr"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts(name, starts[i]))
            return true;
    return false;
}

static void lift(const code_decoded *decoded, code_instruction *out)
{
    const cs_insn *insn = decoded->insn;
    const cs_ppc *ppc = &insn->detail->ppc;
    const char *name = insn->mnemonic;
    /* "ori r2, r2, 0" is a nop that ends a dispatch group. */
    if (!strcmp(name, "nop") || !strcmp(out->text, "ori r2, r2, 0"))
        out->operation = CODE_PADDING;
    else if (name[0] == 'b' && !text_starts(name, "bperm") && !text_starts(name, "bcd"))
        lift_branch(insn, out);
    else if (!strcmp(name, "trap") || !strcmp(name, "attn"))
        out->flow = CODE_STOP;
    else if (!strcmp(name, "mtctr"))
        code_set_operation(out, CODE_COPY, COUNTER, register_in(ppc->operands), CODE_NOWHERE);
    else if (ppc->op_count > 1 && ((name[0] == 'l' && name[1] != 'i') || text_starts(name, "st")))
        lift_access(insn, name[0] == 'l', out);
    else if (ppc->op_count && !only_reads(name))
        lift_arithmetic(insn, out);
}

/* Primary opcode 0 is data: a jump table or a traceback table. The other opcodes here work on
 * registers alone. */
static bool is_plain(uint32_t word)
{
    const uint32_t opcode = word >> 26;
    return opcode == 0 || opcode == 4 || opcode == 31 || opcode == 59 || opcode == 60 ||
           opcode == 63;
}

static void sweep_words(code_sweep *sweep, const unsigned char *bytes, uint64_t size,
                        uint64_t address)
{
    enum {
        ADDI = 14,
        ADDIS = 15,
        BRANCH = 18,
        FIRST_LOAD = 32,
        LD = 58
    };
    const uint16_t lower = (uint16_t)(sweep->low - sweep->toc);
    for (uint64_t i = 0; i + 4 <= size; i += 4) {
        const uint32_t word = code_word_at(bytes + i), opcode = word >> 26;
        const uint64_t site = address + i, offset = code_extend_sign(word, 16);
        if (sweep->sought == CODE_SEEK_BRANCHES && opcode == BRANCH)
            code_sweep_offer(sweep, site, site + code_extend_sign(word & ~3U, 26));
        else if (sweep->sought == CODE_SEEK_LOADS && opcode == LD && (uint16_t)word == lower)
            code_sweep_offer(sweep, site, sweep->low);
        else if (sweep->sought == CODE_SEEK_ADDRESSES && (word >> 16 & 31) == TOC &&
                 (opcode == ADDI || opcode == ADDIS || opcode >= FIRST_LOAD))
            code_sweep_offer(sweep, site, sweep->toc + (opcode == ADDIS ? offset << 16 : offset));
    }
}

const code_architecture code_ppc64le = {
    .number = EM_PPC64,
    .arch = CS_ARCH_PPC,
    .mode = CS_MODE_64,
    .width = 4,
    .stack = STACK,
    .frame = FRAME,
    .toc = TOC,
    .arguments = {3, 4, 5, 6, 7, 8},
    .preserved = (CODE_BIT(COUNTER) - CODE_BIT(13)) | CODE_BIT(STACK) | CODE_BIT(TOC),
    .scratch = CODE_BIT(11) | CODE_BIT(12) | CODE_BIT(COUNTER),
    .relative_relocation = R_PPC64_RELATIVE,
    .ifunc_relocation = R_PPC64_IRELATIVE,
    .slack = 1 << 15,
    .lift = lift,
    .is_plain = is_plain,
    .sweep = sweep_words,
};
