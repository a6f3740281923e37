#include "model/known.h"

#include <gnu/lib-names.h>
#include <stdio.h>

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

/* Returns the first row of a kind from `first` to `last` that lists the name, or NULL. */
static const known_row *find(known_kind first, known_kind last, const char *name)
{
    for (const known_row *row = known_table; name && row < known_table + known_table_size; row++)
        if (row->kind >= first && row->kind <= last && is_listed(name, row->names))
            return row;
    return NULL;
}

const known_row *known_next(known_kind kind, const known_row *previous)
{
    for (const known_row *row = previous ? previous + 1 : known_table;
         row < known_table + known_table_size; row++)
        if (row->kind == kind)
            return row;
    return NULL;
}

const known_row *known_first(known_kind kind)
{
    return known_next(kind, NULL);
}

const known_row *known_listing(known_kind kind, const char *name)
{
    return find(kind, kind, name);
}

bool known_lists(known_kind kind, const char *name)
{
    return known_listing(kind, name) != NULL;
}

const known_row *known_name(const char *name)
{
    return find(KNOWN_PROGRAM_HOOK, KNOWN_UNUSED_CLASH, name);
}

const known_row *known_family(const elf_object *library)
{
    return find(KNOWN_FAMILY, KNOWN_FAMILY, library->soname);
}

bool known_are_relatives(const elf_object *a, const elf_object *b)
{
    const known_row *family = known_family(a);
    return family && family == known_family(b) &&
           strncmp(a->soname, b->soname, strcspn(a->soname, ".") + 1) != 0;
}

/* MKL's inner functions may be spelt like Fortran's, and have one width in all its layers. */
bool known_is_blas_name(const char *name)
{
    return !text_starts(name, "mkl_") &&
           (text_ends(name, "_") || text_starts(name, "cblas_") || text_starts(name, "LAPACKE_"));
}

bool known_widths_differ(const elf_object *a, const elf_object *b, const char *name)
{
    return known_lists(KNOWN_WIDE, a->soname) != known_lists(KNOWN_WIDE, b->soname) &&
           !known_lists(KNOWN_EITHER_WIDTH, a->soname) &&
           !known_lists(KNOWN_EITHER_WIDTH, b->soname) && known_is_blas_name(name);
}

bool known_is_defined_by(const known_row *row, const elf_object *library)
{
    const char *list = row->names;
    char name[64];
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' ')) {
        (void)snprintf(name, sizeof name, "%.*s", (int)length, list);
        if (elf_lookup_name(library, name))
            return true;
    }
    return false;
}

const known_row *known_mpi(const elf_object *library)
{
    const known_row *family = elf_lookup_name(library, "MPI_Init") ? known_first(KNOWN_MPI) : NULL;
    while (family && !known_is_defined_by(family, library))
        family = known_next(KNOWN_MPI, family);
    return family;
}

const known_row *known_standard(const elf_object *a, const elf_object *b, const char *name)
{
    const known_row *linear_algebra = known_first(KNOWN_STANDARD), *math = known_first(KNOWN_MATH);
    if (known_is_blas_name(name) && known_is_defined_by(linear_algebra, a) &&
        known_is_defined_by(linear_algebra, b))
        return linear_algebra;
    const bool is_of_libm = text_equal(a->soname, LIBM_SO) || text_equal(b->soname, LIBM_SO);
    return is_of_libm && known_is_defined_by(math, a) && known_is_defined_by(math, b) ? math : NULL;
}

bool known_is_standard_routine(const elf_object *library, const char *name)
{
    return known_is_blas_name(name) && !known_name(name) &&
           known_is_defined_by(known_first(KNOWN_STANDARD), library);
}

const known_row *known_runtime_of(const elf_object *a, const elf_object *b)
{
    for (const known_row *row = known_table; row < known_table + known_table_size; row++)
        if (row->kind >= KNOWN_RUNTIME && elf_lookup_name(a, row->names) &&
            elf_lookup_name(b, row->names))
            return row;
    return NULL;
}

const known_row *known_runtime_at(size_t index)
{
    for (const known_row *row = known_table; row < known_table + known_table_size; row++)
        if (row->kind >= KNOWN_RUNTIME && index-- == 0)
            return row;
    return NULL;
}
