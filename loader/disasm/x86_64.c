/* Translates Capstone's x86-64 instructions into code_instruction, and sweeps x86-64 code. */
#include "disasm/architecture.h"

#include "base/text.h"

#include <elf.h>

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15
};

/* `registers` holds each register's number plus 1, so that 0 stands for any other register. */
#define NAMED(n, q, d, w, b)                                                                       \
    [X86_REG_##q] = (n) + 1, [X86_REG_##d] = (n) + 1, [X86_REG_##w] = (n) + 1,                     \
    [X86_REG_##b] = (n) + 1
#define LETTERED(l) NAMED(R##l##X, R##l##X, E##l##X, l##X, l##L), [X86_REG_##l##H] = R##l##X + 1
#define POINTER(p) NAMED(R##p, R##p, E##p, p, p##L)
#define NUMBERED(r) NAMED(r, r, r##D, r##W, r##B)

static const uint8_t registers[X86_REG_ENDING] = {
    LETTERED(A),   LETTERED(B),   LETTERED(C),   LETTERED(D),   POINTER(SP),   POINTER(BP),
    POINTER(SI),   POINTER(DI),   NUMBERED(R8),  NUMBERED(R9),  NUMBERED(R10), NUMBERED(R11),
    NUMBERED(R12), NUMBERED(R13), NUMBERED(R14), NUMBERED(R15),
};

static code_place register_of(unsigned name)
{
    return name < X86_REG_ENDING && registers[name] ? (code_place)(registers[name] - 1)
                                                    : CODE_NOWHERE;
}

static code_place place_of(const cs_x86_op *operand, code_instruction *out)
{
    if (operand->type == X86_OP_IMM) {
        out->number = (uint64_t)operand->imm;
        return CODE_NUMBER;
    }
    if (operand->size != 4 && operand->size != 8)
        return CODE_NOWHERE;
    return operand->type == X86_OP_MEM ? CODE_MEMORY : register_of(operand->reg);
}

/* Capstone 4 gives these scalar operands the width of a whole vector. */
static uint8_t width_of(const cs_insn *insn, const cs_x86_op *operand)
{
    if (insn->id == X86_INS_COMISS || insn->id == X86_INS_VCOMISS)
        return 4;
    return insn->id == X86_INS_COMISD || insn->id == X86_INS_VCOMISD ? 8 : operand->size;
}

static void lift_access(const cs_insn *insn, const cs_x86_op *operand, code_instruction *out)
{
    const x86_op_mem *memory = &operand->mem;
    out->access = (code_access){register_of(memory->base), register_of(memory->index),
                                width_of(insn, operand), .offset = memory->disp};
    /* Capstone's own account of writes to memory misses many vector stores. */
    if (operand == insn->detail->x86.operands && insn->id != X86_INS_CMP &&
        insn->id != X86_INS_TEST && insn->id != X86_INS_PUSH)
        out->written |= CODE_BIT(CODE_MEMORY);
    if (memory->base != X86_REG_RIP && memory->base != X86_REG_EIP)
        return;
    out->access.base = CODE_PC;
    out->access.offset = (int64_t)(out->address + out->size + (uint64_t)memory->disp);
    const char *open = strchr(out->text, '['), *close = strchr(out->text, ']');
    if (open && close > open) {
        out->cut_start = (uint8_t)(open - out->text);
        out->cut_end = (uint8_t)(close - out->text);
    }
}

static void lift_lea(code_place to, code_instruction *out)
{
    const code_access access = out->access;
    out->access = (code_access){.base = CODE_NOWHERE, .index = CODE_NOWHERE};
    out->number = (uint64_t)access.offset;
    if (access.base == CODE_PC) {
        code_set_operation(out, CODE_COPY, to, CODE_NOWHERE, CODE_NOWHERE);
        out->operation = CODE_ADDRESS;
    } else if (access.index == CODE_NOWHERE) {
        code_set_operation(out, CODE_ADD, to, access.base, CODE_NUMBER);
    } else {
        code_set_operation(out, CODE_INDEX, to, access.base, access.index);
    }
}

static code_operation operation_of(const cs_insn *insn)
{
    static const struct {
        x86_insn id;
        code_operation operation;
    } operations[] = {{X86_INS_ADD, CODE_ADD},   {X86_INS_OR, CODE_OR},
                      {X86_INS_XOR, CODE_XOR},   {X86_INS_AND, CODE_AND},
                      {X86_INS_SHL, CODE_SHIFT}, {X86_INS_SAL, CODE_SHIFT}};
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (insn->id == operations[i].id)
            return operations[i].operation;
    return strncmp(insn->mnemonic, "cmov", 4) ? CODE_OTHER : CODE_EITHER;
}

/* GCC sets and clears flags in one byte of a register, as in "or ah, 1". */
static void lift_byte(const cs_insn *insn, code_instruction *out)
{
    const cs_x86_op *first = insn->detail->x86.operands, *second = first + 1;
    const x86_reg name = first->reg;
    const code_place to = register_of(name);
    const bool high =
        name == X86_REG_AH || name == X86_REG_BH || name == X86_REG_CH || name == X86_REG_DH;
    const unsigned shift = high ? 8 : 0;
    if (!strncmp(insn->mnemonic, "set", 3) && !high) {
        /* The other bytes are zero already, or are about to be dropped. */
        out->number = 1;
        code_set_operation(out, CODE_EITHER, to, CODE_ZERO, CODE_NUMBER);
    } else if (insn->id == X86_INS_OR && second->type == X86_OP_IMM) {
        out->number = ((uint64_t)second->imm & 0xff) << shift;
        code_set_operation(out, CODE_OR, to, to, CODE_NUMBER);
    } else if (insn->id == X86_INS_XOR && second->type == X86_OP_REG && second->reg == name) {
        out->number = ~(UINT64_C(0xff) << shift);
        code_set_operation(out, CODE_AND, to, to, CODE_NUMBER);
    }
}

static void lift_arithmetic(const cs_insn *insn, code_instruction *out)
{
    const cs_x86_op *first = insn->detail->x86.operands, *second = first + 1;
    const code_place to = place_of(first, out), from = place_of(second, out);
    const unsigned id = insn->id;
    out->narrow = first->size == 4;
    if (id == X86_INS_LEA) {
        lift_lea(to, out);
    } else if (id == X86_INS_MOV || id == X86_INS_MOVABS) {
        code_set_operation(out, CODE_COPY, to, from, CODE_NOWHERE);
    } else if (id == X86_INS_MOVZX && second->type == X86_OP_REG && text_ends(insn->op_str, "l")) {
        out->number = 0xff;
        code_set_operation(out, CODE_AND, to, register_of(second->reg), CODE_NUMBER);
    } else if (id == X86_INS_XOR && to == from) {
        code_set_operation(out, CODE_COPY, to, CODE_ZERO, CODE_NOWHERE);
    } else if (id == X86_INS_SUB && from == CODE_NUMBER) {
        out->number = -out->number;
        code_set_operation(out, CODE_ADD, to, to, from);
    } else if (id == X86_INS_SBB && to == from) {
        out->number = out->narrow ? UINT32_MAX : UINT64_MAX;
        code_set_operation(out, CODE_EITHER, to, CODE_ZERO, CODE_NUMBER);
    } else if (operation_of(insn) != CODE_OTHER) {
        code_set_operation(out, operation_of(insn), to, to, from);
    }
}

static bool is_in_group(const cs_insn *insn, uint8_t group)
{
    return memchr(insn->detail->groups, group, insn->detail->groups_count);
}

static code_flow flow_of(const cs_insn *insn)
{
    if (is_in_group(insn, CS_GRP_RET) || insn->id == X86_INS_UD2 || insn->id == X86_INS_HLT)
        return CODE_STOP;
    if (is_in_group(insn, CS_GRP_CALL))
        return CODE_CALL;
    if (insn->id == X86_INS_JMP || insn->id == X86_INS_LJMP)
        return CODE_JUMP;
    return is_in_group(insn, CS_GRP_JUMP) || is_in_group(insn, CS_GRP_BRANCH_RELATIVE) ? CODE_BRANCH
                                                                                       : CODE_NEXT;
}

static void lift(const code_decoded *decoded, code_instruction *out)
{
    const cs_insn *insn = decoded->insn;
    const cs_x86 *x86 = &insn->detail->x86;
    if (insn->id == X86_INS_NOP || insn->id == X86_INS_ENDBR64) {
        out->operation = CODE_PADDING;
        return;
    }
    for (size_t i = 0; i < decoded->written_count; i++)
        code_mark_written(register_of(decoded->written[i]), out);
    for (size_t i = 0; i < x86->op_count; i++)
        if (x86->operands[i].type == X86_OP_MEM)
            lift_access(insn, &x86->operands[i], out);

    out->flow = flow_of(insn);
    if (x86->op_count && x86->operands->type == X86_OP_REG && x86->operands->size == 1)
        lift_byte(insn, out);
    else if (out->flow == CODE_NEXT && x86->op_count == 2)
        lift_arithmetic(insn, out);
    if (out->flow == CODE_NEXT || out->flow == CODE_STOP || !x86->op_count)
        return;
    out->written = 0;
    if (x86->operands->type == X86_OP_IMM) {
        out->target = (uint64_t)x86->operands->imm;
        out->cut_start = (uint8_t)strlen(insn->mnemonic);
    } else {
        out->from = place_of(x86->operands, out);
    }
}

enum {
    BLOCK_BYTES = 32
};

/* Whether a displacement at some byte of the block leads into the range, of which the first byte's
 * end is `from` past the start. Nearly none does, which vectors tell quickly. */
static bool may_reach(const unsigned char *block, uint32_t from, uint32_t range)
{
    typedef uint32_t words __attribute__((vector_size(16)));
    words hits = {0};
#pragma GCC unroll 8
    for (uint32_t i = 0; i < BLOCK_BYTES / 4; i++) {
        const uint32_t at = i / 4 * (uint32_t)sizeof(words) + i % 4;
        words displacements;
        memcpy(&displacements, block + at, sizeof displacements);
        hits |= (words)(displacements + (words){0, 4, 8, 12} + (from + at) < range);
    }
    return hits[0] | hits[1] | hits[2] | hits[3];
}

/* Whether the last byte of an opcode is that of lea or of a plain move, in whichever opcode map. */
static bool takes_no_immediate(unsigned opcode)
{
    return opcode == 0x8d || opcode == 0x8b || opcode == 0x89 || opcode == 0x10 || opcode == 0x28 ||
           opcode == 0x6f;
}

/* A displacement follows the opcode of a near call or jump, or the byte that means "rip +". */
static void sweep_bytes(code_sweep *sweep, const unsigned char *bytes, uint64_t size,
                        uint64_t address)
{
    const bool branches = sweep->sought == CODE_SEEK_BRANCHES;
    const uint64_t low = sweep->low, range = sweep->high - low;
    for (uint64_t i = 2; i + 4 <= size; i++) {
        while (i % BLOCK_BYTES == 0 && i + BLOCK_BYTES + 4 <= size && range <= INT32_MAX &&
               !may_reach(bytes + i, (uint32_t)(address + i + 4 - low), (uint32_t)range))
            i += BLOCK_BYTES;
        const uint64_t target =
            address + i + 4 + (uint64_t)(int64_t)(int32_t)code_word_at(bytes + i);
        if (target - low >= range)
            continue;
        const unsigned before = bytes[i - 1];
        const bool conditional = bytes[i - 2] == 0x0f && (before & 0xf0) == 0x80;
        if (branches ? (before & 0xfe) == 0xe8 || conditional : (before & 0xc7) == 5)
            code_sweep_add(
                sweep, (code_candidate){address + i - 1, target, takes_no_immediate(bytes[i - 2])});
    }
}

static uint64_t trivial_size(const unsigned char *bytes, uint64_t size)
{
    static const unsigned char landing_pad[] = {0xf3, 0x0f, 0x1e, 0xfa}, clear_eax[] = {0x31, 0xc0};
    enum {
        SET_EAX = 0xb8,
        SET_EAX_BYTES = 5,
        RETURN = 0xc3
    };
    uint64_t at = 0;
    if (size > sizeof landing_pad && memcmp(bytes, landing_pad, sizeof landing_pad) == 0)
        at += sizeof landing_pad;
    if (size - at > sizeof clear_eax && memcmp(bytes + at, clear_eax, sizeof clear_eax) == 0)
        at += sizeof clear_eax;
    else if (size - at > SET_EAX_BYTES && bytes[at] == SET_EAX)
        at += SET_EAX_BYTES;
    return at < size && bytes[at] == RETURN ? at + 1 : 0;
}

const code_architecture code_x86_64 = {
    .number = EM_X86_64,
    .arch = CS_ARCH_X86,
    .mode = CS_MODE_64,
    .lists_writes = true,
    .stack = RSP,
    .frame = RBP,
    .toc = CODE_NOWHERE,
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .preserved = CODE_BIT(RBX) | CODE_BIT(RSP) | CODE_BIT(RBP) | CODE_BIT(R12) | CODE_BIT(R13) |
                 CODE_BIT(R14) | CODE_BIT(R15),
    .scratch = CODE_BIT(R11),
    .relative_relocation = R_X86_64_RELATIVE,
    .ifunc_relocation = R_X86_64_IRELATIVE,
    .slack = 4, /* an immediate may follow the displacement */
    .lift = lift,
    .trivial_size = trivial_size,
    .sweep = sweep_bytes,
    .sweep_overlap = 5,
};
