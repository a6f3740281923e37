#include "rules/known_names.h"

#include "base/arena.h"

#include <string.h>

static const known_name rows[] = {
    {"xerbla_ xerbla_64_ xerbla_array_ xerbla_array_64_ cblas_xerbla LAPACKE_xerbla", KNOWN_HOOK,
     "BLAS and LAPACK let their users replace the error handler"},
    {"xmalloc xcalloc xrealloc xfree xstrdup xexit xalloc_die", KNOWN_HOOK,
     "GNU programs and libraries each define these wrappers of malloc, and the program's serve"},
    {"sh_get_env_value sh_get_home_dir sh_set_lines_and_columns sh_single_quote "
     "sh_unset_nodelay_mode",
     KNOWN_HOOK, "readline has defaults for what a shell is to supply"},
    {"PC BC UP ospeed", KNOWN_HOOK, "termcap's users define these variables themselves"},
    {"allow_severity deny_severity", KNOWN_HOOK, "libwrap's users set its log levels so"},
    {"vendorShellClassRec vendorShellWidgetClass", KNOWN_HOOK,
     "a widget set replaces the X Toolkit's vendor shell"},
    {"yywrap", KNOWN_HOOK, "lex has a default for scanners that define none"},
    {"program_name", KNOWN_HOOK, "gnulib's messages take the program's name from it"},
    {"malloc_conf je_malloc_conf malloc_message", KNOWN_HOOK,
     "jemalloc reads its options from the program's"},
    {"Tcl_InitNotifier Tcl_FinalizeNotifier Tcl_AlertNotifier Tcl_SetTimer Tcl_WaitForEvent "
     "Tcl_CreateFileHandler Tcl_DeleteFileHandler Tcl_ServiceModeHook",
     KNOWN_HOOK, "Tcl lets a program with an event loop of its own replace the notifier"},
    {"wl_*_interface", KNOWN_STAND_IN,
     "Wayland's client and server libraries each hold the tables of the core protocol"},
    {"strlcpy strlcat wcslcpy wcslcat strnstr strtonum strmode getpeereid getprogname setprogname "
     "setproctitle closefrom explicit_bzero freezero reallocarray recallocarray reallocf "
     "readpassphrase timingsafe_bcmp timingsafe_memcmp arc4random arc4random_buf "
     "arc4random_uniform "
     "fgetln fmt_scaled scan_scaled vis nvis strvis strnvis strvisx unvis strunvis",
     KNOWN_STAND_IN, "it is a BSD function that portable programs carry a copy of"},
    {"strndup strnlen strcasestr strsep strchrnul strverscmp stpcpy stpncpy memmem mempcpy memrchr "
     "asprintf vasprintf getline getdelim mkdtemp timegm mkgmtime getopt getopt_long "
     "getopt_long_only optarg "
     "optind opterr optopt",
     KNOWN_STAND_IN,
     "it is a common extension of the C library that portable programs carry a copy of"},
    {"_obstack_* obstack_free obstack_alloc_failed_handler obstack_exit_failure argp_* rpl_*",
     KNOWN_STAND_IN, "gnulib gives each of its users a copy"},
};

static bool is_listed(const char *name, const char *list)
{
    const size_t size = strlen(name);
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' ')) {
        const size_t head = strcspn(list, "* "), tail = head < length ? length - head - 1 : 0;
        if ((head < length ? size >= head + tail : size == length) &&
            strncmp(name, list, head) == 0 &&
            strncmp(name + size - tail, list + length - tail, tail) == 0)
            return true;
    }
    return false;
}

const known_name *known_names_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (is_listed(name, rows[i].names))
            return &rows[i];
    return NULL;
}
