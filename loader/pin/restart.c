#include "pin/restart.h"

#include "pin/bytes.h"
#include "pin/kernel.h"

#include <elf.h>

#define TUNABLES "GLIBC_TUNABLES="
#define TUNABLE "glibc.rtld.optional_static_tls="
#define GRANTED "MCALOAD_STATIC_TLS=" /* how much of the tunable's value a restart has added */

enum {
    TUNABLE_DEFAULT = 512, /* ld.so keeps this much only to speed dynamic TLS up */
    AUDITORS_SHARE = 288   /* and adds this for an auditor's libc, which this one does without */
};

static size_t read_number(const char *digits)
{
    const char *hexadecimal = pin_string_after(digits, "0x");
    size_t value = 0;
    for (const char *at = hexadecimal ? hexadecimal : digits; pin_hex_value(*at) >= 0; at++)
        value = value * (hexadecimal ? 16 : 10) + (size_t)pin_hex_value(*at);
    return value;
}

/* The last setting counts. */
static size_t read_tunable(const char *tunables)
{
    size_t value = TUNABLE_DEFAULT;
    for (const char *digits = NULL; *tunables; tunables++)
        if ((digits = pin_string_after(tunables, TUNABLE)))
            value = read_number(digits);
    return value;
}

/* The path that was executed keeps the process's name, unless it is a script's: the arguments are
 * by now those of its interpreter. */
static const char *path_to_execute(const pin_start *start, const char *program)
{
    pin_contents contents;
    if (!start->executed || pin_contents_map(start->executed, &contents) != 0)
        return program;
    const bool is_program = pin_string_after(contents.bytes, ELFMAG);
    pin_memory_unmap(contents.bytes, contents.size);
    return is_program ? start->executed : program;
}

static void execute(const pin_start *start, const char *program, size_t needed, size_t granted)
{
    const char *given = pin_start_variable(start, TUNABLES), *tunables = given ? given : "";
    size_t count = 0, size = sizeof TUNABLES TUNABLE GRANTED + (size_t)3 * PIN_MOST_DIGITS;
    while (start->environment[count])
        count++;
    size += pin_string_length(tunables) + (count + 3) * sizeof(char *);
    char **environment = pin_memory_map(size), **next = environment;
    if (!environment)
        return;
    for (char *const *item = start->environment; *item; item++)
        if (!pin_string_after(*item, TUNABLES) && !pin_string_after(*item, GRANTED))
            *next++ = *item;
    char *at = next[0] = (char *)(environment + count + 3);
    at = pin_string_write(pin_string_write(at, TUNABLES), tunables);
    at = pin_string_write(at, *tunables ? ":" TUNABLE : TUNABLE);
    next[1] = pin_number_write(at, read_tunable(tunables) + needed - granted) + 1;
    pin_number_write(pin_string_write(next[1], GRANTED), needed);
    pin_program_execute(path_to_execute(start, program), start->arguments, environment);
    pin_memory_unmap(environment, size);
}

void pin_restart_for_tls(const pin_start *start, const char *program, size_t needed)
{
    const char *digits = pin_start_variable(start, GRANTED);
    const size_t granted = digits ? read_number(digits) : 0;
    if (start->interpreted && needed > granted &&
        needed - granted > AUDITORS_SHARE + TUNABLE_DEFAULT)
        execute(start, program, needed, granted);
}
