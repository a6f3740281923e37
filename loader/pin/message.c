#include "pin/message.h"

#include "pin/bytes.h"
#include "pin/kernel.h"

#include <errno.h>
#include <stdarg.h>

enum {
    MOST_STRING_BYTES = 400
};

typedef struct line {
    char bytes[1600];
    size_t length;
} line;

/* Leaves room for the newline. */
static void add_byte(line *out, char byte)
{
    if (out->length < sizeof out->bytes - 1)
        out->bytes[out->length++] = byte;
}

static void add_plain(line *out, const char *string)
{
    while (*string)
        add_byte(out, *string++);
}

static void add_printable(line *out, const char *string)
{
    const size_t limit = out->length + MOST_STRING_BYTES;
    for (; *string && out->length < limit; string++) {
        const unsigned char byte = (unsigned char)*string;
        if (byte >= ' ' && byte < 0x7f) {
            add_byte(out, *string);
            continue;
        }
        add_plain(out, "\\x");
        add_byte(out, pin_hex_digit(byte >> 4U));
        add_byte(out, pin_hex_digit(byte));
    }
    add_plain(out, *string ? "..." : "");
}

static void add_number(line *out, size_t number)
{
    char digits[PIN_MOST_DIGITS + 1];
    pin_number_write(digits, number);
    add_plain(out, digits);
}

void pin_message_print(const char *format, ...)
{
    line out;
    out.length = 0;
    add_plain(&out, "mcaload-pin: ");
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        const char *rest = NULL;
        if ((rest = pin_string_after(format, "%s")))
            add_printable(&out, va_arg(arguments, const char *));
        else if ((rest = pin_string_after(format, "%zu")))
            add_number(&out, va_arg(arguments, size_t));
        else
            add_byte(&out, *format);
        format = rest ? rest : format + 1;
    }
    va_end(arguments);
    out.bytes[out.length++] = '\n';
    pin_stderr_write(out.bytes, out.length);
}

const char *pin_message_cause(int failure)
{
    static const struct {
        int failure;
        const char *words;
    } causes[] = {
        {ENOENT, "no such file"},
        {ENOTDIR, "no such file"},
        {EACCES, "permission denied"},
        {EISDIR, "it is a directory"},
        {ESPIPE, "it is not a regular file"},
        {EFBIG, "it is larger than 16 MiB"},
        {EMFILE, "too many open files"},
        {ENFILE, "too many open files"},
        {ENOMEM, "out of memory"},
    };
    for (size_t i = 0; i < sizeof causes / sizeof causes[0]; i++)
        if (causes[i].failure == failure)
            return causes[i].words;
    return "the system refused";
}
