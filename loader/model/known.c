#include "model/known.h"

#include "base/text.h"

#include <gnu/lib-names.h>
#include <stdio.h>

static const known_row names[] = {
    {KNOWN_LIBRARY_HOOK, NULL,
     "xerbla_ xerbla_64_ xerbla_array_ xerbla_array_64_ cblas_xerbla LAPACKE_xerbla",
     "BLAS and LAPACK let their users replace the error handler"},
    {KNOWN_PROGRAM_HOOK, NULL, "xmalloc xcalloc xrealloc xfree xstrdup xexit xalloc_die",
     "GNU programs and libraries each define these wrappers of malloc, and the program's serve"},
    {KNOWN_LIBRARY_HOOK, NULL,
     "sh_get_env_value sh_get_home_dir sh_set_lines_and_columns sh_single_quote "
     "sh_unset_nodelay_mode",
     "readline has defaults for what a shell is to supply"},
    {KNOWN_LIBRARY_HOOK, NULL, "PC BC UP ospeed",
     "termcap's users define these variables themselves"},
    {KNOWN_LIBRARY_HOOK, NULL, "allow_severity deny_severity",
     "libwrap's users set its log levels so"},
    {KNOWN_LIBRARY_HOOK, NULL, "vendorShellClassRec vendorShellWidgetClass",
     "a widget set replaces the X Toolkit's vendor shell"},
    {KNOWN_LIBRARY_HOOK, NULL, "yywrap", "lex has a default for scanners that define none"},
    {KNOWN_PROGRAM_HOOK, NULL, "program_name", "gnulib's messages take the program's name from it"},
    {KNOWN_LIBRARY_HOOK, NULL, "malloc_conf je_malloc_conf malloc_message",
     "jemalloc reads its options from the program's"},
    {KNOWN_LIBRARY_HOOK, NULL,
     "Tcl_InitNotifier Tcl_FinalizeNotifier Tcl_AlertNotifier Tcl_SetTimer Tcl_WaitForEvent "
     "Tcl_CreateFileHandler Tcl_DeleteFileHandler Tcl_ServiceModeHook",
     "Tcl lets a program with an event loop of its own replace the notifier"},
    {KNOWN_STAND_IN, NULL, "wl_*_interface",
     "Wayland's client and server libraries each hold the tables of the core protocol"},
    {KNOWN_STAND_IN, NULL,
     "strlcpy strlcat wcslcpy wcslcat strnstr strtonum strmode getpeereid getprogname setprogname "
     "setproctitle closefrom explicit_bzero freezero reallocarray recallocarray reallocf "
     "readpassphrase timingsafe_bcmp timingsafe_memcmp arc4random arc4random_buf "
     "arc4random_uniform fgetln fmt_scaled scan_scaled vis nvis strvis strnvis strvisx unvis "
     "strunvis",
     "it is a BSD function that portable programs carry a copy of"},
    {KNOWN_STAND_IN, NULL,
     "strndup strnlen strcasestr strsep strchrnul strverscmp stpcpy stpncpy memmem mempcpy memrchr "
     "asprintf vasprintf getline getdelim mkdtemp timegm mkgmtime getopt getopt_long "
     "getopt_long_only optarg optind opterr optopt",
     "it is a common extension of the C library that portable programs carry a copy of"},
    {KNOWN_STAND_IN, NULL,
     "_obstack_* obstack_free obstack_alloc_failed_handler obstack_exit_failure argp_* rpl_*",
     "gnulib gives each of its users a copy"},
    {KNOWN_STAND_IN, NULL, "H5Z_DEFLATE H5Z_FLETCHER32 H5Z_SHUFFLE H5Z_SZIP",
     "netCDF's filter plugins carry the classes of HDF5's built-in filters, and either serves"},
    {KNOWN_STAND_IN, NULL, "pg_encoding_to_char pg_char_to_encoding pg_valid_server_encoding",
     "PostgreSQL builds these from one source into both its server and libpq"},
    {KNOWN_UNUSED_CLASH, NULL, "lo_read lo_write",
     "PostgreSQL's server has other functions of these names than libpq, which calls them only "
     "from lo_import and lo_export"},
};

