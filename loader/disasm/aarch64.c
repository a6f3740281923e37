/* Translates Capstone's aarch64 instructions into code_instruction, and sweeps aarch64 code. */
#include "disasm/architecture.h"

#include "base/text.h"

#include <elf.h>

enum {
    FRAME = 29,
    LINK = 30,
    STACK = 31,
    PAGE_BYTES = 4096
};

static bool is_narrow(unsigned name)
{
    return (name >= ARM64_REG_W0 && name <= ARM64_REG_W30) || name == ARM64_REG_WZR;
}

static code_place register_of(unsigned name)
{
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return (code_place)(name - ARM64_REG_X0);
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
        return (code_place)(name - ARM64_REG_W0);
    if (name == ARM64_REG_X29 || name == ARM64_REG_X30)
        return name == ARM64_REG_X29 ? FRAME : LINK;
    return name == ARM64_REG_SP ? STACK : CODE_NOWHERE;
}

static code_place register_in(const cs_arm64_op *operand)
{
    return operand->type == ARM64_OP_REG ? register_of(operand->reg) : CODE_NOWHERE;
}

static code_place source_in(const cs_arm64_op *operand, code_instruction *out)
{
    if (operand->type == ARM64_OP_IMM && operand->shift.value < 64) {
        out->number = (uint64_t)operand->imm << operand->shift.value;
        return CODE_NUMBER;
    }
    if (operand->type != ARM64_OP_REG || operand->shift.value || operand->ext)
        return CODE_NOWHERE;
    return operand->reg == ARM64_REG_XZR || operand->reg == ARM64_REG_WZR ? CODE_ZERO
                                                                          : register_in(operand);
}

static void cut_from(const char *at, code_instruction *out)
{
    if (at)
        out->cut_start = (uint8_t)(at - out->text);
}

/* Returns the bytes that a load or store moves for each register; 0 for a list of vectors. */
static uint8_t width_of(const cs_insn *insn)
{
    static const char letters[] = "bhswdxq";
    static const uint8_t widths[] = {1, 2, 4, 4, 8, 8, 16};
    const char last = insn->mnemonic[strlen(insn->mnemonic) - 1];
    const char *letter = strchr(letters, strchr("bhw", last) ? last : insn->op_str[0]);
    return letter && *letter ? widths[letter - letters] : 0;
}

static void lift_access(const cs_insn *insn, size_t at, code_instruction *out)
{
    const cs_arm64 *arm = &insn->detail->arm64;
    const cs_arm64_op *operands = arm->operands;
    const unsigned id = insn->id;
    const bool loads = text_starts(insn->mnemonic, "ld");
    const bool pair = at == 2 && strchr(insn->mnemonic, 'p');
    const uint8_t width = width_of(insn);
    out->access =
        (code_access){register_of(operands[at].mem.base), register_of(operands[at].mem.index),
                      (uint8_t)(pair ? 2 * width : width), .offset = operands[at].mem.disp};
    cut_from(strchr(out->text, '['), out);
    if (!loads)
        out->written |= CODE_BIT(CODE_MEMORY);
    /* An exclusive store and the atomic operations write registers too. */
    if (!text_starts(insn->mnemonic, "st") || strchr(insn->mnemonic, 'x'))
        for (size_t i = 0; i < at; i++)
            code_mark_written(register_in(operands + i), out);
    if (arm->writeback || at + 1 < arm->op_count) {
        code_mark_written(out->access.base, out);
        /* A step down after the access is taken as one before it, so that its direction shows. */
        if (at + 1 < arm->op_count && operands[at + 1].type == ARM64_OP_IMM &&
            operands[at + 1].imm < 0)
            out->access.offset = operands[at + 1].imm;
        return;
    }
    const bool copies = id == ARM64_INS_LDR || id == ARM64_INS_LDUR || id == ARM64_INS_STR ||
                        id == ARM64_INS_STUR || id == ARM64_INS_LDP || id == ARM64_INS_STP;
    if (!copies || width < 4 || width > 8)
        return;
    out->narrow = width == 4;
    out->second = pair ? register_in(operands + 1) : CODE_NOWHERE;
    if (loads)
        code_set_operation(out, CODE_COPY, register_in(operands), CODE_MEMORY, CODE_NOWHERE);
    else
        code_set_operation(out, CODE_COPY, CODE_MEMORY, source_in(operands, out), CODE_NOWHERE);
}

