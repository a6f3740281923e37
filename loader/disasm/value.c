#include "disasm/value.h"

#include <string.h>

static void add_choice(code_value *value, code_value_kind kind, uint64_t number)
{
    value->has_page |= kind == CODE_IS_PAGE;
    size_t at = 0;
    while (at < value->count && (value->numbers[at] < number ||
                                 (value->numbers[at] == number && value->kinds[at] < kind)))
        at++;
    if (value->overflowed ||
        (at < value->count && value->numbers[at] == number && value->kinds[at] == kind))
        return;
    if (value->count == CODE_MOST_CHOICES) {
        *value = (code_value){.has_unknown = true, .overflowed = true, .has_page = value->has_page};
        return;
    }
    for (size_t i = value->count++; i > at; i--) {
        value->numbers[i] = value->numbers[i - 1];
        value->kinds[i] = value->kinds[i - 1];
    }
    value->numbers[at] = number;
    value->kinds[at] = (uint8_t)kind;
}

static const code_value *keep(code_values *values, const code_value *value)
{
    if (!value->count && !value->overflowed)
        return NULL;
    code_value *kept = map_get(&values->kept, value, sizeof *value);
    if (!kept && (kept = ARENA_NEW(values->memory, code_value))) {
        *kept = *value;
        map_put(values->memory, &values->kept, value, sizeof *value, kept);
    }
    return kept;
}

const code_value *code_value_of(code_values *values, code_value_kind kind, uint64_t number)
{
    code_value value = {0};
    add_choice(&value, kind, number);
    return keep(values, &value);
}

const code_value *code_value_join(code_values *values, const code_value *a, const code_value *b)
{
    if (a == b)
        return a;
    if (!a || (b && b->overflowed)) {
        const code_value *swapped = a;
        a = b;
        b = swapped;
    }
    if (!b && a->has_unknown)
        return a;
    code_value joined = *a;
    joined.has_unknown |= !b || b->has_unknown;
    joined.has_page |= b && b->has_page;
    for (size_t i = 0; b && i < b->count; i++)
        add_choice(&joined, b->kinds[i], b->numbers[i]);
    return memcmp(&joined, a, sizeof joined) ? keep(values, &joined) : a;
}

static bool is_pointer(const code_value *value)
{
    return code_value_is(value, CODE_IS_ADDRESS) || code_value_is(value, CODE_IS_INDEXED);
}

static uint64_t apply(code_operation operation, uint64_t a, uint64_t b)
{
    if (operation == CODE_XOR)
        return a ^ b;
    if (operation == CODE_SHIFT)
        return a << b % 64;
    return operation == CODE_OR ? a | b : operation == CODE_AND ? a & b : a + b;
}

static void add_result(code_value *result, const code_instruction *instruction,
                       code_value_kind kind, uint64_t a, uint64_t b)
{
    const code_operation operation = instruction->operation;
    const uint64_t number = apply(operation, a, b);
    if (kind == CODE_IS_NUMBER)
        add_choice(result, kind, instruction->narrow ? (uint32_t)number : number);
    else if (operation != CODE_ADD || instruction->narrow || kind == CODE_IS_LOADED)
        result->has_unknown = true;
    else
        add_choice(result, kind == CODE_IS_PAGE && !instruction->upper ? CODE_IS_ADDRESS : kind,
                   number);
}

static const code_value *combine(code_values *values, const code_instruction *instruction,
                                 const code_value *from, const code_value *other)
{
    if (!from || !other)
        return NULL;
    code_value result = {.has_unknown = from->has_unknown || other->has_unknown};
    for (size_t i = 0; i < from->count; i++)
        for (size_t j = 0; j < other->count; j++) {
            /* An address that a loop steps is not listed further, which keeps where it began. */
            const bool stepped =
                from->kinds[i] == CODE_IS_ADDRESS && (from->has_unknown || from->count > 1);
            if (other->kinds[j] == CODE_IS_NUMBER && !stepped)
                add_result(&result, instruction, from->kinds[i], from->numbers[i],
                           other->numbers[j]);
            else
                result.has_unknown = true;
        }
    return keep(values, &result);
}

const code_value *code_value_compute(code_values *values, const code_instruction *instruction,
                                     const code_value *from, const code_value *other)
{
    switch (instruction->operation) {
    case CODE_PAGE:
        return code_value_of(values, CODE_IS_PAGE, instruction->number);
    case CODE_ADDRESS:
        return code_value_of(values, CODE_IS_ADDRESS, instruction->number);
    case CODE_COPY:
        return instruction->narrow && from
                   ? combine(values, instruction, from, code_value_of(values, CODE_IS_NUMBER, 0))
                   : from;
    case CODE_EITHER:
        return code_value_join(values, from, other);
    case CODE_ADD:
    case CODE_INDEX:
        if (!(instruction->operation == CODE_ADD && code_value_is(other, CODE_IS_NUMBER)) &&
            (is_pointer(from) || is_pointer(other)))
            return code_value_of(values, CODE_IS_INDEXED,
                                 (is_pointer(from) ? from : other)->numbers[0]);
        return instruction->operation == CODE_ADD ? combine(values, instruction, from, other)
                                                  : NULL;
    case CODE_AND:
        /* An unknown value that is masked with one bit is either that bit or 0. */
        if (!from && code_value_is(other, CODE_IS_NUMBER) &&
            __builtin_popcountll(other->numbers[0]) == 1)
            return code_value_join(values, other, code_value_of(values, CODE_IS_NUMBER, 0));
        return combine(values, instruction, from, other);
    case CODE_OR:
    case CODE_XOR:
    case CODE_SHIFT:
        return combine(values, instruction, from, other);
    default:
        return NULL;
    }
}
