#include "watch/tls.h"

#include "watch/bytes.h"
#include "watch/kernel.h"

#include <sys/mman.h>

#define TUNABLES "GLIBC_TUNABLES"
#define TUNABLE "glibc.rtld.optional_static_tls="
#define GRANTED WATCH_VARIABLE "_TLS" /* how much of the tunable's value is ours */

enum {
    TUNABLE_DEFAULT = 512,
    AUDITORS_SHARE = 288, /* ld.so adds this for an auditor, and this one takes none of it */
    MOST_DIGITS = 20
};

static uint64_t needed;
static bool borrowed; /* the program reaches some library's TLS through a fixed offset */

static uint64_t read_number(const char *digits)
{
    const char *hexadecimal = digits ? bytes_after(digits, "0x") : NULL;
    uint64_t value = 0;
    for (const char *at = hexadecimal ? hexadecimal : digits; at && *at && *at != ':'; at++)
        value = value * (hexadecimal ? 16 : 10) +
                (uint64_t)(*at <= '9' ? *at - '0' : (*at | ' ') - 'a' + 10);
    return value;
}

static char *write_number(char *at, uint64_t value)
{
    uint64_t scale = 1;
    while (value / scale >= 10)
        scale *= 10;
    for (; scale; scale /= 10)
        *at++ = (char)('0' + value / scale % 10);
    return at;
}

static char *write_text(char *at, const char *string)
{
    return bytes_copy(at, string, bytes_length(string));
}

static bool uses_static_tls(watch_object *object, bool its_own)
{
    object_relocations tables;
    object_read_relocations(object, &tables);
    for (size_t i = 0; tables.symbols && i < tables.data.count; i++) {
        const uint64_t info = tables.data.items[i].r_info, index = ELF64_R_SYM(info);
        if (ELF64_R_TYPE(info) == STATIC_TLS_RELOCATION &&
            its_own == (!index || tables.symbols[index].st_shndx != SHN_UNDEF))
            return true;
    }
    return false;
}

bool tls_outgrows(watch_object *object, char *const *environment)
{
    if (!object->l_prev) {
        borrowed = uses_static_tls(object, false);
        return false;
    }
    const Elf64_Phdr *segment = object_segment(object, PT_TLS);
    if (!segment || !(borrowed || uses_static_tls(object, true)))
        return false;
    needed += segment->p_memsz + segment->p_align;
    return needed > AUDITORS_SHARE + read_number(bytes_setting(environment, GRANTED));
}

static uint64_t tunable_in(const char *tunables)
{
    uint64_t value = TUNABLE_DEFAULT;
    for (const char *at = tunables; *at; at++)
        if (bytes_after(at, TUNABLE))
            value = read_number(bytes_after(at, TUNABLE));
    return value;
}

void tls_restart(const char *program, char *const *arguments, char *const *environment)
{
    const char *given = bytes_setting(environment, TUNABLES), *tunables = given ? given : "";
    const uint64_t granted = read_number(bytes_setting(environment, GRANTED));
    size_t count = 0;
    while (environment[count])
        count++;
    const size_t size = (count + 3) * sizeof(char *) + bytes_length(tunables) +
                        sizeof TUNABLES TUNABLE GRANTED + (size_t)3 * MOST_DIGITS;
    const long room =
        KERNEL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (room < 0)
        return;
    char **changed = (char **)room, **next = changed, *at = (char *)(changed + count + 3);
    for (size_t i = 0; i < count; i++)
        if (!bytes_after(environment[i], TUNABLES "=") && !bytes_after(environment[i], GRANTED "="))
            *next++ = environment[i];
    *next++ = at;
    at = write_text(write_text(write_text(at, TUNABLES "="), tunables), *tunables ? ":" : "");
    at = write_number(write_text(at, TUNABLE), tunable_in(tunables) + needed - granted) + 1;
    *next = at;
    write_number(write_text(at, GRANTED "="), needed);
    KERNEL(execve, program, arguments, changed);
    KERNEL(munmap, room, size);
}