static bool lift_flow(const cs_insn *insn, code_instruction *out)
{
    static const struct {
        const char *start;
        code_flow flow;
    } flows[] = {{"b ", CODE_JUMP},     {"b.", CODE_BRANCH},    {"bl ", CODE_CALL},
                 {"blr", CODE_CALL},    {"brk ", CODE_STOP},    {"br ", CODE_JUMP},
                 {"bra", CODE_JUMP},    {"cbz ", CODE_BRANCH},  {"cbnz ", CODE_BRANCH},
                 {"tbz ", CODE_BRANCH}, {"tbnz ", CODE_BRANCH}, {"ret", CODE_STOP},
                 {"udf ", CODE_STOP}};
    for (size_t i = 0; i < COUNT_OF(flows) && !out->flow; i++)
        if (out->text[0] == flows[i].start[0] && text_starts(out->text, flows[i].start))
            out->flow = flows[i].flow;
    const cs_arm64 *arm = &insn->detail->arm64;
    if (out->flow == CODE_NEXT || out->flow == CODE_STOP || !arm->op_count)
        return out->flow != CODE_NEXT;
    const cs_arm64_op *last = &arm->operands[arm->op_count - 1];
    if (last->type == ARM64_OP_IMM) {
        out->target = (uint64_t)last->imm;
        cut_from(strrchr(out->text, ' '), out);
    } else {
        out->from = register_in(arm->operands);
    }
    return true;
}

static void lift_address(const cs_insn *insn, code_place to, code_instruction *out)
{
    out->number = (uint64_t)insn->detail->arm64.operands[1].imm;
    /* Against an erratum of the Cortex-A53, linkers turn an adrp at the end of a page into adr. */
    const bool was_adrp =
        out->number % PAGE_BYTES == 0 && out->address % PAGE_BYTES >= PAGE_BYTES - 8;
    code_set_operation(out, insn->id == ARM64_INS_ADRP || was_adrp ? CODE_PAGE : CODE_ADDRESS, to,
                       CODE_NOWHERE, CODE_NOWHERE);
}

static void lift_binary(const cs_insn *insn, code_place to, code_instruction *out)
{
    static const struct {
        const char *name;
        code_operation operation;
    } operations[] = {{"add", CODE_ADD}, {"orr", CODE_OR},    {"eor", CODE_XOR},
                      {"and", CODE_AND}, {"lsl", CODE_SHIFT}, {"csel", CODE_EITHER}};
    const cs_arm64_op *operands = insn->detail->arm64.operands;
    const code_place from = source_in(operands + 1, out), other = source_in(operands + 2, out);
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (!strcmp(insn->mnemonic, operations[i].name))
            code_set_operation(out, operations[i].operation, to, from, other);
    if (!strcmp(insn->mnemonic, "sub") && other == CODE_NUMBER) {
        out->number = -out->number;
        code_set_operation(out, CODE_ADD, to, from, other);
    } else if (!strcmp(insn->mnemonic, "csinc") && other == CODE_ZERO) {
        out->number = 1;
        code_set_operation(out, CODE_EITHER, to, from, CODE_NUMBER);
    }
}

