#include "audit/pin/message.h"

#include "audit/client.h"
#include "audit/kernel.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_STRING_BYTES = 400
};

typedef struct line {
    char bytes[1600];
    size_t length;
} line;

static struct stat first_stream;
static bool had_stream;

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
        add_byte(out, hex_digit(byte >> 4U));
        add_byte(out, hex_digit(byte));
    }
    add_plain(out, *string ? "..." : "");
}

static void add_number(line *out, size_t number)
{
    char digits[STRING_MOST_DIGITS + 1];
    string_write_number(digits, number);
    add_plain(out, digits);
}

/* On every supported arch, the kernel's struct stat is the C library's. */
static bool identify_stream(struct stat *facts)
{
    return KERNEL(newfstatat, STDERR_FILENO, "", facts, AT_EMPTY_PATH) == 0;
}

void pin_message_start(void)
{
    had_stream = identify_stream(&first_stream);
}

static bool can_take_line(void)
{
    struct stat now = {0};
    struct pollfd stream = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct timespec at_once = {0};
    return had_stream && identify_stream(&now) && now.st_dev == first_stream.st_dev &&
           now.st_ino == first_stream.st_ino && KERNEL(ppoll, &stream, 1, &at_once) == 1 &&
           stream.revents == POLLOUT;
}

static uint64_t bit_of(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* The reader may have just gone, the file be at its limit, or the job be in the background. A
 * signal that the write raises is taken back, unless the program had that one coming already. */
static void write_without_signals(const line *out)
{
    static const struct timespec at_once;
    const uint64_t held = bit_of(SIGPIPE) | bit_of(SIGXFSZ) | bit_of(SIGTTOU);
    uint64_t mask = 0, pending = 0;
    KERNEL(rt_sigprocmask, SIG_BLOCK, &held, &mask, sizeof mask);
    KERNEL(rt_sigpending, &pending, sizeof pending);
    const long result = KERNEL(write, STDERR_FILENO, out->bytes, out->length);
    const uint64_t raised = result == -EPIPE   ? bit_of(SIGPIPE)
                            : result == -EFBIG ? bit_of(SIGXFSZ)
                                               : 0;
    if (raised & ~pending)
        KERNEL(rt_sigtimedwait, &raised, 0, &at_once, sizeof raised);
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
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
        if ((rest = string_after(format, "%s")))
            add_printable(&out, va_arg(arguments, const char *));
        else if ((rest = string_after(format, "%zu")))
            add_number(&out, va_arg(arguments, size_t));
        else
            add_byte(&out, *format);
        format = rest ? rest : format + 1;
    }
    va_end(arguments);
    out.bytes[out.length++] = '\n';
    if (audit_confinement_now() == AUDIT_FREE && can_take_line())
        write_without_signals(&out);
}

const char *pin_message_cause(int failure)
{
    static const char *const causes[] = {
        [ENOENT] = "no such file",
        [ENOTDIR] = "no such file",
        [EACCES] = "permission denied",
        [EISDIR] = "it is a directory",
        [ESPIPE] = "it is not a regular file",
        [EFBIG] = "it is larger than 16 MiB",
        [EMFILE] = "too many open files",
        [ENFILE] = "too many open files",
        [E2BIG] = "the list has more than 64 files",
        [ENOMEM] = "out of memory",
    };
    const bool is_listed = (size_t)failure < sizeof causes / sizeof *causes && causes[failure];
    return is_listed ? causes[failure] : "the system refused";
}