static const known_row linear_algebra = {
    KNOWN_STANDARD, "BLAS and LAPACK", "dgemm_ dgesv_ cblas_dgemm LAPACKE_dgesv",
    "implementations of BLAS and LAPACK are made to stand in for each other"};

static const known_row math = {
    KNOWN_STANDARD, "libm", "atan2f",
    "libraries such as OpenLibm and Intel's libimf are made to stand in for libm"};

static const known_row libraries[] = {
    {KNOWN_FAMILY, "MKL", "libmkl_*",
     "MKL's interface, threading, core and kernel layers replace each other's functions"},
    {KNOWN_WIDE, "ILP64",
     "libmkl_intel_ilp64.* libmkl_gf_ilp64.* libblas64.* liblapack64.* libopenblas64.* "
     "libblis64.* libflexiblas64.*",
     "a caller that passes 32-bit integers gets nonsense from it"},
    {KNOWN_EITHER_WIDTH, "MKL", "libmkl_rt.*", "MKL_INTERFACE_LAYER chooses the layer behind it"},
};

static const known_row runtimes[] = {
    {KNOWN_RUNTIME, "MPI", "PMPI_Comm_size",
     "their handles and constants differ, and only one can start"},
    {KNOWN_RUNTIME, "HDF5", "H5Pcreate", "an identifier from one means nothing to the other"},
    {KNOWN_INTERFACE, "OpenMP", "GOMP_barrier",
     "each starts its own threads, and some abort on finding another"},
    {KNOWN_INTERFACE, "BLAS", "dgemm_",
     "each may start its own threads, and which one computes depends on the order"},
    {KNOWN_INTERFACE, "Python", "Py_Initialize",
     "only one is initialised, and must serve the users of both"},
    {KNOWN_INTERFACE, "Perl", "perl_construct",
     "only one is initialised, and must serve the users of both"},
    {KNOWN_INTERFACE, "the C++ runtime", "_ZNSt6locale7classicEv",
     "they share the ids of locale facets but not the facets, so streams can fail or crash"},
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

const known_row *known_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_listed(name, names[i].names))
            return &names[i];
    return NULL;
}

static const known_row *find_library(const elf_object *library, known_kind kind)
{
    for (size_t i = 0; library->soname && i < COUNT_OF(libraries); i++)
        if (libraries[i].kind == kind && is_listed(library->soname, libraries[i].names))
            return &libraries[i];
    return NULL;
}

const known_row *known_family(const elf_object *library)
{
    return find_library(library, KNOWN_FAMILY);
}

bool known_are_relatives(const elf_object *a, const elf_object *b)
{
    const known_row *family = known_family(a);
    return family && family == known_family(b) &&
           strncmp(a->soname, b->soname, strcspn(a->soname, ".") + 1) != 0;
}

/* MKL's inner functions may be spelt like Fortran's, and have one width in all its layers. */
static bool is_blas_interface(const char *name)
{
    return !text_starts(name, "mkl_") &&
           (text_ends(name, "_") || text_starts(name, "cblas_") || text_starts(name, "LAPACKE_"));
}

bool known_widths_differ(const elf_object *a, const elf_object *b, const char *name)
{
    return !find_library(a, KNOWN_WIDE) != !find_library(b, KNOWN_WIDE) &&
           !find_library(a, KNOWN_EITHER_WIDTH) && !find_library(b, KNOWN_EITHER_WIDTH) &&
           is_blas_interface(name);
}

static bool defines_any(const elf_object *library, const char *list)
{
    char name[64];
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' ')) {
        (void)snprintf(name, sizeof name, "%.*s", (int)length, list);
        if (elf_lookup_name(library, name))
            return true;
    }
    return false;
}

static bool both_implement(const known_row *standard, const elf_object *a, const elf_object *b)
{
    return defines_any(a, standard->names) && defines_any(b, standard->names);
}

const known_row *known_standard(const elf_object *a, const elf_object *b, const char *name)
{
    if (is_blas_interface(name) && both_implement(&linear_algebra, a, b))
        return &linear_algebra;
    const bool is_of_libm = text_equal(a->soname, LIBM_SO) || text_equal(b->soname, LIBM_SO);
    return is_of_libm && both_implement(&math, a, b) ? &math : NULL;
}

const known_row *known_runtime_at(size_t index)
{
    return index < COUNT_OF(runtimes) ? &runtimes[index] : NULL;
}