static void lift_arithmetic(const cs_insn *insn, code_instruction *out)
{
    const cs_arm64 *arm = &insn->detail->arm64;
    const cs_arm64_op *operands = arm->operands;
    const code_place to = register_in(operands);
    const char *name = insn->mnemonic;
    if (!strcmp(name, "cmp") || !strcmp(name, "cmn") || !strcmp(name, "tst") ||
        text_starts(name, "ccm"))
        return;
    code_mark_written(to, out);
    out->narrow = to != CODE_NOWHERE && is_narrow(operands->reg);
    cut_from(strchr(out->text, ','), out);
    if (insn->id == ARM64_INS_ADRP || insn->id == ARM64_INS_ADR) {
        lift_address(insn, to, out);
    } else if (arm->op_count == 2 && (text_starts(name, "ldr") || !strcmp(name, "prfm"))) {
        out->access =
            (code_access){CODE_PC, CODE_NOWHERE, width_of(insn), .offset = operands[1].imm};
    } else if (!strcmp(name, "mov") || !strcmp(name, "movz")) {
        code_set_operation(out, CODE_COPY, to, source_in(operands + 1, out), CODE_NOWHERE);
    } else if (!strcmp(name, "cset") || !strcmp(name, "csetm")) {
        out->number = !name[4] ? 1 : out->narrow ? UINT32_MAX : UINT64_MAX;
        code_set_operation(out, CODE_EITHER, to, CODE_ZERO, CODE_NUMBER);
    } else if (arm->op_count == 3) {
        lift_binary(insn, to, out);
    }
}

/* Capstone 4 knows the marks for branch targets and signed pointers only as hints. */
static bool is_hint(const char *name)
{
    return !strcmp(name, "nop") || !strcmp(name, "hint") || !strcmp(name, "bti") ||
           text_ends(name, "iasp") || text_ends(name, "ibsp") || text_ends(name, "1716");
}

static void lift(const code_decoded *decoded, code_instruction *out)
{
    const cs_insn *insn = decoded->insn;
    const cs_arm64 *arm = &insn->detail->arm64;
    if (is_hint(insn->mnemonic)) {
        out->operation = CODE_PADDING;
        return;
    }
    if (lift_flow(insn, out))
        return;
    for (size_t i = 0; i < arm->op_count; i++)
        if (arm->operands[i].type == ARM64_OP_MEM) {
            lift_access(insn, i, out);
            return;
        }
    if (arm->op_count)
        lift_arithmetic(insn, out);
}

/* Every instruction that holds part of an address is in the base architecture, which Capstone
 * knows, unless it is in the group of branches. */
static bool is_plain(uint32_t word)
{
    return (word >> 26 & 7) != 5;
}

static void sweep_words(code_sweep *sweep, const unsigned char *bytes, uint64_t size,
                        uint64_t address)
{
    const uint32_t load = 0xf9400000 | (uint32_t)(sweep->low % PAGE_BYTES / 8) << 10;
    for (uint64_t i = 0; i + 4 <= size; i += 4) {
        const uint32_t word = code_word_at(bytes + i);
        const uint64_t site = address + i;
        if (sweep->sought == CODE_SEEK_BRANCHES && (word & 0x7c000000) == 0x14000000) {
            code_sweep_offer(sweep, site, site + code_extend_sign(word, 26) * 4);
        } else if (sweep->sought == CODE_SEEK_LOADS && (word & 0xfffffc00) == load) {
            code_sweep_offer(sweep, site, sweep->low);
        } else if (sweep->sought == CODE_SEEK_ADDRESSES && (word & 0x1f000000) == 0x10000000) {
            const uint64_t distance = code_extend_sign((word >> 5) << 2 | (word >> 29 & 3), 21);
            const uint64_t page = (site / PAGE_BYTES + distance) * PAGE_BYTES;
            code_sweep_offer(sweep, site, word >> 31 ? page + PAGE_BYTES / 2 : site + distance);
        }
    }
}

const code_architecture code_aarch64 = {
    .number = EM_AARCH64,
    .arch = CS_ARCH_ARM64,
    .mode = CS_MODE_LITTLE_ENDIAN,
    .width = 4,
    .stack = STACK,
    .frame = FRAME,
    .toc = CODE_NOWHERE,
    .arguments = {0, 1, 2, 3, 4, 5},
    .preserved = (CODE_BIT(LINK) - CODE_BIT(19)) | CODE_BIT(STACK),
    .scratch = CODE_BIT(16) | CODE_BIT(17),
    .relative_relocation = R_AARCH64_RELATIVE,
    .ifunc_relocation = R_AARCH64_IRELATIVE,
    .slack = PAGE_BYTES / 2,
    .lift = lift,
    .is_plain = is_plain,
    .sweep = sweep_words,
};
